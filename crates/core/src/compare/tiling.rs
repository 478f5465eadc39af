//! Cutting two tensors of one shape into rows, and into tiles of whole rows.

use std::ops::Range;

use crate::layout::{Cuts, Tiles, grow_evenly, lengths};
use crate::{Layout, Tensor};

/// A shorter last axis says too little about the size of its values, and is joined to the one before.
pub(super) const SHORTEST_ROW: usize = 8;
/// A longer one is cut, so that a tile can reach far along another axis as well.
const LONGEST_ROW: usize = 2048;
/// No quantised block is longer, so none is cut.
const ROW_STEP: usize = 256;
const TILE_BYTES: usize = 4 << 20;
/// Where rows run across the storage, each column of a tile takes a read of its own.
const TURNED_TILE_BYTES: usize = 8 << 20;
/// A strip's column is then one read of 16 KiB, which costs far more than the call for it.
const STRIP_ROWS: usize = 4096;
/// A strip of short rows takes more of them, to be worth its setting up.
const FEWEST_STRIP_CELLS: usize = 128 << 10;
/// Shorter columns would not fill the vectors.
const SHORTEST_COLUMN: usize = 32;

/// A *line* is all of the axes from `axis` on. It is cut into *rows*, which are judged one by one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rows {
    axis: usize,
    /// The elements behind one index of that axis.
    inner: usize,
    line_len: usize,
    pub len: usize,
}

impl Rows {
    pub fn of(shape: &[usize]) -> Self {
        let from = |axis: usize| shape.iter().skip(axis).product::<usize>().max(1);
        let axis = (0..shape.len()).rev().find(|axis| from(*axis) >= SHORTEST_ROW).unwrap_or(0);
        let (line_len, inner) = (from(axis), from(axis + 1));
        let even = line_len.div_ceil(line_len.div_ceil(LONGEST_ROW));
        Self {
            axis,
            inner,
            line_len,
            len: even.next_multiple_of(ROW_STEP).next_multiple_of(inner).min(line_len),
        }
    }

    /// The same rows under another shape, if they are all of one length and that shape's last axes can
    /// hold exactly one. An axis may have to be split for that, so it also gives the shape to use.
    pub fn under(self, shape: &[usize]) -> Option<(Self, Vec<usize>)> {
        let behind = |axis: usize| shape[axis + 1..].iter().product::<usize>();
        let axis = (0..shape.len()).find(|axis| behind(*axis) < self.len)?;
        let inner = behind(axis);
        let extent = self.len / inner;
        let fits = self.line_len.is_multiple_of(self.len)
            && self.len.is_multiple_of(inner)
            && shape[axis].is_multiple_of(extent);
        let split = [&shape[..axis], &[shape[axis] / extent, extent], &shape[axis + 1..]].concat();
        fits.then_some((Self { axis: axis + 1, inner, line_len: self.len, len: self.len }, split))
    }

    /// The extents of a tile that holds one row.
    fn extents(self, shape: &[usize]) -> Vec<usize> {
        let extent = |axis: usize| match axis.cmp(&self.axis) {
            std::cmp::Ordering::Less => 1,
            std::cmp::Ordering::Equal => (self.len / self.inner).max(1),
            std::cmp::Ordering::Greater => shape[axis].max(1),
        };
        (0..shape.len()).map(extent).collect()
    }

    /// The number of cells in a tile that belong to one line.
    pub fn width_of(self, tile: &[Range<usize>]) -> usize {
        tile[self.axis..].iter().map(Range::len).product()
    }

    /// How many are measured together. The fixed cost of a row is that of about 200 cells.
    pub fn at_once(self) -> usize {
        (LONGEST_ROW / self.line_len).max(1)
    }

    /// The row that holds a row-major position.
    pub fn around(self, position: usize) -> Range<usize> {
        let line = position - position % self.line_len;
        let start = position - (position - line) % self.len;
        start..(start + self.len).min(line + self.line_len)
    }
}

pub(super) struct Tiling<'a> {
    pub rows: Rows,
    shape: &'a [usize],
    extents: Vec<usize>,
    /// Numbers the tiles so that those within one chunk follow each other.
    order: Tiles,
}

impl<'a> Tiling<'a> {
    /// A tile first grows to cover a chunk, where there are any, and then along whichever side's storage it covers in shorter runs.
    pub fn new(sides: [&'a Tensor<'_>; 2], rows: Rows) -> Self {
        let shape = sides[0].shape();
        let mut extents = rows.extents(shape);
        let has_many_columns =
            rows.len > ROW_STEP && sides.iter().any(|side| side.layout().is_turned());
        let bytes = if has_many_columns { TURNED_TILE_BYTES } else { TILE_BYTES };
        let most = bytes / sides[0].dtype().size().max(sides[1].dtype().size()).max(4);
        let mut chunk = vec![1; shape.len()];
        for of_side in sides.iter().filter_map(|side| side.chunk_extents()) {
            chunk.iter_mut().zip(of_side).for_each(|(both, one)| *both = one.max(*both));
        }
        for axis in (0..shape.len().min(rows.axis + 1)).rev() {
            let room = (most / extents.iter().product::<usize>()).max(1);
            let needed = chunk[axis].div_ceil(extents[axis]);
            let in_equal_parts = needed.div_ceil(needed.div_ceil(room));
            extents[axis] = (extents[axis] * in_equal_parts).min(shape[axis].max(1));
        }
        grow_evenly(&mut extents, sides.map(Tensor::layout), most);
        Self::with_extents(shape, rows, extents, &chunk)
    }

    /// Tiles that are one row wide and many rows high, if both sides store their columns one after another.
    pub fn in_strips([got, want]: [&'a Tensor<'_>; 2], rows: Rows) -> Option<Self> {
        let shape = got.shape();
        let order = |side: &Tensor<'_>| {
            let mut axes = side.layout().axes_by_stride();
            axes.retain(|axis| shape[*axis] > 1);
            axes
        };
        let axes = order(got);
        let (_, down) = axes.split_at(axes.iter().rposition(|axis| *axis >= rows.axis)? + 1);
        let column_len = down.iter().map(|axis| shape[*axis]).product::<usize>();
        let spans_all_lines = column_len * rows.line_len == got.len();
        let is_suited = axes == order(want)
            && column_len >= SHORTEST_COLUMN
            && (spans_all_lines || column_len * rows.len >= FEWEST_STRIP_CELLS)
            && [got, want].iter().all(|side| side.chunk_extents().is_none());
        if !is_suited {
            return None;
        }
        let mut extents = rows.extents(shape);
        let mut room = STRIP_ROWS.max(FEWEST_STRIP_CELLS / rows.len);
        for &axis in down.iter().rev() {
            extents[axis] = shape[axis].div_ceil(shape[axis].div_ceil(room));
            room = (room / extents[axis]).max(1);
        }
        Some(Self::with_extents(shape, rows, extents, &vec![1; shape.len()]))
    }

    fn with_extents(shape: &'a [usize], rows: Rows, extents: Vec<usize>, chunk: &[usize]) -> Self {
        let cuts = |axis: usize| Cuts {
            len: shape[axis].div_ceil(extents[axis]),
            extent: chunk[axis].div_ceil(extents[axis]),
            skipped: 0,
        };
        let order = Tiles((0..shape.len()).map(cuts).collect());
        Self { rows, shape, order, extents }
    }

    pub fn count(&self) -> usize {
        self.order.0.iter().map(|cuts| cuts.len).product()
    }

    pub fn tile(&self, number: usize) -> Vec<Range<usize>> {
        let place = self.order.index_at(number);
        let range = |axis: usize| {
            place[axis] * self.extents[axis]
                ..self.shape[axis].min((place[axis] + 1) * self.extents[axis])
        };
        (0..place.len()).map(range).collect()
    }

    /// Cuts a strip into tiles that are no larger than ours.
    pub fn tiles_in(&self, strip: &[Range<usize>]) -> Vec<Vec<Range<usize>>> {
        let shape = lengths(strip);
        let parts =
            Tiling::with_extents(&shape, self.rows, self.extents.clone(), &vec![1; shape.len()]);
        let shifted = |(part, whole): (Range<usize>, &Range<usize>)| {
            whole.start + part.start..whole.start + part.end
        };
        let tile = |number| parts.tile(number).into_iter().zip(strip).map(shifted).collect();
        (0..parts.count()).map(tile).collect()
    }

    /// The axes as they are read. Those before the rows follow the storage, so that a tile of a
    /// Fortran array of any rank is turned as one matrix.
    pub fn order_of_axes(&self, side: &Tensor<'_>) -> Vec<usize> {
        let outer =
            side.layout().axes_by_stride().into_iter().filter(|axis| *axis < self.rows.axis);
        outer.chain(self.rows.axis..self.shape.len()).collect()
    }

    /// Gives the row-major position in the whole tensor of each cell of a tile, as its "offset".
    pub fn positions(&self, tile: &[Range<usize>], order: &[usize]) -> Layout {
        Layout::packed(self.shape, 1).within(tile).select_axes(order).coalesced()
    }

    /// A tile's cells as they are read, cut into what is measured together.
    pub fn batches(&self, tile: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
        let all = tile.iter().map(Range::len).product::<usize>();
        let batch = self.rows.len * self.rows.at_once();
        // Only a line that is cut into several rows may end in a shorter one.
        let line = if self.rows.at_once() > 1 { all } else { self.rows.width_of(tile) };
        (0..all).step_by(line.max(1)).flat_map(move |first| {
            (first..first + line)
                .step_by(batch)
                .map(move |start| start..(start + batch).min(first + line))
        })
    }
}
