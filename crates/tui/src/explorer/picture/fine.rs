//! The heatmap in real pixels, where the terminal has them.
//!
//! The half blocks are always drawn, and the cursor and the mouse go by them. Once they are done,
//! the same window is reduced again in smaller blocks, and that picture is laid over them.

use ratatui::layout::Rect;

use super::Mode;
use super::cells::Cells;
use super::fine_reduction::fine_reduction;
use super::reduction::{Painted, Reduction};
use super::rendering::{Pane, Rendering};
use crate::explorer::context::Context;
use crate::explorer::graphics::Piece;
use crate::explorer::layout::Lattice;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Shared, Wanted};

pub fn want(cx: &Context<'_>, wanted: &mut Wanted) {
    if cx.body.graphics.is_none() || cx.picture.mode != Mode::Heatmap {
        return;
    }
    let sides = [(Some(Cells::of(cx)), cx.regions.body), (Cells::of_twin(cx), cx.regions.twin)];
    for (cells, area) in sides {
        let Some(cells) = cells.filter(|cells| cells.painted.done().is_some()) else { continue };
        wanted.add(cells.subject.as_ref().and_then(|subject| fine_reduction(&cx.body, subject)));
        wanted.add(rendering(cx, &cells, area));
    }
}

/// None until all of them are ready. `area` is the body, or its twin.
pub fn pieces(cx: &Context<'_>, cells: &Cells<'_>, area: Rect) -> Vec<Piece> {
    let Some(rendered) = cx.answers.get_if(rendering(cx, cells, area)).done() else {
        return Vec::new();
    };
    for class in &rendered.special_classes {
        cells.note(*class);
    }
    rendered.pieces.clone()
}

pub fn finished_reduction<'a>(
    cx: &Context<'a>,
    cells: &Cells<'_>,
) -> Option<(Reduction, &'a Shared<Painted>)> {
    let reduction = fine_reduction(&cx.body, cells.subject.as_ref()?)?;
    let painted = cx.answers.get(&reduction).done()?;
    Some((reduction, painted))
}

fn rendering(cx: &Context<'_>, cells: &Cells<'_>, area: Rect) -> Option<Rendering> {
    let (reduction, painted) = finished_reduction(cx, cells)?;
    cells.colouring.scale?;
    let shift = cx.regions.body.x - area.x;
    let pane = |(plane, lattice): (_, Lattice)| {
        let used = lattice.used_area(cx.view.top_left());
        Pane {
            plane,
            cells: lattice.shown_cells(cx.view.top_left()),
            flipped: [ROWS, COLUMNS].map(|side| lattice.is_flipped(side)),
            area: Rect { x: used.x - shift, ..used },
        }
    };
    Some(Rendering {
        graphics: cx.body.graphics?,
        theme: *cx.theme,
        reduction,
        painted: painted.clone(),
        colouring: cells.colouring.clone(),
        panes: cx.body.panes().into_iter().map(pane).collect(),
    })
}
