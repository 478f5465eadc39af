//! Holding decoded cells to their limits: what is set aside, what is a fill, and what mismatches.

use super::fills::{Fills, count_blanks};
use super::kernel::{
    ABSOLUTE, IN_BINADES, KINDS, Lane, aside, find_error, flag_aside, largest_errors,
    largest_magnitude, mark, subtract, sum_of_squares, zero_aside,
};
use super::norm::Norms;
use super::row::{Row, SparseMismatches};
use super::row_size::{RowSize, of_short_rows};
use super::thresholds::fills::SMALLEST_FILL;
use super::thresholds::verdict::{FEWEST_FOR_SIZE, ISOLATED};
use super::{Pair, Precision, Tolerance};
use crate::Result;

/// Below this, the squares of float32 gaps may have vanished.
const SMALLEST_SQUARES: f64 = 1e-18;

/// What the cells are held to.
pub(super) struct Limits {
    pub row_len: usize,
    mask_floors: [f64; 2],
    tolerance: Option<Tolerance>,
    precision: Precision,
    cell_tolerance: f64,
    /// `None` where the scale decides nothing, so that fills need not be looked for.
    rounding_of_fills: Option<f64>,
    pub min_normal: f64,
    /// The gap between subnormal values.
    least_gap: f64,
}

impl Limits {
    pub fn new(pair: &Pair<'_>) -> Result<Self> {
        let precision = pair.precision()?;
        let looks_for_fills = pair.rules.tolerance.is_none() && pair.may_have_fills()?;
        Ok(Self {
            row_len: pair.rows.len,
            mask_floors: pair.mask_floors()?,
            tolerance: if precision == Precision::Exact { None } else { pair.rules.tolerance },
            cell_tolerance: precision.cell_tolerance(),
            rounding_of_fills: if looks_for_fills { precision.rounding_of_fills() } else { None },
            min_normal: precision.min_normal(),
            least_gap: precision.min_normal() * precision.epsilon().unwrap_or(0.0),
            precision,
        })
    }

    /// A cell is allowed this share of its reference, and [`Self::allowed_in_row`] on top.
    pub fn share_of_value(&self) -> f64 {
        self.tolerance.map_or(self.cell_tolerance, |tolerance| tolerance.rtol)
    }

    pub fn allowed_in_row(&self, rms: f64) -> f64 {
        let by_size = self.cell_tolerance * rms + self.least_gap;
        self.tolerance.map_or(by_size, |tolerance| tolerance.atol)
    }

    /// For each side, the magnitude below which a value is finite, and neither a mask nor a fill.
    pub fn ordinary_below(&self) -> [f64; 2] {
        let [got, want] = self.mask_floors.map(f64::abs);
        [got, if self.rounding_of_fills.is_some() { want.min(SMALLEST_FILL) } else { want }]
    }

    /// `None` if the row is too large or too small to be measured in `f32`.
    pub fn measure_singles(
        &self,
        sides: [&[f32]; 2],
        copies: &mut [Vec<f32>; 3],
        fills: &mut Fills<f32>,
        to_beat: [f64; 3],
        row: &mut Row,
    ) -> Option<[Option<usize>; 3]> {
        subtract(sides[0], sides[1], &mut copies[2]);
        let mut parts = [sides[0], sides[1], &copies[2]];
        let mut squares = parts.map(sum_of_squares);
        row.any_aside = 0;
        row.has_aside = false;
        // A NaN, an Inf or a mask makes its sum fail this.
        if ![0, 1].iter().all(|&side| squares[side] < self.mask_floors[side].powi(2)) {
            copies.iter_mut().zip(sides).for_each(|(copy, side)| side.clone_into(copy));
            self.set_aside(copies, row);
            if row.any_aside & aside::OVERFLOW != 0 {
                return None;
            }
            parts = copies.each_ref().map(Vec::as_slice);
            squares = parts.map(sum_of_squares);
        }
        let is_exact = |part: usize, least: f64| {
            squares[part] > least || largest_magnitude(parts[part]) == 0.0
        };
        let least_want = if squares[2] > 0.0 { SMALLEST_SQUARES } else { 0.0 };
        let is_safe = squares.iter().all(|sum| sum.is_finite())
            && is_exact(2, 0.0)
            && is_exact(1, least_want)
            && (squares[1] > 0.0 || squares[2] == 0.0);
        row.norms = Norms::from_squares(squares);
        row.is_singles = true;
        is_safe.then(|| self.finish(parts, fills, to_beat, row))
    }

    /// Flags the mismatches among the masks and what is not finite, and puts zeros in place of all those.
    pub fn set_aside<T: Lane>(&self, parts: &mut [Vec<T>; 3], row: &mut Row) {
        let floors = self.mask_floors.map(T::narrow);
        let tolerance = self.tolerance.map(|Tolerance { rtol, atol }| [atol, rtol].map(T::narrow));
        row.any_aside = flag_aside(parts, floors, tolerance, &mut row.aside);
        if row.has_mismatch_aside() {
            row.whole_gaps.clear();
            row.whole_gaps.extend(parts[2].iter().map(|gap| (*gap).into()));
        }
        row.has_aside = zero_aside(parts, floors);
    }

    fn leave_out_fills<T: Lane>(&self, parts: [&[T]; 3], fills: &mut Fills<T>, row: &mut Row) {
        row.len = parts[0].len();
        row.blanks = 0;
        row.has_fills = false;
        row.is_all_fills = false;
        row.rows_of_fills.clear();
        let Some(rounding) = self.rounding_of_fills else { return };
        // No value is larger than the norm, so most rows need no look.
        if row.norms.want.rms(1) < SMALLEST_FILL
            || largest_magnitude(parts[1]).into() < SMALLEST_FILL
        {
            return;
        }
        fills.find(parts, self.row_len, rounding);
        row.blanks = fills.blanks;
        row.is_all_fills = fills.undecided.len() == row.len.div_ceil(self.row_len);
        if !row.is_all_fills {
            row.rows_of_fills.extend(&fills.undecided);
        }
        if !fills.left_out.is_empty() {
            row.has_fills = true;
            row.norms = fills.norms();
            row.len -= fills.left_out.iter().map(|(_, count)| count).sum::<usize>();
        }
    }

    fn size_rows<T: Lane>(&self, [_, want, gaps]: [&[T]; 3], fills: &Fills<T>, row: &mut Row) {
        row.sizes.clear();
        if want.len() <= self.row_len {
            row.sizes.push(RowSize::new(row.norms, row.len));
        } else if row.has_fills {
            of_short_rows(&fills.rest[1], &fills.rest[2], self.row_len, &mut row.sizes);
            for &(nth, count) in &fills.left_out {
                // The zeros that stand for the fills must not lower the mean.
                row.sizes[nth].rms *= (self.row_len as f64 / (self.row_len - count) as f64).sqrt();
            }
        } else {
            of_short_rows(want, gaps, self.row_len, &mut row.sizes);
        }
    }

    pub fn finish<T: Lane>(
        &self,
        parts: [&[T]; 3],
        fills: &mut Fills<T>,
        to_beat: [f64; 3],
        row: &mut Row,
    ) -> [Option<usize>; 3] {
        let [_, want, gaps] = parts;
        let min_normal = T::narrow(self.min_normal);
        let largest = if row.norms.gap.is_zero() {
            [T::ZERO; 3]
        } else {
            largest_errors(gaps, want, min_normal)
        };
        row.largest = largest.map(Into::into);
        self.leave_out_fills(parts, fills, row);
        self.size_rows(parts, fills, row);
        row.count_blank_rows(self.row_len);
        self.mark_mismatches(want, gaps, row);
        let without_fills =
            if row.has_fills { fills.rest.each_ref().map(Vec::as_slice) } else { parts };
        row.in_sparse_rows = self.in_sparse_rows(without_fills, &row.marks);
        let find = |kind: usize| find_error(gaps, want, min_normal, kind, largest[kind]);
        KINDS.map(|kind| (row.largest[kind] > to_beat[kind]).then(|| find(kind)).flatten())
    }

    fn in_sparse_rows<T: Lane>(&self, parts: [&[T]; 3], marks: &[u8]) -> SparseMismatches {
        let mut found = SparseMismatches::default();
        for (nth, marks) in marks.chunks(self.row_len).enumerate() {
            let [got, want, gaps] = parts.map(|part| &part[nth * self.row_len..][..marks.len()]);
            if marks.contains(&1) && marks.len() - count_blanks(got, want) < FEWEST_FOR_SIZE {
                // A mismatch that was set aside has a gap of zero here, and is never excused.
                for (gap, _) in
                    gaps.iter().zip(marks).filter(|(gap, mark)| **mark == 1 && **gap != T::ZERO)
                {
                    found.add(SparseMismatches { count: 1, largest_gap: gap.magnitude().into() });
                }
            }
        }
        found
    }

    fn mark_mismatches<T: Lane>(&self, want: &[T], gaps: &[T], row: &mut Row) {
        let (share, has_aside) = (self.cell_tolerance, row.has_mismatch_aside());
        row.mismatches = 0;
        row.marks.clear();
        for (nth, size) in row.sizes.iter_mut().enumerate() {
            let cells = nth * self.row_len..want.len().min((nth + 1) * self.row_len);
            let (absolute, relative) = match (self.tolerance, &self.precision) {
                // A block's step follows its largest value.
                (None, Precision::Quantised(_)) => {
                    (share * largest_magnitude(&want[cells.clone()]).into(), 0.0)
                }
                _ => (self.allowed_in_row(size.rms), self.share_of_value()),
            };
            if row.largest[ABSOLUTE] <= absolute && !has_aside {
                continue;
            }
            row.marks.resize(want.len(), 0);
            let (want, gaps) = (&want[cells.clone()], &gaps[cells.clone()]);
            let marks = &mut row.marks[cells.clone()];
            let mut count = mark(gaps, want, T::narrow(absolute), T::narrow(relative), marks);
            if has_aside {
                let flagged = marks.iter_mut().zip(&row.aside[cells]);
                flagged.for_each(|(mark, flags)| *mark |= flags & aside::MISMATCH);
                count = marks.iter().map(|mark| u16::from(*mark)).sum::<u16>().into();
            }
            row.mismatches += count;
            let rms = T::narrow(size.rms);
            if (1..=want.len().div_ceil(ISOLATED)).contains(&count)
                && rms > T::narrow(self.min_normal)
            {
                size.spike = largest_errors(gaps, want, rms)[IN_BINADES].into();
            }
        }
    }
}
