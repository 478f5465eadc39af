//! The axis of steps: stacking a series, and what a monitor knows of the run.

use tensor_tui_core::DType;
use tensor_tui_formats::Entry;
use tensor_tui_formats::internal::Axis;
use tensor_tui_formats::internal::monitor::{History, Kind};

use super::Document;
use super::contents::{Item, Monitored};

const GROWTH: &str = ".growth";

impl Document {
    pub fn can_stack(&self) -> bool {
        self.other_form.is_some() && !self.is_stacked
    }

    pub fn is_stacked(&self) -> bool {
        self.is_stacked
    }

    /// Joins each series, or parts them again. It stays on the tensor whose name is most alike.
    pub fn toggle_stacked(&mut self) {
        let Some(items) = self.other_form.take() else { return };
        self.other_form = Some(self.stored().to_vec());
        self.is_stacked = !self.is_stacked;
        self.lens = self.lens.reset();
        self.visited.clear();
        let name = self.current().map_or("", Entry::name);
        let likeness = |item: &&Item| {
            let other = item.entry.name();
            let shared =
                |a: &mut dyn Iterator<Item = (u8, u8)>| a.take_while(|(a, b)| a == b).count();
            let start = shared(&mut name.bytes().zip(other.bytes()));
            let end = shared(&mut name.bytes().rev().zip(other.bytes().rev()));
            (other == name, (start + end).min(name.len()).min(other.len()))
        };
        let preferred =
            items.iter().rev().max_by_key(likeness).map(|item| item.entry.name().to_owned());
        self.replace(items, preferred.as_deref());
    }

    /// What the file says of the selected tensor's axes, before any slice. Another shape voids it.
    pub fn stored_axes(&self) -> &[Axis] {
        let entry = self.selected_item().map(|item| &item.entry);
        let keeps_shape = |entry: &&Entry| {
            let same_size = |dtype: DType| {
                entry.tensor().is_ok_and(|tensor| tensor.dtype().size() == dtype.size())
            };
            self.lens.shape.is_none() && self.lens.dtype.is_none_or(same_size)
        };
        entry.filter(keeps_shape).map_or(&[], Entry::axes)
    }

    pub fn monitored(&self) -> &Monitored {
        &self.monitored
    }

    /// The monitor's history that the selected tensor comes from.
    pub fn history(&self) -> Option<&History> {
        let entry = &self.selected_item()?.entry;
        entry.steps()?;
        let own =
            self.monitored.histories.iter().filter(|(prefix, _)| entry.name().starts_with(prefix));
        own.max_by_key(|(prefix, _)| prefix.len()).map(|(_, history)| &**history)
    }

    /// Whether the selected tensor is a monitor's table of sizes relative to the usual ones.
    pub fn shows_growth(&self) -> bool {
        self.history().is_some()
            && self.current().is_some_and(|entry| entry.name().ends_with(GROWTH))
    }

    /// The position of the table that gives an overview of a monitored run, and the index in it of
    /// the onset, or else of the last step.
    pub fn overview(&self) -> Option<(usize, Vec<usize>)> {
        let onset = self.monitored.onset.as_ref();
        let first = &self.monitored.histories.first()?.0;
        let prefix = onset.map_or(first, |onset| &onset.prefix);
        let is_table = |item: &Item| {
            let name = item.entry.name().strip_prefix(prefix.as_str());
            item.entry.steps().is_some()
                && name.is_some_and(|name| name.ends_with(GROWTH) && !name.contains('/'))
        };
        let mut tables = (0..self.items.len()).filter(|position| is_table(&self.items[*position]));
        let row_in = |position: usize| {
            let names = self.items[position].entry.axes().first()?.names()?;
            let onset = onset.filter(|onset| onset.kind != Kind::Gradient)?;
            names.iter().position(|name| *name == onset.tensor)
        };
        let is_of_weight = onset.is_some_and(|onset| onset.kind == Kind::Weight);
        let position = if is_of_weight {
            tables.rfind(|position| row_in(*position).is_some())
        } else {
            tables.next()
        }?;
        let (_, steps) = self.items[position].entry.steps()?;
        let column = onset
            .map_or(steps.len(), |onset| steps.partition_point(|step| *step < onset.step.into()));
        Some((position, vec![row_in(position).unwrap_or(0), column.min(steps.len() - 1)]))
    }
}
