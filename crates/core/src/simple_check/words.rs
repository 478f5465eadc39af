//! Any check on a real dtype, as ranges of raw words, so that scanning needs no decoding.

use super::kernel::{count_in_range, flag_in_range};
use super::predicate::Predicate;
use crate::dtype::Encoding;
use crate::value::{decode_scalar, native_word};
use crate::{DType, Scalar};

/// A word is a hit if, after masking, it lies in one of the disjoint inclusive ranges.
#[derive(Debug, Clone)]
pub(super) struct WordRanges {
    word_size: usize,
    pub mask: u64,
    pub ranges: Vec<(u64, u64)>,
}

impl WordRanges {
    /// `None` for complex numbers and long doubles.
    pub fn new(predicate: &Predicate) -> Option<Self> {
        let dtype = predicate.dtype;
        let classes = class_starts(dtype)?;
        let sign = 1 << (8 * dtype.size() - 1);
        let low = passing(predicate, &classes, 0, sign - 1);
        let high = passing(predicate, &classes, sign, sign - 1 + sign);
        let symmetric = high.iter().map(|(a, b)| (a - sign, b - sign)).eq(low.iter().copied());
        let (mask, ranges) =
            if symmetric { (sign - 1, low) } else { (u64::MAX, [low, high].concat()) };
        Some(Self { word_size: dtype.size(), mask, ranges })
    }

    pub fn only(word: u64) -> Self {
        Self { word_size: size_of_val(&word), mask: u64::MAX, ranges: vec![(word, word)] }
    }

    pub fn flag(&self, bytes: &[u8], flags: &mut [u8]) {
        for &range in &self.ranges {
            flag_in_range(bytes, self.word_size, self.mask, range, flags);
        }
    }

    pub fn holds(&self, bytes: &[u8]) -> bool {
        let word = native_word(bytes) as u64 & self.mask;
        self.ranges.iter().any(|(first, last)| (*first..=*last).contains(&word))
    }

    pub fn count(&self, bytes: &[u8]) -> usize {
        // Small enough to stay in the first-level cache from one range to the next.
        const BLOCK_BYTES: usize = 16 << 10;
        let mut count = 0;
        for block in bytes.chunks(BLOCK_BYTES) {
            for &(first, last) in &self.ranges {
                count += count_in_range(block, self.word_size, self.mask, first, last);
            }
        }
        count
    }
}

/// Words of the lower half at which a new class starts: zero, subnormal, normal, Inf, NaN.
/// The upper half mirrors them. From one to the next, value and magnitude are both monotonic.
fn class_starts(dtype: DType) -> Option<Vec<u64>> {
    match dtype.encoding() {
        Encoding::Bool | Encoding::Signed | Encoding::Unsigned => Some(vec![0, 1]),
        Encoding::Float(format) if format.fits_f64() => {
            let half = 1 << (8 * dtype.size() - 1);
            let top = format.max_finite_word() % half;
            let starts = [0, 1, format.min_normal_word(), top + 1, top + 2];
            Some(starts.into_iter().filter(|start| *start < half).collect())
        }
        _ => None,
    }
}

/// The ranges of words within `first..=last` for which the predicate holds.
fn passing(predicate: &Predicate, classes: &[u64], first: u64, last: u64) -> Vec<(u64, u64)> {
    let value = |word| value_of(predicate.dtype, word);
    let bounds = predicate.bounds();
    let mut ranges: Vec<(u64, u64)> = Vec::new();
    let mut start = first;
    loop {
        let next_class = classes.iter().map(|class| first + class).filter(|w| *w > start).min();
        let mut end = next_class.map_or(last, |next| next - 1);
        for (bound, absolute) in &bounds {
            let order = bound.compare(&value(start), *absolute);
            end = last_where(start, end, |word| bound.compare(&value(word), *absolute) == order);
        }
        if predicate.holds(&value(start)) {
            match ranges.last_mut() {
                Some(previous) if previous.1 + 1 == start => previous.1 = end,
                _ => ranges.push((start, end)),
            }
        }
        if end == last {
            return ranges;
        }
        start = end + 1;
    }
}

/// The end of the prefix of `low..=high` for which `holds` is true. It is true at `low`.
fn last_where(mut low: u64, mut high: u64, holds: impl Fn(u64) -> bool) -> u64 {
    if holds(high) {
        return high;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

fn value_of(dtype: DType, word: u64) -> Scalar {
    let start = if cfg!(target_endian = "big") { 8 - dtype.size() } else { 0 };
    decode_scalar(dtype, &word.to_ne_bytes()[start..][..dtype.size()])
}
