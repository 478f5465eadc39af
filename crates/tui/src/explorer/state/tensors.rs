//! Which tensor is shown, and what happens when it changes.

use std::collections::HashMap;

use tensor_tui_formats::Entry;

use super::{Mode, Overlay, State};
use crate::explorer::lens::Lens;
use crate::explorer::query::Subject;
use crate::explorer::reload::Reloaded;
use crate::text::printable;

pub struct Tensors {
    /// As stored. There is at least one.
    entries: Vec<Entry>,
    selected: usize,
    lens: Lens,
    /// The selected entry through the lens.
    current: Entry,
    /// Why the selected tensor cannot be shown.
    problem: Option<String>,
    /// Those visited so far, so that going back finds its answers again.
    subjects: HashMap<usize, Subject>,
}

impl Tensors {
    pub fn new(entries: Vec<Entry>, lens: Lens) -> Self {
        let readable = |entry: &Entry| lens.apply(entry).is_ok_and(|entry| entry.tensor().is_ok());
        let selected = entries.iter().position(readable).unwrap_or(0);
        let current = entries[selected].clone();
        let mut tensors =
            Self { entries, selected, lens, current, problem: None, subjects: HashMap::new() };
        tensors.select(selected);
        tensors
    }

    fn select(&mut self, place: usize) {
        let stored = &self.entries[place];
        let viewed = self.lens.apply(stored);
        self.selected = place;
        self.current = viewed.as_ref().unwrap_or(stored).clone();
        self.problem = viewed.err().map(|error| error.to_string());
        match self.current.tensor() {
            Ok(tensor) => {
                self.subjects.entry(place).or_insert_with(|| Subject::new(tensor.clone()));
            }
            Err(why) => self.problem = Some(why.to_string()),
        }
    }

    pub fn current(&self) -> &Entry {
        &self.current
    }

    pub fn subject(&self) -> Option<&Subject> {
        self.subjects.get(&self.selected).filter(|_| self.problem.is_none())
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub fn lens(&self) -> &Lens {
        &self.lens
    }

    /// The selected tensor's place, and how many there are.
    pub fn place(&self) -> (usize, usize) {
        (self.selected, self.entries.len())
    }

    /// An expression for what is shown, safe to print.
    pub fn label(&self) -> String {
        let slice = self.lens.slice.as_ref().map(ToString::to_string).unwrap_or_default();
        printable(self.current.name()) + &slice
    }
}

impl State {
    pub(super) fn step_tensor(&mut self, by: isize) {
        let (place, count) = self.tensors.place();
        match place.checked_add_signed(by).filter(|next| *next < count) {
            Some(next) => self.select_tensor(next),
            None if count == 1 => self.notify("this is the only tensor"),
            None => self.notify(if by > 0 {
                "this is the last tensor"
            } else {
                "this is the first tensor"
            }),
        }
    }

    fn select_tensor(&mut self, place: usize) {
        self.tensors.select(place);
        self.fit_to_tensor();
    }

    /// Changes nothing if the lens does not fit the selected tensor.
    pub(super) fn set_lens(&mut self, lens: Lens) -> Result<(), String> {
        let tensors = &mut self.tensors;
        lens.apply(&tensors.entries[tensors.selected]).map_err(|error| error.to_string())?;
        tensors.lens = lens;
        tensors.subjects.clear();
        self.select_tensor(self.tensors.selected);
        Ok(())
    }

    /// While the files cannot be read, the user's place is kept for when they can.
    pub fn reload(&mut self, reloaded: Reloaded) {
        let tensors = &mut self.tensors;
        tensors.subjects.clear();
        match reloaded {
            Ok(entries) if !entries.is_empty() => {
                let same = entries.iter().position(|entry| entry.name() == tensors.current.name());
                let place = same.unwrap_or(tensors.selected.min(entries.len() - 1));
                tensors.entries = entries;
                self.select_tensor(place);
                self.notify("reloaded: the file changed");
            }
            Ok(_) => tensors.problem = Some("the file no longer holds a tensor".into()),
            Err(error) => tensors.problem = Some(format!("{error}. It reloads when it changes.")),
        }
        self.tidy();
    }

    pub(super) fn fit_to_tensor(&mut self) {
        (self.jump, self.widest_value, self.hit_scroll) = (None, 0, 0);
        if let Some(subject) = self.tensors.subject() {
            if matches!(self.overlay, Some(Overlay::Picker(_)))
                && self.view.shape != subject.shape()
            {
                self.overlay = None;
            }
            if !subject.dtype().is_numeric() {
                self.mode = Mode::Numbers;
            }
            self.view.fit(subject.shape());
        }
    }
}
