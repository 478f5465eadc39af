//! What a file itself says of its axes: their names, the names of their indices, and steps.

use tensor_tui_formats::internal::{Axis, AxisLabels};

use super::{Labels, StoredAxis};
use crate::text::printable;

/// The step numbers of an axis on screen.
pub struct Steps<'a> {
    numbers: &'a [u64],
    stored: StoredAxis,
}

impl Steps<'_> {
    pub fn at(&self, index: usize) -> Option<u64> {
        let step = self.stored.moving.map_or(0, |(_, step)| step);
        self.numbers.get(self.stored.first.checked_add_signed(index as isize * step)?).copied()
    }

    pub fn last(&self) -> u64 {
        self.numbers.last().copied().unwrap_or(0)
    }
}

impl<'a> Labels<'a> {
    /// The stored axis that an axis on screen runs along.
    fn own(&self, axis: usize) -> Option<(&'a Axis, StoredAxis)> {
        let axes = self.document.stored_axes();
        let shape = self.document.selected_item()?.entry.shape();
        if self.document.lens().slice.is_none() {
            return Some((axes.get(axis)?, StoredAxis { first: 0, moving: Some((axis, 1)) }));
        }
        axes.iter().enumerate().find_map(|(nth, own)| {
            let stored = self.stored_axis(nth, shape)?;
            (stored.moving?.0 == axis).then_some((own, stored))
        })
    }

    /// Safe to print.
    pub fn name_of_axis(&self, axis: usize) -> Option<String> {
        self.own(axis)?.0.name.as_deref().map(printable)
    }

    pub fn own_names(&self, axis: usize) -> Option<&'a [String]> {
        self.own(axis)?.0.names()
    }

    pub fn steps(&self, axis: usize) -> Option<Steps<'a>> {
        match self.own(axis)? {
            (Axis { labels: Some(AxisLabels::Steps(numbers)), .. }, stored) => {
                Some(Steps { numbers, stored })
            }
            _ => None,
        }
    }

    pub fn axis_of_steps(&self) -> Option<usize> {
        (0..self.document.subject()?.shape().len()).find(|axis| self.steps(*axis).is_some())
    }

    pub(super) fn own_label(&self, axis: usize, index: &[usize]) -> Option<String> {
        let (own, stored) = self.own(axis)?;
        let at = stored.at(index)?;
        match own.labels.as_ref()? {
            AxisLabels::Steps(numbers) => numbers.get(at).map(|number| format!("step {number}")),
            AxisLabels::Names(names) => names.get(at).map(|name| printable(name)),
        }
    }
}
