//! Comparing a result with its reference.
#![allow(missing_docs)]

pub mod adjust;
mod cause;
mod columns;
mod describe;
mod fills;
mod floats;
mod kernel;
mod lazy;
mod limits;
mod logits;
mod marks;
mod measure;
mod meter;
mod norm;
mod pass;
mod precision;
mod row;
mod row_errors;
mod row_size;
mod rows;
mod spikes;
mod straddling;
pub(crate) mod thresholds;
mod tiling;
mod tolerance;
mod totals;
mod verdict;
mod wide;

use std::sync::OnceLock;

pub use cause::{Cause, Clues, Effort, Explanation, explain, rearrangement};
pub use describe::{describe, figure, float_steps};
pub use floats::floats;
pub use lazy::Derived;
pub use logits::Agreement;
pub use measure::{Comparison, Worst};
pub use precision::{Precision, Quantisation, Unranged};
pub use tolerance::Tolerance;
pub use verdict::{Breach, Judge, Role, Rule, Setting, judge_alone};

use self::rows::Rows;
use crate::{Error, Result, Tensor};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rules {
    /// With none, cells are judged against the rounding of the coarser side.
    pub tolerance: Option<Tolerance>,
    /// What is known beyond the two dtypes: a quantised type, an earlier step of a run, or the user's word.
    pub at_least: Precision,
}

/// Two numeric tensors of one shape. Making one reads nothing.
#[derive(Debug, Clone)]
pub struct Pair<'a> {
    got: Tensor<'a>,
    want: Tensor<'a>,
    rules: Rules,
    rows: Rows,
    /// Of the result and of the reference, going by their values.
    own_precisions: OnceLock<[Precision; 2]>,
    may_have_fills: OnceLock<bool>,
}

impl<'a> Pair<'a> {
    pub fn new(got: &Tensor<'a>, want: &Tensor<'a>, rules: Rules) -> Result<Self> {
        got.require_numeric().and(want.require_numeric())?;
        // No gap exceeds NaN, so everything would pass.
        if rules.tolerance.is_some_and(|limit| limit.rtol.is_nan() || limit.atol.is_nan()) {
            return Err(Error::Arithmetic("a tolerance cannot be NaN".into()));
        }
        if got.shape() != want.shape() {
            return Err(Error::Shape(format!(
                "the result has shape {:?} and the reference {:?}",
                got.shape(),
                want.shape()
            )));
        }
        let rows = Rows::of(got.shape());
        let [got, want] =
            [(got, want), (want, got)].map(|(side, other)| adjust::without_missing(side, other));
        let (own_precisions, may_have_fills) = Default::default();
        Ok(Self { got: got?, want: want?, rules, rows, own_precisions, may_have_fills })
    }

    /// The same cells under another shape. What samples have shown is kept, so it is judged alike.
    fn under(&self, [got, want]: [Tensor<'a>; 2], rows: Rows) -> Result<Self> {
        self.own_precisions().and(self.may_have_fills())?;
        Ok(Self { got, want, rows, ..self.clone() })
    }

    pub fn got(&self) -> &Tensor<'a> {
        &self.got
    }

    pub fn want(&self) -> &Tensor<'a> {
        &self.want
    }

    /// Whether both have one dtype and the same bytes. Equal values may still differ in the sign of
    /// a zero, or in a NaN's payload.
    pub fn has_same_bits(&self) -> Result<bool> {
        const STEP: usize = 1 << 18;
        if self.got.dtype() != self.want.dtype() {
            return Ok(false);
        }
        for start in (0..self.got.len()).step_by(STEP) {
            let positions = start..self.got.len().min(start + STEP);
            if self.got.read_bytes(positions.clone())? != self.want.read_bytes(positions)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn own_precisions(&self) -> Result<&[Precision; 2]> {
        if let Some(known) = self.own_precisions.get() {
            return Ok(known);
        }
        let found = [Precision::detect(&self.got)?, Precision::detect(&self.want)?];
        Ok(self.own_precisions.get_or_init(|| found))
    }

    /// The peaks of a spectrum rightly set its scale, so complex values must first look masked.
    fn may_have_fills(&self) -> Result<bool> {
        if let Some(known) = self.may_have_fills.get() {
            return Ok(*known);
        }
        let found = !self.is_complex() || fills::looks_masked(&self.want)?;
        Ok(*self.may_have_fills.get_or_init(|| found))
    }

    /// Two integer tensors are exact, whatever came before them.
    fn precision(&self) -> Result<Precision> {
        Ok(match self.own_precisions()? {
            [Precision::Exact, Precision::Exact] => Precision::Exact,
            [got, want] => got.coarser(want).coarser(&self.rules.at_least).clone(),
        })
    }

    /// The values at or below which the result and the reference are masked.
    fn mask_floors(&self) -> Result<[f64; 2]> {
        Ok(self.own_precisions()?.each_ref().map(Precision::mask_floor))
    }

    fn is_complex(&self) -> bool {
        [&self.got, &self.want].iter().any(|side| side.dtype().complex_part().is_some())
    }

    fn confirm(&self) -> Result<()> {
        self.got.confirm().and(self.want.confirm())
    }
}
