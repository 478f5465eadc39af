//! L2 norms that neither overflow nor vanish, for any finite `f64` values.

use super::kernel::sum_of_squares;

/// Sums of squares that have lost no digit to underflow, and of which any number can be added.
pub(super) const SAFE_SQUARES: std::ops::Range<f64> = 1e-280..1e280;
/// 2⁶⁰⁰. In this unit, or in its inverse, every other sum of squares is safe.
const LARGE_UNIT: f64 = f64::from_bits((1023 + 600) << 52);

/// The norm is `unit * squares.sqrt()`, which itself may be too large for an `f64`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Norm {
    squares: f64,
    unit: f64,
}

impl Norm {
    pub fn of(values: &[f64]) -> Self {
        let squares = sum_of_squares(values);
        if SAFE_SQUARES.contains(&squares) || values.iter().all(|value| *value == 0.0) {
            return Self::from_squares(squares);
        }
        let unit = if squares > 1.0 { LARGE_UNIT } else { LARGE_UNIT.recip() };
        Self { squares: values.iter().map(|value| (value / unit).powi(2)).sum(), unit }
    }

    /// Of `got - want`, also where that overflows.
    pub fn of_large_gaps(got: &[f64], want: &[f64]) -> Self {
        let square = |(got, want): (&f64, &f64)| (got / LARGE_UNIT - want / LARGE_UNIT).powi(2);
        Self { squares: got.iter().zip(want).map(square).sum(), unit: LARGE_UNIT }
    }

    pub fn from_squares(squares: f64) -> Self {
        Self { squares, unit: if squares > 0.0 { 1.0 } else { 0.0 } }
    }

    pub fn is_zero(self) -> bool {
        self.squares == 0.0
    }

    /// Makes it the norm of both sets of values together.
    pub fn add(&mut self, other: Self) {
        if self.unit == other.unit {
            self.squares += other.squares;
            return;
        }
        let (larger, smaller) =
            if self.unit > other.unit { (*self, other) } else { (other, *self) };
        let factor = smaller.unit / larger.unit;
        *self = Self { squares: larger.squares + smaller.squares * factor * factor, ..larger };
    }

    /// The ratio of two norms. It is 0 if this one is zero, and so never NaN.
    pub fn over(self, other: Self) -> f64 {
        if self.is_zero() {
            return 0.0;
        }
        self.squares.sqrt() / other.squares.sqrt() * self.unit / other.unit
    }

    /// The root of the mean square, if it is the norm of `count` values.
    pub fn rms(self, count: usize) -> f64 {
        ((self.squares / count.max(1) as f64).sqrt() * self.unit).min(f64::MAX)
    }
}

/// Of the result, of the reference, and of the gaps between them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Norms {
    pub got: Norm,
    pub want: Norm,
    pub gap: Norm,
}

impl Norms {
    pub fn of([got, want, gaps]: [&[f64]; 3]) -> Self {
        Self { got: Norm::of(got), want: Norm::of(want), gap: Norm::of(gaps) }
    }

    pub fn from_squares(squares: [f64; 3]) -> Self {
        let [got, want, gap] = squares.map(Norm::from_squares);
        Self { got, want, gap }
    }

    pub fn add(&mut self, other: Self) {
        self.got.add(other.got);
        self.want.add(other.want);
        self.gap.add(other.gap);
    }

    pub fn are_zero(self) -> bool {
        self.want.is_zero() && self.gap.is_zero()
    }

    pub fn relative_error(self) -> f64 {
        self.gap.over(self.want)
    }

    /// Of the angle between the two sides, unless one is zero or they differ too much in size.
    pub fn cosine(self) -> Option<f64> {
        let ratio = self.got.over(self.want);
        // Written in small differences, because the dot product itself would cancel.
        let from_gap = self.gap.over(self.got) * self.gap.over(self.want);
        let from_sizes = (ratio - 1.0) * (1.0 - ratio.recip());
        let cosine = 1.0 - (from_gap - from_sizes) / 2.0;
        cosine.is_finite().then(|| cosine.clamp(-1.0, 1.0))
    }
}
