//! A shortcut for two tensors whose rows both run across their storage, as those of Fortran arrays do.
//!
//! Turning such rows costs more than measuring them. Here a strip of many rows is read column by
//! column, as it is stored, and each row keeps running sums. That settles a strip in which every
//! cell agrees and none may be a fill. Any other strip is left to the [row meter](super::meter).

use std::ops::Range;

use super::kernel::{KINDS, Lane, aside, find_error, largest_errors, largest_magnitude, subtract};
use super::limits::Limits;
use super::norm::{Norms, SAFE_SQUARES};
use super::row::Row;
use super::row_size::{RowSize, of_sums};
use super::totals::Totals;
use super::{Pair, wide};
use crate::scan::{Decoder, Reals, sum_in_lanes};
use crate::{Layout, Result, Slice};

/// So many cells of both sides, and their gaps, stay in the second-level cache.
const CELLS_AT_ONCE: usize = 16 << 10;
/// A cell this near its limit is left to the meter, whose arithmetic rounds differently.
const SURE_SHARE: f64 = 0.999;

impl Pair<'_> {
    /// `strip` holds `row_len` columns, and is one row wide. `None` if it must be measured row by row.
    pub(super) fn measure_columns(
        &self,
        strip: &[Range<usize>],
        row_len: usize,
    ) -> Result<Option<Totals>> {
        let limits = Limits::new(self)?;
        let slice: Slice = strip.iter().cloned().collect();
        let order = self.got.layout().axes_by_stride();
        let got = self.got.slice(&slice)?.permute(&order)?;
        let want = self.want.slice(&slice)?.permute(&order)?;
        let positions = Layout::packed(self.got.shape(), 1).within(strip).select_axes(&order);

        let height = got.len() / row_len;
        let mut sums = RowSums::new(height, &limits);
        let [mut got_bytes, mut want_bytes] = [Vec::new(), Vec::new()];
        let [mut got_decoder, mut want_decoder] = [Decoder::default(), Decoder::default()];
        let mut singles: [Vec<f32>; 3] = Default::default();
        let mut doubles: [Vec<f64>; 3] = Default::default();
        let dtypes = [got.dtype(), want.dtype()];
        let step = CELLS_AT_ONCE.next_multiple_of(height);
        for start in (0..got.len()).step_by(step) {
            let cells = start..got.len().min(start + step);
            got.copy_native(cells.clone(), &mut got_bytes)?;
            want.copy_native(cells, &mut want_bytes)?;
            let position = |at: usize| positions.offset_at(start + at);
            let is_added = if self.is_complex() {
                let decoders = [&mut got_decoder, &mut want_decoder];
                wide::measure_complex(dtypes, [&got_bytes, &want_bytes], decoders, &mut doubles)
                    && sums.add(doubles.each_ref().map(Vec::as_slice), position)
            } else {
                let got = got_decoder.decode(dtypes[0], &got_bytes);
                match (got, want_decoder.decode(dtypes[1], &want_bytes)) {
                    (Reals::Singles(got), Reals::Singles(want)) => {
                        sums.add_reals([got, want], &mut singles, position)
                    }
                    (Reals::Doubles(got), Reals::Doubles(want)) => {
                        sums.add_reals([got, want], &mut doubles, position)
                    }
                    _ => false,
                }
            };
            if !is_added {
                return Ok(None);
            }
        }
        Ok(sums.settle(row_len))
    }
}

/// Each list has one number for each row of the strip.
struct RowSums<'a> {
    limits: &'a Limits,
    totals: Totals,
    got_squares: Vec<f64>,
    want_squares: Vec<f64>,
    gap_squares: Vec<f64>,
    /// The most by which a gap exceeds what its own value allows. The row's size must allow that much.
    excesses: Vec<f64>,
}

impl<'a> RowSums<'a> {
    fn new(height: usize, limits: &'a Limits) -> Self {
        let zeros = || vec![0.0; height];
        Self {
            limits,
            totals: Totals::default(),
            got_squares: zeros(),
            want_squares: zeros(),
            gap_squares: zeros(),
            excesses: zeros(),
        }
    }

    /// As [`Self::add`], after setting aside the masks, NaN and Inf on which both sides agree.
    fn add_reals<T: Lane>(
        &mut self,
        [got, want]: [&[T]; 2],
        copies: &mut [Vec<T>; 3],
        position: impl Fn(usize) -> usize,
    ) -> bool {
        subtract(got, want, &mut copies[2]);
        if self.add([got, want, &copies[2]], &position) {
            return true;
        }
        copies.iter_mut().zip([got, want]).for_each(|(copy, side)| side.clone_into(copy));
        let mut row = Row::default();
        self.limits.set_aside(copies, &mut row);
        self.totals.has_unequal_masks |= row.has_unequal_masks();
        self.totals.has_aside |= row.has_aside;
        let do_all_agree = row.any_aside & !aside::UNEQUAL_MASKS == 0;
        do_all_agree && self.add(copies.each_ref().map(Vec::as_slice), position)
    }

    /// Adds whole columns, and notes their largest errors. If a value is not ordinary, it adds nothing and returns false.
    fn add<T: Lane>(
        &mut self,
        [got, want, gaps]: [&[T]; 3],
        position: impl Fn(usize) -> usize,
    ) -> bool {
        let Self { limits, totals, .. } = self;
        let [got_ceiling, want_ceiling] = limits.ordinary_below();
        // A NaN fails this too.
        let are_ordinary = largest_magnitude(got).into() < got_ceiling
            && largest_magnitude(want).into() < want_ceiling;
        if !are_ordinary {
            return false;
        }
        let min_normal = T::narrow(limits.min_normal);
        let largest = largest_errors(gaps, want, min_normal);
        for kind in KINDS {
            if largest[kind].into() > totals.largest[kind].0
                && let Some(place) = find_error(gaps, want, min_normal, kind, largest[kind])
            {
                totals.largest[kind] = (largest[kind].into(), position(place));
            }
        }
        let height = self.excesses.len();
        for start in (0..gaps.len()).step_by(height) {
            let [got, want, gaps] = [got, want, gaps].map(|part| &part[start..start + height]);
            add_squares(got, &mut self.got_squares);
            add_squares(want, &mut self.want_squares);
            add_squares(gaps, &mut self.gap_squares);
            let share = SURE_SHARE * limits.share_of_value();
            raise_excesses(gaps, want, share, &mut self.excesses);
        }
        true
    }

    /// `None` if a row may hold a mismatch, or its sums are out of range.
    fn settle(mut self, row_len: usize) -> Option<Totals> {
        let is_safe = |sum: &f64| SAFE_SQUARES.contains(sum) | (*sum == 0.0);
        let squares = [&self.got_squares, &self.want_squares, &self.gap_squares];
        if !squares.iter().all(|sums| sums.iter().fold(true, |all, sum| all & is_safe(sum))) {
            return None;
        }
        let sizes = of_sums(&self.want_squares, &self.gap_squares, row_len);
        let is_within = |(size, excess): (&RowSize, &f64)| {
            *excess <= SURE_SHARE * self.limits.allowed_in_row(size.rms)
        };
        if !sizes.iter().zip(&self.excesses).all(is_within) {
            return None;
        }
        let norms = Norms::from_squares(squares.map(|sums| sum_in_lanes(sums, |sum| sum)));
        let mut rows = Row { norms, len: sizes.len() * row_len, sizes, ..Row::default() };
        rows.count_blank_rows(row_len);
        self.totals.add_ordinary(&rows);
        Some(self.totals)
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn add_squares<T: Lane>(values: &[T], sums: &mut [f64]) {
    for (value, sum) in values.iter().zip(sums) {
        let size: f64 = value.magnitude().into();
        // The square of an `f64` can vanish, and a sum must be zero only if its values are.
        let trace = if size_of::<T>() == 8 { size.min(f64::MIN_POSITIVE) } else { 0.0 };
        *sum += size * size + trace;
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn raise_excesses<T: Lane>(gaps: &[T], want: &[T], share: f64, excesses: &mut [f64]) {
    for ((gap, want), most) in gaps.iter().zip(want).zip(excesses) {
        let excess = gap.magnitude().into() - share * want.magnitude().into();
        *most = most.max(excess);
    }
}
