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
    /// It holds nothing but zeros and what may be fills, and `norms` has those.
    pub is_all_fills: bool,
    /// Whether fills were left out of `norms`.
    pub has_fills: bool,
    /// If several rows were measured together, the numbers of those that may hold fills. Each is measured again, alone.
    pub may_have_fills: Vec<usize>,
    /// The largest error of each of the [`KINDS`](super::kernel::KINDS).
    pub largest: [f64; 3],
    /// 1 for each mismatch. It may be empty if there is none.
    pub marks: Vec<u8>,
    pub mismatches: usize,
    /// One for each row.
    pub sizes: Vec<RowSize>,
    /// The [`aside`] flags of each cell. It may be empty if none is set.
    pub aside: Vec<u8>,
    /// The flags that are set in any cell.
    pub any_aside: u8,
    /// Of each cell, if one that was set aside is a mismatch.
    pub whole_gaps: Vec<f64>,
    pub is_singles: bool,
}

impl Row {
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
