//! Guessing what went wrong, by trying common mistakes on a sample of the mismatches.

use std::fmt;
use std::ops::ControlFlow::Continue;

use super::{Comparison, Derived, Pair, figure};
use crate::layout::unravel;
use crate::{Check, DType, Measure, Pattern, Result, Slice, SliceItem, Tensor};

const SAMPLED: usize = 32;
/// With fewer, some mistake would fit by chance.
const FEWEST_SAMPLES: usize = 4;
/// The share of the squared error that a cause may leave unexplained.
const RESIDUE: f64 = 0.02;
const MOST_READ_AGAIN: usize = 1 << 22;
const MOST_PERMUTED_AXES: usize = 5;

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    Zeros,
    /// NaN or Inf that the reference lacks.
    NonFinite,
    /// The same, where the reference is too large for the result's dtype.
    Overflow(DType),
    Scaled(f64),
    Offset(f64),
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

/// A mismatch: its index, the result and the reference.
type Sample = (Vec<usize>, f64, f64);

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
                .map(Cause::Scaled)
                .or(self.growth()?)
                .or_else(|| from_norms(comparison))
                .or_else(|| self.within_block(pattern.as_ref()?)),
            found => found,
        };
        Ok(Explanation { pattern, cause })
    }

    fn mistake(&self, samples: &[Sample], pattern: Option<&Pattern>) -> Option<Cause> {
        let all = |test: fn(&Sample) -> bool| !samples.is_empty() && samples.iter().all(test);
        if all(|(_, got, want)| !got.is_finite() && want.is_finite()) {
            let dtype = self.got.dtype();
            let largest = dtype.max_finite().unwrap_or(f64::INFINITY);
            let overflows = samples.iter().all(|(_, _, want)| want.abs() > largest);
            return Some(if overflows { Cause::Overflow(dtype) } else { Cause::NonFinite });
        } else if all(|(_, got, _)| *got == 0.0) {
            return Some(Cause::Zeros);
        }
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
        let whole: Vec<_> = shape.iter().map(|len| (0, *len)).collect();
        None.or_else(|| permuted(&whole).map(Cause::Permuted))
            .or_else(|| permuted(&block_of(pattern?, shape)?).map(Cause::PermutedBlock))
            .or_else(|| fits(&|sample| Some(scale * sample.2)).then_some(Cause::Scaled(scale)))
            .or_else(|| fits(&|sample| Some(sample.2 + offset)).then_some(Cause::Offset(offset)))
            .or_else(|| {
                shifts.into_iter().find(is_shifted).map(|(axis, by)| Cause::Shifted { axis, by })
            })
    }

    fn within_block(&self, pattern: &Pattern) -> Option<Cause> {
        let Pattern::Slices { slices, .. } = pattern else { return None };
        let [got, want] = [&self.got, &self.want]
            .map(|side| side.slice(&slices[0]).ok().filter(|part| part.len() <= MOST_READ_AGAIN));
        from_norms(
            &Pair::new(&got?, &want?, self.rules.clone()).ok()?.measure(|_| Continue(())).ok()?.0,
        )
    }

    /// An axis along which the relative error rises steadily, judged on a corner of the tensor.
    fn growth(&self) -> Result<Option<Cause>> {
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
fn from_norms(comparison: &Comparison) -> Option<Cause> {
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
fn spread(count: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(SAMPLED);
    (0..taken).map(move |nth| {
        if count == taken {
            nth
        } else {
            ((nth as f64 + (nth as f64 * 0.618).fract()) / taken as f64 * count as f64) as usize
        }
    })
}

fn value(tensor: &Tensor<'_>, index: &[usize]) -> Result<f64> {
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
            Self::Scaled(factor) if (factor - 1.0).abs() < 1e-3 => {
                write!(f, "the result is the reference scaled by 1 + {}", figure(factor - 1.0))
            }
            Self::Scaled(factor) => write!(
                f,
                "the result is the reference scaled by {}",
                super::describe::digits(*factor, 4)
            ),
            Self::Offset(offset) => {
                write!(f, "the result is the reference plus {}", figure(*offset))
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
