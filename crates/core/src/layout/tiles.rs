//! An order of elements that finishes one box before it starts the next.

use std::ops::Range;

use super::{Layout, unravel};

/// A range of indices along each axis.
pub type Bounds = [Range<usize>];

/// One axis, cut at equal distances.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cuts {
    pub len: usize,
    /// At least 1.
    pub extent: usize,
    /// How much of the first part lies before index 0. Less than `extent`.
    pub skipped: usize,
}

impl Cuts {
    pub fn whole(len: usize) -> Self {
        Self { len, extent: len.max(1), skipped: 0 }
    }

    pub fn parts(&self) -> usize {
        (self.len + self.skipped).div_ceil(self.extent)
    }

    fn around(&self, index: usize) -> Range<usize> {
        let start = (index + self.skipped) / self.extent * self.extent;
        start.saturating_sub(self.skipped)..self.len.min(start + self.extent - self.skipped)
    }
}

/// A shape cut into tiles. *Positions* run through the tiles in row-major order, and through each
/// tile in row-major order. Tiles at the edges are smaller, so positions have no gaps.
#[derive(Debug, Clone)]
pub(crate) struct Tiles(pub Vec<Cuts>);

impl Tiles {
    /// Whether the positions are those of plain row-major order.
    pub fn is_row_major(&self) -> bool {
        let mut from_first_thick = self.0.iter().skip_while(|cuts| cuts.extent.min(cuts.len) <= 1);
        from_first_thick.next();
        from_first_thick.all(|cuts| cuts.parts() <= 1)
    }

    /// A tile's first position and its bounds. `choose` gets each axis, the positions behind one
    /// of its indices and the first position so far, and returns an index within the tile.
    fn tile(&self, choose: impl Fn(usize, usize, usize) -> usize) -> (usize, Vec<Range<usize>>) {
        let mut per_index: usize = self.0.iter().map(|cuts| cuts.len).product();
        let mut start = 0;
        let mut bounds = Vec::with_capacity(self.0.len());
        for (axis, cuts) in self.0.iter().enumerate() {
            per_index /= cuts.len;
            let range = cuts.around(choose(axis, per_index, start));
            start += range.start * per_index;
            per_index *= range.len();
            bounds.push(range);
        }
        (start, bounds)
    }

    fn tile_at(&self, position: usize) -> (usize, Vec<Range<usize>>) {
        self.tile(|_, per_index, start| (position - start) / per_index)
    }

    pub fn index_at(&self, position: usize) -> Vec<usize> {
        let (start, bounds) = self.tile_at(position);
        let within = unravel(position - start, &lengths(&bounds));
        within.into_iter().zip(bounds).map(|(at, range)| range.start + at).collect()
    }

    pub fn position_of(&self, index: &[usize]) -> usize {
        let (start, bounds) = self.tile(|axis, _, _| index[axis]);
        let axes = index.iter().zip(bounds);
        start + axes.fold(0, |within, (at, range)| within * range.len() + at - range.start)
    }

    /// Rectangular blocks of a layout of this shape that hold these positions, in order.
    pub fn blocks(&self, layout: &Layout, mut positions: Range<usize>) -> Vec<Layout> {
        let mut blocks = Vec::new();
        while !positions.is_empty() {
            let (start, bounds) = self.tile_at(positions.start);
            let tile = layout.within(&bounds);
            let end = positions.end.min(start + tile.len());
            blocks.extend(tile.blocks(positions.start - start..end - start));
            positions.start = end;
        }
        blocks
    }
}

/// Doubles the `extents` of a tile for as long as it keeps to `most` elements, each time along
/// whichever of two layouts of one shape it covers in shorter runs.
pub(crate) fn grow_evenly(extents: &mut [usize], layouts: [&Layout; 2], most: usize) {
    let shape = layouts[0].shape();
    while 2 * extents.iter().product::<usize>() <= most {
        let run_and_cut_axis = |layout: &Layout| {
            let axes = layout.axes_by_stride();
            let cut = axes.iter().rposition(|axis| extents[*axis] < shape[*axis])?;
            Some((axes[cut..].iter().map(|axis| extents[*axis]).product::<usize>(), axes[cut]))
        };
        let Some((_, axis)) = layouts.into_iter().filter_map(run_and_cut_axis).min() else { break };
        extents[axis] = shape[axis].min(2 * extents[axis]);
    }
}

/// The shape of a box.
pub fn lengths(bounds: &Bounds) -> Vec<usize> {
    bounds.iter().map(Range::len).collect()
}

impl Layout {
    /// Keeps a range of each axis, which must lie within it.
    pub(crate) fn within(&self, bounds: &Bounds) -> Self {
        let steps = bounds.iter().zip(&self.strides);
        let skipped = steps.map(|(range, stride)| range.start as isize * stride).sum();
        let offset = self.offset.wrapping_add_signed(skipped);
        Self::derived(lengths(bounds), self.strides.clone(), offset, self.item_size)
    }
}
