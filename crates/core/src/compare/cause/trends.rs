//! Causes that show in the size of the error, and in no single value.

use std::ops::ControlFlow::Continue;

use super::Cause;
use super::samples::Sample;
use crate::compare::limits::Limits;
use crate::compare::thresholds::cause::{
    CLEAN_START, FEWEST_STEPS_OF_GROWTH, GROWTH, RISING_PAIRS, RISING_PAIRS_AFTER_CLEAN_START,
};
use crate::compare::{Comparison, Derived, Pair};
use crate::scan::Measure;
use crate::{Check, Result, Slice, SliceItem, Tensor};

/// Growth is judged at this many indices of an axis, on this many cells at each.
const STEPS: usize = 32;
const CELLS_PER_STEP: usize = 4096;
/// Each row that is touched is read whole, so along the last axis fewer rows are.
const COST_OF_A_ROW: usize = 64;

/// The norms follow the largest values, which need not be the ones that mismatch. So the factor
/// that they give must also halve the error of most samples.
pub(super) fn scaled(comparison: &Comparison, samples: &[Sample]) -> Option<Cause> {
    let factor = comparison.scale?;
    let explained = samples.iter().filter(|sample| sample.is_nearer(factor * sample.want)).count();
    (2 * explained >= samples.len()).then_some(Cause::Scaled(factor))
}

/// Where no sample can test the factor, it must at least be able to make the mismatches.
pub(super) fn scaled_beyond_limits(
    pair: &Pair<'_>,
    comparison: &Comparison,
) -> Result<Option<Cause>> {
    let allowed = if comparison.mismatches > 0 { Limits::new(pair)?.share_of_value() } else { 0.0 };
    Ok(comparison.scale.filter(|factor| (factor - 1.0).abs() > allowed).map(Cause::Scaled))
}

/// An axis along which the relative error rises steadily. It is found in the first indices of the
/// other axes, and must hold in their last ones too.
pub(super) fn growth(pair: &Pair<'_>) -> Result<Option<Cause>> {
    let shape = pair.want.shape();
    let difference = pair.derive(Derived::Difference)?;
    for axis in (0..shape.len()).filter(|axis| shape[*axis] >= FEWEST_STEPS_OF_GROWTH) {
        let errors_in = |is_far: bool| -> Result<Vec<f64>> {
            let corner = corner_along(axis, shape, is_far);
            let gaps = sizes_along(axis, &difference.slice(&corner)?)?;
            let sizes = sizes_along(axis, &pair.want.slice(&corner)?)?;
            let errors = gaps.into_iter().zip(sizes).filter_map(|(gap, size)| Some(gap? / size?));
            Ok(errors.filter(|error| error.is_finite()).collect())
        };
        let errors = errors_in(false)?;
        if let [from, .., to] = errors[..]
            && rises(&errors)
            && rises(&errors_in(true)?)
        {
            return Ok(Some(Cause::Grows { axis, from, to }));
        }
    }
    Ok(None)
}

/// A slice that spans `axis` in steps, and takes the first or the last indices of the other axes.
fn corner_along(axis: usize, shape: &[usize], is_far: bool) -> Slice {
    let last = shape.len() - 1;
    let mut items =
        vec![SliceItem::Range(None, None, shape[axis].div_ceil(STEPS) as isize); shape.len()];
    let mut room = CELLS_PER_STEP;
    let outermost = (0..shape.len()).find(|other| *other != axis && shape[*other] > 1);
    for other in (0..shape.len()).rev().filter(|other| *other != axis) {
        let most = if axis == last { room / COST_OF_A_ROW } else { room };
        // The two corners share no cell.
        let available = if Some(other) == outermost { shape[other] / 2 } else { shape[other] };
        let len = available.min(most).max(1);
        room /= len;
        let start = if is_far { shape[other] - len } else { 0 };
        items[other] = (start..start + len).into();
    }
    items.into_iter().collect()
}

/// The RMS at each index of an axis.
fn sizes_along(axis: usize, tensor: &Tensor<'_>) -> Result<Vec<Option<f64>>> {
    let mut block = tensor.shape().to_vec();
    block[axis] = 1;
    let reduced = tensor.reduce(&block, Measure::Rms, &Check::Nan, |_| Continue(()))?;
    Ok(reduced.bins().map(|bin| bin.value()).collect())
}

/// Whether some errors rise several times over, with most pairs of them in order.
fn rises(errors: &[f64]) -> bool {
    let [first, .., last] = *errors else { return false };
    let higher_after = |nth: usize| errors[nth + 1..].iter().filter(|e| **e > errors[nth]).count();
    let rising_pairs: usize = (0..errors.len()).map(higher_after).sum();
    let pairs = errors.len() * (errors.len() - 1) / 2;
    let starts_clean = errors[1..].iter().all(|error| *error > CLEAN_START * first);
    let needed = if starts_clean { RISING_PAIRS_AFTER_CLEAN_START } else { RISING_PAIRS };
    errors.len() >= FEWEST_STEPS_OF_GROWTH
        && last > GROWTH * first
        && rising_pairs as f64 >= needed * pairs as f64
}
