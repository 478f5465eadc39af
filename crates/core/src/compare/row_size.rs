//! The size of each row and of its error, for one long row or for many short ones at once.

use super::kernel::Lane;
use super::norm::{Norm, Norms, SAFE_SQUARES};
use super::rows::SHORTEST_ROW;

#[derive(Clone, Copy)]
pub(super) struct RowSize {
    /// Of the reference.
    pub rms: f64,
    /// The relative L2 error, unless the row is zero on both sides.
    pub error: Option<f32>,
    /// The worst mismatch, if they are few, relative to its value or to `rms`.
    pub spike: f64,
}

impl RowSize {
    pub fn new(norms: Norms, len: usize) -> Self {
        let error = (!norms.are_zero()).then(|| norms.relative_error() as f32);
        Self { rms: norms.want.rms(len), error, spike: 0.0 }
    }
}

/// So many rows' sums are turned into sizes together.
const AT_ONCE: usize = 32;

/// Appends the size of each row of `len` cells.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn of_short_rows<T: Lane>(want: &[T], gaps: &[T], len: usize, sizes: &mut Vec<RowSize>) {
    // The square of an `f32` never vanishes in an `f64`.
    let is_exact = |sum: f64| SAFE_SQUARES.contains(&sum) | ((sum == 0.0) & (size_of::<T>() == 4));
    for (want, gaps) in want.chunks(AT_ONCE * len).zip(gaps.chunks(AT_ONCE * len)) {
        let mut sums = [[1.0; AT_ONCE]; 2];
        for (values, sums) in [want, gaps].into_iter().zip(&mut sums) {
            match len {
                SHORTEST_ROW => add_squares(values, SHORTEST_ROW, sums),
                _ => add_squares(values, len, sums),
            }
        }
        let mut are_exact = true;
        for sum in sums.as_flattened() {
            are_exact &= is_exact(*sum);
        }
        if are_exact {
            let rows = want.len() / len;
            append_sizes([&sums[0][..rows], &sums[1][..rows]], len, sizes);
        } else {
            sizes.extend(
                want.chunks(len).zip(gaps.chunks(len)).map(|(want, gaps)| of_any_row(want, gaps)),
            );
        }
    }
}

/// The sizes of rows of `len` cells, from their sums of squares. Each sum must be zero or within `SAFE_SQUARES`.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn of_sums(of_want: &[f64], of_gaps: &[f64], len: usize) -> Vec<RowSize> {
    let mut sizes = Vec::with_capacity(of_want.len());
    for (of_want, of_gaps) in of_want.chunks(AT_ONCE).zip(of_gaps.chunks(AT_ONCE)) {
        append_sizes([of_want, of_gaps], len, &mut sizes);
    }
    sizes
}

/// Takes the sums of up to [`AT_ONCE`] rows.
#[inline(always)]
fn append_sizes([of_want, of_gaps]: [&[f64]; 2], len: usize, sizes: &mut Vec<RowSize>) {
    let per_cell = (len as f64).recip();
    let mut rms = [0.0; AT_ONCE];
    let mut errors = [0.0; AT_ONCE];
    // A loop of its own, so that the roots are taken a vector at a time.
    for ((want, gaps), (rms, error)) in
        of_want.iter().zip(of_gaps).zip(rms.iter_mut().zip(&mut errors))
    {
        *rms = (want * per_cell).sqrt();
        *error = (gaps / want).sqrt() as f32;
    }
    // Only two zeros give NaN.
    let size = |(&rms, &error): (&f64, &f32)| RowSize {
        rms,
        error: (!error.is_nan()).then_some(error),
        spike: 0.0,
    };
    sizes.extend(rms.iter().zip(&errors).take(of_want.len()).map(size));
}

#[inline(always)]
fn add_squares<T: Lane>(values: &[T], len: usize, sums: &mut [f64]) {
    for (row, sum) in values.chunks_exact(len).zip(sums) {
        *sum = squares(row);
    }
}

#[inline(always)]
fn squares<T: Lane>(values: &[T]) -> f64 {
    let square = |x: T| x.into() * x.into();
    let (fours, rest) = values.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for four in fours {
        for lane in 0..4 {
            sums[lane] += square(four[lane]);
        }
    }
    rest.iter().fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, x| sum + square(*x))
}

fn of_any_row<T: Lane>(want: &[T], gaps: &[T]) -> RowSize {
    let norm = |values: &[T]| {
        let sum = squares(values);
        if SAFE_SQUARES.contains(&sum) || values.iter().all(|x| *x == T::ZERO) {
            return Norm::from_squares(sum);
        }
        Norm::of(&values.iter().map(|x| (*x).into()).collect::<Vec<_>>())
    };
    RowSize::new(Norms { want: norm(want), gap: norm(gaps), ..Norms::default() }, want.len())
}
