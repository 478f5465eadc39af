//! Saying where the hits are.
//!
//! Shapes are guessed from a sample of the hits, and then measured by exact counts, so memory does
//! not depend on how many hits there are.

mod evidence;
mod region;
mod triangle;
mod union;

use std::fmt;
use std::ops::ControlFlow;

use crate::{Hits, Result, Slice};
use evidence::Evidence;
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
        /// How many more hits there are than it has cells.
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
        let mut block = None;
        let hull = Region::around(&evidence.sample);
        if evidence.could_fill(&hull, MOSTLY_FULL) {
            block = evidence.describe(&[evidence.grown(hull, true)?])?;
        }
        let is_full = |least| move |pattern: &Pattern| matches!(pattern, Pattern::Slices { fill, .. } if *fill >= least);
        let pattern = match block
            .take_if(|block| is_full(NEARLY_FULL)(block))
            .or_else(|| triangle::find(&evidence))
        {
            None => match union::find(&evidence, false)? {
                exact @ Some(_) => exact,
                None => union::find(&evidence, true)?
                    .filter(is_full(union::LEAST_FILL))
                    .or(block.filter(is_full(MOSTLY_FULL))),
            },
            found => found,
        };
        // A triangle is only fitted, so the exact count of a mask overrules it.
        let is_vague = |masked: usize| match pattern {
            Some(Pattern::Triangle { outside, .. }) => masked != self.count() - outside,
            _ => true,
        };
        let is_exact = matches!(pattern, Some(Pattern::Slices { fill: 1.0, .. }));
        let middle = &evidence.sample[evidence.sample.len() / 2];
        if !is_exact
            && self.source().get(middle)?.to_f64() == Some(f64::NEG_INFINITY)
            && let Some(strays) = self.source().strays_beside_mask(|| ControlFlow::Continue(()))?
            && 2 * strays.masked > self.count()
            && is_vague(strays.masked)
        {
            return Ok(Some(Pattern::Mask { outside: self.count().saturating_sub(strays.masked) }));
        }
        Ok(Some(pattern.unwrap_or(Pattern::Scattered)))
    }
}

impl Pattern {
    /// The slices joined by `|`, if that is what the pattern is.
    #[doc(hidden)]
    pub fn slices(&self) -> Option<String> {
        let Self::Slices { slices, .. } = self else { return None };
        Some(slices.iter().map(Slice::to_string).collect::<Vec<_>>().join(" | "))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Slices { fill, outside, .. } => {
                f.write_str(&self.slices().unwrap_or_default())?;
                if *fill < 1.0 {
                    write!(f, ", {}% full", (fill * 100.0).floor())?;
                }
                if *outside > 0 { write!(f, ", and {outside} elsewhere") } else { Ok(()) }
            }
            Self::Triangle { axes: [rows, columns], diagonals, within, outside } => {
                let shape = match diagonals {
                    [Some(_), None] => "upper triangle",
                    [None, Some(_)] => "lower triangle",
                    _ => "diagonal",
                };
                write!(f, "{shape} of axes {rows} and {columns}")?;
                let is_everywhere = within.items().iter().all(|item| *item == (..).into());
                if !is_everywhere {
                    write!(f, " in {within}")?;
                }
                if *outside > 0 { write!(f, ", and {outside} elsewhere") } else { Ok(()) }
            }
            Self::Mask { outside: 0 } => f.write_str("a mask of triangles and columns"),
            Self::Mask { outside } => {
                write!(f, "a mask of triangles and columns, and {outside} elsewhere")
            }
            Self::Scattered => f.write_str("scattered"),
        }
    }
}
