//! Trying common mistakes on a sample of the mismatches.

use super::Cause;
use crate::compare::{Pair, Precision};
use crate::layout::unravel;
use crate::{Pattern, Result, SliceItem, Tensor};

const SAMPLED: usize = 32;
/// With fewer, some mistake would fit by chance.
const FEWEST_SAMPLES: usize = 4;
/// The share of the squared error that a cause may leave unexplained.
const RESIDUE: f64 = 0.02;
const MOST_PERMUTED_AXES: usize = 5;

/// A mismatch: its index, the result and the reference.
type Sample = (Vec<usize>, f64, f64);

impl Pair<'_> {
    pub(super) fn mistake(&self, samples: &[Sample], pattern: Option<&Pattern>) -> Option<Cause> {
        self.special_values(samples).or_else(|| self.formula(samples, pattern))
    }

    fn special_values(&self, samples: &[Sample]) -> Option<Cause> {
        let all = |test: &dyn Fn(f64, f64) -> bool| {
            !samples.is_empty() && samples.iter().all(|(_, got, want)| test(*got, *want))
        };
        let floors = self.own_precisions().ok()?.each_ref().map(Precision::mask_floor);
        if all(&|got, want| !got.is_finite() && want.is_finite()) {
            let dtype = self.got.dtype();
            let largest = dtype.max_finite().unwrap_or(f64::INFINITY);
            let overflows = all(&|_, want| want.abs() > largest);
            Some(if overflows { Cause::Overflow(dtype) } else { Cause::NonFinite })
        } else if all(&|got, want| {
            (got <= floors[0] && want > floors[1]) || (got > floors[0] && want <= floors[1])
        }) {
            Some(Cause::Masks)
        } else if all(&|got, want| got.is_finite() && !want.is_finite()) {
            Some(Cause::NonFiniteReference)
        } else {
            all(&|got, _| got == 0.0).then_some(Cause::Zeros)
        }
    }

    /// One that gives the result from the reference.
    fn formula(&self, samples: &[Sample], pattern: Option<&Pattern>) -> Option<Cause> {
        let samples: Vec<_> =
            samples.iter().filter(|(_, got, want)| (got - want).is_finite()).cloned().collect();
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            samples.iter().map(|(_, got, want)| term(*got, *want)).sum::<f64>()
        };
        // A guess must account for the error, and for how the result itself varies.
        let mean = sum(&|got, _| got) / samples.len() as f64;
        let allowed = RESIDUE
            * sum(&|got, want| (got - want).powi(2)).min(sum(&|got, _| (got - mean).powi(2)));
        if samples.len() < FEWEST_SAMPLES || !allowed.is_normal() {
            return None;
        }
        let fits = |guess: &dyn Fn(&Sample) -> Option<f64>| fits(&samples, allowed, guess);
        let (shape, at) = (self.want.shape(), |index: &[usize]| value(&self.want, index).ok());
        let (scale, offset) = (
            sum(&|got, want| got * want) / sum(&|_, want| want * want),
            sum(&|got, want| got - want) / samples.len() as f64,
        );
        let moved = |sample: &Sample, axis: Option<usize>, by: isize| match axis {
            Some(axis) => {
                let mut index = sample.0.clone();
                index[axis] = (index[axis] as isize - by).rem_euclid(shape[axis] as isize) as usize;
                index
            }
            None => {
                let position =
                    sample.0.iter().zip(shape).fold(0, |position, (at, len)| position * len + at);
                unravel(
                    (position as isize - by).rem_euclid(self.want.len() as isize) as usize,
                    shape,
                )
            }
        };
        let shifts = (0..shape.len())
            .rev()
            .filter(|axis| shape[*axis] > 2)
            .map(Some)
            .chain([None])
            .flat_map(|axis| [(axis, 1), (axis, -1)]);
        // What enters at the edge may be anything.
        let is_edge = |sample: &Sample, axis: Option<usize>, by| {
            axis.is_some_and(|axis| sample.0[axis] == if by > 0 { 0 } else { shape[axis] - 1 })
        };
        let is_shifted = |&(axis, by): &(Option<usize>, isize)| {
            2 * samples.iter().filter(|sample| is_edge(sample, axis, by)).count() < samples.len()
                && fits(&|sample| {
                    if is_edge(sample, axis, by) {
                        Some(sample.1)
                    } else {
                        at(&moved(sample, axis, by))
                    }
                })
        };
        let permuted = |block: &[(usize, usize)]| {
            let lengths: Vec<_> = block.iter().map(|run| run.1).collect();
            permutations(&lengths, &lengths).into_iter().find(|axes| {
                fits(&|sample| {
                    let mut index = sample.0.clone();
                    for (axis, source) in axes.iter().enumerate() {
                        index[*source] =
                            block[*source].0 + sample.0[axis].checked_sub(block[axis].0)?;
                    }
                    at(&index)
                })
            })
        };
        let is_biased = |axis: &usize| {
            let gap_elsewhere = |index: &[usize]| {
                let mut other: Vec<_> =
                    index.iter().zip(shape).map(|(at, len)| (at + len / 3 + 1) % len).collect();
                other[*axis] = index[*axis];
                Some(value(&self.got, &other).ok()? - at(&other)?)
            };
            (2..self.want.len()).contains(&shape[*axis])
                && fits(&|sample| Some(sample.2 + gap_elsewhere(&sample.0)?))
        };
        let whole: Vec<_> = shape.iter().map(|len| (0, *len)).collect();
        None.or_else(|| permuted(&whole).map(Cause::Permuted))
            .or_else(|| permuted(&block_of(pattern?, shape)?).map(Cause::PermutedBlock))
            .or_else(|| fits(&|sample| Some(scale * sample.2)).then_some(Cause::Scaled(scale)))
            .or_else(|| fits(&|sample| Some(sample.2 + offset)).then_some(Cause::Offset(offset)))
            .or_else(|| {
                shifts.into_iter().find(is_shifted).map(|(axis, by)| Cause::Shifted { axis, by })
            })
            .or_else(|| (0..shape.len()).rev().find(is_biased).map(Cause::Bias))
    }
}

/// For tensors of different shapes: how the reference's values are rearranged in the result.
pub fn rearrangement(got: &Tensor<'_>, want: &Tensor<'_>) -> Option<Cause> {
    let sample = |position| {
        Some((
            unravel(position, got.shape()),
            value(got, &unravel(position, got.shape())).ok()?,
            0.0,
        ))
    };
    let samples: Vec<Sample> =
        spread(got.len()).filter_map(sample).filter(|sample| sample.1.is_finite()).collect();
    let allowed = Some(RESIDUE * samples.iter().map(|sample| sample.1.powi(2)).sum::<f64>())
        .filter(|sum| sum.is_normal())?;
    let matches = |other: Result<Tensor<'_>>| {
        other.is_ok_and(|other| fits(&samples, allowed, &|sample| value(&other, &sample.0).ok()))
    };
    let axes = permutations(want.shape(), got.shape())
        .into_iter()
        .find(|axes| matches(want.permute(axes)));
    axes.map(Cause::Permuted)
        .or_else(|| matches(want.reshape(got.shape())).then_some(Cause::Reshaped))
}

/// Some of the numbers below `count`, unevenly spaced, so that they keep time with no period.
pub(super) fn spread(count: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(SAMPLED);
    (0..taken).map(move |nth| {
        if count == taken {
            nth
        } else {
            ((nth as f64 + (nth as f64 * 0.618).fract()) / taken as f64 * count as f64) as usize
        }
    })
}

pub(super) fn value(tensor: &Tensor<'_>, index: &[usize]) -> Result<f64> {
    Ok(tensor.get(index)?.to_f64().unwrap_or(f64::NAN))
}

/// It stops reading as soon as the guess has failed.
fn fits(samples: &[Sample], allowed: f64, guess: &dyn Fn(&Sample) -> Option<f64>) -> bool {
    let add = |sum: f64, sample: &Sample| {
        Some(sum + (sample.1 - guess(sample)?).powi(2)).filter(|sum| *sum <= allowed)
    };
    samples.iter().try_fold(0.0, add).is_some()
}

/// The orders of axes that turn `from` into `to` and move some element.
fn permutations(from: &[usize], to: &[usize]) -> Vec<Vec<usize>> {
    let mut orders = vec![Vec::new()];
    for len in to.iter().filter(|_| from.len() == to.len() && from.len() <= MOST_PERMUTED_AXES) {
        let longer = |order: &Vec<usize>| {
            (0..from.len())
                .filter(|axis| from[*axis] == *len && !order.contains(axis))
                .map(|axis| [&order[..], &[axis]].concat())
                .collect::<Vec<_>>()
        };
        orders = orders.iter().flat_map(longer).collect();
    }
    orders.retain(|order| !order.iter().filter(|axis| from[**axis] > 1).is_sorted());
    orders
}

/// The start and length along each axis of a pattern that is one solid block.
fn block_of(pattern: &Pattern, shape: &[usize]) -> Option<Vec<(usize, usize)>> {
    let Pattern::Slices { slices, .. } = pattern else { return None };
    let run = |(item, len): (&SliceItem, &usize)| match *item {
        SliceItem::Index(at) => Some((at as usize, 1)),
        SliceItem::Range(start, stop, 1) => Some((
            start.unwrap_or(0) as usize,
            (stop.unwrap_or(*len as isize) - start.unwrap_or(0)) as usize,
        )),
        _ => None,
    };
    slices.first().filter(|_| slices.len() == 1)?.items().iter().zip(shape).map(run).collect()
}
