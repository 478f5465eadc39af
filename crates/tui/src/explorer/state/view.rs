use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS};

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
        self.repair_chosen();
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
    }

    /// Shows `axis` along one side of the screen.
    pub fn assign(&mut self, side: usize, axis: usize) {
        if self.axes[1 - side] == Some(axis) {
            self.transpose();
        }
        self.axes[side] = Some(axis);
        self.repair_chosen();
    }

    pub fn repair_chosen(&mut self) {
        let fixed = self.fixed_axes();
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
