//! The mask of one plane, worked out from the depth of each of its values.

use std::ops::RangeInclusive;

/// A value's depth is this, or 1 if a mask may hold it too, or else 0. A float16 mask with scores added
/// to it overflows only in places, and NaN and +Inf can outlast a mask that is added.
pub(super) const NEG_INF: u8 = 2;

/// Where one plane holds anything but a mask's values.
#[derive(Clone)]
pub(super) struct Plane {
    pub height: usize,
    /// Whether the lower left and the upper right cell alone count as triangles.
    corners: [bool; 2],
    is_open: Vec<bool>,
    /// The least and the greatest `column - row`.
    diagonals: Option<(isize, isize)>,
    pub lows: usize,
    pub neg_infs: usize,
}

impl Plane {
    pub fn new(height: usize, width: usize, corners: [bool; 2]) -> Self {
        Self { height, corners, is_open: vec![false; width], diagonals: None, lows: 0, neg_infs: 0 }
    }

    pub fn width(&self) -> usize {
        self.is_open.len()
    }

    pub fn area(&self) -> usize {
        self.height * self.width()
    }

    pub fn may_mask_one_cell(&self) -> bool {
        self.height == 1 || self.corners.contains(&true)
    }

    pub fn clear(&mut self) {
        self.is_open.fill(false);
        (self.diagonals, self.lows, self.neg_infs) = (None, 0, 0);
    }

    /// Takes whole rows, from row `top` on.
    pub fn add(&mut self, top: usize, depths: &[u8]) {
        let count = |least: u8| {
            // Sums of a byte fill a vector best.
            let of_part =
                |part: &[u8]| part.iter().map(|depth| u8::from(*depth >= least)).sum::<u8>();
            depths.chunks(128).map(|part| usize::from(of_part(part))).sum::<usize>()
        };
        self.lows += count(1);
        self.neg_infs += count(NEG_INF);
        let width = self.width();
        let rows =
            || depths.chunks_exact(width).enumerate().map(|(nth, row)| ((top + nth) as isize, row));
        for (number, row) in rows() {
            self.is_open.iter_mut().zip(row).for_each(|(open, depth)| *open |= *depth == 0);
            if number % 16 == 15 && !self.is_open.contains(&false) {
                break;
            }
        }
        // Each search stops at the first row that can no longer reach past what is known.
        for (number, row) in rows() {
            if self.diagonals.is_some_and(|(_, greatest)| width as isize - 1 - number <= greatest) {
                break;
            }
            self.reach(memchr::memrchr(0, row), number);
        }
        for (number, row) in rows().rev() {
            if self.diagonals.is_some_and(|(least, _)| -number >= least) {
                break;
            }
            self.reach(memchr::memchr(0, row), number);
        }
    }

    fn reach(&mut self, open_column: Option<usize>, row: isize) {
        let Some(diagonal) = open_column.map(|column| column as isize - row) else { return };
        let (least, greatest) = self.diagonals.unwrap_or((diagonal, diagonal));
        self.diagonals = Some((least.min(diagonal), greatest.max(diagonal)));
    }

    /// Takes other rows of the same plane.
    pub fn merge(&mut self, other: &Self) {
        self.is_open.iter_mut().zip(&other.is_open).for_each(|(open, other)| *open |= other);
        for diagonal in other.diagonals.into_iter().flat_map(<[isize; 2]>::from) {
            self.reach(Some(0), -diagonal);
        }
        self.lows += other.lows;
        self.neg_infs += other.neg_infs;
    }

    /// The diagonals between the triangles. A plane with nothing but -Inf has no mask.
    fn band(&self) -> Option<RangeInclusive<isize>> {
        let lowest = 1 - self.height as isize;
        let highest = self.is_open.len() as isize - 1;
        let Some((least, greatest)) = self.diagonals else {
            let beyond_the_plane = highest + 1..=highest + 1;
            return (self.lows > self.neg_infs).then_some(beyond_the_plane);
        };
        let fewest = self.corners.map(|counts| if counts || self.height == 1 { 1 } else { 2 });
        let least = if least - lowest < fewest[0] { lowest } else { least };
        Some(least..=if highest - greatest < fewest[1] { highest } else { greatest })
    }

    fn is_whole_column(&self, column: usize) -> bool {
        self.height > 1 && !self.is_open[column]
    }

    /// The places of the strays among whole rows, from row `top` on.
    pub fn strays_in(&self, top: usize, depths: &[u8]) -> impl Iterator<Item = usize> {
        let band = self.band();
        let is_masked = move |at: &usize| {
            let (row, column) = (top + at / self.width(), at % self.width());
            band.as_ref().is_some_and(|band| {
                self.is_whole_column(column) || !band.contains(&(column as isize - row as isize))
            })
        };
        memchr::memchr_iter(NEG_INF, depths).filter(move |at| !is_masked(at))
    }

    /// How many of the values that a mask may hold lie outside this one.
    pub fn unmasked(&self) -> usize {
        self.lows - self.masked()
    }

    /// Whether the rows that were added leave room for a mask. Further rows can only make a mask smaller.
    pub fn may_have_mask(&self) -> bool {
        self.diagonals.is_none() || self.masked() > 0
    }

    fn masked(&self) -> usize {
        let (Some(band), height) = (self.band(), self.height as isize) else { return 0 };
        let unmasked = |column: isize| {
            (column - band.start() + 1).clamp(0, height) - (column - band.end()).clamp(0, height)
        };
        let masked = |column: usize| {
            height - if self.is_whole_column(column) { 0 } else { unmasked(column as isize) }
        };
        (0..self.is_open.len()).map(masked).sum::<isize>() as usize
    }
}
