use std::cmp::Reverse;
use std::ops::Range;

use ratatui::layout::Rect;

use super::{Lattice, Sheet};
use crate::explorer::plane::{COLUMNS, Pair, ROWS};

/// With its label above it and a gap beside it.
const SMALLEST_PANEL: Pair<usize> = [2, 4];

/// One small heatmap for each index of an axis, or for a page of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Mosaic {
    pub axis: usize,
    pub indices: Range<usize>,
    across: usize,
    pitch: Pair<usize>,
    first: Lattice,
}

impl Mosaic {
    /// `None` if not even one panel fits.
    pub fn new(body: Rect, sheet: Sheet, axis: usize, len: usize, at: usize) -> Option<Self> {
        let room = [usize::from(body.height), usize::from(body.width.saturating_sub(1))];
        let most = [ROWS, COLUMNS].map(|side| room[side] / SMALLEST_PANEL[side]);
        let count = len.min(most[ROWS] * most[COLUMNS]);
        let start = at.checked_div(count)? * count;
        let arrange = |across: usize| {
            let pitch = [room[ROWS] / count.div_ceil(across), room[COLUMNS] / across];
            let area = Rect::new(
                body.x + 1,
                body.y + 1,
                pitch[COLUMNS] as u16 - 1,
                pitch[ROWS] as u16 - 1,
            );
            let first = Lattice::filling(area, sheet);
            let used = first.tracks([0, 0]).map(|track| track.dots());
            let pitch =
                [used[ROWS].div_ceil(2) + 1, (used[COLUMNS] + 1).max(SMALLEST_PANEL[COLUMNS])];
            Self { axis, indices: start..len.min(start + count), across, pitch, first }
        };
        // The most room for a cell along its more crowded side, and then along the other.
        let merit = |mosaic: &Self| {
            let tracks = mosaic.first.tracks([0, 0]);
            let [down, across] = [ROWS, COLUMNS].map(|side| {
                ((tracks[side].dots() as u128) << 64) / sheet.size[side].max(1) as u128
            });
            let empty_places = count.next_multiple_of(mosaic.across) - count;
            (down.min(across), down.max(across), Reverse(empty_places))
        };
        (count.div_ceil(most[ROWS])..=most[COLUMNS].min(count)).map(arrange).max_by_key(merit)
    }

    /// The label goes in the row above the lattice.
    pub fn panel(&self, index: usize) -> Lattice {
        let nth = index - self.indices.start;
        let mut panel = self.first;
        panel.area.y += (nth / self.across * self.pitch[ROWS]) as u16;
        panel.area.x += (nth % self.across * self.pitch[COLUMNS]) as u16;
        panel.area.height = self.pitch[ROWS] as u16 - 1;
        panel.area.width = self.pitch[COLUMNS] as u16 - 1;
        panel
    }
}
