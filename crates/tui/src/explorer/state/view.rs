use std::ops::Range;

use tensor_tui_core::Slice;
use tensor_tui_core::internal::Measure;

use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS};
use crate::explorer::query::Window;
use crate::text::printable;

/// The user's place in a tensor. The cursor gives every fixed index as well.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct View {
    pub shape: Vec<usize>,
    /// Within the shape, and 0 on an empty axis.
    pub cursor: Vec<usize>,
    pub axes: Pair<Option<usize>>,
    /// The fixed axis that `[` and `]` step.
    pub chosen: Option<usize>,
    /// The spot at the top left of the screen.
    pub origin: Pair<usize>,
    /// Steps in from the fitted heatmap or plot.
    pub zoom: usize,
    pub measure: Measure,
    /// Fixed axes that are reduced instead of indexed.
    pub reduced: Vec<usize>,
    /// A fixed axis of which the heatmap shows every index.
    pub extra: Option<(usize, Extra)>,
    /// One for each axis, or none.
    pub names: Vec<String>,
    /// The corner of the selection that is opposite the cursor.
    pub anchor: Option<Pair<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Extra {
    Mosaic,
    Rgb,
}

impl View {
    /// Keeps as much of the place as the new shape allows, matching axes from the last.
    pub fn fit(&mut self, shape: &[usize]) {
        let old = std::mem::replace(&mut self.shape, shape.to_vec());
        let mut kept = self.cursor.iter().rev();
        let clamp = |len: &usize| kept.next().map_or(0, |at| (*at).min(len.saturating_sub(1)));
        self.cursor = shape.iter().rev().map(clamp).collect();
        self.cursor.reverse();
        if old.len() != shape.len() || self.axes == default_axes(&old) {
            self.axes = default_axes(shape);
        }
        if old.len() != shape.len() {
            (self.reduced, self.extra, self.names) = Default::default();
        }
        self.anchor = self.anchor.filter(|_| old == shape);
        self.repair();
    }

    /// For a view that comes from outside.
    pub fn is_consistent(&self) -> bool {
        let rank = self.shape.len();
        let shown: Vec<_> = self.axes.into_iter().flatten().collect();
        self.cursor.len() == rank
            && shown.len() == rank.min(2)
            && shown.iter().chain(&self.chosen).all(|axis| *axis < rank)
            && (rank < 2 || shown[0] != shown[1])
    }

    /// The plane, with all of each reduced axis.
    pub fn slice(&self) -> Slice {
        let mut items = self.plane().slice().items().to_vec();
        self.reduced.iter().for_each(|&axis| items[axis] = (..).into());
        items.into_iter().collect()
    }

    pub fn has_default_axes(&self) -> bool {
        self.axes == default_axes(&self.shape)
    }

    pub fn axis_name(&self, axis: usize) -> String {
        self.names.get(axis).map_or_else(|| format!("axis {axis}"), |name| printable(name))
    }

    pub fn selection(&self) -> Option<Pair<Range<usize>>> {
        let (anchor, cell) = (self.anchor?, self.cell());
        Some(
            [ROWS, COLUMNS]
                .map(|side| anchor[side].min(cell[side])..anchor[side].max(cell[side]) + 1),
        )
    }

    /// The elements behind some cells of the plane, as a range along every axis.
    pub fn window(&self, cells: Pair<Range<usize>>) -> Window {
        let mut window: Window = self.cursor.iter().map(|at| *at..at + 1).collect();
        for (axis, cells) in self.axes.into_iter().zip(cells) {
            axis.into_iter().for_each(|axis| window[axis] = cells.clone());
        }
        self.reduced.iter().for_each(|&axis| window[axis] = 0..self.shape[axis]);
        window
    }

    pub fn plane(&self) -> Plane {
        Plane::through(&self.cursor, self.axes, &self.shape)
    }

    pub fn cell(&self) -> Pair<usize> {
        self.plane().cell_of(&self.cursor)
    }

    pub fn go_to_cell(&mut self, cell: Pair<usize>) {
        self.cursor = self.plane().index_at(cell);
    }

    pub fn step(&mut self, axis: usize, by: isize) {
        let last = self.shape[axis].saturating_sub(1);
        self.cursor[axis] = self.cursor[axis].saturating_add_signed(by).min(last);
    }

    pub fn fixed_axes(&self) -> Vec<usize> {
        (0..self.shape.len()).filter(|axis| !self.axes.contains(&Some(*axis))).collect()
    }

    pub fn choose_next(&mut self, by: isize) {
        let fixed = self.fixed_axes();
        if let Some(place) = fixed.iter().position(|axis| Some(*axis) == self.chosen) {
            self.chosen =
                Some(fixed[(place as isize + by).rem_euclid(fixed.len() as isize) as usize]);
        }
    }

    pub fn transpose(&mut self) {
        self.axes.swap(ROWS, COLUMNS);
        self.origin.swap(ROWS, COLUMNS);
        self.anchor.iter_mut().for_each(|anchor| anchor.swap(ROWS, COLUMNS));
    }

    /// Shows `axis` along one side of the screen.
    pub fn assign(&mut self, side: usize, axis: usize) {
        if self.axes[1 - side] == Some(axis) {
            self.transpose();
        }
        (self.axes[side], self.anchor) = (Some(axis), None);
        self.repair();
    }

    /// Drops what only a fixed axis can be, from the axes that are not.
    pub fn repair(&mut self) {
        let fixed = self.fixed_axes();
        self.reduced.retain(|axis| fixed.contains(axis));
        let can_be = |(axis, extra): &(usize, Extra)| {
            fixed.contains(axis) && self.shape[*axis] >= if *extra == Extra::Rgb { 3 } else { 1 }
        };
        self.extra = self.extra.filter(can_be);
        if !self.chosen.is_some_and(|axis| fixed.contains(&axis) && self.shape[axis] > 1) {
            let steppable = fixed.iter().rev().find(|axis| self.shape[**axis] > 1);
            self.chosen = steppable.or(fixed.last()).copied();
        }
    }
}

/// The last two axes, passing over those of length 1 while there are others to show.
fn default_axes(shape: &[usize]) -> Pair<Option<usize>> {
    let rank = shape.len();
    let long: Vec<_> = (0..rank).filter(|axis| shape[*axis] != 1).collect();
    match long[..] {
        [.., rows, columns] => [Some(rows), Some(columns)],
        [only] if only + 2 < rank => [Some(only), Some(rank - 1)],
        _ => [rank.checked_sub(2), rank.checked_sub(1)],
    }
}
