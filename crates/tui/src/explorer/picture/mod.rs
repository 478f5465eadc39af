//! The body of the screen: the slice as numbers, as a heatmap or as a plot, and its colours.

pub mod action;
pub mod body;
pub mod cells;
pub mod draw;
pub mod fine;
mod fine_reduction;
pub mod marking;
pub mod mouse;
pub mod perform;
mod pixels;
pub mod reduction;
mod rendering;
mod row_scales;
mod scales;
mod spread;
pub mod tiles;
mod typed;

use tensor_tui_core::internal::Measure;

use super::plane::Pair;
use crate::colour::Scaling;
use marking::Marks;

/// Seventeen significant digits tell any two float64 values apart.
const MOST_DIGITS: usize = 17;
const FEWEST_DIGITS: usize = 2;

/// Each measure, and whether the largest is taken by sign and not by magnitude.
pub const MEASURES: [((Measure, bool), &str); 5] = [
    ((Measure::Largest, false), "largest"),
    ((Measure::Largest, true), "highest"),
    ((Measure::Rms, false), "rms"),
    ((Measure::Mean, false), "mean"),
    ((Measure::Zeros, false), "zeros"),
];

pub const SCALINGS: [(Scaling, &str); 5] = [
    (Scaling::Auto, "auto"),
    (Scaling::Log, "log"),
    (Scaling::Linear, "linear"),
    (Scaling::MinMax, "min-max"),
    (Scaling::Rows, "rows"),
];

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    Numbers,
    Heatmap,
    Plot,
}

/// How the values are shown. What depends on a tensor's axes is in the navigation's view.
#[derive(Debug, Clone, Copy)]
pub struct Picture {
    mode: Mode,
    /// Significant digits of a float in the grid.
    digits: usize,
    scaling: Scaling,
    marks: Marks,
    shows_bits: bool,
    /// Borders are drawn around blocks of this many rows and columns.
    tile: Option<Pair<usize>>,
    /// Whether the reference is shown beside the result, where there is room.
    wants_twin: bool,
    /// The widest integer or text met in this tensor. It never shrinks, so columns stay put.
    widest_value: usize,
}

impl Default for Picture {
    fn default() -> Self {
        Self {
            mode: Mode::Numbers,
            digits: 4,
            scaling: Scaling::Auto,
            marks: Marks::Auto,
            shows_bits: false,
            tile: None,
            wants_twin: false,
            widest_value: 0,
        }
    }
}

impl Picture {
    /// Takes up how an earlier stop was shown.
    pub fn restore(&mut self, mode: Mode, digits: usize, wants_twin: bool) {
        self.mode = mode;
        self.set_digits(digits);
        self.wants_twin = wants_twin;
    }

    fn set_digits(&mut self, digits: usize) {
        self.digits = digits.clamp(FEWEST_DIGITS, MOST_DIGITS);
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
    }

    pub fn make_room_for(&mut self, width: usize) {
        self.widest_value = self.widest_value.max(width);
    }

    pub fn forget_widths(&mut self) {
        self.widest_value = 0;
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn digits(&self) -> usize {
        self.digits
    }

    pub fn scaling(&self) -> Scaling {
        self.scaling
    }

    pub fn marks(&self) -> Marks {
        self.marks
    }

    pub fn shows_bits(&self) -> bool {
        self.shows_bits
    }

    pub fn tile(&self) -> Option<Pair<usize>> {
        self.tile
    }

    pub fn wants_twin(&self) -> bool {
        self.wants_twin
    }

    /// The most spots that the body scrolls by before it centres the cursor. A heatmap or a plot
    /// is scanned afresh when it moves, so it moves seldom and far.
    pub fn longest_scroll(&self) -> usize {
        usize::from(self.mode == Mode::Numbers)
    }
}
