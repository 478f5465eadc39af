//! The heatmap in real pixels, where the terminal has them.
//!
//! The half blocks are always drawn, and the cursor and the mouse go by them. Once they are done,
//! the same window is reduced again in smaller blocks, and that picture is laid over them.

use ratatui::layout::Rect;

use super::Mode;
use super::body::Body;
use super::cells::Cells;
use super::reduction::{Painted, Reduction};
use super::rendering::{Pane, Rendering};
use crate::explorer::context::Context;
use crate::explorer::graphics::Piece;
use crate::explorer::layout::Lattice;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Shared, Subject, Wanted};

/// They take 8 MiB, and are a 512×512 image at its own size.
const MOST_BINS: usize = 1 << 18;
/// A program's bins may have to cross the same slow link as the picture.
const MOST_BINS_OF_PROGRAM: usize = 1 << 16;
/// Each panel of a mosaic is sent by itself, and more than these are too small to gain much.
const MOST_PANES: usize = 256;

pub fn want(cx: &Context<'_>, wanted: &mut Wanted) {
    if cx.body.graphics.is_none() || cx.picture.mode != Mode::Heatmap {
        return;
    }
    let sides = [(Some(Cells::of(cx)), cx.regions.body), (Cells::of_twin(cx), cx.regions.twin)];
    for (cells, area) in sides {
        let Some(cells) = cells.filter(|cells| cells.painted.done().is_some()) else { continue };
        wanted.add(cells.subject.as_ref().and_then(|subject| reduction(&cx.body, subject)));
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

/// It is the half blocks' own, if those already show every element.
pub fn reduction(body: &Body<'_>, subject: &Subject) -> Option<Reduction> {
    let graphics = body.graphics?;
    let lattice = body.lattice();
    let panes = body.mosaic().map_or(1, |mosaic| mosaic.indices.len());
    let is_picture = body.picture.mode == Mode::Heatmap && lattice.wrap.is_none();
    if !is_picture || panes > MOST_PANES || body.is_lone_number() {
        return None;
    }
    let coarse = body.reduction_of(subject)?;
    let cells = lattice.shown_cells(body.view.top_left()).map(|cells| cells.len());
    let pixels = graphics.pixels_in(lattice.used_area(body.view.top_left()));
    if pixels.contains(&0) {
        return None;
    }
    let planes = panes * body.rgb_axis().map_or(1, |axis| body.view.shape()[axis]);
    let most = if body.document.order().is_some() { MOST_BINS } else { MOST_BINS_OF_PROGRAM };
    let block_for = |bin_size: usize| {
        [ROWS, COLUMNS].map(|side| {
            cells[side].div_ceil((pixels[side] / bin_size).max(1)).clamp(1, lattice.block[side])
        })
    };
    let is_affordable = |block: &[usize; 2]| {
        planes * cells[ROWS].div_ceil(block[ROWS]) * cells[COLUMNS].div_ceil(block[COLUMNS]) <= most
    };
    let block =
        (1..graphics.cell[COLUMNS]).map(block_for).find(is_affordable).unwrap_or(lattice.block);
    let mut fine = Reduction { is_fine: block != lattice.block, ..coarse };
    for (axis, len) in body.view.axes().into_iter().zip(block) {
        if let Some(axis) = axis {
            fine.block[axis] = len;
        }
    }
    Some(fine)
}

pub fn finished_reduction<'a>(
    cx: &Context<'a>,
    cells: &Cells<'_>,
) -> Option<(Reduction, &'a Shared<Painted>)> {
    let reduction = reduction(&cx.body, cells.subject.as_ref()?)?;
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
