use std::ops::Range;

use tensor_tui_core::Slice;
use tensor_tui_core::internal::Measure;

use crate::explorer::plane::is_within;
use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS, Window};
use crate::text::printable;

/// The user's place in a tensor. An axis that is not on screen is *fixed*, at the cursor's index.
///
/// Every method keeps these true:
/// 1. The cursor is within the shape, and 0 on an empty axis.
/// 2. Two different axes are on screen, or as many as the tensor has.
/// 3. `chosen`, `reduced`, `mosaic` and `rgb` name only fixed axes, and the last three never the same.
///
/// Its fields' names are keys of the saved view.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct View {
    shape: Vec<usize>,
    cursor: Vec<usize>,
    axes: Pair<Option<usize>>,
    /// The fixed axis that `[` and `]` step.
    chosen: Option<usize>,
    /// The spot at the top left of the screen.
    #[serde(rename = "origin")]
    top_left: Pair<usize>,
    /// Steps in from the fitted heatmap or plot.
    zoom: usize,
    measure: Measure,
    /// Whether the largest of a block is taken by sign, as suits logits and decibels.
    #[serde(default)]
    takes_highest: bool,
    /// Fixed axes that are reduced instead of indexed.
    reduced: Vec<usize>,
    /// A fixed axis of which the heatmap shows every index, each in a panel.
    #[serde(default)]
    mosaic: Option<usize>,
    /// A fixed axis whose indices the heatmap shows as red, green and blue.
    #[serde(default)]
    rgb: Option<usize>,
    /// Where a release that could show only one of those two has saved it. [`Self::fit`] moves it.
    #[serde(default, rename = "extra")]
    saved_extra: Option<(usize, Extra)>,
    /// The axes whose index 0 is drawn last.
    #[serde(default)]
    flipped: Vec<usize>,
    /// One for each axis, or none.
    names: Vec<String>,
    /// The corner of the selection that is opposite the cursor.
    anchor: Option<Pair<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
enum Extra {
    Mosaic,
    Rgb,
}

impl View {
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn cursor(&self) -> &[usize] {
        &self.cursor
    }

    pub fn axes(&self) -> Pair<Option<usize>> {
        self.axes
    }

    pub fn chosen(&self) -> Option<usize> {
        self.chosen
    }

    pub fn top_left(&self) -> Pair<usize> {
        self.top_left
    }

    pub fn zoom(&self) -> usize {
        self.zoom
    }

    /// One of `MEASURES`.
    pub fn measure(&self) -> (Measure, bool) {
        (self.measure, self.takes_highest)
    }

    pub fn reduced(&self) -> &[usize] {
        &self.reduced
    }

    pub fn mosaic(&self) -> Option<usize> {
        self.mosaic
    }

    pub fn rgb(&self) -> Option<usize> {
        self.rgb
    }

    /// Of the rows and the columns.
    pub fn flipped(&self) -> Pair<bool> {
        self.axes.map(|axis| axis.is_some_and(|axis| self.flipped.contains(&axis)))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn plane(&self) -> Plane {
        Plane::through(&self.cursor, self.axes, &self.shape)
    }

    /// The cursor's row and column in the plane.
    pub fn cell(&self) -> Pair<usize> {
        self.plane().cell_of(&self.cursor)
    }

    pub fn fixed_axes(&self) -> Vec<usize> {
        (0..self.shape.len()).filter(|axis| !self.axes.contains(&Some(*axis))).collect()
    }

    pub fn has_default_axes(&self) -> bool {
        self.axes == default_axes(&self.shape)
    }

    pub fn contains(&self, index: &[usize]) -> bool {
        is_within(index, &self.shape)
    }

    /// The plane, with all of each reduced axis.
    pub fn slice(&self) -> Slice {
        let mut items = self.plane().slice().items().to_vec();
        for &axis in &self.reduced {
            items[axis] = (..).into();
        }
        items.into_iter().collect()
    }

    pub fn selection(&self) -> Option<Pair<Range<usize>>> {
        let anchor = self.anchor?;
        let cell = self.cell();
        let span = |side: usize| anchor[side].min(cell[side])..anchor[side].max(cell[side]) + 1;
        Some([ROWS, COLUMNS].map(span))
    }

    /// The elements behind some cells of the plane.
    pub fn window(&self, cells: Pair<Range<usize>>) -> Window {
        let mut window: Window = self.cursor.iter().map(|at| *at..at + 1).collect();
        for (axis, cells) in self.axes.into_iter().zip(cells) {
            if let Some(axis) = axis {
                window[axis] = cells;
            }
        }
        for &axis in &self.reduced {
            window[axis] = 0..self.shape[axis];
        }
        window
    }

    pub fn plane_window(&self) -> Window {
        self.window(self.plane().size.map(|len| 0..len))
    }

    pub fn whole_window(&self) -> Window {
        self.shape.iter().map(|len| 0..*len).collect()
    }

    pub fn axis_name(&self, axis: usize) -> String {
        self.names.get(axis).map_or_else(|| format!("axis {axis}"), |name| printable(name))
    }

    /// Takes an axis's name or its number.
    pub fn axis_named(&self, name: &str) -> Result<usize, String> {
        let named = self.names.iter().position(|known| known == name);
        let numbered = name.parse().ok().filter(|axis| *axis < self.shape.len());
        named.or(numbered).ok_or_else(|| format!("there is no axis {name:?}"))
    }

    pub fn differs_only_in_scroll(&self, other: &Self) -> bool {
        *self == Self { top_left: self.top_left, ..other.clone() }
    }

    /// For a view that comes from outside. [`Self::fit`] mends what this does not check.
    pub fn is_consistent(&self) -> bool {
        let rank = self.shape.len();
        let shown: Vec<_> = self.axes.into_iter().flatten().collect();
        self.cursor.len() == rank
            && shown.len() == rank.min(2)
            && shown.iter().chain(&self.chosen).all(|axis| *axis < rank)
            && (rank < 2 || shown[0] != shown[1])
    }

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
        match self.saved_extra.take() {
            Some((axis, Extra::Mosaic)) => self.mosaic = Some(axis),
            Some((axis, Extra::Rgb)) => self.rgb = Some(axis),
            None => {}
        }
        if old.len() != shape.len() {
            self.reduced.clear();
            self.flipped.clear();
            self.mosaic = None;
            self.rgb = None;
            self.names.clear();
        }
        if old != shape {
            self.anchor = None;
        }
        self.repair();
    }

    /// Takes an index into this tensor.
    pub fn move_to(&mut self, index: Vec<usize>) {
        self.cursor = index;
    }

    /// Takes an index into a tensor of any shape.
    pub fn move_near(&mut self, index: Vec<usize>) {
        self.cursor = index;
        self.fit(&self.shape.clone());
    }

    pub fn go_to_cell(&mut self, cell: Pair<usize>) {
        self.cursor = self.plane().index_at(cell);
    }

    pub fn set_index(&mut self, axis: usize, at: usize) {
        self.cursor[axis] = at.min(self.shape[axis].saturating_sub(1));
    }

    pub fn step(&mut self, axis: usize, by: isize) {
        self.set_index(axis, self.cursor[axis].saturating_add_signed(by));
    }

    pub fn scroll_to(&mut self, top_left: Pair<usize>) {
        self.top_left = top_left;
    }

    pub fn set_zoom(&mut self, zoom: usize) {
        self.zoom = zoom;
    }

    pub fn set_measure(&mut self, measure: (Measure, bool)) {
        (self.measure, self.takes_highest) = measure;
    }

    pub fn select_from(&mut self, cell: Pair<usize>) {
        self.anchor = Some(cell);
    }

    pub fn clear_selection(&mut self) {
        self.anchor = None;
    }

    /// Takes one name for each axis, or none.
    pub fn name_axes(&mut self, typed: &str) -> Result<(), String> {
        let names: Vec<_> =
            typed.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
        if !names.is_empty() && names.len() != self.shape.len() {
            return Err(format!("give {} names, one for each axis", self.shape.len()));
        }
        self.names = names;
        Ok(())
    }

    /// An axis that is on screen cannot be chosen.
    pub fn choose(&mut self, axis: usize) {
        if self.fixed_axes().contains(&axis) {
            self.chosen = Some(axis);
        }
    }

    pub fn choose_next(&mut self, by: isize) {
        let fixed = self.fixed_axes();
        if let Some(nth) = fixed.iter().position(|axis| Some(*axis) == self.chosen) {
            let next = (nth as isize + by).rem_euclid(fixed.len() as isize);
            self.chosen = Some(fixed[next as usize]);
        }
    }

    pub fn transpose(&mut self) {
        self.axes.swap(ROWS, COLUMNS);
        self.top_left.swap(ROWS, COLUMNS);
        if let Some(anchor) = &mut self.anchor {
            anchor.swap(ROWS, COLUMNS);
        }
    }

    /// Shows `axis` along one side of the screen.
    pub fn assign(&mut self, side: usize, axis: usize) {
        if self.axes[1 - side] == Some(axis) {
            self.transpose();
        }
        self.axes[side] = Some(axis);
        self.anchor = None;
        self.repair();
    }

    pub fn toggle_flipped(&mut self, axis: usize) {
        if self.flipped.contains(&axis) {
            self.flipped.retain(|other| *other != axis);
        } else {
            self.flipped.push(axis);
        }
    }

    /// Takes a fixed axis.
    pub fn toggle_reduced(&mut self, axis: usize) {
        let was_reduced = self.reduced.contains(&axis);
        self.free(axis);
        if !was_reduced {
            self.reduced.push(axis);
        }
    }

    pub fn reduce_nothing(&mut self) {
        self.reduced.clear();
    }

    /// Takes a fixed axis.
    pub fn show_mosaic(&mut self, axis: usize) {
        self.free(axis);
        self.mosaic = Some(axis);
        self.zoom = 0;
    }

    /// If `axis` is on screen, the last two other axes take the screen.
    pub fn show_rgb(&mut self, axis: usize) {
        self.free(axis);
        self.rgb = Some(axis);
        self.zoom = 0;
        if self.axes.contains(&Some(axis)) {
            let mut others = (0..self.shape.len()).rev().filter(|other| *other != axis);
            let columns = others.next();
            self.axes = [others.next(), columns];
            self.anchor = None;
            self.repair();
        }
    }

    /// Shows only the cursor's index of a fixed axis again.
    pub fn free(&mut self, axis: usize) {
        self.reduced.retain(|other| *other != axis);
        self.mosaic.take_if(|other| *other == axis);
        self.rgb.take_if(|other| *other == axis);
    }

    /// The longest fixed axis of which only one index is shown.
    pub fn longest_free_axis(&self) -> Option<usize> {
        let is_free = |axis: &usize| {
            !self.reduced.contains(axis) && ![self.mosaic, self.rgb].contains(&Some(*axis))
        };
        self.fixed_axes().into_iter().filter(is_free).max_by_key(|axis| self.shape[*axis])
    }

    /// Restores the third invariant, after the axes on screen have changed.
    fn repair(&mut self) {
        let fixed = self.fixed_axes();
        self.reduced.retain(|axis| fixed.contains(axis));
        self.rgb = self.rgb.filter(|axis| fixed.contains(axis) && self.shape[*axis] >= 3);
        let is_possible = |axis: &usize| fixed.contains(axis) && self.shape[*axis] >= 1;
        self.mosaic = self.mosaic.filter(|axis| is_possible(axis) && self.rgb != Some(*axis));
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
