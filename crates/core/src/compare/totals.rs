//! What the rows of a pair add up to.

use super::kernel::ABSOLUTE;
use super::meter::RowMeter;
use super::norm::Norms;
use super::row::{Row, SparseMismatches};
use super::row_errors::RowErrors;
use super::spikes::Spikes;
use super::thresholds::fills::DWARFING;

#[derive(Default)]
pub(super) struct Totals {
    /// Each kind of error, and its row-major position.
    pub largest: [(f64, usize); 3],
    pub largest_mismatch: (f64, usize),
    pub mismatches: usize,
    pub in_sparse_rows: SparseMismatches,
    pub non_finite: usize,
    pub non_finite_at: Option<usize>,
    pub has_unequal_masks: bool,
    /// Whether some cells are masks, NaN or Inf.
    pub has_aside: bool,
    pub has_fills: bool,
    ordinary_rows: Errors,
    /// Such as the rows of padded queries. Only the whole tensor shows whether they dwarf the rest.
    rows_of_fills: Errors,
}

/// The errors that are measured against the size of the values, over some rows.
#[derive(Clone, Default)]
pub(super) struct Errors {
    pub norms: Norms,
    pub spikes: Spikes,
    /// The number of cells behind the norms, less the blanks. Rows of NaN would otherwise make the rest look small.
    len: usize,
    rows: RowErrors,
}

impl Totals {
    /// `places` are those among the meter's cells of each largest error that they have beaten, and
    /// `position` gives a place's row-major position.
    pub fn add(
        &mut self,
        meter: &RowMeter,
        places: [Option<usize>; 3],
        position: impl Fn(usize) -> usize,
    ) {
        let row = &meter.row;
        for (kind, place) in places.into_iter().enumerate() {
            if let Some(place) = place {
                self.largest[kind] = (row.largest[kind], position(place));
            }
        }
        if row.mismatches > 0 && row.largest[ABSOLUTE] > self.largest_mismatch.0 {
            let known = places[ABSOLUTE].filter(|place| row.marks[*place] != 0);
            let found = known
                .map(|place| (row.largest[ABSOLUTE], place))
                .or_else(|| meter.largest_mismatch());
            if let Some((error, place)) = found.filter(|found| found.0 > self.largest_mismatch.0) {
                self.largest_mismatch = (error, position(place));
            }
        }
        if let Some((place, count)) = row.non_finite() {
            self.non_finite += count;
            self.non_finite_at.get_or_insert(position(place));
        }
        self.has_unequal_masks |= row.has_unequal_masks();
        self.has_fills |= row.has_fills;
        self.has_aside |= row.has_aside;
        self.mismatches += row.mismatches;
        self.in_sparse_rows.add(row.in_sparse_rows);
        if row.is_all_fills {
            self.rows_of_fills.add(row);
        } else {
            self.add_ordinary(row);
        }
    }

    /// Adds only the sizes and the norms.
    pub fn add_ordinary(&mut self, row: &Row) {
        self.ordinary_rows.add(row);
    }

    pub fn to_beat(&self) -> [f64; 3] {
        self.largest.map(|(error, _)| error)
    }

    pub fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.largest.iter_mut().zip(other.largest) {
            if theirs.0 > ours.0 {
                *ours = theirs;
            }
        }
        if other.largest_mismatch.0 > self.largest_mismatch.0 {
            self.largest_mismatch = other.largest_mismatch;
        }
        self.mismatches += other.mismatches;
        self.in_sparse_rows.add(other.in_sparse_rows);
        self.has_aside |= other.has_aside;
        self.non_finite += other.non_finite;
        self.non_finite_at = self.non_finite_at.into_iter().chain(other.non_finite_at).min();
        self.has_unequal_masks |= other.has_unequal_masks;
        self.has_fills |= other.has_fills;
        self.ordinary_rows.merge(other.ordinary_rows);
        self.rows_of_fills.merge(other.rows_of_fills);
    }

    /// Over all the rows, less those of fills if they dwarf the others.
    pub fn errors(&self) -> Errors {
        let mut errors = self.ordinary_rows.clone();
        if errors.norms.are_zero() || self.rows_of_fills.rms() < DWARFING * errors.rms() {
            errors.merge(self.rows_of_fills.clone());
        }
        errors
    }
}

impl Errors {
    fn add(&mut self, row: &Row) {
        self.norms.add(row.norms);
        self.len += row.len.saturating_sub(row.blanks);
        for size in &row.sizes {
            self.spikes.add(size.rms, size.spike);
            size.error.into_iter().for_each(|error| self.rows.add(error));
        }
    }

    fn merge(&mut self, other: Self) {
        self.norms.add(other.norms);
        self.len += other.len;
        self.spikes.merge(other.spikes);
        self.rows.merge(&other.rows);
    }

    fn rms(&self) -> f64 {
        self.norms.want.rms(self.len)
    }

    /// The relative L2 error of the median row, to within 1%.
    pub fn of_median_row(&self) -> f64 {
        self.rows.median()
    }
}
