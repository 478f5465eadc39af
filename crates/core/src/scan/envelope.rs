//! A shortcut to [`Measure::Largest`](super::bin::Measure) for blocks that are narrow and tall.
//!
//! Reducing a short segment wastes most of a vector. Folding rows onto each other wastes none,
//! and leaves one row of segments for each row of bins.

use super::bin::{Bin, flags_of};
use super::tally::Float;

const WIDEST_BLOCK: usize = 64;
const FEWEST_ROWS: usize = 3;
/// Longer rows would not stay in the cache.
const LONGEST_ROW: usize = 1 << 16;

/// The least and greatest key of each column's ordinary values, over rows that share their bins.
pub(super) struct Envelope {
    low: Vec<i32>,
    high: Vec<i32>,
    /// Of each column's other values. Empty until there is one.
    flags: Vec<u32>,
    spare: Vec<i32>,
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
            flags: Vec::new(),
            spare: vec![0; row_len],
            block,
            first_bin: None,
        })
    }

    /// Takes values from `column` on, of which the first belongs in `bins[place]`.
    /// Those at or below `floor` are not ordinary.
    ///
    /// `bins` start at `start`, and need hold only those of the values that are given.
    pub fn take(
        &mut self,
        values: &[f32],
        floor: f32,
        [column, place]: [usize; 2],
        (start, bins): (usize, &mut [Bin]),
    ) {
        let first_bin = Some(place - column / self.block);
        if self.first_bin != first_bin {
            self.flush(start, bins);
            self.first_bin = first_bin;
        }
        let (low, high) = (&mut self.low[column..], &mut self.high[column..]);
        if are_ordinary(values, floor) {
            widen(values, low, high);
        } else {
            self.flags.resize(column + low.len(), 0);
            widen_noting(values, floor, [low, high], &mut self.flags[column..]);
        }
    }

    /// A bin before `start`, or past the end of `bins`, has been given no value.
    pub fn flush(&mut self, start: usize, bins: &mut [Bin]) {
        let Some(first_bin) = self.first_bin.take() else { return };
        let skipped = start.saturating_sub(first_bin);
        let bins = &mut bins[first_bin + skipped - start..];
        fold_blocks(&mut self.low, &mut self.spare, self.block, i32::min);
        fold_blocks(&mut self.high, &mut self.spare, self.block, i32::max);
        let firsts = (skipped * self.block..self.low.len()).step_by(self.block);
        for (column, bin) in firsts.zip(&mut *bins) {
            let (low, high) = (self.low[column], self.high[column]);
            if low <= high {
                bin.add(1, f32::from_key(low).into(), f32::from_key(high).into());
            }
        }
        for (flags, bin) in self.flags.chunks(self.block).skip(skipped).zip(bins) {
            bin.note(flags.iter().fold(0, |all, flags| all | flags));
        }
        self.low.fill(i32::MAX);
        self.high.fill(i32::MIN);
        self.flags.clear();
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

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn widen_noting(values: &[f32], floor: f32, [low, high]: [&mut [i32]; 2], flags: &mut [u32]) {
    for (((x, low), high), flags) in values.iter().zip(low).zip(high).zip(flags) {
        let is_ordinary = (*x > floor) & (*x < f32::INFINITY);
        *low = (*low).min(if is_ordinary { x.to_key() } else { i32::MAX });
        *high = (*high).max(if is_ordinary { x.to_key() } else { i32::MIN });
        *flags |= flags_of(*x, floor);
    }
}

/// Replaces each key with the least or the greatest, as `pick` chooses, of the `block` keys that start there.
///
/// Each pass covers twice as many keys as the last. Passes over the whole row fill the vectors, which a
/// loop over one short block would not.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn fold_blocks(
    keys: &mut Vec<i32>,
    spare: &mut Vec<i32>,
    block: usize,
    pick: impl Fn(i32, i32) -> i32,
) {
    let mut covered = 1;
    while covered < block {
        let step = covered.min(block - covered);
        for ((picked, near), far) in spare.iter_mut().zip(&*keys).zip(&keys[step..]) {
            *picked = pick(*near, *far);
        }
        let unpaired = keys.len() - step;
        spare[unpaired..].copy_from_slice(&keys[unpaired..]);
        std::mem::swap(keys, spare);
        covered += step;
    }
}
