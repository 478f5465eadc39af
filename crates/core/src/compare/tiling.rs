//! Cutting two tensors of one shape into tiles of whole rows.

use std::ops::Range;

use super::rows::{ROW_STEP, Rows};
use crate::layout::{Bounds, Cuts, Tiles, grow_evenly, lengths};
use crate::{Layout, Result, Slice, Tensor};

const TILE_BYTES: usize = 4 << 20;
/// Where rows run across the storage, each column of a tile takes a read of its own.
const TURNED_TILE_BYTES: usize = 8 << 20;
/// A strip's column is then one read of 16 KiB, which costs far more than the call for it.
const STRIP_ROWS: usize = 4096;
/// A strip of short rows takes more of them, to be worth its setting up.
const FEWEST_STRIP_CELLS: usize = 128 << 10;
/// Shorter columns would not fill the vectors.
const SHORTEST_COLUMN: usize = 32;

/// Room for copies of the two sides of a tile. Fresh memory for each would cost more than the copy does.
pub(super) type Spare = [Vec<u8>; 2];

/// The two sides of a tile, as they were read.
pub(super) struct TileCells<'a> {
    sides: [&'a [u8]; 2],
    sizes: [usize; 2],
    /// Its "offsets" are row-major positions in the whole tensor.
    positions: Layout,
}

impl TileCells<'_> {
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn bytes(&self, cells: Range<usize>) -> [&[u8]; 2] {
        [0, 1].map(|side| {
            &self.sides[side][cells.start * self.sizes[side]..cells.end * self.sizes[side]]
        })
    }

    pub fn position(&self, cell: usize) -> usize {
        self.positions.offset_at(cell)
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

    /// The axes before the rows are read in the order of the storage, so that a tile of a Fortran
    /// array of any rank is turned as one matrix.
    pub fn read(
        &self,
        [got, want]: [&Tensor<'_>; 2],
        tile: &Bounds,
        [for_got, for_want]: &mut Spare,
        visit: impl FnOnce(TileCells<'_>),
    ) -> Result<()> {
        let outer = got.layout().axes_by_stride().into_iter().filter(|axis| *axis < self.rows.axis);
        let order: Vec<_> = outer.chain(self.rows.axis..self.shape.len()).collect();
        let positions = Layout::packed(self.shape, 1).within(tile).select_axes(&order).coalesced();
        let slice: Slice = tile.iter().cloned().collect();
        let got = got.slice(&slice)?.permute(&order)?;
        let want = want.slice(&slice)?.permute(&order)?;
        let sizes = [got.dtype().size(), want.dtype().size()];
        got.with_bytes(for_got, |got| {
            want.with_bytes(for_want, |want| {
                visit(TileCells { sides: [got, want], sizes, positions })
            })
        })?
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
