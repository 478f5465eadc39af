//! A shortcut to [`Measure::Largest`](super::bin::Measure) for blocks that are narrow and tall.
//!
//! Reducing a short segment wastes most of a vector. Folding rows onto each other wastes none,
//! and leaves one row of segments for each row of bins.

use super::bin::{Bin, Segments};
use super::tally::Float;

const WIDEST_BLOCK: usize = 64;
const FEWEST_ROWS: usize = 3;
/// Longer rows would not stay in the cache.
const LONGEST_ROW: usize = 1 << 16;

/// The least and greatest key of each column, over rows that share their bins.
pub(super) struct Envelope {
    low: Vec<i32>,
    high: Vec<i32>,
    block: usize,
    /// The place of the first column's bin, once there is something to add to it.
    first_bin: Option<usize>,
}

impl Envelope {
    /// `None` for blocks that would gain nothing.
    pub fn new(row_len: usize, [rows, block]: [usize; 2]) -> Option<Self> {
        (rows >= FEWEST_ROWS && block <= WIDEST_BLOCK && row_len <= LONGEST_ROW).then(|| Self {
            low: vec![i32::MAX; row_len],
            high: vec![i32::MIN; row_len],
            block,
            first_bin: None,
        })
    }

    /// Takes values from `column` on, of which the first belongs in `bins[place]`. It declines them
    /// if any is NaN, infinite, or at or below `floor`.
    ///
    /// `bins` start at `start`, and need hold only those of the values that are given.
    pub fn take(
        &mut self,
        values: &[f32],
        floor: f32,
        [column, place]: [usize; 2],
        (start, bins): (usize, &mut [Bin]),
    ) -> bool {
        if !are_ordinary(values, floor) {
            return false;
        }
        let first_bin = Some(place - column / self.block);
        if self.first_bin != first_bin {
            self.flush(start, bins);
            self.first_bin = first_bin;
        }
        widen(values, &mut self.low[column..], &mut self.high[column..]);
        true
    }

    pub fn flush(&mut self, start: usize, bins: &mut [Bin]) {
        let Some(first_bin) = self.first_bin.take() else { return };
        let segments = Segments { first: self.block, rest: self.block };
        for (place, columns) in (first_bin..).zip(segments.of(0..self.low.len())) {
            let (mut low, mut high) = (i32::MAX, i32::MIN);
            for column in columns {
                low = low.min(self.low[column]);
                high = high.max(self.high[column]);
            }
            if low <= high {
                bins[place - start].add(1, f32::from_key(low).into(), f32::from_key(high).into());
            }
        }
        self.low.fill(i32::MAX);
        self.high.fill(i32::MIN);
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn are_ordinary(values: &[f32], floor: f32) -> bool {
    let mut low = 0;
    let mut high = 0;
    for x in values {
        low = x.to_key().min(low);
        high = x.to_key().max(high);
    }
    // The keys of NaN lie beyond those of the infinities.
    low > floor.to_key() && high < f32::INFINITY.to_key()
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn widen(values: &[f32], low: &mut [i32], high: &mut [i32]) {
    for ((x, low), high) in values.iter().zip(low).zip(high) {
        *low = x.to_key().min(*low);
        *high = x.to_key().max(*high);
    }
}
