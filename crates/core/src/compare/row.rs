//! What the measuring of a row finds.

use super::kernel::aside;
use super::norm::Norms;
use super::row_size::RowSize;

/// What the last row held, or the last batch of short rows. Masks and values that are not finite are set aside, and not measured.
#[derive(Default)]
pub(super) struct Row {
    /// Without the fills that both sides share.
    pub norms: Norms,
    /// The number of cells behind the norms.
    pub len: usize,
    /// How many of those cells are zero on both sides. To save a pass, only rows that are all zeros or that
    /// share large values are counted.
    pub blanks: usize,
    /// It holds nothing but zeros and what may be fills, and `norms` has those.
    pub is_all_fills: bool,
    /// Whether fills were left out of `norms`.
    pub has_fills: bool,
    /// The numbers of the rows that hold nothing but zeros and what may be fills, if only some of them do.
    /// Those count apart from the others, so the two kinds are measured again.
    pub rows_of_fills: Vec<usize>,
    /// The largest error of each of the [`KINDS`](super::kernel::KINDS).
    pub largest: [f64; 3],
    /// 1 for each mismatch. It may be empty if there is none.
    pub marks: Vec<u8>,
    pub mismatches: usize,
    /// The mismatches in rows with too few values to have a size.
    pub in_sparse_rows: SparseMismatches,
    /// One for each row.
    pub sizes: Vec<RowSize>,
    /// The [`aside`] flags of each cell. It may be empty if none is set.
    pub aside: Vec<u8>,
    /// Whether any cell was set aside, be it a mismatch or not.
    pub has_aside: bool,
    /// The flags that are set in any cell.
    pub any_aside: u8,
    /// Of each cell, if one that was set aside is a mismatch.
    pub whole_gaps: Vec<f64>,
    pub is_singles: bool,
}

/// Mismatches in rows of very few values, which the verdict may excuse.
///
/// The first row of a causal mask holds one score. If that happens to be near zero, its rounding is a mismatch.
#[derive(Default, Clone, Copy)]
pub(super) struct SparseMismatches {
    pub count: usize,
    pub largest_gap: f64,
}

impl SparseMismatches {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.largest_gap = self.largest_gap.max(other.largest_gap);
    }
}

impl Row {
    /// Adds the cells of the rows that are zero on both sides to `blanks`.
    pub fn count_blank_rows(&mut self, row_len: usize) {
        let rows = self.sizes.iter().filter(|size| size.error.is_none()).count();
        self.blanks += self.len.min(rows * row_len);
    }

    pub fn has_unequal_masks(&self) -> bool {
        self.any_aside & aside::UNEQUAL_MASKS != 0
    }

    /// The place of the first mismatch that is not finite, and how many there are.
    pub fn non_finite(&self) -> Option<(usize, usize)> {
        if self.any_aside & aside::NOT_FINITE == 0 {
            return None;
        }
        let flags = &self.aside;
        let is_one = |flags: &u8| flags & aside::NOT_FINITE != 0;
        Some((flags.iter().position(is_one)?, flags.iter().filter(|flags| is_one(flags)).count()))
    }

    pub fn has_mismatch_aside(&self) -> bool {
        self.any_aside & aside::MISMATCH != 0
    }
}
