//! The shape of a chunked array, and which of its chunks a layout reaches.

use std::ops::Range;

use crate::layout::{Bounds, Cuts, Tiles, unravel};
use crate::{Error, Layout, Result};

/// A scan keeps a tile's chunks decoded while it goes through that tile. Those of eight threads,
/// and those that neighbouring pieces share, must fit the cache together.
const TILE_BYTES: usize = 2 << 20;

/// An array in row-major order, cut into chunks of one shape.
#[derive(Debug, Clone)]
pub(crate) struct Grid {
    pub layout: Layout,
    pub chunk: Vec<usize>,
}

/// Indices at equal distances along one axis of the grid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Progression {
    pub first: usize,
    pub step: usize,
    pub len: usize,
    /// The bytes between them in a packed copy of the selection.
    pub packed_stride: usize,
    /// The layout's axis that runs along them.
    pub axis_of_layout: Option<usize>,
}

/// A layout, told in the indices of the grid.
pub(super) struct Selection {
    /// One for each axis of the grid.
    pub axes: Vec<Progression>,
    /// For a field of records: its axes within one record, with their steps in bytes.
    pub within_item: Vec<Progression>,
    pub field_offset: usize,
    pub field_size: usize,
}

impl Grid {
    pub fn new(layout: Layout, chunk: &[usize]) -> Result<Self> {
        Layout::row_major(chunk, layout.item_size())?;
        if chunk.len() != layout.shape().len() || chunk.contains(&0) {
            let shape = layout.shape();
            return Err(Error::Shape(format!("shape {shape:?} cannot have chunks of {chunk:?}")));
        }
        Ok(Self { layout, chunk: chunk.into() })
    }

    pub fn chunk_bytes(&self) -> usize {
        self.chunk.iter().product::<usize>() * self.layout.item_size()
    }

    /// How many chunks lie along each axis.
    pub fn counts(&self) -> Vec<usize> {
        self.layout.shape().iter().zip(&self.chunk).map(|(len, n)| len.div_ceil(*n)).collect()
    }

    /// How many chunks a reader in row-major order goes back and forth between.
    pub fn chunks_in_a_slab(&self) -> usize {
        let thick = |axis: &usize| self.chunk[*axis].min(self.layout.shape()[*axis]) > 1;
        (0..self.chunk.len())
            .find(thick)
            .map_or(1, |axis| self.counts()[axis + 1..].iter().product())
    }

    /// Chunks are numbered in row-major order. One at a far edge is cut there.
    pub fn bounds_of(&self, number: usize) -> Vec<Range<usize>> {
        let places = unravel(number, &self.counts()).into_iter();
        let range = |(place, (extent, len)): (usize, (&usize, &usize))| {
            place * extent..(place * extent).saturating_add(*extent).min(*len)
        };
        places.zip(self.chunk.iter().zip(self.layout.shape())).map(range).collect()
    }

    /// `None` unless the layout picks indices at equal, rising distances along each axis.
    pub(super) fn select(&self, layout: &Layout) -> Option<Selection> {
        let (shape, item_size) = (self.layout.shape(), self.layout.item_size());
        let single =
            |first| Progression { first, step: 1, len: 1, packed_stride: 0, axis_of_layout: None };
        let mut selection = Selection {
            axes: unravel(layout.offset() / item_size, shape).into_iter().map(single).collect(),
            within_item: Vec::new(),
            field_offset: layout.offset() % item_size,
            field_size: layout.item_size(),
        };
        let packed = Layout::packed(layout.shape(), layout.item_size());
        for (axis, &len) in layout.shape().iter().enumerate().filter(|(_, len)| **len > 1) {
            let in_bytes = Progression {
                first: 0,
                step: usize::try_from(layout.strides()[axis]).ok().filter(|step| *step > 0)?,
                len,
                packed_stride: packed.strides()[axis].unsigned_abs(),
                axis_of_layout: Some(axis),
            };
            if in_bytes.step < item_size {
                selection.within_item.push(in_bytes);
            } else {
                self.place(in_bytes, &mut selection.axes)?;
            }
        }
        let reach: usize = selection.within_item.iter().map(|a| (a.len - 1) * a.step).sum();
        (selection.field_offset + reach + selection.field_size <= item_size).then_some(selection)
    }

    /// Finds the axis of the grid that a layout's axis runs along. If it runs past the end and
    /// wraps evenly, as after a reshape, the rest runs along the axes before.
    fn place(&self, mut in_bytes: Progression, axes: &mut [Progression]) -> Option<()> {
        let stride = |axis: usize| self.layout.strides()[axis].unsigned_abs();
        loop {
            let axis = (0..axes.len()).find(|axis| (1..=in_bytes.step).contains(&stride(*axis)))?;
            if !in_bytes.step.is_multiple_of(stride(axis)) || axes[axis].len > 1 {
                return None;
            }
            let first = axes[axis].first;
            let step = in_bytes.step / stride(axis);
            let room = self.layout.shape()[axis];
            let fitting = (room - first).div_ceil(step);
            axes[axis] = Progression { first, step, len: in_bytes.len.min(fitting), ..in_bytes };
            if in_bytes.len <= fitting {
                return Some(());
            }
            if fitting * step != room || fitting == 1 || !in_bytes.len.is_multiple_of(fitting) {
                return None;
            }
            in_bytes.len /= fitting;
            in_bytes.step *= fitting;
            in_bytes.packed_stride *= fitting;
        }
    }

    /// Where the chunks cut each axis of a layout. `None` if its axes are not the grid's.
    pub fn cuts_of(&self, layout: &Layout) -> Option<Vec<Cuts>> {
        let selection = (layout.len() > 0).then(|| self.select(layout))??;
        let mut cuts: Vec<_> = layout.shape().iter().map(|len| Cuts::whole(*len)).collect();
        for (along, chunk) in selection.axes.iter().zip(&self.chunk) {
            let Some(axis) = along.axis_of_layout else { continue };
            if along.len != cuts[axis].len {
                return None;
            }
            cuts[axis].extent = chunk.div_ceil(along.step);
            cuts[axis].skipped = along.first % chunk / along.step;
        }
        Some(cuts)
    }

    /// Tiles of whole chunks, as long as may be along the last axes. `None` where row-major order
    /// does as well.
    pub fn tiles_of(&self, layout: &Layout) -> Option<Tiles> {
        let mut cuts = self.cuts_of(layout)?;
        let mut room = (TILE_BYTES / self.chunk_bytes()).max(1);
        for cuts in cuts.iter_mut().rev() {
            let joined = cuts.parts().min(room);
            cuts.extent *= joined;
            room /= joined;
        }
        Some(Tiles(cuts)).filter(|tiles| !tiles.is_row_major())
    }
}

impl Progression {
    /// Which of its indices, counted from 0, lie in a range.
    pub fn members_in(&self, range: &Range<usize>) -> Range<usize> {
        let before = |at: usize| at.saturating_sub(self.first).div_ceil(self.step).min(self.len);
        before(range.start)..before(range.end)
    }

    /// The places along its axis of the chunks that hold its indices.
    pub fn chunks_reached(&self, extent: usize) -> Vec<usize> {
        let place = |nth: usize| (self.first + nth * self.step) / extent;
        if self.step > extent {
            (0..self.len).map(place).collect()
        } else {
            (place(0)..=place(self.len - 1)).collect()
        }
    }
}

/// Boxes that hold a range of a row-major layout's bytes, in order. The first and the last may
/// have bytes outside that range, where it cuts an item.
pub(super) fn boxes_of(layout: &Layout, bytes: &Range<usize>) -> Vec<Vec<Range<usize>>> {
    let size = layout.item_size();
    let items = if bytes.is_empty() { 0..0 } else { bytes.start / size..bytes.end.div_ceil(size) };
    let bounds = |block: Layout| {
        let first = unravel(block.offset() / size, layout.shape());
        first.into_iter().zip(block.shape()).map(|(at, len)| at..at + len).collect()
    };
    layout.blocks(items).map(bounds).collect()
}

/// Copies one packed box into another that holds it.
pub fn paste(from: (&Bounds, &[u8]), into: (&Bounds, &mut [u8]), item_size: usize) {
    let relative = |(inner, outer): (&Range<usize>, &Range<usize>)| {
        inner.start - outer.start..inner.end - outer.start
    };
    let place: Vec<_> = from.0.iter().zip(into.0).map(relative).collect();
    let packed = |bounds| Layout::packed(&crate::layout::lengths(bounds), item_size);
    let target = packed(into.0).within(&place);
    packed(from.0).copy_to(&target, into.1, |offset, len| &from.1[offset..][..len]);
}
