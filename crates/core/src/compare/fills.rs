//! Values that both sides share and that dwarf the rest, such as scores masked with -1e9.
//!
//! They would set the scale of the norms and of each cell's tolerance, and so hide any error beside
//! them. They are left out of the scale, and are still compared cell by cell.

use std::ops::Range;

use super::kernel::{Lane, largest_magnitude, sum_of_squares};
use super::norm::Norms;
use super::thresholds::fills::{
    BAND, BEYOND_ANY_PEAK, DWARFING, FEW, FEWEST_MASKED, LARGEST_RESIDUE, LEAST_RESIDUE_SHARE,
    NEAR_POWER_OF_TEN, ONE_MASKED_IN, SMALLEST_FILL,
};
use crate::{Result, Tensor};

/// Enough for several masks of different sizes, one above the other.
const MOST_ROUNDS: usize = 8;
/// A sum of float32 squares in this range has neither overflowed nor lost digits.
const SOUND_SINGLE_SQUARES: Range<f64> = 1e-30..1e38;

/// Enough runs to meet a mask along any axis, and few enough for a file whose chunks must be decoded.
const SAMPLED_RUNS: usize = 32;
const SAMPLED_RUN_LEN: usize = 128;

/// Whether many cells of a sample have a real part such as people choose for a mask.
pub(super) fn looks_masked(tensor: &Tensor<'_>) -> Result<bool> {
    let sample = tensor.sample(SAMPLED_RUNS, SAMPLED_RUN_LEN)?;
    let sizes: Vec<_> = sample.iter().filter_map(|value| Some(value.parts()?.0.abs())).collect();
    let is_mask_like = |size: f64| {
        size > BEYOND_ANY_PEAK
            || (size >= SMALLEST_FILL && is_near_power_of_ten(size, NEAR_POWER_OF_TEN))
    };
    let masked = sizes.iter().filter(|size| size.is_finite() && is_mask_like(**size)).count();
    Ok(masked >= FEWEST_MASKED.max(sizes.len() / ONE_MASKED_IN))
}

/// Whether a size is within `share` of a power of ten.
pub(super) fn is_near_power_of_ten(size: f64, share: f64) -> bool {
    (size / 10_f64.powf(size.log10().round()) - 1.0).abs() < share
}

/// The fills of one row, or of several short ones.
#[derive(Default)]
pub(super) struct Fills<T> {
    /// The result, the reference and their gaps, with zeros in place of the fills that are `left_out`.
    /// It is stale while `left_out` is empty.
    pub rest: [Vec<T>; 3],
    /// The number of each row that has fills beside other values, and how many it has.
    pub left_out: Vec<(usize, usize)>,
    /// The rows that have only zeros beside their large values. The other rows decide whether those dwarf anything.
    pub undecided: Vec<usize>,
    /// The number of cells that are zero on both sides, in the rows that share large values and are not `undecided`.
    pub blanks: usize,
}

impl<T: Lane> Fills<T> {
    /// The two sides share a value if they differ by at most `rounding` of it. All values must be finite.
    pub fn find(&mut self, parts: [&[T]; 3], row_len: usize, rounding: f64) {
        self.left_out.clear();
        self.undecided.clear();
        self.blanks = 0;
        find_in_rows(self, parts, row_len, rounding);
    }

    #[inline(always)]
    fn find_in_row(&mut self, parts: [&[T]; 3], nth: usize, cells: Range<usize>, rounding: f64) {
        let want = &parts[1][cells.clone()];
        let Some(bound) = lower_bound(want) else { return };
        let row = [&parts[0][cells.clone()], want, &parts[2][cells.clone()]];
        let shared = Shared { above: bound, rounding: T::narrow(rounding) };
        let (count, largest_other) = shared.count(row);
        if count == 0 {
            return;
        }
        if largest_other == 0.0 {
            self.undecided.push(nth);
            return;
        }
        self.blanks += count_blanks(row[0], want);
        let peak: f64 = largest_up_to(want, T::INF).into();
        let peak_rounding = rounding * peak;
        let residues = LEAST_RESIDUE_SHARE * peak_rounding..LARGEST_RESIDUE.min(peak_rounding);
        let are_peaks_amid_rounding =
            residues.contains(&largest_other) && count * FEW <= want.len();
        // In a field such as air pressure, the cells that agree are as large as those that are a little off. They are no fills.
        let is_all_one_size = largest_other > bound.into()
            && peak < DWARFING * smallest_above(want, bound).into()
            && Shared { rounding: T::narrow(BAND), ..shared }.count(row).1 == 0.0;
        if !are_peaks_amid_rounding && !is_all_one_size {
            if self.left_out.is_empty() {
                self.rest.iter_mut().zip(parts).for_each(|(copy, part)| part.clone_into(copy));
            }
            self.left_out.push((nth, count));
            let [got, want, gaps] = &mut self.rest;
            shared.zero([&mut got[cells.clone()], &mut want[cells.clone()], &mut gaps[cells]]);
        }
    }

    /// The norms of what remains without the fills.
    pub fn norms(&self) -> Norms {
        let squares = self.rest.each_ref().map(|part| sum_of_squares(part));
        let is_sound = |(sum, part): (&f64, &Vec<T>)| {
            SOUND_SINGLE_SQUARES.contains(sum) || largest_magnitude(part) == T::ZERO
        };
        if squares.iter().zip(&self.rest).all(is_sound) {
            return Norms::from_squares(squares);
        }
        let widened =
            self.rest.each_ref().map(|part| Vec::from_iter(part.iter().map(|x| (*x).into())));
        Norms::of(widened.each_ref().map(Vec::as_slice))
    }
}

/// All that it calls is inlined, because a call would cost a short row more than its values do.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn find_in_rows<T: Lane>(fills: &mut Fills<T>, parts: [&[T]; 3], row_len: usize, rounding: f64) {
    let len = parts[0].len();
    for nth in 0..len.div_ceil(row_len) {
        fills.find_in_row(parts, nth, nth * row_len..len.min((nth + 1) * row_len), rounding);
    }
}

/// The cells whose reference exceeds `above` in magnitude, and whose gap is at most `rounding` of it.
struct Shared<T> {
    above: T,
    rounding: T,
}

impl<T: Lane> Shared<T> {
    #[inline(always)]
    fn includes(&self, want: T, gap: T) -> bool {
        (want.magnitude() > self.above) & (gap.magnitude() <= self.rounding * want.magnitude())
    }

    /// The number of shared cells, and the largest magnitude that either side has in the other cells.
    #[inline(always)]
    fn count(&self, [got, want, gaps]: [&[T]; 3]) -> (usize, f64) {
        let mut count = 0;
        let mut largest = T::ZERO.to_key();
        for ((got, want), gap) in got.iter().zip(want).zip(gaps) {
            let is_shared = self.includes(*want, *gap);
            count += u32::from(is_shared);
            for value in [got, want] {
                largest = largest.max(value.magnitude().or_zero(!is_shared).to_key());
            }
        }
        (count as usize, T::from_key(largest).into())
    }

    #[inline(always)]
    fn zero(&self, [got, want, gaps]: [&mut [T]; 3]) {
        for ((got, want), gap) in got.iter_mut().zip(want).zip(gaps) {
            let is_shared = self.includes(*want, *gap);
            for value in [got, want, gap] {
                *value = value.or_zero(!is_shared);
            }
        }
    }
}

/// The magnitude above which values dwarf all the others of the row, if there is one.
///
/// Each round takes the values near the largest that is left. It goes on only while they are few or
/// of one size, since otherwise they are the row's ordinary values.
#[inline(always)]
fn lower_bound<T: Lane>(values: &[T]) -> Option<T> {
    let mut bound = None;
    let mut largest: f64 = largest_up_to(values, T::INF).into();
    // The values above `bound`, and those of the earlier rounds.
    let mut fills = 0;
    let mut taken = 0;
    for _ in 0..MOST_ROUNDS {
        if largest < SMALLEST_FILL {
            break;
        }
        let cut = T::narrow(largest / DWARFING);
        let above = count_above(values, cut);
        let smallest: f64 = smallest_above(values, cut).into();
        let are_few = (above - fills) * FEW <= values.len() - fills;
        let may_be_fills =
            are_few || (taken == fills && is_of_two_sizes(values, smallest, largest));
        if !may_be_fills {
            break;
        }
        taken = above;
        largest = largest_up_to(values, cut).into();
        if smallest >= DWARFING * largest {
            bound = Some(cut);
            fills = above;
        }
    }
    bound
}

/// Whether no magnitude lies well between these. Masks that are added together give -1e9 and -2e9.
#[inline(always)]
fn is_of_two_sizes<T: Lane>(values: &[T], smallest: f64, largest: f64) -> bool {
    count_above(values, T::narrow(smallest * (1.0 + BAND)))
        <= count_above(values, T::narrow(largest * (1.0 - BAND)))
}

/// The largest magnitude that is at most `limit`, or 0.
#[inline(always)]
fn largest_up_to<T: Lane>(values: &[T], limit: T) -> T {
    let mut largest = T::ZERO.to_key();
    for x in values {
        largest = largest.max(x.magnitude().or_zero(x.magnitude() <= limit).to_key());
    }
    T::from_key(largest)
}

/// The smallest magnitude that exceeds `limit`, or Inf.
#[inline(always)]
fn smallest_above<T: Lane>(values: &[T], limit: T) -> T {
    let mut smallest = T::INF.to_key();
    for x in values {
        // The compiler makes no vectors of a choice here, so a small value has Inf added to it.
        smallest = smallest.min((x.magnitude() + T::INF.or_zero(x.magnitude() <= limit)).to_key());
    }
    T::from_key(smallest)
}

#[inline(always)]
fn count_above<T: Lane>(values: &[T], limit: T) -> usize {
    let mut count = 0;
    for x in values {
        count += u32::from(x.magnitude() > limit);
    }
    count as usize
}

#[inline(always)]
pub(super) fn count_blanks<T: Lane>(got: &[T], want: &[T]) -> usize {
    let mut count = 0;
    for (got, want) in got.iter().zip(want) {
        count += u32::from((*got == T::ZERO) & (*want == T::ZERO));
    }
    count as usize
}
