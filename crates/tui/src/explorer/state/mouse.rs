use ratatui::layout::Position;

use super::{Focus, Mode, State};
use crate::explorer::draw::axis_under;
use crate::explorer::input::Mouse;

const ROWS_PER_NOTCH: isize = 3;

impl State {
    pub(super) fn point(&mut self, mouse: Mouse, position: Position) {
        match (&self.overlay, mouse) {
            (None, _) => {}
            (Some(page), Mouse::Wheel(notches, _)) => {
                return self.scroll_page(page.clone(), ROWS_PER_NOTCH * notches);
            }
            (Some(_), Mouse::Press) => return self.overlay = None,
            (Some(_), _) => return,
        }
        let regions = self.regions();
        if regions.dimensions.contains(position) {
            self.point_at_axis(mouse, position);
        } else if regions.run_strip.contains(position) && mouse == Mouse::Press {
            let (x, width) = (position.x - regions.run_strip.x, regions.run_strip.width);
            self.select_tensor(usize::from(x) * self.tensors.place().1 / usize::from(width));
        } else if regions.catalogue.contains(position) {
            let row = position.y.checked_sub(regions.tensor_list.y).map(usize::from);
            match (mouse, row.and_then(|row| self.listed_rows().nth(row))) {
                (Mouse::Wheel(notches, 0), _) => {
                    self.go_to_row(self.list.row.saturating_add_signed(notches))
                }
                (Mouse::Press, Some(row)) => {
                    self.go_to_row(row);
                    self.fold_row(None);
                }
                _ => {}
            }
        } else if regions.panel.contains(position) {
            let row = position.y.checked_sub(regions.hit_list.y).map(usize::from);
            match (mouse, row.and_then(|row| self.listed_hits().nth(row))) {
                (Mouse::Wheel(notches, 0), _) => self.move_in_hit_list(notches),
                (Mouse::Press, Some(number)) => self.go_to_hit(number),
                _ => {}
            }
        } else {
            self.point_at_body(mouse, position);
        }
    }

    fn point_at_body(&mut self, mouse: Mouse, position: Position) {
        match mouse {
            Mouse::Wheel(notches, 0) if self.mode != Mode::Numbers && notches > 0 => {
                self.zoom_out()
            }
            Mouse::Wheel(_, 0) if self.mode != Mode::Numbers => {
                self.go_to_pointer(position);
                self.zoom_in();
            }
            Mouse::Wheel(down, right) => self.scroll([ROWS_PER_NOTCH * down, right]),
            Mouse::Press => {
                (self.view.anchor, self.focus) = (None, Focus::Cells);
                self.go_to_pointer(position);
            }
            Mouse::Drag => {
                let from = self.view.cell();
                self.go_to_pointer(position);
                self.view.anchor =
                    self.view.anchor.or(Some(from).filter(|from| *from != self.view.cell()));
            }
        }
    }

    fn go_to_pointer(&mut self, position: Position) {
        if let Some(mosaic) = self.mosaic()
            && let Some(at) =
                mosaic.indices.clone().find(|at| mosaic.panel(*at).area.contains(position))
        {
            self.view.cursor[mosaic.axis] = at;
        }
        // A character holds two pixels, and the one that stands out is the one that was meant.
        let stands_out = |cell: &[usize; 2]| {
            let (index, painted) = (self.view.plane().index_at(*cell), self.picture().so_far());
            let bin = self
                .picture_query()
                .zip(painted)
                .and_then(|(picture, painted)| picture.bin_at(painted, &index));
            bin.is_some_and(|(bin, has_hit)| has_hit || bin.has_nan() || bin.has_pos_inf())
        };
        let [upper, lower] =
            [0, 1].map(|half| self.lattice().cell_under(self.view.origin, position, half));
        if let Some([row, column]) = upper.filter(stands_out).or(lower.filter(stands_out)).or(upper)
        {
            self.view.go_to_cell([
                if self.mode == Mode::Plot { self.view.cell()[0] } else { row },
                column,
            ]);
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
