//! Finding what went wrong. A wrong cause is worse than none, so each must predict cells that it
//! was not fitted to.

mod fits;
mod formulas;
mod kinds;
mod rearranged;
mod rows;
mod samples;
mod scatter;
mod softmax;
mod specials;
mod trends;

use std::ops::ControlFlow::Continue;

use super::{Comparison, Pair};
use crate::{Check, Pattern, Result, Tensor};
pub use formulas::rearrangement;
pub use kinds::Cause;
use rows::Rows;
use samples::Sample;

/// The most cells that are measured a second time to find a cause.
const MOST_READ_AGAIN: usize = 1 << 22;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Explanation {
    pub pattern: Option<Pattern>,
    pub cause: Option<Cause>,
}

/// How much may be read to find a cause.
#[derive(Clone, Copy)]
pub enum Effort<'a> {
    /// Only single cells.
    Quick,
    /// Whole rows too. It has the tensors that the reference may have been computed from, by name.
    Thorough(&'a [(String, Tensor<'a>)]),
}

/// Where the mismatches lie, and a few of them. It is small, unlike the marks that it comes from.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    pub pattern: Option<Pattern>,
    samples: Vec<Sample>,
}

/// Takes what [`Pair::measure`] returned.
pub fn explain(
    pair: &Pair<'_>,
    comparison: &Comparison,
    marks: &Tensor<'_>,
    effort: Effort<'_>,
) -> Result<Explanation> {
    let clues = Clues::gather(pair, comparison, marks)?;
    Ok(Explanation { cause: clues.cause(pair, comparison, effort)?, pattern: clues.pattern })
}

impl Clues {
    pub fn gather(pair: &Pair<'_>, comparison: &Comparison, marks: &Tensor<'_>) -> Result<Self> {
        let mut clues = Self::default();
        if comparison.mismatches > 0 {
            let hits = marks.check(Check::Positive)?;
            clues.pattern = hits.pattern()?;
            clues.samples = samples::take(&hits, &pair.got, &pair.want)?;
        }
        Ok(clues)
    }

    /// The most specific causes are tried first.
    pub fn cause(
        &self,
        pair: &Pair<'_>,
        comparison: &Comparison,
        effort: Effort<'_>,
    ) -> Result<Option<Cause>> {
        if comparison.is_identical || comparison.len == 0 {
            return Ok(None);
        }
        let samples = &self.samples;
        let special = specials::find(samples, pair.got.dtype(), pair.mask_floors()?)
            .or_else(|| specials::fills(samples, comparison.has_fills));
        if special.is_some() {
            return Ok(special);
        }
        // A sample holds only the magnitude of a complex value, which is too little for a formula.
        if pair.is_complex() {
            return trends::scaled_beyond_limits(pair, comparison);
        }
        let by_formula = || {
            specials::zeros(samples)
                .or_else(|| formulas::find(&pair.got, &pair.want, samples, self.pattern.as_ref()))
                .or_else(|| trends::scaled(comparison, samples))
        };
        let Effort::Thorough(earlier) = effort else { return Ok(by_formula()) };
        let rows = Rows::take(pair, comparison, samples)?;
        let last_axis = pair.want.shape().len().saturating_sub(1);
        let axes_of_sums = softmax::axis_of_sums(&pair.want).zip(softmax::axis_of_sums(&pair.got));
        if let Some((want, got)) = axes_of_sums {
            // No softmax gives rows that are scaled or offset, nor an error of a telling size.
            return Ok(if want != got {
                let reordered = by_formula().filter(|cause| cause.kind() == Some("rearranged"));
                reordered.or(Some(Cause::SoftmaxAxis { got, want }))
            } else if want == last_axis
                && let Some(cause) = softmax::find(&rows)
            {
                Some(cause)
            } else {
                by_formula().or(rearranged::sorted(pair, comparison)?)
            });
        }
        if let Some(cause) = by_formula() {
            return Ok(Some(cause));
        }
        let of_value = fits::function_of(&rows, &rows.want, None);
        // A clamp also repeats one value, but it is a function of the reference.
        if of_value.is_none() {
            if let Some(cause) = specials::repeated(samples, &pair.got) {
                return Ok(Some(cause));
            }
            if let Some(cause) = rearranged::sorted(pair, comparison)? {
                return Ok(Some(cause));
            }
        }
        let mut inputs = earlier.iter().filter(|(_, tensor)| tensor.len() == comparison.len);
        let of_input = inputs.find_map(|(name, tensor)| {
            fits::function_of(&rows, &rows.read(tensor).ok()?, Some(name))
        });
        match fits::better(fits::find(&rows, last_axis), fits::better(of_value, of_input)) {
            Some(fit) => Ok(Some(fit.model)),
            None => self.trend(pair, comparison, &rows),
        }
    }

    /// The causes that show in the size of the error, and in no single value.
    fn trend(
        &self,
        pair: &Pair<'_>,
        comparison: &Comparison,
        rows: &Rows,
    ) -> Result<Option<Cause>> {
        let are_mismatches_few = (1..comparison.len / 100).contains(&comparison.mismatches);
        // Under a causal mask it is the number of fills that changes along an axis.
        let may_grow =
            !(comparison.has_fills || are_mismatches_few && comparison.len > MOST_READ_AGAIN);
        let growth = if may_grow { trends::growth(pair)? } else { None };
        Ok(growth.or_else(|| scatter::find(comparison, rows)).or_else(|| self.in_first_block(pair)))
    }

    fn in_first_block(&self, pair: &Pair<'_>) -> Option<Cause> {
        let Some(Pattern::Slices { slices, .. }) = &self.pattern else { return None };
        let got = pair.got.slice(&slices[0]).ok().filter(|block| block.len() <= MOST_READ_AGAIN)?;
        let block = Pair::new(&got, &pair.want.slice(&slices[0]).ok()?, pair.rules.clone()).ok()?;
        let (comparison, _) = block.measure(|_| Continue(())).ok()?;
        scatter::find(&comparison, &Rows::take(&block, &comparison, &[]).ok()?)
    }
}
