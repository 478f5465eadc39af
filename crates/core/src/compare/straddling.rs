//! The pass over a reshaped Fortran array whose new rows straddle its stored axes.
//!
//! Only a box of the stored axes is quick to read, and here no box holds whole rows. So a tile
//! measures the rows that lie within it, and hands on the fragments at its edges. Such a row is
//! measured once all its fragments have come. Neighbouring tiles follow each other, so few wait.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use super::Pair;
use super::meter::RowMeter;
use super::pass::Part;
use super::rows::Rows;
use super::tiling::{Spare, Tiling};
use crate::layout::Bounds;
use crate::{Result, Tensor};

/// Some neighbouring cells of one row.
struct Fragment {
    positions: Range<usize>,
    /// Of the result and of the reference.
    bytes: [Vec<u8>; 2],
}

/// The fragments of the rows that are not whole yet, by the first position of their row.
#[derive(Default)]
struct Waiting(HashMap<usize, Vec<Fragment>>);

impl Waiting {
    /// Gives the whole row, if this was the last fragment that it lacked.
    fn add(&mut self, rows: Rows, fragment: Fragment) -> Option<Fragment> {
        let row = rows.around(fragment.positions.start);
        let known = self.0.entry(row.start).or_default();
        known.push(fragment);
        if known.iter().map(|fragment| fragment.positions.len()).sum::<usize>() < row.len() {
            return None;
        }
        let mut all = self.0.remove(&row.start)?;
        all.sort_by_key(|fragment| fragment.positions.start);
        let joined = |side: usize| {
            all.iter().map(|fragment| &fragment.bytes[side][..]).collect::<Vec<_>>().concat()
        };
        Some(Fragment { positions: row, bytes: [0, 1].map(joined) })
    }
}

impl Pair<'_> {
    /// `stored` are the two sides under the stored shape.
    pub(super) fn measure_straddling_rows(
        &self,
        stored: &[Tensor<'_>; 2],
        mut take: impl FnMut(&Bounds, Part) -> ControlFlow<()>,
    ) -> Result<()> {
        let sides = stored.each_ref();
        let tiling = Tiling::new(sides, self.rows.stretches_of(sides[0].shape()));
        let mut meter = RowMeter::new(self)?;
        let mut waiting = Waiting::default();
        let work =
            |tile: &Bounds, spare: &mut Spare| self.measure_within(&tiling, sides, tile, spare);
        self.for_each_tile(&tiling, work, |tile, (mut part, fragments)| {
            for row in fragments.into_iter().filter_map(|one| waiting.add(self.rows, one)) {
                let [got, want] = &row.bytes;
                part.add_rows(&mut meter, [got, want], |at| row.positions.start + at);
            }
            take(tile, part)
        })
    }

    /// Measures the rows that lie within a tile, and returns its other cells.
    fn measure_within(
        &self,
        tiling: &Tiling<'_>,
        sides: [&Tensor<'_>; 2],
        tile: &Bounds,
        spare: &mut Spare,
    ) -> Result<(Part, Vec<Fragment>)> {
        let mut meter = RowMeter::new(self)?;
        let mut part = Part::default();
        let mut fragments = Vec::new();
        let width = tiling.rows.width_of(tile);
        tiling.read(sides, tile, spare, |cells| {
            for first in (0..cells.len()).step_by(width) {
                let start = cells.position(first);
                for positions in self.rows.cut(start..start + width) {
                    let within = first + (positions.start - start);
                    let bytes = cells.bytes(within..within + positions.len());
                    if self.rows.are_whole(&positions) {
                        part.add_rows(&mut meter, bytes, |at| positions.start + at);
                    } else {
                        fragments.push(Fragment { positions, bytes: bytes.map(<[u8]>::to_vec) });
                    }
                }
            }
        })?;
        Ok((part, fragments))
    }
}
