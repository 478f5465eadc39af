//! Causes that give the result from the reference, tried on a sample of the mismatches.

use super::samples::{Sample, fits, value};
use super::{Cause, rearranged};
use crate::compare::thresholds::cause::{FEWEST_SAMPLES, SAMPLED, SHARE_IMPROVED, UNEXPLAINED};
use crate::layout::unravel;
use crate::sampling::spread;
use crate::{Pattern, Result, SliceItem, Tensor};

/// Five axes have 120 orders, and each is tried.
const MOST_PERMUTED_AXES: usize = 5;
/// RoBERTa's and OPT's positions start at 2, and a wrong padding moves a kernel of 7 by 3.
const LONGEST_SHIFT: usize = 4;

/// What each formula is tried against.
struct Trial<'a> {
    got: &'a Tensor<'a>,
    want: &'a Tensor<'a>,
    /// Those that are finite on both sides.
    samples: Vec<Sample>,
    /// The squared error that a formula may leave.
    allowed: f64,
}

/// A stretch of one axis.
#[derive(Clone, Copy)]
struct Stretch {
    start: usize,
    len: usize,
}

pub(super) fn find(
    got: &Tensor<'_>,
    want: &Tensor<'_>,
    samples: &[Sample],
    pattern: Option<&Pattern>,
) -> Option<Cause> {
    let trial = Trial::new(got, want, samples)?;
    trial
        .permuted()
        .or_else(|| trial.permuted_block(pattern?))
        .or_else(|| trial.scaled())
        .or_else(|| trial.offset())
        .or_else(|| trial.shifted())
        .or_else(|| trial.bias())
        .or_else(|| rearranged::heads(want, &trial.samples, trial.allowed))
}

impl<'a> Trial<'a> {
    /// `None` if the samples could not tell one formula from another.
    fn new(got: &'a Tensor<'a>, want: &'a Tensor<'a>, samples: &[Sample]) -> Option<Self> {
        let is_finite = |sample: &&Sample| (sample.got - sample.want).is_finite();
        let samples = samples.iter().filter(is_finite).cloned().collect();
        let mut trial = Self { got, want, samples, allowed: 0.0 };
        // A formula must account for the error, and for how the result itself varies.
        let mean = trial.mean(|sample| sample.got);
        let error = trial.sum(|sample| (sample.got - sample.want).powi(2));
        let variation = trial.sum(|sample| (sample.got - mean).powi(2));
        trial.allowed = UNEXPLAINED * error.min(variation);
        (trial.samples.len() >= FEWEST_SAMPLES && trial.allowed.is_normal()).then_some(trial)
    }

    fn permuted(&self) -> Option<Cause> {
        let whole: Vec<_> =
            self.want.shape().iter().map(|&len| Stretch { start: 0, len }).collect();
        self.order_of_axes(&whole).map(Cause::Permuted)
    }

    fn permuted_block(&self, pattern: &Pattern) -> Option<Cause> {
        self.order_of_axes(&block_of(pattern, self.want.shape())?).map(Cause::PermutedBlock)
    }

    fn scaled(&self) -> Option<Cause> {
        let factor = self.fitted().map(|sample| sample.got * sample.want).sum::<f64>()
            / self.fitted().map(|sample| sample.want * sample.want).sum::<f64>();
        self.fits(|sample| Some(factor * sample.want)).then_some(Cause::Scaled(factor))
    }

    fn offset(&self) -> Option<Cause> {
        let offset = self.fitted().map(|sample| sample.got - sample.want).sum::<f64>()
            / self.fitted().count() as f64;
        self.fits(|sample| Some(sample.want + offset)).then_some(Cause::Offset(offset))
    }

    /// The shortest first: along each axis from the last, and then by one in row-major order.
    fn shifted(&self) -> Option<Cause> {
        let shape = self.want.shape();
        let along_axes = (1..=LONGEST_SHIFT).flat_map(|distance| {
            // Along an axis of 2, a shift is a swap.
            let axes = (0..shape.len()).rev().filter(move |axis| shape[*axis] > 2 * distance);
            axes.map(move |axis| (Some(axis), distance as isize))
        });
        let shifts = along_axes.chain([(None, 1)]);
        let mut both_ways = shifts.flat_map(|(axis, by)| [(axis, by), (axis, -by)]);
        let (axis, by) = both_ways.find(|&(axis, by)| match axis {
            Some(axis) => self.is_shifted_along(axis, by),
            None => self.is_shifted_in_row_major_order(by),
        })?;
        Some(Cause::Shifted { axis, by })
    }

    fn bias(&self) -> Option<Cause> {
        (0..self.want.shape().len()).rev().find(|axis| self.is_biased_along(*axis)).map(Cause::Bias)
    }

    /// The order of axes in which the result holds this block of the reference.
    fn order_of_axes(&self, block: &[Stretch]) -> Option<Vec<usize>> {
        let lengths: Vec<_> = block.iter().map(|stretch| stretch.len).collect();
        permutations(&lengths, &lengths).into_iter().find(|order| {
            self.fits(|sample| {
                let mut index = sample.index.clone();
                for (axis, &source) in order.iter().enumerate() {
                    let within_block = sample.index[axis].checked_sub(block[axis].start)?;
                    index[source] = block[source].start + within_block;
                }
                self.want_at(&index)
            })
        })
    }

    fn is_shifted_along(&self, axis: usize, by: isize) -> bool {
        // What enters at the edge may be anything, so most samples must lie elsewhere.
        let source_of = |sample: &Sample| {
            sample.index[axis].checked_add_signed(-by).filter(|at| *at < self.want.shape()[axis])
        };
        let inner: Vec<_> =
            self.samples.iter().filter(|sample| source_of(sample).is_some()).cloned().collect();
        2 * inner.len() > self.samples.len()
            && Self::new(self.got, self.want, &inner).is_some_and(|trial| {
                trial.fits(|sample| {
                    let mut source = sample.index.clone();
                    source[axis] = source_of(sample)?;
                    self.want_at(&source)
                })
            })
    }

    fn is_shifted_in_row_major_order(&self, by: isize) -> bool {
        let shape = self.want.shape();
        self.fits(|sample| {
            let position = sample.position(shape);
            let source = (position as isize - by).rem_euclid(self.want.len() as isize);
            self.want_at(&unravel(source as usize, shape))
        })
    }

    /// Whether each sample's error recurs in a distant cell with the same index along `axis`.
    fn is_biased_along(&self, axis: usize) -> bool {
        let shape = self.want.shape();
        let has_other_axes = (2..self.want.len()).contains(&shape[axis]);
        let guess = |sample: &Sample| {
            let far = |(at, len): (&usize, &usize)| (at + len / 3 + 1) % len;
            let mut other: Vec<_> = sample.index.iter().zip(shape).map(far).collect();
            other[axis] = sample.index[axis];
            let error_there = value(self.got, &other).ok()? - self.want_at(&other)?;
            Some(sample.want + error_there)
        };
        // Errors that are merely of one size recur everywhere, as where sums of positive terms lack some.
        let mean_error = self.mean(|sample| sample.got - sample.want);
        let spread = self.sum(|sample| (sample.got - sample.want - mean_error).powi(2));
        has_other_axes && self.fits(guess) && fits(&self.samples, UNEXPLAINED * spread, guess)
    }

    /// A number is fitted to half of the samples, so that the others can test it.
    fn fitted(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().step_by(2)
    }

    fn fits(&self, guess: impl Fn(&Sample) -> Option<f64>) -> bool {
        // One massive mismatch can carry the sums, so most of the others must gain too.
        let gains = |sample: &&Sample| guess(sample).is_some_and(|guess| sample.is_nearer(guess));
        fits(&self.samples, self.allowed, &guess)
            && self.samples.iter().filter(gains).count() as f64
                >= SHARE_IMPROVED * self.samples.len() as f64
    }

    fn want_at(&self, index: &[usize]) -> Option<f64> {
        value(self.want, index).ok()
    }

    fn sum(&self, term: impl Fn(&Sample) -> f64) -> f64 {
        self.samples.iter().map(term).sum()
    }

    fn mean(&self, term: impl Fn(&Sample) -> f64) -> f64 {
        self.sum(term) / self.samples.len() as f64
    }
}

/// For tensors of different shapes: how the reference's values are rearranged in the result.
pub fn rearrangement(got: &Tensor<'_>, want: &Tensor<'_>) -> Option<Cause> {
    let sample = |position| {
        let index = unravel(position, got.shape());
        let got = value(got, &index).ok().filter(|value| value.is_finite())?;
        // No cell of the reference has this index.
        Some(Sample { index, got, want: f64::NAN })
    };
    let samples: Vec<_> = spread(got.len(), SAMPLED).filter_map(sample).collect();
    let allowed = UNEXPLAINED * samples.iter().map(|sample| sample.got.powi(2)).sum::<f64>();
    if !allowed.is_normal() {
        return None;
    }
    let is_result = |guess: Result<Tensor<'_>>| {
        guess.is_ok_and(|guess| fits(&samples, allowed, |sample| value(&guess, &sample.index).ok()))
    };
    let mut orders = permutations(want.shape(), got.shape()).into_iter();
    let permuted = orders.find(|order| is_result(want.permute(order))).map(Cause::Permuted);
    permuted.or_else(|| is_result(want.reshape(got.shape())).then_some(Cause::Reshaped))
}

/// The orders of axes that turn the shape `from` into `to` and move some element.
fn permutations(from: &[usize], to: &[usize]) -> Vec<Vec<usize>> {
    if from.len() != to.len() || from.len() > MOST_PERMUTED_AXES {
        return Vec::new();
    }
    let mut orders = vec![Vec::new()];
    for len in to {
        let longer = |order: &Vec<usize>| {
            let unused =
                (0..from.len()).filter(|axis| from[*axis] == *len && !order.contains(axis));
            unused.map(|axis| [&order[..], &[axis]].concat()).collect::<Vec<_>>()
        };
        orders = orders.iter().flat_map(longer).collect();
    }
    orders.retain(|order| !order.iter().filter(|axis| from[**axis] > 1).is_sorted());
    orders
}

/// Of a pattern that is one solid block, its stretch of each axis.
fn block_of(pattern: &Pattern, shape: &[usize]) -> Option<Vec<Stretch>> {
    let Pattern::Slices { slices, .. } = pattern else { return None };
    let [slice] = &slices[..] else { return None };
    let stretch = |(item, len): (&SliceItem, &usize)| match *item {
        SliceItem::Index(at) => Some(Stretch { start: at as usize, len: 1 }),
        SliceItem::Range(start, stop, 1) => {
            let start = start.unwrap_or(0) as usize;
            Some(Stretch { start, len: stop.map_or(*len, |stop| stop as usize) - start })
        }
        _ => None,
    };
    slice.items().iter().zip(shape).map(stretch).collect()
}
