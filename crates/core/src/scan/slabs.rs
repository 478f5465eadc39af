//! A shortcut for rows that are too short to be reduced one by one, as those of `[n, 3]` are.
//!
//! A *slab* is all the elements behind one index of some axis. Slabs that follow each other in one block
//! share their bins. Turned, they give each column as one long segment.

use super::bin::{Bin, Segments, add_segments};
use super::bin_axes::Axes;
use super::reals::BATCH;
use super::tally::Float;

/// A row costs as much as about 40 elements that are turned.
const LONGEST_ROW: usize = 12;
/// With fewer, the segments would be no longer than rows are.
const FEWEST_SLABS: usize = 8;

pub(super) struct Slabs {
    len: usize,
    /// The length of their axis, and of its blocks.
    axis: (usize, usize),
    row_len: usize,
    block: usize,
    /// For each row of a slab, how far its first bin is from that of the first row.
    places: Vec<usize>,
}

impl Slabs {
    /// Along the axis that gives the most at a time. `None` if none would gain anything.
    pub fn new(axes: &Axes) -> Option<Self> {
        let (&(row_len, block), outer) = axes.0.split_last()?;
        let lens = outer
            .iter()
            .rev()
            .scan(row_len, |len, axis| Some((std::mem::replace(len, *len * axis.0), *axis)));
        let at_once =
            |(len, (_, block)): &(usize, (usize, usize))| (BATCH / len.max(&1)).min(*block);
        let best = lens.max_by_key(at_once)?;
        let (len, axis) = best;
        ((1..=LONGEST_ROW).contains(&row_len) && at_once(&best) >= FEWEST_SLABS).then(|| {
            let places = (0..len).step_by(row_len).map(|start| axes.bin_at(start)).collect();
            Self { len, axis, row_len, block, places }
        })
    }

    /// Adds the whole slabs at the start of `values` that share their bins, and returns how many values
    /// that was. The first value is at `position`, and belongs in the first of `bins`.
    pub fn add<T: Float>(
        &self,
        values: &[T],
        floor: T,
        position: usize,
        bins: &mut [Bin],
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
