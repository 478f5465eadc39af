//! What can be typed after `:` and `/`.

use std::str::FromStr;

use tensor_tui_core::{Error, Slice, SliceItem};

use super::{Effect, State};
use crate::explorer::action::Action;
use crate::explorer::lens::Lens;

impl State {
    /// An empty line goes back to the default check.
    pub(super) fn run_check(&mut self, line: &str) -> Result<(), String> {
        self.set_check(optional(line)?.unwrap_or_default());
        Ok(())
    }

    pub(super) fn run_command(&mut self, line: &str) -> Result<Option<Effect>, String> {
        let (word, argument) = line.split_once(' ').unwrap_or((line, ""));
        let lens = self.tensors.lens().clone();
        match word.to_lowercase().as_str() {
            "" => {}
            "check" if !argument.is_empty() => self.run_check(argument)?,
            "visit" if !argument.is_empty() => return self.run_to_visit(argument).map(Some),
            "dump" if !argument.is_empty() => return self.dump(argument).map(Some),
            "until" if !argument.is_empty() => {
                self.run_check(argument)?;
                return Ok(self.act(Action::RunUntilHit));
            }
            "dtype" => self.set_lens(Lens { dtype: optional(argument)?, ..lens })?,
            "shape" => self.set_lens(Lens { shape: optional(argument)?, slice: None, ..lens })?,
            "slice" => self.set_lens(Lens { slice: optional(argument)?, ..lens })?,
            name => match Action::named(name) {
                Some(action) => return Ok(self.act(action)),
                None => self.go_to(self.parse_place(line)?)?,
            },
        }
        Ok(None)
    }

    /// Also takes `1 3 6`, and a pasted `name[1, 3, 6]`.
    fn parse_place(&self, line: &str) -> Result<Slice, String> {
        let place = line.rfind('[').map_or(line, |start| &line[start..]);
        let place = place.split_inclusive(']').next().unwrap_or_default();
        let spaced = || place.split_whitespace().collect::<Vec<_>>().join(",").parse();
        place.parse().or_else(|error: Error| spaced().map_err(|_| error)).map_err(|error| {
            match place.starts_with(char::is_alphabetic) {
                true => format!("no command is named {line:?}; press Esc, then ? for the list"),
                false => error.to_string(),
            }
        })
    }

    /// Indices move the cursor, and one or two whole axes among them choose the plane.
    /// Anything else narrows the tensor to that slice.
    fn go_to(&mut self, slice: Slice) -> Result<(), String> {
        let subject = self.tensors.subject().ok_or("there is no tensor to move in")?;
        let is_whole = |item: &SliceItem| *item == SliceItem::from(..);
        let whole: Vec<_> =
            (0..slice.items().len()).filter(|&i| is_whole(&slice.items()[i])).collect();
        let is_plain = |item: &SliceItem| is_whole(item) || matches!(item, SliceItem::Index(_));
        if whole.len() > 2 || !slice.items().iter().all(is_plain) {
            return self.set_lens(Lens { slice: Some(slice), ..self.tensors.lens().clone() });
        }
        let free = subject.slice(&slice).map_err(|error| error.to_string())?.shape().len();
        for (axis, item) in slice.items().iter().enumerate() {
            if let SliceItem::Index(index) = item {
                self.view.cursor[axis] = index.rem_euclid(self.view.shape[axis] as isize) as usize;
            }
        }
        let unnamed = slice.items().len()..self.view.shape.len();
        let shown: Vec<_> = whole.iter().copied().chain(unnamed).collect();
        if !whole.is_empty() && free <= 2 {
            for (side, axis) in [1, 0].into_iter().zip(shown.into_iter().rev()) {
                self.view.assign(side, axis);
            }
        }
        Ok(())
    }
}

fn optional<T: FromStr<Err = Error>>(text: &str) -> Result<Option<T>, String> {
    (!text.trim().is_empty())
        .then(|| text.parse())
        .transpose()
        .map_err(|error: Error| error.to_string())
}
