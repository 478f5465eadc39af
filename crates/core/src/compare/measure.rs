//! The figures of a comparison, from what a pass has added up.

use std::ops::ControlFlow;

use super::thresholds::cause::{FEWEST_FOR_SCALE, UNEXPLAINED_BY_SCALE};
use super::totals::Totals;
use super::{Derived, Pair, Precision, Tolerance};
use crate::layout::unravel;
use crate::{ByteOrder, DType, Layout, Result, Tensor};

#[derive(Debug, Clone, PartialEq)]
pub struct Worst {
    pub error: f64,
    pub index: Vec<usize>,
}

/// Errors are over the cells that are finite on both sides, and are no mask on both. The L2 errors
/// and the cosine also leave out the fills that both sides share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comparison {
    pub len: usize,
    pub is_identical: bool,
    pub mismatches: usize,
    /// How many mismatches do not count against the verdict: those that masks leave almost alone in
    /// their rows, if a typical row would allow all their gaps.
    pub excused: usize,
    /// Mismatches with NaN or Inf on one side, and the index of one of them.
    pub non_finite: usize,
    pub non_finite_at: Option<Vec<usize>>,
    pub max_abs: Option<Worst>,
    /// Where the reference is not zero.
    pub max_rel: Option<Worst>,
    pub max_ulp: Option<Worst>,
    /// The largest absolute error need not be a mismatch, if its value is large too.
    pub max_mismatch_at: Option<Vec<usize>>,
    /// The worst of the isolated mismatches, relative to its value, to the RMS of its row, or to
    /// that of a typical row, whichever is largest.
    pub spike: f64,
    /// Whether some rows hold fills that both sides share.
    pub has_fills: bool,
    pub rel_l2: f64,
    /// The median over the rows of their relative L2 error, to within 1%.
    pub row_rel_l2: f64,
    pub cosine: Option<f64>,
    /// The norm of the result over that of the reference.
    pub norm_ratio: f64,
    /// The factor that brings the reference nearest to the result, if it leaves little of the error.
    pub scale: Option<f64>,
    pub tolerance: Option<Tolerance>,
    pub precision: Precision,
    /// The noise that the two tensors would have by themselves.
    pub own_noise: f64,
    /// Whether `precision` was read off the values, and is coarser than their dtypes.
    pub is_precision_inferred: bool,
}

impl Comparison {
    /// The place to look at first.
    pub fn worst_index(&self) -> Option<&Vec<usize>> {
        let mismatch = self.non_finite_at.as_ref().or(self.max_mismatch_at.as_ref());
        mismatch.or(self.max_abs.as_ref().map(|worst| &worst.index))
    }
}

impl<'a> Pair<'a> {
    /// Also returns truth values that mark the mismatches.
    /// `progress` gets the number of cells so far, and can cancel the work.
    pub fn measure(
        &self,
        progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<(Comparison, Tensor<'a>)> {
        let (totals, marks) = self.add_up(progress)?;
        let marks = match marks.into_storage() {
            Some(storage) => Tensor::new(
                storage,
                DType::Bool,
                ByteOrder::NATIVE,
                Layout::row_major(self.got.shape(), 1)?,
            ),
            None => self.derive(Derived::Mismatch),
        };
        Ok((self.report(totals)?, marks?))
    }

    fn report(&self, totals: Totals) -> Result<Comparison> {
        let precision = self.precision()?;
        let shape = self.got.shape();
        let [max_abs, max_rel, in_binades] = totals
            .largest
            .map(|(error, at)| (error > 0.0).then(|| Worst { error, index: unravel(at, shape) }));
        let errors = totals.errors();
        let rel_l2 = errors.norms.relative_error();
        let cosine = errors.norms.cosine();
        let norm_ratio = errors.norms.got.over(errors.norms.want);
        let is_explained = |cosine: &f64| {
            let unexplained = norm_ratio * (1.0 - cosine * cosine).sqrt();
            unexplained < UNEXPLAINED_BY_SCALE * rel_l2.min(norm_ratio)
                && self.got.len() >= FEWEST_FOR_SCALE
        };
        let declared = [
            Precision::of(self.got.dtype()),
            Precision::of(self.want.dtype()),
            self.rules.at_least.clone(),
        ];
        let stated_noise = match &self.rules.at_least {
            stated @ Precision::Unranged(_) => stated.noise(),
            _ => 0.0,
        };
        let typical_allowance = precision.cell_tolerance() * errors.spikes.typical_size();
        let are_excused = (totals.has_aside || totals.has_fills)
            && self.rules.tolerance.is_none()
            && precision.epsilon().is_some()
            && totals.in_sparse_rows.largest_gap <= typical_allowance;
        Ok(Comparison {
            excused: if are_excused { totals.in_sparse_rows.count } else { 0 },
            len: self.got.len(),
            is_identical: max_abs.is_none() && totals.mismatches == 0 && !totals.has_unequal_masks,
            mismatches: totals.mismatches,
            non_finite: totals.non_finite,
            non_finite_at: totals.non_finite_at.map(|at| unravel(at, shape)),
            max_abs,
            max_rel,
            max_mismatch_at: Some(totals.largest_mismatch)
                .filter(|(error, _)| *error > 0.0)
                .map(|(_, at)| unravel(at, shape)),
            spike: errors.spikes.worst(),
            max_ulp: in_binades
                .zip(precision.epsilon())
                .map(|(worst, epsilon)| Worst { error: worst.error / epsilon, ..worst }),
            has_fills: totals.has_fills,
            rel_l2,
            row_rel_l2: errors.of_median_row(),
            cosine,
            norm_ratio,
            own_noise: self
                .own_precisions()?
                .iter()
                .map(Precision::noise)
                .fold(stated_noise, f64::max),
            scale: cosine.filter(is_explained).map(|cosine| cosine * norm_ratio),
            tolerance: self.rules.tolerance,
            is_precision_inferred: declared
                .iter()
                .all(|declared| declared.noise() < precision.noise()),
            precision,
        })
    }
}
