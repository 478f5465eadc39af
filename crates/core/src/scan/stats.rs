use std::ops::ControlFlow;

use super::Fold;
use super::summary::{Record, Summary};
use crate::layout::Walk;
use crate::wire::arguments::Summarise;
use crate::{DType, Result, Scalar, Tensor};

/// Counts, extremes and moments, from one pass.
///
/// Extremes and moments are over the finite values, and are `None` if there is none. Sums are
/// kept in `f64` as deviations, so a large mean does not swamp a small spread.
///
/// ```
/// use tensor_tui_core::{Scalar, Tensor};
///
/// let stats = Tensor::from_slice(&[1e9 - 1.0, f64::NAN, 1e9 + 1.0], &[3])?.stats()?;
/// assert_eq!((stats.nan, stats.std), (1, Some(1.0)));
/// assert_eq!(stats.mean, Some(Scalar::Float(1e9.into())));
/// assert_eq!(stats.max.unwrap().index, [2]);
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// How many elements were looked at.
    pub scanned: usize,
    /// The number of values that were declared to mean "no data". No other figure counts them.
    #[doc(hidden)]
    pub missing: usize,
    /// The number of NaN values.
    pub nan: usize,
    /// The number of +Inf values, and of complex values with an infinite part and no NaN.
    pub pos_inf: usize,
    /// The number of -Inf values.
    pub neg_inf: usize,
    /// The number of zeros of either sign.
    pub zero: usize,
    /// The smallest finite value. Complex values are ordered by magnitude.
    pub min: Option<Extreme>,
    /// The largest finite value.
    pub max: Option<Extreme>,
    /// The mean: a float, or a complex number. `None` for long doubles beyond the range of `f64`.
    pub mean: Option<Scalar>,
    /// The population standard deviation.
    pub std: Option<f64>,
}

/// A smallest or largest value.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Extreme {
    /// The element itself, exactly.
    pub value: Scalar,
    /// Its earliest place in row-major order, whatever the layout.
    pub index: Vec<usize>,
}

impl Tensor<'_> {
    /// Measures every element.
    pub fn stats(&self) -> Result<Stats> {
        self.stats_in_steps(|_| ControlFlow::Continue(()))
    }

    /// Like [`stats`](Self::stats), showing `progress` the result so far after every few megabytes.
    /// If `progress` breaks, the result is [`Error::Cancelled`](crate::Error::Cancelled).
    #[doc(hidden)]
    pub fn stats_in_steps(
        &self,
        mut progress: impl FnMut(&Stats) -> ControlFlow<()>,
    ) -> Result<Stats> {
        let ordered = self.in_scan_order();
        let mut summary = Summary::default();
        ordered.scan(&Summarise {}, |positions, piece| {
            Summarise {}.join(&ordered, &mut summary, piece);
            progress(&report(&summary, &ordered.walk, self.dtype(), positions.end))
        })?;
        Ok(report(&summary, &ordered.walk, self.dtype(), self.len()))
    }
}

pub(super) fn report(summary: &Summary, walk: &Walk, dtype: DType, scanned: usize) -> Stats {
    let Summary { counts, real, imaginary, .. } = summary;
    let extreme = |record: &Record| Extreme {
        value: record.value(dtype),
        index: walk.index_at(record.position),
    };
    let mean = match dtype.complex_part() {
        Some(_) => Scalar::Complex(real.mean().into(), imaginary.mean().into()),
        None => Scalar::Float(real.mean().into()),
    };
    let is_beyond_f64 = |record: &Record| match record.value(dtype) {
        Scalar::Float(value) => value.abs() > f64::MAX.into(),
        _ => false,
    };
    let has_moments = real.count > 0 && !summary.min.iter().chain(&summary.max).any(is_beyond_f64);
    Stats {
        scanned,
        missing: scanned.saturating_sub(counts.nan + counts.pos_inf + counts.neg_inf + real.count),
        nan: counts.nan,
        pos_inf: counts.pos_inf,
        neg_inf: counts.neg_inf,
        zero: counts.zero,
        min: summary.min.as_ref().map(extreme),
        max: summary.max.as_ref().map(extreme),
        mean: has_moments.then_some(mean),
        std: has_moments.then(|| real.std.hypot(imaginary.std)),
    }
}
