//! A shortcut for rows that are too short to be reduced one by one, as those of `[n, 3]` are.
//!
//! A *slab* is all the elements behind one index of some axis. Slabs that follow each other in one block
//! share their bins. Transposed, they give each column as one long segment.

use super::bin::Accumulator;
use super::bin_axes::Axes;
use super::reals::BATCH;
use super::segments::{Segments, add_segments};
use super::tally::Float;

/// Row by row, a picture of rows of 7 takes 5 times as long as one of long rows, and of rows of 16 twice as long.
const LONGEST_ROW: usize = 12;
/// With fewer, the segments would be no longer than rows are.
const FEWEST_SLABS: usize = 8;

pub(super) struct Slabs {
    /// The elements in one slab.
    len: usize,
    /// The length of the axis along which the slabs follow each other, and of its blocks.
    axis: (usize, usize),
    row_len: usize,
    block: usize,
    /// For each row of a slab, how far its first bin is from that of the first row.
    places: Vec<usize>,
}

impl Slabs {
    /// Chooses the axis along which the most slabs can be added together. `None` if that is too few.
    pub fn new(axes: &Axes) -> Option<Self> {
        let (row_len, block) = axes.last();
        let slab_len =
            |axis: usize| axes.0[axis + 1..].iter().map(|(len, _)| len).product::<usize>();
        let together = |axis: &usize| (BATCH / slab_len(*axis).max(1)).min(axes.0[*axis].1);
        let axis = (0..axes.0.len() - 1).rev().max_by_key(together)?;
        if !(1..=LONGEST_ROW).contains(&row_len) || together(&axis) < FEWEST_SLABS {
            return None;
        }
        let len = slab_len(axis);
        let places = (0..len).step_by(row_len).map(|start| axes.bin_at(start)).collect();
        Some(Self { len, axis: axes.0[axis], row_len, block, places })
    }

    /// Adds the whole slabs at the start of `values` that share their bins, and returns how many values
    /// that was. The first value is at `position`, and belongs in the first of `bins`.
    pub fn add<T: Float>(
        &self,
        values: &[T],
        floor: T,
        position: usize,
        bins: &mut [impl Accumulator],
    ) -> usize {
        let (axis_len, axis_block) = self.axis;
        let index = position / self.len % axis_len;
        let left_in_block = (axis_block - index % axis_block).min(axis_len - index);
        let count = left_in_block.min(values.len() / self.len);
        if count == 0 || !position.is_multiple_of(self.len) {
            return 0;
        }
        let values = &values[..count * self.len];
        let mut columns = Vec::with_capacity(values.len());
        for column in 0..self.len {
            columns.extend(values.chunks_exact(self.len).map(|slab| slab[column]));
        }
        let segments = Segments { first: self.block * count, rest: self.block * count };
        for (row, place) in columns.chunks(self.row_len * count).zip(&self.places) {
            add_segments(row, floor, segments, &mut bins[*place..]);
        }
        values.len()
    }
}
