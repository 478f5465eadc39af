//! One pass that counts values by the leading bits of a float32.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::scan::reals::{BATCH, Decoder, Reals, floor_of};
use crate::scan::summary::{Summariser, Summary};
use crate::scan::tally::Float;
use crate::scan::{Fold, Ordered};
use crate::value::decode_scalar;
use crate::wire::arguments::{Frame, Summarise};
use crate::wire::{replies, sum_to_at_most};
use crate::{DType, Result, Scalar};

const BUCKETS: usize = 1 << 16;

impl Frame {
    pub(super) const PLAIN: Self = Self { centre: 0.0, scale: 1.0 };

    pub(super) fn for_sample(mut sample: Vec<f64>, dtype: DType) -> Self {
        sample.retain(|value| value.is_finite() && Some(*value) != dtype.mask_value());
        sample.sort_by(f64::total_cmp);
        let Some(&middle) = sample.get(sample.len() / 2) else { return Self::PLAIN };
        let low = sample[sample.len() / 50];
        let high = sample[sample.len() - 1 - sample.len() / 50];
        let step = (high - low).log2().ceil().exp2();
        let centre = match middle {
            _ if middle.abs() / 4.0 <= step => 0.0,
            _ if step > 0.0 => (middle / step).round() * step,
            _ => middle,
        };
        let size = (low - centre).abs().max((high - centre).abs());
        let is_extreme = size > 0.0 && !(1e-30..1e30).contains(&size);
        Self {
            centre,
            scale: if is_extreme {
                (-size.log2().round().clamp(-1000.0, 1000.0)).exp2()
            } else {
                1.0
            },
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "replies::Histogram", into = "replies::Histogram")]
pub(crate) struct Counted {
    pub(super) summary: Summary,
    /// By the leading bits of a float32, in ascending order of those bits.
    pub(super) buckets: Vec<(u16, u64)>,
    pub(super) masked: usize,
}

impl From<Counted> for replies::Histogram {
    fn from(Counted { summary, buckets, masked }: Counted) -> Self {
        Self { summary: summary.into(), buckets, masked }
    }
}

impl From<replies::Histogram> for Counted {
    fn from(replies::Histogram { summary, buckets, masked }: replies::Histogram) -> Self {
        Self { summary: summary.into(), buckets, masked }
    }
}

impl Fold for Frame {
    const NAME: &'static str = "histogram";
    type Part = Counted;

    fn allows(positions: &Range<usize>, part: &Counted) -> bool {
        let counts = part.buckets.iter().map(|bucket| bucket.1 as usize);
        Summarise::allows(positions, &part.summary)
            && part.masked <= positions.len()
            && sum_to_at_most(counts, positions.len())
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Counted> {
        let dtype = ordered.tensor.dtype();
        let mut summariser = Summariser::new(ordered);
        let mut decoder = Decoder::default();
        let mut masked = 0;
        // Two tables, so that equal neighbours do not wait for each other.
        let mut tables = vec![[0_u32; 2]; BUCKETS];
        // Few enough to leave the first-level cache to the tables.
        let mut slots = [0; 512];
        ordered.tensor.stream(positions, BATCH, |start, bytes| {
            let bytes = &*summariser.add(start, bytes);
            if *self == Self::PLAIN
                && dtype.widens_to(DType::Float32)
                && let Reals::Singles(values) = decoder.decode(dtype, bytes)
            {
                masked += count_unframed(values, floor_of(&ordered.tensor), &mut tables);
                return;
            }
            for bytes in bytes.chunks(slots.len() * dtype.size()) {
                let slots = &mut slots[..bytes.len() / dtype.size()];
                masked += match decoder.decode(dtype, bytes) {
                    Reals::Singles(values) => {
                        find_slots(values, floor_of(&ordered.tensor), *self, slots)
                    }
                    Reals::Doubles(values) if were_rounded(dtype, values) => {
                        let offsets = exact_offsets(dtype, bytes, self.centre);
                        find_slots(
                            &offsets,
                            f64::NEG_INFINITY,
                            Self { centre: 0.0, ..*self },
                            slots,
                        )
                    }
                    Reals::Doubles(values) => {
                        find_slots(values, floor_of(&ordered.tensor), *self, slots)
                    }
                };
                let tables = &mut tables[..BUCKETS];
                let (rows, rest) = slots.as_chunks::<8>();
                for row in rows {
                    for (lane, slot) in row.iter().enumerate() {
                        tables[usize::from(*slot)][lane % 2] += 1;
                    }
                }
                rest.iter().for_each(|slot| tables[usize::from(*slot)][0] += 1);
            }
        })?;
        let buckets = (0..=u16::MAX).zip(tables).map(|(bits, [a, b])| (bits, u64::from(a + b)));
        Ok(Counted {
            summary: summariser.summary,
            buckets: buckets.filter(|bucket| bucket.1 > 0).collect(),
            masked,
        })
    }

    fn join(&self, ordered: &Ordered<'_>, part: &mut Counted, next: Counted) {
        Summarise {}.join(ordered, &mut part.summary, next.summary);
        part.masked += next.masked;
        part.buckets.extend(next.buckets);
        part.buckets.sort_by_key(|bucket| bucket.0);
        part.buckets.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
    }
}

/// The usual case, in which a value's own leading bits are its bucket. NaN and Inf fall in buckets
/// that are dropped later. Returns the number of mask values.
fn count_unframed(values: &[f32], floor: f32, tables: &mut [[u32; 2]]) -> usize {
    let tables = &mut tables[..BUCKETS];
    let slot = |x: f32| (x.to_bits() >> 16) as usize;
    let before = tables[slot(floor)];
    let (rows, rest) = values.as_chunks::<8>();
    for row in rows {
        for (lane, value) in row.iter().enumerate() {
            tables[slot(*value)][lane % 2] += 1;
        }
    }
    rest.iter().for_each(|value| tables[slot(*value)][0] += 1);

    let [first, second] = tables[slot(floor)];
    if [first, second] == before || floor.is_infinite() {
        return 0;
    }
    let masked = values.iter().filter(|value| **value == floor).count();
    tables[slot(floor)] = [first + second - masked as u32, 0];
    masked
}

/// Whether `values` may differ from the real numbers that they were decoded from.
fn were_rounded(dtype: DType, values: &[f64]) -> bool {
    const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match dtype {
        DType::Int64 | DType::UInt64 => values.iter().any(|value| value.abs() >= EXACT_INTEGERS),
        _ => dtype.is_float() && !dtype.widens_to(DType::Float64),
    }
}

/// Each value less the centre, rounded towards zero.
fn exact_offsets(dtype: DType, bytes: &[u8], centre: f64) -> Vec<f64> {
    let offset = |element: &[u8]| match decode_scalar(dtype, element) {
        Scalar::Int(number) => {
            let offset = number.saturating_sub(centre as i128);
            let magnitude = offset.unsigned_abs();
            let dropped_bits =
                (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
            (magnitude >> dropped_bits << dropped_bits) as f64 * offset.signum() as f64
        }
        value => value.to_ordered().minus_truncated(centre.into()),
    };
    bytes.chunks_exact(dtype.size()).map(offset).collect()
}

/// The leading 16 bits of the framed value as an `f32`. Every step rounds towards the centre, since
/// rounding to the nearest would carry a value across the edge of its bucket.
#[inline(always)]
fn bucket_of(value: f64, frame: Frame) -> u16 {
    const KEPT_BITS: u64 = !0 << (f64::MANTISSA_DIGITS - 8);
    let offset = (value - frame.centre).clamp(f64::MIN, f64::MAX);
    // What the subtraction lost, found exactly by adding each part back.
    let centre_again = value - offset;
    let lost = (value - (offset + centre_again)) + (centre_again - frame.centre);
    let was_rounded_up = ((offset > 0.0) & (lost < 0.0)) | ((offset < 0.0) & (lost > 0.0));
    let size = f64::from_bits(offset.abs().to_bits() - u64::from(was_rounded_up));
    let framed = f64::from_bits((size * frame.scale).min(f32::MAX.into()).to_bits() & KEPT_BITS);
    let bits = if framed >= f32::MIN_POSITIVE.into() {
        ((framed as f32).to_bits() >> 16) as u16
    } else {
        // The least bucket that is not the centre's own.
        u16::from(size > 0.0)
    };
    bits | u16::from(offset < 0.0) << 15
}

/// Gives what is not ordinary a NaN's bucket, and returns the number of mask values.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn find_slots<T: Float>(values: &[T], floor: T, frame: Frame, slots: &mut [u16]) -> usize {
    for (slot, &x) in slots.iter_mut().zip(values) {
        let bucket = bucket_of(x.into(), frame);
        *slot = if (x > floor) & (x < T::INF) { bucket } else { u16::MAX };
    }
    if floor > T::NEG_INF {
        values.iter().fold(0, |n, x| n + u32::from(*x == floor)) as usize
    } else {
        0
    }
}
