use ratatui::layout::Position;

use super::{Focus, Overlay, State};
use crate::explorer::draw::axis_under;
use crate::explorer::input::Mouse;

const ROWS_PER_NOTCH: isize = 3;

impl State {
    pub(super) fn point(&mut self, mouse: Mouse, position: Position) {
        match (&self.overlay, mouse) {
            (None, _) => {}
            (&Some(Overlay::Help { scroll }), Mouse::Wheel(notches, _)) => {
                return self.scroll_help(scroll, ROWS_PER_NOTCH * notches);
            }
            (Some(_), Mouse::Press) => return self.overlay = None,
            (Some(_), _) => return,
        }
        let regions = self.regions();
        if regions.dimensions.contains(position) {
            self.point_at_axis(mouse, position);
        } else if regions.panel.contains(position) {
            let row = position.y.checked_sub(regions.hit_list.y).map(usize::from);
            match (mouse, row.and_then(|row| self.listed_hits().nth(row))) {
                (Mouse::Wheel(notches, 0), _) => self.move_in_hit_list(notches),
                (Mouse::Press, Some(number)) => self.go_to_hit(number),
                _ => {}
            }
        } else if let Mouse::Wheel(down, right) = mouse {
            self.scroll([ROWS_PER_NOTCH * down, right]);
        } else if let Some(cell) = self.lattice().cell_under(self.view.origin, position) {
            self.view.go_to_cell(cell);
            self.focus = Focus::Cells;
        }
    }

    fn point_at_axis(&mut self, mouse: Mouse, position: Position) {
        let Some((axis, arrow)) = axis_under(self, position.x) else { return };
        match mouse {
            Mouse::Wheel(down, right) => self.view.step(axis, down + right),
            Mouse::Press if self.view.axes.contains(&Some(axis)) => self.view.transpose(),
            Mouse::Press => {
                self.view.chosen = Some(axis);
                self.view.step(axis, arrow);
            }
            Mouse::Drag => {}
        }
    }
}
