//! Cutting a shape into the rows that are judged one by one.

use std::ops::Range;

/// A shorter last axis says too little about the size of its values, and is joined to the one before.
pub(super) const SHORTEST_ROW: usize = 8;
/// A longer one is cut, so that a tile can reach far along another axis as well.
const LONGEST_ROW: usize = 2048;
/// No quantised block is longer, so none is cut.
pub(super) const ROW_STEP: usize = 256;
/// Twice a row's length holds a whole row wherever it starts, unless rows are cut unevenly.
const ROWS_IN_A_STRETCH: usize = 2;
/// Each stretch leaves two fragments to be joined, so a stretch of short rows holds many of them.
const SHORTEST_STRETCH: usize = 1024;

/// A *line* is all of the axes from `axis` on. It is cut into *rows*, which are judged one by one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rows {
    pub axis: usize,
    /// The elements behind one index of that axis.
    inner: usize,
    pub line_len: usize,
    pub len: usize,
}

impl Rows {
    pub fn of(shape: &[usize]) -> Self {
        Self::between(shape, SHORTEST_ROW, LONGEST_ROW)
    }

    /// Cuts another shape into stretches that are long enough to hold some of these rows whole.
    pub fn stretches_of(self, shape: &[usize]) -> Self {
        let len = (ROWS_IN_A_STRETCH * self.len).max(SHORTEST_STRETCH);
        Self::between(shape, len, len)
    }

    fn between(shape: &[usize], shortest: usize, longest: usize) -> Self {
        let from = |axis: usize| shape.iter().skip(axis).product::<usize>().max(1);
        let axis = (0..shape.len()).rev().find(|axis| from(*axis) >= shortest).unwrap_or(0);
        let (line_len, inner) = (from(axis), from(axis + 1));
        let even = line_len.div_ceil(line_len.div_ceil(longest));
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
    pub fn extents(self, shape: &[usize]) -> Vec<usize> {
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

    /// Cuts row-major positions into what is measured together, and the fragments of rows at their ends.
    pub fn cut(self, mut positions: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = positions.clone().next()?;
            let row = self.around(start);
            let whole_rows = if row.start == start { positions.len() / row.len() } else { 0 };
            let end = row.start + row.len() * whole_rows.clamp(1, self.at_once());
            positions.start = end.min(positions.end);
            Some(start..positions.start)
        })
    }

    /// Whether some positions start and end with a row.
    pub fn are_whole(self, positions: &Range<usize>) -> bool {
        self.around(positions.start).start == positions.start
            && self.around(positions.end - 1).end == positions.end
    }
}
