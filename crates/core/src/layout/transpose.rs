//! Reordering a gapless copy, a cache line at a time.

use super::Layout;

const SIDE: usize = 16;

impl Layout {
    /// Fills `out` with this layout's elements of `source`, in row-major order.
    pub(crate) fn pack(&self, source: &[u8], out: &mut [u8]) {
        let (target, size) = (Self::packed(&self.shape, self.item_size), self.item_size as isize);
        let fastest = |layout: &Self| layout.strides.iter().position(|stride| *stride == size);
        let axes = fastest(self).zip(fastest(&target)).filter(|(down, across)| down != across);
        match (axes, size) {
            (Some(axes), 1) => self.transpose::<1>(&target, axes, source, out),
            (Some(axes), 2) => self.transpose::<2>(&target, axes, source, out),
            (Some(axes), 4) => self.transpose::<4>(&target, axes, source, out),
            (Some(axes), 8) => self.transpose::<8>(&target, axes, source, out),
            _ => self.copy_to(&target, out, |offset, len| &source[offset..][..len]),
        }
    }

    /// The source is gapless along `down`, and the target along `across`.
    fn transpose<const N: usize>(
        &self,
        target: &Self,
        (down, across): (usize, usize),
        source: &[u8],
        out: &mut [u8],
    ) {
        let others: Vec<_> =
            (0..self.shape.len()).filter(|axis| ![down, across].contains(axis)).collect();
        let (height, width) = (self.shape[down], self.shape[across]);
        let (step, target_step) = (self.strides[across], target.strides[down] as usize);
        self.for_each_pair(target, &others, |from, to| {
            for (left, top) in (0..width)
                .step_by(SIDE)
                .flat_map(|left| (0..height).step_by(SIDE).map(move |top| (left, top)))
            {
                let column = |nth: usize| {
                    source[from.wrapping_add_signed((left + nth) as isize * step) + top * N..]
                        .as_chunks::<N>()
                        .0
                };
                let start = |row: usize| to + (top + row) * target_step + left * N;
                if top + SIDE <= height && left + SIDE <= width {
                    // Constant lengths let the compiler unroll all of this.
                    let columns: [&[[u8; N]]; SIDE] =
                        std::array::from_fn(|nth| &column(nth)[..SIDE]);
                    let mut square = [[[0; N]; SIDE]; SIDE];
                    square
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(copy, column)| copy.copy_from_slice(column));
                    for row in 0..SIDE {
                        let line = out[start(row)..][..SIDE * N].as_chunks_mut::<N>().0;
                        line.iter_mut()
                            .zip(&square)
                            .for_each(|(value, column)| *value = column[row]);
                    }
                    continue;
                }
                for row in 0..SIDE.min(height - top) {
                    let line =
                        out[start(row)..][..SIDE.min(width - left) * N].as_chunks_mut::<N>().0;
                    line.iter_mut().enumerate().for_each(|(nth, value)| *value = column(nth)[row]);
                }
            }
        });
    }
}
