//! A few of the mismatches, on which mistakes are tried.

use crate::compare::thresholds::cause::SAMPLED;
use crate::sampling::spread;
use crate::{Hits, Result, Tensor};

#[derive(Debug, Clone)]
pub(super) struct Sample {
    pub index: Vec<usize>,
    pub got: f64,
    pub want: f64,
}

impl Sample {
    /// Whether a guess at the result is less than half as far off as the reference is.
    pub fn is_nearer(&self, guess: f64) -> bool {
        (self.got - guess).abs() < (self.got - self.want).abs() / 2.0
    }

    /// In row-major order.
    pub fn position(&self, shape: &[usize]) -> usize {
        crate::layout::ravel(&self.index, shape)
    }
}

pub(super) fn take(hits: &Hits<'_>, got: &Tensor<'_>, want: &Tensor<'_>) -> Result<Vec<Sample>> {
    let numbers = spread(hits.count(), SAMPLED).map(|number| number..number + 1);
    let sample = |index: Vec<usize>| {
        Ok(Sample { got: value(got, &index)?, want: value(want, &index)?, index })
    };
    hits.ranges(numbers)?.into_iter().map(sample).collect()
}

pub(super) fn value(tensor: &Tensor<'_>, index: &[usize]) -> Result<f64> {
    Ok(tensor.get(index)?.to_f64().unwrap_or(f64::NAN))
}

/// Whether a guess at the result leaves a squared error of at most `allowed`.
/// It stops reading as soon as the guess has failed.
pub(super) fn fits(
    samples: &[Sample],
    allowed: f64,
    guess: impl Fn(&Sample) -> Option<f64>,
) -> bool {
    let mut squares = 0.0;
    samples.iter().all(|sample| {
        squares += guess(sample).map_or(f64::INFINITY, |guess| (sample.got - guess).powi(2));
        squares <= allowed
    })
}
