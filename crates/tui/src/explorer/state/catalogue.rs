//! The list of tensors at the left.

use std::ops::Range;

use super::State;
use crate::explorer::query::{Census, Standing};

const WIDTH: u16 = 28;
/// For fewer tensors, or in fewer columns, the list waits for its key.
const FEWEST_TENSORS: usize = 4;
const NARROWEST_SCREEN: u16 = 100;

impl State {
    pub(super) fn catalogue_width(&self) -> u16 {
        let is_worth_it =
            self.tensors.place().1 >= FEWEST_TENSORS && self.size.width >= NARROWEST_SCREEN;
        if self.wants_catalogue.unwrap_or(is_worth_it) { WIDTH.min(self.size.width / 2) } else { 0 }
    }

    /// The places of the tensors in view, around the selected one.
    pub fn listed_tensors(&self) -> Range<usize> {
        let (place, count) = self.tensors.place();
        let rows = usize::from(self.regions().catalogue.height.saturating_sub(2));
        let first = place.saturating_sub(rows / 2).min(count.saturating_sub(rows));
        first..count.min(first + rows)
    }

    pub(super) fn census_query(&self) -> Option<Census> {
        let (items, lens) = (self.tensors.items().clone(), self.tensors.lens().clone());
        (!self.regions().catalogue.is_empty()).then_some(Census { items, lens })
    }

    /// Of the first tensors: those that have been measured.
    pub fn standings(&self) -> &[Standing] {
        self.census_query()
            .and_then(|query| self.answers.get(&query).so_far())
            .map_or(&[], Vec::as_slice)
    }
}
