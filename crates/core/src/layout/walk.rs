use std::ops::Range;

use super::{Layout, unravel};
use crate::Result;

/// A layout's elements in the order in which they lie in storage.
///
/// An element's *position* is its place in that order, and its *rank* its place in row-major order.
#[derive(Debug, Clone)]
pub(crate) struct Walk {
    /// Gives the bytes of each position, when read in row-major order.
    pub bytes: Layout,
    /// Gives the rank of each position as its "offset".
    ranks: Layout,
    /// Gives the position of each index as its "offset".
    positions: Layout,
}

impl Walk {
    pub fn new(layout: &Layout) -> Self {
        let axes = layout.axes_by_stride();
        let ascending = |other: &Layout| {
            let mut other = other.clone();
            for axis in (0..axes.len()).filter(|&axis| layout.strides[axis] < 0) {
                let reach = (other.shape[axis] as isize - 1) * other.strides[axis];
                other.offset = other.offset.wrapping_add_signed(reach);
                other.strides[axis] *= -1;
            }
            other
        };
        let bytes = ascending(layout).select_axes(&axes);
        let ranks = ascending(&Layout::packed(&layout.shape, 1)).select_axes(&axes);
        let mut inverse = vec![0; axes.len()];
        for (place, &axis) in axes.iter().enumerate() {
            inverse[axis] = place;
        }
        let positions = ascending(&Layout::packed(&bytes.shape, 1).select_axes(&inverse));
        Self { bytes: bytes.coalesced(), ranks: ranks.coalesced(), positions }
    }

    pub fn is_row_major(&self) -> bool {
        self.ranks.is_row_major()
    }

    pub fn ranks(&self) -> &Layout {
        &self.ranks
    }

    pub fn rank_at(&self, position: usize) -> usize {
        self.ranks.offset_at(position)
    }

    pub fn index_at(&self, position: usize) -> Vec<usize> {
        unravel(self.rank_at(position), &self.positions.shape)
    }

    pub fn position_of(&self, index: &[usize]) -> Result<usize> {
        self.positions.offset_of(index)
    }

    pub fn lowest_rank(&self, positions: Range<usize>) -> usize {
        self.ranks.blocks(positions).map(|block| block.span().start).min().unwrap_or(usize::MAX)
    }

    /// Calls `visit` with each position whose rank is below `limit`, and with that rank.
    /// `visit` returns the limit from then on.
    pub fn for_each_ranked_below(
        &self,
        positions: Range<usize>,
        mut limit: usize,
        mut visit: impl FnMut(usize, usize) -> usize,
    ) {
        let mut start = positions.start;
        for block in self.ranks.blocks(positions) {
            block.for_each_run(|first_rank, step, len| {
                // Ranks are monotonic along a run, so go upwards and stop at the limit.
                for nth in 0..len {
                    let along = if step < 0 { len - 1 - nth } else { nth };
                    let rank = first_rank.wrapping_add_signed(along as isize * step);
                    if rank >= limit {
                        break;
                    }
                    limit = visit(start + along, rank);
                }
                start += len;
            });
        }
    }

    /// The layout of a gapless copy that keeps this order.
    pub fn packed_layout(&self, item_size: usize) -> Result<Layout> {
        let Layout { shape, strides, offset, .. } = &self.positions;
        Layout::row_major(shape, item_size)?;
        let strides: Vec<_> = strides.iter().map(|stride| stride * item_size as isize).collect();
        Layout::new(shape, &strides, offset * item_size, item_size)
    }
}
