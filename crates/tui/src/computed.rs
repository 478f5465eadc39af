//! An expression's result as an entry, for the commands and the explorer alike.

use tensor_tui_core::internal::{Missing, no_such_tensor};
use tensor_tui_core::{Expression, Mistake, Tensor};
use tensor_tui_formats::Entry;
use unicode_width::UnicodeWidthStr;

use crate::text::printable;

/// An expression with the tensors that it names.
pub struct Computation<'a> {
    expression: &'a Expression,
    operands: Vec<(Entry, Tensor<'static>)>,
}

impl<'a> Computation<'a> {
    pub fn new<'e>(
        expression: &'a Expression,
        entries: impl Iterator<Item = &'e Entry> + Clone,
        missing: Option<&Missing>,
    ) -> Result<Self, Mistake> {
        let mut operands = Vec::new();
        for (name, place) in expression.names() {
            let Some(entry) = entries.clone().find(|entry| entry.name() == name) else {
                return Err(Mistake::new(place, no_such_tensor(&name, entries.map(Entry::name))));
            };
            let tensor = entry.bytes_as_tensor().map_err(|why| Mistake::new(place, why))?;
            let tensor = missing.map_or(tensor.clone(), |missing| tensor.with_missing(missing));
            operands.push((entry.clone(), tensor));
        }
        Ok(Self { expression, operands })
    }

    /// With a tensor for `x`, the result takes that one's place and name. Otherwise its name is the text.
    pub fn result(&self, selected: Option<&Entry>) -> Result<Entry, Mistake> {
        let named: Vec<_> =
            self.operands.iter().map(|(entry, tensor)| (entry.name(), tensor)).collect();
        let result = match selected {
            Some(selected) => selected.map(|x| self.expression.evaluate_on(Some(x), &named))?,
            None => {
                Entry::new(self.expression.to_string(), self.expression.evaluate_on(None, &named)?)
            }
        };
        Ok(result.computed_from(self.operands.iter().map(|(entry, _)| entry).chain(selected)))
    }
}

/// The blank columns before a mistake's place in `text`, and a row of marks as wide as the place.
pub fn marks_under(text: &str, mistake: &Mistake) -> (usize, String) {
    let place = mistake.place();
    let width = |part: Option<&str>| printable(part.unwrap_or_default()).width();
    (width(text.get(..place.start)), "^".repeat(width(text.get(place)).max(1)))
}
