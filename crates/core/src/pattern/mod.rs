//! Saying where the hits are.
//!
//! Shapes are guessed from a sample of the hits, and then measured by exact counts, so memory does
//! not depend on how many hits there are.

mod blob;
mod evidence;
mod lines;
mod region;
mod triangle;
mod union;

use std::fmt;
use std::ops::ControlFlow;

use crate::{Hits, Result, Slice};
use evidence::{Evidence, MOST_OUTSIDE};
pub use lines::LineKind;
use region::Region;

/// One block with this few holes needs no better description.
const NEARLY_FULL: f64 = 0.95;
/// One block this full is still better than "scattered".
const MOSTLY_FULL: f64 = 0.7;

/// The shape that some hits form. It prints as NumPy slices where it can, and otherwise in words.
///
/// ```
/// # use tensor_tui_core::Tensor;
/// let tensor = Tensor::from_vec((0..400).collect::<Vec<i32>>(), &[4, 100])?;
/// let pattern = tensor.check_with(|x: i32| x % 100 % 32 == 31)?.pattern()?;
/// assert_eq!(pattern.unwrap().to_string(), "[:, 31::32]");
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Pattern {
    /// A few slices hold all the hits, or nearly all.
    #[non_exhaustive]
    Slices {
        /// Each names every axis. They may overlap.
        slices: Vec<Slice>,
        /// The share of their union that is hits.
        fill: f64,
        /// The number of hits that lie outside them.
        outside: usize,
    },
    /// The hits fill one side of a diagonal, or the diagonal itself.
    #[non_exhaustive]
    Triangle {
        /// The axes of its rows and of its columns.
        axes: [usize; 2],
        /// The least and the greatest `column - row`. An open side is `None`.
        diagonals: [Option<isize>; 2],
        /// The indices of the other axes at which it appears.
        within: Slice,
        /// The share of its cells that is hits.
        fill: f64,
        /// The number of hits that lie outside it.
        outside: usize,
    },
    /// Most fill whole rows, columns or planes that no few slices describe.
    #[non_exhaustive]
    Lines {
        /// Which of those they are.
        #[doc(hidden)]
        kind: LineKind,
        /// How many are whole.
        count: usize,
        /// The first few, in row-major order.
        first: Vec<Slice>,
        /// The number of other hits.
        outside: usize,
    },
    /// Most are -Inf in a mask of triangles and columns that has no simpler description.
    #[non_exhaustive]
    Mask {
        /// The number of other hits.
        outside: usize,
    },
    /// They form no simple shape.
    Scattered,
}

impl Hits<'_> {
    /// The shape that the hits form, or `None` if there are none. It may scan parts of the tensor again.
    pub fn pattern(&self) -> Result<Option<Pattern>> {
        if self.count() == 0 {
            return Ok(None);
        }
        let evidence = Evidence::gather(self)?;
        let pattern = best_description(&evidence)?;
        // A triangle that is the whole mask says more than the word does.
        let is_vague = |masked: usize| match pattern {
            Some(Pattern::Triangle { outside, .. }) => masked != self.count() - outside,
            _ => true,
        };
        let is_exact = matches!(pattern, Some(Pattern::Slices { fill: 1.0, .. }));
        let middle = &evidence.sample[evidence.sample.len() / 2];
        if !is_exact
            && self.source().get(middle)?.to_f64() == Some(f64::NEG_INFINITY)
            && let Some(strays) = self.strays_beside_mask(|| ControlFlow::Continue(()))?
            && 2 * strays.masked > self.count()
            && is_vague(strays.masked)
        {
            return Ok(Some(Pattern::Mask { outside: self.count().saturating_sub(strays.masked) }));
        }
        Ok(Some(pattern.unwrap_or(Pattern::Scattered)))
    }
}

/// From the most exact to the vaguest.
fn best_description(evidence: &Evidence<'_>) -> Result<Option<Pattern>> {
    let hull = Region::around(&evidence.sample);
    let mut block = None;
    if evidence.could_fill(&hull, MOSTLY_FULL) {
        block = evidence.describe(&[evidence.grown(hull, true)?])?;
    }
    if block.as_ref().is_some_and(|block| block.fill() >= NEARLY_FULL) {
        return Ok(block);
    }
    if let Some(triangle) = triangle::find(evidence)? {
        return Ok(Some(triangle));
    }
    if let Some(exact) = union::find(evidence, false)? {
        return Ok(Some(exact));
    }
    let lines = lines::find(evidence)?;
    let most_outside = (MOST_OUTSIDE * evidence.total as f64) as usize;
    if lines.as_ref().is_some_and(|lines| lines.outside() <= most_outside) {
        return Ok(lines);
    }
    let union = union::find(evidence, true)?.filter(|union| union.fill() >= union::LEAST_FILL);
    let rough = union.or(block.filter(|block| block.fill() >= MOSTLY_FULL));
    if rough.as_ref().is_some_and(|rough| rough.outside() == 0) {
        return Ok(rough);
    }
    // Slices that cut off the edge of a round shape leave out hits that its box holds.
    let blob = blob::find(evidence)?;
    Ok(match (rough, blob) {
        (Some(rough), Some(blob))
            if blob.outside() < rough.outside() && blob.fill() >= MOSTLY_FULL =>
        {
            Some(blob)
        }
        (rough, blob) => rough.or(lines).or(blob),
    })
}

impl Pattern {
    /// The share of the cells that it names that is hits.
    fn fill(&self) -> f64 {
        match self {
            Self::Slices { fill, .. } | Self::Triangle { fill, .. } => *fill,
            Self::Lines { .. } | Self::Mask { .. } | Self::Scattered => 1.0,
        }
    }

    fn outside(&self) -> usize {
        match self {
            Self::Slices { outside, .. }
            | Self::Triangle { outside, .. }
            | Self::Lines { outside, .. }
            | Self::Mask { outside } => *outside,
            Self::Scattered => 0,
        }
    }

    /// The slices joined by `|`, if that is what the pattern is.
    #[doc(hidden)]
    pub fn slices(&self) -> Option<String> {
        let Self::Slices { slices, .. } = self else { return None };
        Some(slices.iter().map(Slice::to_string).collect::<Vec<_>>().join(" | "))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_whole = |slice: &Slice| slice.items().iter().all(|item| *item == (..).into());
        if self.fill() < 1.0 {
            write!(f, "{}% of ", (self.fill() * 100.0).floor())?;
        }
        match self {
            Self::Slices { slices, .. } if self.fill() < 1.0 && slices.iter().all(is_whole) => {
                f.write_str("all values")?
            }
            Self::Slices { .. } => f.write_str(&self.slices().unwrap_or_default())?,
            Self::Triangle { axes: [rows, columns], diagonals, within, .. } => {
                let shape = match diagonals {
                    [Some(_), None] => "upper triangle",
                    [None, Some(_)] => "lower triangle",
                    _ => "diagonal",
                };
                let article = if self.fill() < 1.0 { "the " } else { "" };
                write!(f, "{article}{shape} of axes {rows} and {columns}")?;
                if !is_whole(within) {
                    write!(f, " in {within}")?;
                }
            }
            Self::Lines { kind, count, first, .. } => lines::write(f, *kind, *count, first)?,
            Self::Mask { .. } => f.write_str("a mask of triangles and columns")?,
            Self::Scattered => f.write_str("scattered")?,
        }
        if self.outside() > 0 {
            write!(f, ", and {} elsewhere", self.outside())?;
        }
        Ok(())
    }
}
