use super::movement::distance;
use super::{Overlay, State, View};
use crate::explorer::action::Action;
use crate::explorer::input::Key;
use crate::explorer::plane::{COLUMNS, ROWS};

/// The list of axes. Its changes apply at once.
#[derive(Debug, Clone, Copy)]
pub struct Picker {
    pub axis: usize,
    /// The index being typed for that axis.
    pub typed: Option<usize>,
}

impl Picker {
    pub fn on(view: &View) -> Self {
        Self { axis: view.chosen.unwrap_or(0), typed: None }
    }
}

impl State {
    pub(super) fn pick(&mut self, picker: Picker, key: Key, action: Option<Action>) {
        let Picker { mut axis, typed } = picker;
        let typed = match key {
            Key::Char(digit @ '0'..='9') => Some(
                typed.unwrap_or(0).saturating_mul(10).saturating_add(digit as usize - '0' as usize),
            ),
            Key::Backspace => Some(self.view.cursor[axis] / 10),
            _ => None,
        };
        let len = self.view.shape[axis];
        match (typed, action) {
            (Some(index), _) if index < len => self.view.cursor[axis] = index,
            (Some(index), _) => {
                self.notify(format!("index {index} is outside axis {axis}, whose length is {len}"));
                self.overlay = Some(Overlay::Picker(Picker { axis, typed: None }));
                return;
            }
            (_, Some(Action::Accept | Action::Close | Action::PickAxes)) => return,
            (_, Some(Action::UseAsRows)) => self.view.assign(ROWS, axis),
            (_, Some(Action::UseAsColumns)) => self.view.assign(COLUMNS, axis),
            (_, Some(Action::Transpose)) => self.view.transpose(),
            (_, Some(Action::NextSlice)) => self.view.step(axis, 1),
            (_, Some(Action::PreviousSlice)) => self.view.step(axis, -1),
            (_, action) => {
                let by = action.and_then(|action| distance(action, [4, 10])).unwrap_or_default();
                self.view.step(axis, by[COLUMNS]);
                axis = axis.saturating_add_signed(by[ROWS]).min(self.view.shape.len() - 1);
            }
        }
        if self.view.fixed_axes().contains(&axis) {
            self.view.chosen = Some(axis);
        }
        self.overlay = Some(Overlay::Picker(Picker { axis, typed }));
    }
}
