//! The size of each row and of its error, for one long row or for many short ones at once.

use super::kernel::Lane;
use super::norm::{Norm, Norms, SAFE_SQUARES};
use super::tiling::SHORTEST_ROW;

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

    /// The sizes of rows of `len` cells, from their sums of squares. Each sum must be zero or within `SAFE_SQUARES`.
    pub fn of_sums(of_want: &[f64], of_gaps: &[f64], len: usize) -> Vec<Self> {
        let per_cell = (len as f64).recip();
        let size = |(want, gaps): (&f64, &f64)| {
            let error = (gaps / want).sqrt() as f32;
            // Only two zeros give NaN.
            Self {
                rms: (want * per_cell).sqrt(),
                error: (!error.is_nan()).then_some(error),
                spike: 0.0,
            }
        };
        of_want.iter().zip(of_gaps).map(size).collect()
    }
}

/// Appends the size of each row of `len` cells.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn of_short_rows<T: Lane>(want: &[T], gaps: &[T], len: usize, sizes: &mut Vec<RowSize>) {
    const AT_ONCE: usize = 32;
    let per_cell = (len as f64).recip();
    // The square of an `f32` never vanishes in an `f64`.
    let is_exact = |sum: f64| SAFE_SQUARES.contains(&sum) | ((sum == 0.0) & (size_of::<T>() == 4));
    for (want, gaps) in want.chunks(AT_ONCE * len).zip(gaps.chunks(AT_ONCE * len)) {
        // Each step is a loop of its own, so that the roots are taken a vector at a time.
        let mut sums = [[1.0; AT_ONCE]; 2];
        for (values, sums) in [want, gaps].into_iter().zip(&mut sums) {
            match len {
                SHORTEST_ROW => add_squares(values, SHORTEST_ROW, sums),
                _ => add_squares(values, len, sums),
            }
        }
        let [of_want, of_gaps] = sums;
        let (mut rms, mut errors, mut are_exact) = ([0.0; AT_ONCE], [0.0; AT_ONCE], true);
        for nth in 0..AT_ONCE {
            rms[nth] = (of_want[nth] * per_cell).sqrt();
            errors[nth] = (of_gaps[nth] / of_want[nth]).sqrt() as f32;
            are_exact &= SAFE_SQUARES.contains(&of_want[nth]) & is_exact(of_gaps[nth]);
        }
        if are_exact {
            let rows = rms.into_iter().zip(errors).take(want.len() / len);
            sizes.extend(rows.map(|(rms, error)| RowSize { rms, error: Some(error), spike: 0.0 }));
        } else {
            sizes.extend(
                want.chunks(len).zip(gaps.chunks(len)).map(|(want, gaps)| of_any_row(want, gaps)),
            );
        }
    }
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
