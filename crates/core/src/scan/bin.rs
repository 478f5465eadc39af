//! What one block of a reduction holds.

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

/// What a reduction fills for each block: a whole [`Bin`], or only its [`Brief`].
pub(super) trait Accumulator: Copy {
    /// Whether it keeps the smallest and the largest value, and not only the one of the larger magnitude.
    const HAS_BOTH_EXTREMES: bool;

    fn empty(measure: Measure) -> Self;

    fn measure(&self) -> Measure;

    fn flags(&mut self) -> &mut u8;

    /// Takes at least one ordinary value. The arguments are what the fields of [`Bin`] with those names hold.
    fn add(&mut self, ordinary: u64, low_or_sum: f64, high_or_unit: f64);

    fn merge(&mut self, other: &Self);

    /// `flags` come from [`flags_of`].
    #[inline(always)]
    fn note(&mut self, flags: u32) {
        *self.flags() |= flags as u8;
    }

    #[inline]
    fn look_for_hit(&mut self, look: impl FnOnce() -> bool) {
        if *self.flags() & HIT == 0 && look() {
            *self.flags() |= HIT;
        }
    }

    /// Counts a NaN or Inf that it has noted as a hit.
    #[inline]
    fn take_abnormal_for_hit(&mut self) {
        if *self.flags() & (NAN | POS_INF | NEG_INF) != 0 {
            *self.flags() |= HIT;
        }
    }
}

impl Accumulator for Bin {
    const HAS_BOTH_EXTREMES: bool = true;

    fn empty(measure: Measure) -> Self {
        let (low_or_sum, high_or_unit) = match measure {
            Measure::Largest => (f64::INFINITY, f64::NEG_INFINITY),
            _ => (0.0, 1.0),
        };
        Self { measure, flags: 0, ordinary: 0, low_or_sum, high_or_unit }
    }

    #[inline(always)]
    fn measure(&self) -> Measure {
        self.measure
    }

    #[inline(always)]
    fn flags(&mut self) -> &mut u8 {
        &mut self.flags
    }

    #[inline(always)]
    fn add(&mut self, ordinary: u64, low_or_sum: f64, high_or_unit: f64) {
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

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.add(other.ordinary, other.low_or_sum, other.high_or_unit);
    }
}

/// What a picture needs of a [`Bin`], in under a third of the memory: its value and its flags.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed)]
pub struct Brief {
    /// The value, as a number that orders values by magnitude and then puts the positive one last. 0 stands for none.
    rank: u64,
    flags: u8,
}

impl Brief {
    /// NaN if the bin has no ordinary value.
    #[inline(always)]
    pub fn value(self) -> f64 {
        -f64::from_bits(self.rank.wrapping_sub(1).rotate_right(1))
    }

    /// Whether it holds no NaN, Inf or hit.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.flags & !MASK == 0
    }

    #[inline(always)]
    fn rank_of(value: f64) -> u64 {
        (-value).to_bits().rotate_left(1).wrapping_add(1)
    }
}

/// Only [`Measure::Largest`] can be filled this way. The others need a count.
impl Accumulator for Brief {
    const HAS_BOTH_EXTREMES: bool = false;

    fn empty(_: Measure) -> Self {
        Self { rank: 0, flags: 0 }
    }

    #[inline(always)]
    fn measure(&self) -> Measure {
        Measure::Largest
    }

    #[inline(always)]
    fn flags(&mut self) -> &mut u8 {
        &mut self.flags
    }

    #[inline(always)]
    fn add(&mut self, _: u64, low: f64, high: f64) {
        self.rank = Self::rank_of(low).max(Self::rank_of(high)).max(self.rank);
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.rank = self.rank.max(other.rank);
    }
}

impl From<Bin> for Brief {
    #[inline]
    fn from(bin: Bin) -> Self {
        Self { rank: bin.value().map_or(0, Self::rank_of), flags: bin.flags }
    }
}

/// The bin has the brief's value and flags. Both its extremes are that value.
impl From<Brief> for Bin {
    #[inline]
    fn from(brief: Brief) -> Self {
        let value = brief.value();
        Self {
            measure: Measure::Largest,
            flags: brief.flags,
            ordinary: u64::from(!value.is_nan()),
            low_or_sum: value,
            high_or_unit: value,
        }
    }
}

/// What a bin notes of a value. It is zero for an ordinary one.
#[inline(always)]
pub(super) fn flags_of<T: Float>(x: T, floor: T) -> u32 {
    let flag = |is: bool, flag: u8| u32::from(is) * u32::from(flag);
    let infinite = flag(x == T::INF, POS_INF) | flag(x == T::NEG_INF, NEG_INF);
    flag(x.into().is_nan(), NAN) | infinite | flag((x == floor) & (x > T::NEG_INF), MASK)
}
