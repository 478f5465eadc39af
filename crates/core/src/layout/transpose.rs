//! Reordering a gapless copy, a cache line at a time.

use super::Layout;
use super::blocks::pick_items;
use crate::cpu::interleave;

const VECTORS_IN_A_LINE: usize = 4;
/// One line of the cache.
type Line = [[u8; 16]; VECTORS_IN_A_LINE];

impl Layout {
    /// Whether its rows run across the storage, as those of a Fortran array do.
    pub(crate) fn is_turned(&self) -> bool {
        let strides = self.coalesced().strides;
        strides.iter().all(|stride| *stride > 0) && strides.iter().min() != strides.last()
    }

    /// Copies this layout's elements of `source` to their places in `target`, a layout over `out`.
    pub(crate) fn turn_into(&self, target: &Self, source: &[u8], out: &mut [u8]) {
        let size = self.item_size as isize;
        let fastest = |layout: &Self| layout.strides.iter().position(|stride| *stride == size);
        let axes = fastest(self).zip(fastest(target)).filter(|(down, across)| down != across);
        match (axes, size) {
            (Some(axes), 1) => self.transpose::<1, 16>(target, axes, source, out),
            (Some(axes), 2) => self.transpose::<2, 8>(target, axes, source, out),
            (Some(axes), 4) => self.transpose::<4, 4>(target, axes, source, out),
            (Some(axes), 8) => self.transpose::<8, 2>(target, axes, source, out),
            _ => self.copy_to(target, out, |offset, len| &source[offset..][..len]),
        }
    }

    /// The source is gapless along `down`, and the target along `across`.
    /// `SIDE` items of `N` bytes fill a vector.
    fn transpose<const N: usize, const SIDE: usize>(
        &self,
        target: &Self,
        (down, across): (usize, usize),
        source: &[u8],
        out: &mut [u8],
    ) {
        let others: Vec<_> =
            (0..self.shape.len()).filter(|axis| ![down, across].contains(axis)).collect();
        let (height, width) = (self.shape[down], self.shape[across]);
        let step = self.strides[across];
        let target_step = target.strides[down] as usize;
        let whole_height = height - height % SIDE;
        let whole_width = width - width % SIDE;
        let mut block = [Line::default(); size_of::<Line>()];
        self.for_each_pair(target, &others, |from, to| {
            let from = |row: usize, column: usize| {
                from.wrapping_add_signed(column as isize * step) + row * N
            };
            let to = |row: usize, column: usize| to + row * target_step + column * N;
            // Rows may lie a power of two apart, and then evict each other from the cache. So a
            // block is put together here, and each line of either side is touched once.
            let side = VECTORS_IN_A_LINE * SIDE;
            let blocks_height = height - height % side;
            for top in (0..blocks_height).step_by(side) {
                for left in (0..whole_width).step_by(side) {
                    let column = |nth: usize| {
                        *bytemuck::from_bytes(&source[from(top, left + nth)..][..size_of::<Line>()])
                    };
                    let vectors = VECTORS_IN_A_LINE.min((whole_width - left) / SIDE);
                    turn_block::<N, SIDE>(column, vectors, &mut block);
                    for (nth, line) in block[..side].iter().enumerate() {
                        let mut put = |len: usize| {
                            out[to(top + nth, left)..][..16 * len]
                                .copy_from_slice(line[..len].as_flattened())
                        };
                        // A constant length needs no call.
                        match vectors {
                            1 => put(1),
                            2 => put(2),
                            3 => put(3),
                            _ => put(VECTORS_IN_A_LINE),
                        }
                    }
                }
            }
            for top in (blocks_height..whole_height).step_by(SIDE) {
                for left in (0..whole_width).step_by(SIDE) {
                    let mut square = [[0; 16]; SIDE];
                    for (nth, column) in square.iter_mut().enumerate() {
                        column.copy_from_slice(&source[from(top, left + nth)..][..16]);
                    }
                    for (nth, row) in turned::<N, SIDE>(square).iter().enumerate() {
                        out[to(top + nth, left)..][..16].copy_from_slice(row);
                    }
                }
            }
            // The rest goes along its longer side, which is all there is to an array such as `[n, 3]`.
            for column in whole_width..width {
                let items = source[from(0, column)..][..height * N].as_chunks::<N>().0;
                let places = out[to(0, column)..].chunks_mut(target_step);
                places.zip(items).for_each(|(place, item)| place[..N].copy_from_slice(item));
            }
            for row in whole_height..height {
                let places = &mut out[to(row, 0)..][..whole_width * N];
                pick_items::<N>(&source[from(row, 0)..], step.unsigned_abs(), places);
            }
        });
    }
}

/// Fills so many vectors in each of the first `rows`, of which there are as many as a line has items.
#[inline(always)]
fn turn_block<const N: usize, const SIDE: usize>(
    column: impl Fn(usize) -> Line,
    vectors: usize,
    rows: &mut [Line; size_of::<Line>()],
) {
    for across in 0..vectors {
        let mut squares = [[[0; 16]; SIDE]; VECTORS_IN_A_LINE];
        for nth in 0..SIDE {
            let line = column(across * SIDE + nth);
            squares.iter_mut().zip(line).for_each(|(square, vector)| square[nth] = vector);
        }
        for (down, square) in squares.into_iter().enumerate() {
            for (row, vector) in rows[down * SIDE..].iter_mut().zip(turned::<N, SIDE>(square)) {
                row[across] = vector;
            }
        }
    }
}

/// Each round of interleaving the two halves moves one bit of an item's row into its column.
#[inline(always)]
fn turned<const N: usize, const SIDE: usize>(mut square: [[u8; 16]; SIDE]) -> [[u8; 16]; SIDE] {
    for _ in 0..SIDE.ilog2() {
        let before = square;
        for nth in 0..SIDE / 2 {
            [square[2 * nth], square[2 * nth + 1]] =
                interleave::<N>(before[nth], before[nth + SIDE / 2]);
        }
    }
    square
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_equals_copying_item_by_item() {
        for (size, shape) in [1, 2, 4, 8].into_iter().flat_map(|size| {
            [[37, 2, 70], [3, 1, 5], [32, 3, 128], [70, 1, 133]].map(|shape| (size, shape))
        }) {
            let layout = Layout::column_major(&shape, size).unwrap();
            let source: Vec<_> = (0..layout.span().end).map(|at| (at % 251) as u8).collect();
            let mut packed = vec![0; source.len()];
            layout.turn_into(&Layout::packed(&shape, size), &source, &mut packed);
            let items = (0..layout.len()).flat_map(|at| &source[layout.offset_at(at)..][..size]);
            assert!(items.eq(&packed), "{size} {shape:?}");
        }
    }
}
