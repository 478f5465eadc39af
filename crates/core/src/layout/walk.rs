use std::ops::Range;

use super::{Layout, Tiles, inverse, unravel};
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
    /// Where the storage is in chunks. Those three layouts then describe the order without tiles.
    tiled: Option<Tiled>,
    /// The shape that indices are in. After a reshape it is not that of `positions`.
    shape: Vec<usize>,
}

#[derive(Debug, Clone)]
struct Tiled {
    tiles: Tiles,
    /// The tensor's axes, in the order of the tiles' axes.
    axes: Vec<usize>,
    /// Gives the rank of each index of the tiles as its "offset".
    ranks: Layout,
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
        let positions = ascending(&Layout::packed(&bytes.shape, 1).select_axes(&inverse(&axes)));
        Self {
            bytes: bytes.coalesced(),
            ranks: ranks.coalesced(),
            positions,
            tiled: None,
            shape: layout.shape.clone(),
        }
    }

    /// The same order, for the same elements under another shape.
    pub fn reshaped(self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..self }
    }

    /// Goes tile by tile. The tiles cut the layout's axes as they are ordered by stride, and no
    /// stride may be negative.
    pub fn in_tiles(layout: &Layout, tiles: Tiles) -> Self {
        let axes = layout.axes_by_stride();
        let ranks = Layout::packed(&layout.shape, 1).select_axes(&axes);
        Self { tiled: Some(Tiled { tiles, axes, ranks }), ..Self::new(layout) }
    }

    pub fn is_tiled(&self) -> bool {
        self.tiled.is_some()
    }

    pub fn is_row_major(&self) -> bool {
        self.ranks.is_row_major() && !self.is_tiled()
    }

    /// Layouts whose "offsets" are the ranks of these positions, in order.
    pub fn rank_blocks(&self, positions: Range<usize>) -> Vec<Layout> {
        match &self.tiled {
            Some(Tiled { tiles, ranks, .. }) => {
                tiles.blocks(ranks, positions).iter().map(Layout::coalesced).collect()
            }
            None => self.ranks.blocks(positions).collect(),
        }
    }

    /// For a walk without tiles.
    pub fn ranks(&self) -> &Layout {
        &self.ranks
    }

    pub fn rank_at(&self, position: usize) -> usize {
        let Some(Tiled { tiles, ranks, .. }) = &self.tiled else {
            return self.ranks.offset_at(position);
        };
        let steps = tiles.index_at(position).into_iter().zip(&ranks.strides);
        steps.map(|(at, stride)| at * stride.unsigned_abs()).sum()
    }

    pub fn index_at(&self, position: usize) -> Vec<usize> {
        unravel(self.rank_at(position), &self.shape)
    }

    pub fn position_of(&self, index: &[usize]) -> Result<usize> {
        let rank = Layout::packed(&self.shape, 1).offset_of(index)?;
        let index = unravel(rank, &self.positions.shape);
        let untiled = self.positions.offset_of(&index)?;
        let Some(Tiled { tiles, axes, .. }) = &self.tiled else { return Ok(untiled) };
        Ok(tiles.position_of(&axes.iter().map(|axis| index[*axis]).collect::<Vec<_>>()))
    }

    pub fn lowest_rank(&self, positions: Range<usize>) -> usize {
        let blocks = self.rank_blocks(positions);
        blocks.iter().map(|block| block.span().start).min().unwrap_or(usize::MAX)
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
        for block in self.rank_blocks(positions) {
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

    /// The layout of a gapless copy that keeps this order, for a walk without tiles.
    pub fn packed_layout(&self, item_size: usize) -> Result<Layout> {
        let Layout { shape, strides, offset, .. } = &self.positions;
        Layout::row_major(shape, item_size)?;
        let strides: Vec<_> = strides.iter().map(|stride| stride * item_size as isize).collect();
        Layout::new(shape, &strides, offset * item_size, item_size)
    }
}
