//! What each task is asked. A *position* numbers an element of the view, from 0.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Check;
use crate::scan::Measure;

/// A scan over some positions, as one task. Its own arguments stand beside `positions`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Span<F> {
    #[serde(flatten)]
    pub fold: F,
    pub positions: Range<usize>,
}

/// `read_runs`: the elements at some ranges of row-major positions.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadRuns {
    pub runs: Vec<Range<usize>>,
}

/// `count`: the number of hits in each chunk that the positions touch.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Count {
    pub check: Check,
}

/// `find`: the positions of some hits.
#[derive(Serialize, Deserialize)]
pub(crate) struct Find {
    pub check: Check,
    /// Each is a chunk, and the numbers of some hits within it.
    pub wanted: Vec<(usize, Range<usize>)>,
}

/// `count_diagonals`: the number of hits between two diagonals.
///
/// Its positions are in row-major order, which the caller has made the order of storage.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CountDiagonals {
    pub check: Check,
    /// The axes of the rows and of the columns.
    pub axes: [usize; 2],
    /// The least and the greatest `column - row` that counts. An open side is `None`.
    pub diagonals: [Option<isize>; 2],
}

/// `summarise`: counts, extremes and moments.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Summarise {}

/// `histogram`: the same, and the values counted by the leading bits of a float32.
///
/// It brings values to where those bits tell them apart: `(value - centre) * scale`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub centre: f64,
    pub scale: f64,
}

/// `largest`: the ordinary values of the largest magnitude.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Largest {
    pub count: usize,
}

/// `reduce`: one bin for each block of elements.
///
/// Its positions are in row-major order, which the caller has made the order of storage.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reduce {
    pub block: Vec<usize>,
    pub measure: Measure,
    pub check: Check,
}

/// `sort_neg_inf`: which -Inf values belong to a mask, and which are strays.
#[derive(Serialize, Deserialize)]
pub(crate) struct FindStrays {
    pub planes: Range<usize>,
    /// Whether the lower left and the upper right cell count as triangles by themselves.
    pub corners: [bool; 2],
}
