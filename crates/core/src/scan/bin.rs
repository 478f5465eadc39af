use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::tally::Float;
use crate::wire::replies;

/// How the ordinary values of a block become one number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// The value of the largest magnitude, with its sign. It shows spikes.
    #[default]
    Largest,
    /// The root of the mean square. It shows hot rows and columns.
    Rms,
    /// It shows a bias.
    Mean,
    /// The share that is zero, from 0 to 1. It shows dead rows and columns.
    Zeros,
}

/// What one block of elements holds.
///
/// NaN, Inf and the dtype's [mask value](crate::DType::mask_value) are only noted. The other values
/// are *ordinary*, and are measured. A complex value counts as its magnitude.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "replies::Bin", into = "replies::Bin")]
pub struct Bin {
    measure: Measure,
    flags: u8,
    /// Under [`Measure::Largest`] it says only whether there are any.
    ordinary: u64,
    /// The smallest value, or the sum that the measure needs.
    low_or_sum: f64,
    /// The largest value, or what each value was divided by for the sum.
    high_or_unit: f64,
}

/// Magnitudes whose squares can be summed as they are.
const MODERATE: Range<f64> = 1e-140..1e140;

// The flags travel as they are, so these keep their values.
const NAN: u8 = 1;
const POS_INF: u8 = 2;
const NEG_INF: u8 = 4;
const MASK: u8 = 8;
const HIT: u8 = 16;

impl From<Bin> for replies::Bin {
    fn from(Bin { measure, flags, ordinary, low_or_sum, high_or_unit }: Bin) -> Self {
        let measure = match measure {
            Measure::Largest => replies::Measure::Largest,
            Measure::Rms => replies::Measure::Rms,
            Measure::Mean => replies::Measure::Mean,
            Measure::Zeros => replies::Measure::Zeros,
        };
        Self { measure, flags, ordinary, low_or_sum, high_or_unit }
    }
}

impl From<replies::Bin> for Bin {
    fn from(
        replies::Bin { measure, flags, ordinary, low_or_sum, high_or_unit }: replies::Bin,
    ) -> Self {
        let measure = match measure {
            replies::Measure::Largest => Measure::Largest,
            replies::Measure::Rms => Measure::Rms,
            replies::Measure::Mean => Measure::Mean,
            replies::Measure::Zeros => Measure::Zeros,
        };
        Self { measure, flags, ordinary, low_or_sum, high_or_unit }
    }
}

impl Bin {
    pub(super) fn new(measure: Measure) -> Self {
        let (low_or_sum, high_or_unit) = match measure {
            Measure::Largest => (f64::INFINITY, f64::NEG_INFINITY),
            _ => (0.0, 1.0),
        };
        Self { measure, flags: 0, ordinary: 0, low_or_sum, high_or_unit }
    }

    /// The measure of the ordinary values, if there are any.
    #[inline]
    pub fn value(&self) -> Option<f64> {
        let mean = || self.low_or_sum / self.ordinary as f64;
        (self.ordinary > 0).then(|| match self.measure {
            Measure::Largest => {
                // Noise makes this choice at random, so it must not be a branch.
                [self.high_or_unit, self.low_or_sum]
                    [usize::from(-self.low_or_sum > self.high_or_unit)]
            }
            Measure::Rms => (mean().sqrt() * self.high_or_unit).min(f64::MAX),
            Measure::Mean | Measure::Zeros => {
                (mean() * self.high_or_unit).clamp(f64::MIN, f64::MAX)
            }
        })
    }

    /// The smallest and largest ordinary values under [`Measure::Largest`], and otherwise its value twice.
    pub fn extremes(&self) -> Option<(f64, f64)> {
        self.value().map(|value| match self.measure {
            Measure::Largest => (self.low_or_sum, self.high_or_unit),
            _ => (value, value),
        })
    }

    /// Whether it holds a NaN.
    pub fn has_nan(&self) -> bool {
        self.flags & NAN != 0
    }

    /// Whether it holds +Inf.
    pub fn has_pos_inf(&self) -> bool {
        self.flags & POS_INF != 0
    }

    /// Whether it holds -Inf.
    #[inline]
    pub fn has_neg_inf(&self) -> bool {
        self.flags & NEG_INF != 0
    }

    /// Whether it holds the dtype's mask value.
    pub fn has_mask(&self) -> bool {
        self.flags & MASK != 0
    }

    /// Whether it holds a hit of the check.
    pub fn has_hit(&self) -> bool {
        self.flags & HIT != 0
    }

    pub(super) fn keep_highest(&mut self) {
        if self.measure == Measure::Largest {
            self.low_or_sum = self.high_or_unit;
        }
    }

    /// `flags` come from [`flags_of`].
    #[inline(always)]
    pub(super) fn note(&mut self, flags: u32) {
        self.flags |= flags as u8;
    }

    pub(super) fn has_abnormal(&self) -> bool {
        self.flags & (NAN | POS_INF | NEG_INF) != 0
    }

    #[inline]
    pub(super) fn look_for_hit(&mut self, look: impl FnOnce() -> bool) {
        if !self.has_hit() && look() {
            self.flags |= HIT;
        }
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.add(other.ordinary, other.low_or_sum, other.high_or_unit);
    }

    #[inline(always)]
    pub(super) fn add(&mut self, ordinary: u64, low_or_sum: f64, high_or_unit: f64) {
        self.ordinary = self.ordinary.wrapping_add(ordinary);
        if self.measure == Measure::Largest {
            self.low_or_sum =
                if low_or_sum < self.low_or_sum { low_or_sum } else { self.low_or_sum };
            self.high_or_unit =
                if high_or_unit > self.high_or_unit { high_or_unit } else { self.high_or_unit };
        } else if high_or_unit == self.high_or_unit {
            self.low_or_sum += low_or_sum;
        } else {
            self.add_in_other_unit(low_or_sum, high_or_unit);
        }
    }

    #[cold]
    fn add_in_other_unit(&mut self, mut sum: f64, mut unit: f64) {
        if sum != 0.0 && (unit > self.high_or_unit || self.low_or_sum == 0.0) {
            std::mem::swap(&mut sum, &mut self.low_or_sum);
            std::mem::swap(&mut unit, &mut self.high_or_unit);
        }
        if sum != 0.0 {
            let ratio = unit / self.high_or_unit;
            self.low_or_sum += sum * ratio * if self.measure == Measure::Rms { ratio } else { 1.0 };
        }
    }
}

/// What a picture needs of a complete [`Bin`], in under a third of the memory.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed)]
pub struct Brief {
    /// NaN if the bin has no ordinary value.
    pub value: f64,
    flags: u8,
}

impl Brief {
    /// Whether it holds no NaN, Inf or hit.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.flags & !MASK == 0
    }
}

impl From<Bin> for Brief {
    #[inline]
    fn from(bin: Bin) -> Self {
        Self { value: bin.value().unwrap_or(f64::NAN), flags: bin.flags }
    }
}

/// The bin has the brief's value and flags. Both its extremes are that value.
impl From<Brief> for Bin {
    #[inline]
    fn from(Brief { value, flags }: Brief) -> Self {
        let ordinary = u64::from(!value.is_nan());
        Self { measure: Measure::Largest, flags, ordinary, low_or_sum: value, high_or_unit: value }
    }
}

/// The lengths into which a row is cut, one for each bin.
#[derive(Clone, Copy)]
pub(super) struct Segments {
    pub first: usize,
    pub rest: usize,
}

impl Segments {
    #[inline(always)]
    pub fn of(self, row: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut segment = row.start..row.start + self.first;
        std::iter::from_fn(move || {
            let next = segment.end..segment.end.saturating_add(self.rest);
            let this = std::mem::replace(&mut segment, next);
            (this.start < row.end).then(|| this.start..this.end.min(row.end))
        })
    }
}

/// What a bin notes of a value. It is zero for an ordinary one.
#[inline(always)]
pub(super) fn flags_of<T: Float>(x: T, floor: T) -> u32 {
    let flag = |is: bool, flag: u8| u32::from(is) * u32::from(flag);
    let infinite = flag(x == T::INF, POS_INF) | flag(x == T::NEG_INF, NEG_INF);
    flag(x.into().is_nan(), NAN) | infinite | flag((x == floor) & (x > T::NEG_INF), MASK)
}

/// Adds each segment of a row to the next of `bins`. Values at or below `floor` are not ordinary.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn add_segments<T: Float>(row: &[T], floor: T, segments: Segments, bins: &mut [Bin]) {
    let is_ordinary = |x: T| (x > floor) & (x < T::INF);
    let mut ordinary = Vec::new();
    for (bin, segment) in bins.iter_mut().zip(segments.of(0..row.len())) {
        let mut values = &row[segment];
        let mut keys = key_range(values);
        let mut len = values.len();
        // The keys of NaN lie beyond those of the infinities.
        if keys.0 <= floor.to_key() || keys.1 >= T::INF.to_key() {
            let distinct = if keys.0 == keys.1 { &values[..1] } else { values };
            let (flags, count) = distinct.iter().fold((0, 0), |(flags, count), &x| {
                (flags | flags_of(x, floor), count + u32::from(is_ordinary(x)))
            });
            bin.note(flags);
            if count == 0 {
                continue;
            }
            ordinary.clear();
            if bin.measure == Measure::Largest {
                // The others become copies of an ordinary value. That changes no extreme, and is quicker than removing them.
                let first = values.iter().copied().find(|x| is_ordinary(*x)).unwrap_or(T::ZERO);
                ordinary.extend(values.iter().map(|&x| if is_ordinary(x) { x } else { first }));
            } else {
                ordinary.extend(values.iter().filter(|x| is_ordinary(**x)));
            }
            len = count as usize;
            values = &ordinary;
            keys = key_range(&ordinary);
        }
        let (low, high): (f64, f64) = (T::from_key(keys.0).into(), T::from_key(keys.1).into());
        let top = high.max(-low);
        let is_extreme = size_of::<T>() == 8 && top > 0.0 && !MODERATE.contains(&top);
        let (low_or_sum, high_or_unit) = match bin.measure {
            Measure::Largest => (low, high),
            Measure::Rms if is_extreme => (sum_in_lanes(values, |x| (x / top).powi(2)), top),
            Measure::Mean if is_extreme => (sum_in_lanes(values, |x| x / top), top),
            Measure::Rms => (sum_in_lanes(values, |x| x * x), 1.0),
            Measure::Mean => (sum_in_lanes(values, |x| x), 1.0),
            Measure::Zeros => {
                (values.iter().fold(0, |n, x| n + u32::from(*x == T::ZERO)).into(), 1.0)
            }
        };
        bin.add(len as u64, low_or_sum, high_or_unit);
    }
}

#[inline(always)]
pub(crate) fn sum_in_lanes<T: Float>(values: &[T], term: impl Fn(f64) -> f64) -> f64 {
    let (rows, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for row in rows {
        for lane in 0..8 {
            lanes[lane] += term(row[lane].into());
        }
    }
    lanes.iter().sum::<f64>() + rest.iter().map(|x| term((*x).into())).sum::<f64>()
}

/// The least and greatest keys of at least one value.
#[inline(always)]
fn key_range<T: Float>(values: &[T]) -> (T::Key, T::Key) {
    const LANES: usize = 8;
    // The last row may overlap the others, which a minimum does not mind.
    let Some(last) = values.last_chunk::<LANES>() else {
        let first = values[0].to_key();
        let keys = values.iter().map(|x| x.to_key());
        return keys.fold((first, first), |(low, high), key| (low.min(key), high.max(key)));
    };
    let mut low = [last[0].to_key(); LANES];
    for lane in 0..LANES {
        low[lane] = last[lane].to_key();
    }
    let mut high = low;
    for row in values.as_chunks::<LANES>().0 {
        crate::cpu::prefetch_past(row);
        for lane in 0..LANES {
            low[lane] = low[lane].min(row[lane].to_key());
            high[lane] = high[lane].max(row[lane].to_key());
        }
    }
    let mut least = low[0];
    let mut greatest = high[0];
    for lane in 1..LANES {
        least = least.min(low[lane]);
        greatest = greatest.max(high[lane]);
    }
    (least, greatest)
}
