//! The reduction behind real pixels: the same window as the half blocks', in smaller blocks.

use super::Mode;
use super::body::Body;
use super::reduction::Reduction;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::Subject;

/// They take 8 MiB, and are a 512×512 image at its own size.
const MOST_BINS: usize = 1 << 18;
/// A program's bins may have to cross the same slow link as the picture.
const MOST_BINS_OF_PROGRAM: usize = 1 << 16;
/// Each panel of a mosaic is sent by itself, and more than these are too small to gain much.
const MOST_PANES: usize = 256;

/// It is the half blocks' own, if those already show every element.
pub fn fine_reduction(body: &Body<'_>, subject: &Subject) -> Option<Reduction> {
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
