use ratatui::layout::Position;

use super::Mode;
use super::action::PictureAction;
use super::body::Body;
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::input::{Mouse, ROWS_PER_NOTCH};
use crate::explorer::layout::Focus;
use crate::explorer::navigation::view::View;
use crate::explorer::plane::{Pair, ROWS};

pub fn point(mouse: Mouse, position: Position, cx: &Context<'_>) -> Vec<Effect> {
    let wheel_zooms = cx.picture.mode != Mode::Numbers;
    match mouse {
        Mouse::Wheel(1.., 0) if wheel_zooms => vec![Effect::Press(PictureAction::ZoomOut.into())],
        Mouse::Wheel(_, 0) if wheel_zooms => {
            let view = at_pointer(position, cx);
            vec![Effect::SetView(view), Effect::Press(PictureAction::ZoomIn.into())]
        }
        Mouse::Wheel(down, right) => {
            let mut view = cx.view.clone();
            let lattice = cx.body.lattice();
            view.scroll_by(
                lattice.oriented([ROWS_PER_NOTCH * down, right]),
                &lattice,
                cx.body.cells_per_step(),
            );
            vec![Effect::SetView(view)]
        }
        Mouse::Press => {
            let mut view = at_pointer(position, cx);
            view.clear_selection();
            vec![Effect::SetView(view), Effect::Focus(Focus::Cells)]
        }
        Mouse::Drag => {
            let mut view = at_pointer(position, cx);
            if view.selection().is_none() && view.cell() != cx.view.cell() {
                view.select_from(cx.view.cell());
            }
            vec![Effect::SetView(view)]
        }
    }
}

/// The view with its cursor on the cell under the pointer, if there is one.
fn at_pointer(position: Position, cx: &Context<'_>) -> View {
    let mut view = cx.view.clone();
    if let Some(mosaic) = cx.body.mosaic()
        && let Some(at) =
            mosaic.indices.clone().find(|at| mosaic.panel(*at).area.contains(position))
    {
        view.set_index(mosaic.axis, at);
    }
    if let Some(mut cell) = cell_under(position, &Body { view: &view, ..cx.body }) {
        if cx.picture.mode == Mode::Plot {
            cell[ROWS] = view.cell()[ROWS];
        }
        view.go_to_cell(cell);
    }
    view
}

/// A character holds two pixels, and the one that stands out is the one that was meant.
fn cell_under(position: Position, body: &Body<'_>) -> Option<Pair<usize>> {
    let stands_out = |cell: &Pair<usize>| {
        let index = body.view.plane().index_at(*cell);
        let bin = body
            .reduction()
            .zip(body.painted().so_far())
            .and_then(|(reduction, painted)| reduction.bin_at(painted, &index));
        bin.is_some_and(|(bin, has_hit)| has_hit || bin.has_nan() || bin.has_pos_inf())
    };
    let [upper, lower] =
        [0, 1].map(|half| body.lattice().cell_under(body.view.top_left(), position, half));
    upper.filter(stands_out).or(lower.filter(stands_out)).or(upper)
}
