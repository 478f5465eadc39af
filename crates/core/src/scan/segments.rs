//! Adds stretches of a row to their bins.

use std::ops::Range;

use super::bin::{Accumulator, Measure, flags_of};
use super::tally::Float;

/// Magnitudes whose squares can be summed as they are.
const MODERATE: Range<f64> = 1e-140..1e140;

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

/// Adds each segment of a row to the next of `bins`. Values at or below `floor` are not ordinary.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn add_segments<T: Float, B: Accumulator>(
    row: &[T],
    floor: T,
    segments: Segments,
    bins: &mut [B],
) {
    let is_ordinary = |x: T| (x > floor) & (x < T::INF);
    let mut ordinary = Vec::new();
    for (bin, segment) in bins.iter_mut().zip(segments.of(0..row.len())) {
        let mut values = &row[segment];
        let mut keys = key_range(values);
        let mut len = values.len();
        // The keys of NaN lie beyond those of the infinities.
        if keys.0 <= floor.to_key() || keys.1 >= T::INF.to_key() {
            let distinct = if keys.0 == keys.1 { &values[..1] } else { values };
            let mut flags = 0;
            let mut count = 0;
            for &x in distinct {
                flags |= flags_of(x, floor);
                count += u32::from(is_ordinary(x));
            }
            bin.note(flags);
            if count == 0 {
                continue;
            }
            ordinary.clear();
            if bin.measure() == Measure::Largest {
                // The others become copies of an ordinary value. That changes no extreme, and is quicker than removing them.
                let first = values.iter().copied().find(|x| is_ordinary(*x)).unwrap_or(T::ZERO);
                ordinary.extend_from_slice(values);
                for x in &mut ordinary {
                    *x = if is_ordinary(*x) { *x } else { first };
                }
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
        let (low_or_sum, high_or_unit) = match bin.measure() {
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
