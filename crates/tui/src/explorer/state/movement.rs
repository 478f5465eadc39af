use super::{Mode, State};
use crate::explorer::action::Action;
use crate::explorer::plane::{COLUMNS, Pair, ROWS};

/// How far a movement action goes, in rows and columns, given the size of a page.
pub(super) fn distance(action: Action, page: Pair<usize>) -> Option<Pair<isize>> {
    let [rows, columns] = page.map(|len| len as isize);
    Some(match action {
        Action::Left => [0, -1],
        Action::Right => [0, 1],
        Action::Up => [-1, 0],
        Action::Down => [1, 0],
        Action::PageUp => [-rows, 0],
        Action::PageDown => [rows, 0],
        Action::HalfUp => [-(rows + 1) / 2, 0],
        Action::HalfDown => [(rows + 1) / 2, 0],
        Action::PageLeft => [0, -columns],
        Action::PageRight => [0, columns],
        Action::Top => [-isize::MAX, 0],
        Action::Bottom => [isize::MAX, 0],
        Action::RowStart => [0, -isize::MAX],
        Action::RowEnd => [0, isize::MAX],
        _ => return None,
    })
}

impl State {
    pub(super) fn move_cursor(&mut self, by: Pair<isize>) {
        let lattice = self.lattice();
        let by = match lattice.wrap {
            Some(wrap) => [0, by[ROWS].saturating_mul(wrap as isize).saturating_add(by[COLUMNS])],
            None => by,
        };
        let rows = if self.mode == Mode::Plot { 1 } else { lattice.block[ROWS] };
        let by = [
            by[ROWS].saturating_mul(rows as isize),
            by[COLUMNS].saturating_mul(lattice.block[COLUMNS] as isize),
        ];
        for (axis, by) in self.view.axes.into_iter().zip(by) {
            axis.into_iter().for_each(|axis| self.view.step(axis, by));
        }
    }

    /// Moves the picture and the cursor together.
    pub(super) fn scroll(&mut self, by: Pair<isize>) {
        self.move_cursor(by);
        for (origin, by) in self.view.origin.iter_mut().zip(by) {
            *origin = origin.saturating_add_signed(by);
        }
    }

    pub(super) fn centre_on_cursor(&mut self) {
        let lattice = self.lattice();
        let spot = lattice.spot_of(self.view.cell());
        self.view.origin =
            [ROWS, COLUMNS].map(|side| spot[side].saturating_sub(lattice.capacity()[side] / 2));
    }

    /// Scrolls by a step for a step, and centres the cursor after a leap.
    pub(super) fn scroll_to_cursor(&mut self) {
        let lattice = self.lattice();
        let spot = lattice.spot_of(self.view.cell());
        // A picture is scanned afresh when it moves, so it moves seldom.
        let longest_step = usize::from(self.mode == Mode::Numbers);
        for (side, origin) in self.view.origin.iter_mut().enumerate() {
            let (at, room) = (spot[side], lattice.capacity()[side]);
            let nearest = (*origin).clamp((at + 1).saturating_sub(room), at);
            let wanted = if nearest.abs_diff(*origin) > longest_step {
                at.saturating_sub(room / 2)
            } else {
                nearest
            };
            *origin = wanted.min(lattice.extent()[side].saturating_sub(room));
        }
    }
}
