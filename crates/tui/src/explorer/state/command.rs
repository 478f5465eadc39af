//! What can be typed after `:` and `/`.

use std::str::FromStr;

use tensor_tui_core::{Error, Slice, SliceItem};

use tensor_tui_formats::Existing;

use super::{Effect, State};
use crate::explorer::action::Action;
use crate::lens::Lens;

impl State {
    /// An empty line goes back to the default: the mismatches, if there is a reference.
    pub(super) fn run_check(&mut self, line: &str) -> Result<(), String> {
        let line = if self.is_comparing() && line.starts_with("mismatch") { "" } else { line };
        self.set_check(optional(line)?.unwrap_or_default());
        self.uses_masks = line.is_empty() && self.is_comparing();
        Ok(())
    }

    pub(super) fn run_command(&mut self, line: &str) -> Result<Option<Effect>, String> {
        let (word, argument) = line.split_once(' ').unwrap_or((line, ""));
        match (Action::named(word), argument.trim()) {
            _ if word.is_empty() => Ok(None),
            (Some(action), "") if !action.is_undone_by_no_argument() => Ok(self.act(action)),
            (Some(action), argument) => self.run_with(action, argument),
            (None, _) => self.go_to(self.parse_place(line)?).map(|()| None),
        }
    }

    pub(super) fn run_with(
        &mut self,
        action: Action,
        argument: &str,
    ) -> Result<Option<Effect>, String> {
        let lens = self.tensors.lens().clone();
        match action {
            Action::TypeCheck => self.run_check(argument)?,
            Action::Dtype => self.set_lens(Lens { dtype: optional(argument)?, ..lens })?,
            Action::Shape => {
                self.set_lens(Lens { shape: optional(argument)?, slice: None, ..lens })?
            }
            Action::Slice => self.set_lens(Lens { slice: optional(argument)?, ..lens })?,
            Action::Measure => self.choose_measure(argument)?,
            Action::Scale => self.choose_scaling(argument)?,
            Action::Colours => self.choose_map(argument)?,
            Action::Part => self.choose_part(argument)?,
            Action::Range => self.set_range(argument)?,
            Action::Tiles => self.set_tiles(argument)?,
            Action::Names => self.set_names(argument)?,
            Action::Against => self.compare_with(argument)?,
            Action::Rank => self.choose_rank(argument)?,
            Action::Tolerance => self.set_tolerance(argument)?,
            Action::Side => self.choose_side(argument)?,
            Action::Twin => self.toggle_twin()?,
            Action::WorstFirst => self.toggle_ranking()?,
            Action::MarkReference => return self.mark_as_reference(),
            Action::Sort => self.sort_list(argument)?,
            Action::Find | Action::Filter => self.filter_list(argument),
            Action::Tensor => self.select_named(argument)?,
            Action::PickAxes => self.set_axes(argument)?,
            Action::Write => return self.write(argument, Existing::Keep).map(Some),
            Action::RunToVisit => return self.run_to_visit(argument).map(Some),
            Action::Dump => return self.dump(argument).map(Some),
            Action::RunUntilHit => return self.run_check(argument).map(|()| self.act(action)),
            Action::Mosaic | Action::Reduce => {
                let axis = Some(self.axis_named(argument)?)
                    .filter(|axis| self.view.fixed_axes().contains(axis));
                self.view.chosen = Some(axis.ok_or("that axis is on screen")?);
                return Ok(self.act(action));
            }
            _ => return Err(format!("{} takes no argument", action.name())),
        }
        Ok(None)
    }

    fn axis_named(&self, name: &str) -> Result<usize, String> {
        let named = self.view.names.iter().position(|known| known == name);
        let numbered = name.parse().ok().filter(|axis| *axis < self.view.shape.len());
        named.or(numbered).ok_or_else(|| format!("there is no axis {name:?}"))
    }

    /// Takes the rows' axis and then the columns'. `-` leaves a side alone.
    fn set_axes(&mut self, names: &str) -> Result<(), String> {
        let names = names.split([',', ' ']).filter(|name| !name.is_empty());
        for (side, name) in names.take(2).enumerate().filter(|(_, name)| *name != "-") {
            self.view.assign(side, self.axis_named(name)?);
        }
        Ok(())
    }

    fn select_named(&mut self, name: &str) -> Result<(), String> {
        let names = || self.tensors.items().iter().map(|item| item.entry.name());
        let place = names().position(|known| known == name).or_else(|| {
            names().position(|known| known.to_lowercase().contains(&name.to_lowercase()))
        });
        self.select_tensor(place.ok_or_else(|| format!("no tensor is named {name:?}"))?);
        Ok(())
    }

    /// Also takes `1 3 6`, and a pasted `name[1, 3, 6]`.
    fn parse_place(&self, line: &str) -> Result<Slice, String> {
        let place = line.rfind('[').map_or(line, |start| &line[start..]);
        let place = place.split_inclusive(']').next().unwrap_or_default();
        place.parse().map_err(|error: Error| match place.starts_with(char::is_alphabetic) {
            true => format!("no command is named {line:?}; press Esc, then ? for the list"),
            false => error.to_string(),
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
        self.remember_place();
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
