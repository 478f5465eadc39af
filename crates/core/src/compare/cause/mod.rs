//! Guessing what went wrong.

mod mistakes;
mod trends;

use std::fmt;

use super::{Comparison, Pair, figure};
use crate::{Check, DType, Pattern, Result, Tensor};
pub use mistakes::rearrangement;
use mistakes::{spread, value};
use trends::from_norms;

const MOST_READ_AGAIN: usize = 1 << 22;

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    Zeros,
    /// NaN or Inf that the reference lacks.
    NonFinite,
    /// The same, where the reference is too large for the result's dtype.
    Overflow(DType),
    /// NaN or Inf that the result lacks.
    NonFiniteReference,
    /// Only one side is masked.
    Masks,
    Scaled(f64),
    Offset(f64),
    /// The difference is the same for all cells that share an index along this axis.
    Bias(usize),
    /// The result is the reference with its axes in this order.
    Permuted(Vec<usize>),
    /// The same, within the block of mismatches.
    PermutedBlock(Vec<usize>),
    Reshaped,
    /// The result at `i` is the reference at `i - by`. With no axis, in row-major order.
    Shifted {
        axis: Option<usize>,
        by: isize,
    },
    Grows {
        axis: usize,
        from: f64,
        to: f64,
    },
    /// Each value lacks about this share of the terms of its sum.
    Incomplete(f64),
    /// As large as the reference, and uncorrelated with it.
    Unrelated,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Explanation {
    pub pattern: Option<Pattern>,
    pub cause: Option<Cause>,
}

impl Pair<'_> {
    /// Takes what [`measure`](Self::measure) returned.
    pub fn explain(&self, comparison: &Comparison, marks: &Tensor<'_>) -> Result<Explanation> {
        let (mut pattern, mut samples) = (None, Vec::new());
        if comparison.mismatches > 0 {
            let hits = marks.check(Check::Positive)?;
            for index in hits.ranges(spread(hits.count()).map(|number| number..number + 1))? {
                let (got, want) = (value(&self.got, &index)?, value(&self.want, &index)?);
                samples.push((index, got, want));
            }
            pattern = hits.pattern()?;
        }
        let is_real =
            [&self.got, &self.want].iter().all(|side| side.dtype().complex_part().is_none());
        // The norms follow the largest values, which need not be the ones that mismatch.
        let explains_mismatches = |factor: &f64| {
            let is_explained = |(_, got, want): &&(_, f64, f64)| {
                (got - factor * want).abs() < (got - want).abs() / 2.0
            };
            !is_real || 2 * samples.iter().filter(is_explained).count() >= samples.len()
        };
        let cause = match self.mistake(&samples, pattern.as_ref()).filter(|_| is_real) {
            None if comparison.is_identical => None,
            // What follows is true of most cells, and takes more reading.
            None if comparison.len > MOST_READ_AGAIN
                && (1..comparison.len / 100).contains(&comparison.mismatches) =>
            {
                pattern.as_ref().and_then(|pattern| self.within_block(pattern))
            }
            None => comparison
                .scale
                .filter(explains_mismatches)
                .map(Cause::Scaled)
                .or(self.growth()?)
                .or_else(|| from_norms(comparison))
                .or_else(|| self.within_block(pattern.as_ref()?)),
            found => found,
        };
        Ok(Explanation { pattern, cause })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moved = |axes: &[usize]| match (0..axes.len())
            .filter(|axis| axes[*axis] != *axis)
            .collect::<Vec<_>>()[..]
        {
            [_, _] if axes.len() == 2 => "transposed".to_owned(),
            [a, b] => format!("with axes {a} and {b} swapped"),
            _ => format!("with its axes permuted as {axes:?}"),
        };
        match self {
            Self::Zeros => f.write_str("the result is all zeros there"),
            Self::NonFinite => f.write_str("the result is NaN or Inf there"),
            Self::Overflow(dtype) => {
                write!(f, "overflow: the reference there is too large for {dtype}")
            }
            Self::NonFiniteReference => f.write_str("the reference is NaN or Inf there"),
            Self::Masks => f.write_str("the masks differ: only one side is masked there"),
            Self::Bias(axis) => {
                write!(
                    f,
                    "the error varies only along axis {axis}, as from a wrong or missing bias"
                )
            }
            Self::Scaled(factor) if (factor - 1.0).abs() < 1e-3 => {
                let (sign, by) = (if *factor < 1.0 { '-' } else { '+' }, (factor - 1.0).abs());
                write!(f, "the result is the reference scaled by 1 {sign} {}", figure(by))
            }
            Self::Scaled(factor) => write!(
                f,
                "the result is the reference scaled by {}",
                super::describe::digits(*factor, 4)
            ),
            Self::Offset(offset) => {
                let sign = if *offset < 0.0 { "minus" } else { "plus" };
                write!(f, "the result is the reference {sign} {}", figure(offset.abs()))
            }
            Self::Permuted(axes) => write!(f, "the result is the reference {}", moved(axes)),
            Self::PermutedBlock(axes) => write!(f, "that block is the reference's {}", moved(axes)),
            Self::Incomplete(share) => {
                write!(f, "each sum lacks about {:.0}% of its terms", (100.0 * share).max(1.0))
            }
            Self::Unrelated => f.write_str(
                "unrelated values of the right size, as from a wrong or transposed weight",
            ),
            Self::Reshaped => f.write_str("the same values in the same order, in another shape"),
            Self::Shifted { axis: Some(axis), by } => {
                write!(f, "the result is shifted by {by:+} along axis {axis}")
            }
            Self::Shifted { axis: None, by } => {
                write!(f, "the result is shifted by {by:+} element in row-major order")
            }
            Self::Grows { axis, from, to } => write!(
                f,
                "the error grows along axis {axis}, from {} to {}",
                figure(*from),
                figure(*to)
            ),
        }
    }
}
