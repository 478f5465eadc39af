//! Causes that show as a special value in every sampled mismatch.

use super::Cause;
use super::samples::Sample;
use crate::compare::fills::is_near_power_of_ten;
use crate::compare::thresholds::cause::FEWEST_SAMPLES;
use crate::compare::thresholds::fills::{BAND, DWARFING, SMALLEST_FILL};
use crate::{DType, Tensor};

/// `mask_floors` are the values at or below which the result and the reference are masked.
pub(super) fn find(samples: &[Sample], dtype: DType, mask_floors: [f64; 2]) -> Option<Cause> {
    if samples.is_empty() {
        return None;
    }
    overflow(samples, dtype)
        .or_else(|| non_finite(samples))
        .or_else(|| masks(samples, mask_floors))
        .or_else(|| non_finite_reference(samples))
}

fn overflow(samples: &[Sample], dtype: DType) -> Option<Cause> {
    let largest = dtype.max_finite()?;
    non_finite(samples)?;
    samples.iter().all(|sample| sample.want.abs() > largest).then_some(Cause::Overflow(dtype))
}

fn non_finite(samples: &[Sample]) -> Option<Cause> {
    let is_lost = |sample: &Sample| !sample.got.is_finite() && sample.want.is_finite();
    samples.iter().all(is_lost).then_some(Cause::NonFinite)
}

fn non_finite_reference(samples: &[Sample]) -> Option<Cause> {
    let is_lost = |sample: &Sample| sample.got.is_finite() && !sample.want.is_finite();
    samples.iter().all(is_lost).then_some(Cause::NonFiniteReference)
}

fn masks(samples: &[Sample], [got_floor, want_floor]: [f64; 2]) -> Option<Cause> {
    let is_one_sided = |&Sample { got, want, .. }: &Sample| {
        (got <= got_floor && want > want_floor) || (got > got_floor && want <= want_floor)
    };
    samples.iter().all(is_one_sided).then_some(Cause::Masks)
}

/// The same for a mask such as -1e4: one that the sides share elsewhere, or a power of ten.
pub(super) fn fills(samples: &[Sample], shares_fills: bool) -> Option<Cause> {
    let is_one_sided = |&Sample { got, want, .. }: &Sample| {
        let depth = -got.min(want);
        depth >= SMALLEST_FILL.max(DWARFING * got.max(want).abs())
            && (shares_fills || is_near_power_of_ten(depth, BAND))
    };
    // One side has added two masks, where the other has one.
    let is_masked_twice = |&Sample { got, want, .. }: &Sample| {
        let [once, twice] = [-got.max(want), -got.min(want)];
        shares_fills
            && once >= SMALLEST_FILL
            && is_near_power_of_ten(once, BAND)
            && (twice / once - 2.0).abs() < BAND
    };
    if samples.is_empty() {
        None
    } else if samples.iter().all(is_one_sided) {
        Some(Cause::Masks)
    } else {
        samples
            .iter()
            .all(|sample| is_one_sided(sample) || is_masked_twice(sample))
            .then_some(Cause::ExtraMask)
    }
}

pub(super) fn zeros(samples: &[Sample]) -> Option<Cause> {
    let are_zeros = !samples.is_empty() && samples.iter().all(|sample| sample.got == 0.0);
    are_zeros.then_some(Cause::Zeros)
}

/// One value, in place of values that differ. The first sample gives it, and the others test it.
pub(super) fn repeated(samples: &[Sample], got: &Tensor<'_>) -> Option<Cause> {
    let first = samples.first()?;
    let is_repeated = samples.len() >= FEWEST_SAMPLES
        && samples.iter().all(|sample| sample.got == first.got)
        && samples.iter().any(|sample| sample.want != first.want);
    if !is_repeated {
        return None;
    }
    let values = got.read(first.position(got.shape())..first.position(got.shape()) + 1).ok()?;
    let mut bytes = values.bytes(0)?.to_vec();
    if cfg!(target_endian = "little") {
        bytes.reverse();
    }
    Some(Cause::Fill { value: first.got, bytes })
}
