//! A shortcut to [`Measure::Largest`](super::bin::Measure) for blocks that are narrow and tall.
//!
//! Reducing a short segment wastes most of a vector. Folding rows onto each other wastes none,
//! and leaves one row of segments for each row of bins.

use super::bin::{Accumulator, flags_of};
use super::tally::Float;

const WIDEST_BLOCK: usize = 64;
/// Where both extremes are needed, two rows are reduced sooner segment by segment.
const FEWEST_ROWS: usize = 3;
/// Longer rows would not stay in the cache.
const LONGEST_ROW: usize = 1 << 16;

/// One way to rank ordinary values. Every value gets a rank above 0, and the rank gives the value back.
#[derive(Clone, Copy)]
enum Ranking {
    Lowest,
    Highest,
    /// By magnitude, and then the positive one first. Where a bin's value is enough, it replaces the other two.
    Largest,
}

impl Ranking {
    #[inline(always)]
    fn rank(self, value: f32) -> u32 {
        match self {
            Self::Lowest => (-value).to_key() as u32 ^ 1 << 31,
            Self::Highest => value.to_key() as u32 ^ 1 << 31,
            Self::Largest => (-value).to_bits().rotate_left(1).wrapping_add(1),
        }
    }

    #[inline(always)]
    fn value(self, rank: u32) -> f32 {
        match self {
            Self::Lowest => -f32::from_key((rank ^ 1 << 31) as i32),
            Self::Highest => f32::from_key((rank ^ 1 << 31) as i32),
            Self::Largest => -f32::from_bits((rank - 1).rotate_right(1)),
        }
    }
}

/// The best of each column's ordinary values, over rows that share their bins.
pub(super) struct Envelope {
    /// Each column's best rank. Zeros follow, so that a whole window can be read from any column.
    ranks: Vec<(Ranking, Vec<u32>)>,
    /// Of each column's other values. Empty until there is one.
    flags: Vec<u32>,
    row_len: usize,
    block: usize,
    /// The place of the first column's bin, once there is something to add to it.
    first_bin: Option<usize>,
}

impl Envelope {
    /// `None` for blocks that would gain nothing.
    pub fn new(row_len: usize, [rows, block]: [usize; 2], is_value_enough: bool) -> Option<Self> {
        let rankings: &[_] = if is_value_enough {
            &[Ranking::Largest]
        } else {
            &[Ranking::Lowest, Ranking::Highest]
        };
        let unranked = |ranking: &Ranking| (*ranking, vec![0; row_len + WIDEST_BLOCK]);
        let is_worth_it = rows >= FEWEST_ROWS || is_value_enough;
        (is_worth_it && block <= WIDEST_BLOCK && row_len <= LONGEST_ROW).then(|| Self {
            ranks: rankings.iter().map(unranked).collect(),
            flags: Vec::new(),
            row_len,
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
        (start, bins): (usize, &mut [impl Accumulator]),
    ) {
        let first_bin = Some(place - column / self.block);
        if self.first_bin != first_bin {
            self.flush(start, bins);
            self.first_bin = first_bin;
        }
        let mut are_ordinary = true;
        for (ranking, ranks) in &mut self.ranks {
            are_ordinary = raise(values, floor, *ranking, &mut ranks[column..]);
        }
        if !are_ordinary {
            self.flags.resize(self.row_len, 0);
            note(values, floor, &mut self.flags[column..]);
        }
    }

    /// A bin before `start`, or past the end of `bins`, has been given no value.
    pub fn flush<B: Accumulator>(&mut self, start: usize, bins: &mut [B]) {
        let Some(first_bin) = self.first_bin.take() else { return };
        let skipped = start.saturating_sub(first_bin);
        let bins = &mut bins[first_bin + skipped - start..];
        for (ranking, ranks) in &mut self.ranks {
            let add = match self.block {
                ..=4 => add_blocks::<B, 4>,
                5..=16 => add_blocks::<B, 16>,
                17..=32 => add_blocks::<B, 32>,
                _ => add_blocks::<B, WIDEST_BLOCK>,
            };
            add(&ranks[skipped * self.block..], *ranking, self.block, bins);
            ranks.fill(0);
        }
        for (flags, bin) in self.flags.chunks(self.block).skip(skipped).zip(bins) {
            bin.note(flags.iter().fold(0, |all, flags| all | flags));
        }
        self.flags.clear();
    }
}

/// Takes only the ordinary values, and returns whether all were.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn raise(values: &[f32], floor: f32, ranking: Ranking, ranks: &mut [u32]) -> bool {
    #[inline(always)]
    fn by(values: &[f32], floor: f32, ranking: Ranking, ranks: &mut [u32]) -> bool {
        let mut ordinary = 0;
        for (x, best) in values.iter().zip(ranks) {
            let is_ordinary = (*x > floor) & (*x < f32::INFINITY);
            *best = (*best).max(if is_ordinary { ranking.rank(*x) } else { 0 });
            ordinary += u32::from(is_ordinary);
        }
        ordinary as usize == values.len()
    }
    // A constant ranking keeps the choice out of the loop, which can then use vectors.
    match ranking {
        Ranking::Lowest => by(values, floor, Ranking::Lowest, ranks),
        Ranking::Highest => by(values, floor, Ranking::Highest, ranks),
        Ranking::Largest => by(values, floor, Ranking::Largest, ranks),
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn note(values: &[f32], floor: f32, flags: &mut [u32]) {
    for (x, flags) in values.iter().zip(flags) {
        *flags |= flags_of(*x, floor);
    }
}

/// Reads `WINDOW` ranks for each block and ignores those past its end, since a fixed length needs no loop.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn add_blocks<B: Accumulator, const WINDOW: usize>(
    ranks: &[u32],
    ranking: Ranking,
    block: usize,
    bins: &mut [B],
) {
    let is_within: [u32; WINDOW] = std::array::from_fn(|at| if at < block { u32::MAX } else { 0 });
    let is_within = std::hint::black_box(is_within);
    for (nth, bin) in bins.iter_mut().enumerate() {
        let Some(window) = ranks.get(nth * block..).and_then(<[_]>::first_chunk::<WINDOW>) else {
            break;
        };
        let mut best = 0;
        for at in 0..WINDOW {
            best = best.max(window[at] & is_within[at]);
        }
        if best > 0 {
            let value = ranking.value(best).into();
            bin.add(1, value, value);
        }
    }
}
