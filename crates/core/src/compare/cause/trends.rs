//! Causes that show in the size of the error, and in no single value.

use std::ops::ControlFlow::Continue;

use super::{Cause, MOST_READ_AGAIN};
use crate::compare::{Comparison, Derived, Pair};
use crate::{Check, Measure, Pattern, Result, Slice, SliceItem, Tensor};

impl Pair<'_> {
    pub(super) fn within_block(&self, pattern: &Pattern) -> Option<Cause> {
        let Pattern::Slices { slices, .. } = pattern else { return None };
        let [got, want] = [&self.got, &self.want]
            .map(|side| side.slice(&slices[0]).ok().filter(|part| part.len() <= MOST_READ_AGAIN));
        from_norms(
            &Pair::new(&got?, &want?, self.rules.clone()).ok()?.measure(|_| Continue(())).ok()?.0,
        )
    }

    /// An axis along which the relative error rises steadily, judged on a corner of the tensor.
    pub(super) fn growth(&self) -> Result<Option<Cause>> {
        const STEPS: usize = 32;
        const CELLS_PER_STEP: usize = 4096;
        let (shape, difference) = (self.want.shape(), self.derive(Derived::Difference)?);
        for axis in (0..shape.len()).filter(|axis| shape[*axis] >= 6) {
            let mut room = CELLS_PER_STEP;
            let mut corner = |other: usize| {
                if other == axis {
                    return SliceItem::Range(None, None, shape[axis].div_ceil(STEPS) as isize);
                }
                // Each row that is touched is read whole.
                let len = shape[other]
                    .min(if other + 1 < shape.len() && axis + 1 == shape.len() {
                        room / 64
                    } else {
                        room
                    })
                    .max(1);
                room /= len;
                (0..len).into()
            };
            let mut items: Vec<_> = (0..shape.len()).rev().map(&mut corner).collect();
            items.reverse();
            let slice: Slice = items.into_iter().collect();
            let sizes = |tensor: &Tensor<'_>| -> Result<Vec<_>> {
                let window = tensor.slice(&slice)?;
                let mut block = window.shape().to_vec();
                block[axis] = 1;
                Ok(window
                    .reduce(&block, Measure::Rms, &Check::Nan, |_| Continue(()))?
                    .bins()
                    .map(|bin| bin.value())
                    .collect())
            };
            let errors: Vec<_> = sizes(&difference)?
                .into_iter()
                .zip(sizes(&self.want)?)
                .filter_map(|(gap, want)| Some(gap? / want?))
                .filter(|error| error.is_finite())
                .collect();
            if let Some((from, to)) = rise(&errors) {
                return Ok(Some(Cause::Grows { axis, from, to }));
            }
        }
        Ok(None)
    }
}

/// Noise that is added makes the result larger than the reference. Terms that are left out make it
/// smaller by just as much.
pub(super) fn from_norms(comparison: &Comparison) -> Option<Cause> {
    let Comparison { len, mismatches, rel_l2: gap, norm_ratio: got, .. } = *comparison;
    let (chance, cosine) = (1.0 / (len as f64).sqrt(), comparison.cosine?);
    if 2 * mismatches < len || len < 256 {
        None
    } else if cosine.abs() < 0.1 && (0.5..2.0).contains(&got) {
        Some(Cause::Unrelated)
    } else {
        let is_lacking = (1.0 - got * got - gap * gap).abs() < 0.3 * gap * gap
            && gap > 10.0 * chance
            && cosine > 0.3;
        is_lacking.then_some(Cause::Incomplete(gap * gap))
    }
}

/// The first and the last of some errors, if they rise several times over and most pairs are in order.
fn rise(errors: &[f64]) -> Option<(f64, f64)> {
    let [from, .., to] = *errors else { return None };
    let later = |nth: usize| errors[nth + 1..].iter().filter(|later| **later > errors[nth]).count();
    let (rising, pairs) =
        ((0..errors.len()).map(later).sum::<usize>(), errors.len() * (errors.len() - 1) / 2);
    let starts_clean = errors[1..].iter().all(|error| *error > 10.0 * from);
    (errors.len() >= 6
        && to > 4.0 * from
        && rising as f64 >= if starts_clean { 0.65 } else { 0.85 } * pairs as f64)
        .then_some((from, to))
}
