//! Telling -Inf that was put there on purpose from -Inf that is trouble.

use std::ops::{ControlFlow, Range};

use serde::{Deserialize, Serialize};

use super::in_parallel;
use super::mask_plane::{NEG_INF, Plane};
use super::reals::{BATCH, Decoder, Reals};
use super::tally::Float;
use crate::layout::unravel;
use crate::task::Task;
use crate::wire::arguments::FindStrays;
use crate::wire::{garbled, replies, sum_to_at_most};
use crate::{Error, Result, Tensor};

const MOST_LISTED: usize = 4096;
const WIDEST_PLANE: usize = 1 << 24;
const ELEMENTS_PER_TASK: usize = 1 << 24;
/// How many elements a thread reads at a time.
const STEP: usize = 1 << 18;
/// The rows that are read at each end of a plane. By chance, a column is seldom -Inf in all 32.
const EDGE_ROWS: usize = 16;

/// The -Inf values that lie outside a tensor's mask. Made by [`Tensor::strays_beside_mask`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Strays {
    /// How many -Inf values the mask has.
    pub masked: usize,
    /// How many lie outside it.
    pub count: usize,
    /// The indices of the first 4,096, in row-major order.
    pub first: Vec<Vec<usize>>,
}

impl Tensor<'_> {
    /// `None` unless most of the -Inf values form a mask.
    ///
    /// In each plane of the last two axes that are longer than 1, a mask consists of whole columns
    /// and of the triangles beyond two diagonals. That covers padding, causal and sliding-window
    /// masks, and any mix of them. In a shape such as `[batch, 1, 1, keys]` it is the ends of each row.
    ///
    /// `proceed` is called every few megabytes, and can cancel the work.
    #[doc(hidden)]
    pub fn strays_beside_mask(
        &self,
        mut proceed: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Option<Strays>> {
        let Some([height, width]) = plane_of(self) else { return Ok(None) };
        let count = self.len() / (height * width);
        let step = (ELEMENTS_PER_TASK / (height * width)).max(1);
        let mut all = StrayCount::default();
        let corners = masked_corners(self, [height, width])?;
        if edges_rule_out_masks(self, &Plane::new(height, width, corners), &mut proceed)? {
            return self.confirm().map(|()| None);
        }
        for first in (0..count).step_by(step) {
            let task = FindStrays { planes: first..count.min(first + step), corners };
            let part = if !self.is_remote() {
                task.count(self, &mut proceed)?
            } else if proceed().is_break() {
                return Err(Error::Cancelled);
            } else {
                self.perform(&task)?
            };
            all.merge(part);
        }
        self.confirm()?;
        let first = all.first.into_iter().map(|position| unravel(position, self.shape())).collect();
        Ok((all.masked > all.strays).then_some(Strays {
            masked: all.masked,
            count: all.strays,
            first,
        }))
    }
}

fn plane_of(tensor: &Tensor<'_>) -> Option<[usize; 2]> {
    let mut long = tensor.shape().iter().copied().rev().filter(|len| *len != 1);
    let (width, height) = match *tensor.shape() {
        [.., _, 1, width @ (2..)] => (width, 1),
        _ => (long.next()?, long.next()?),
    };
    (tensor.dtype().is_float() && !tensor.is_empty() && width <= WIDEST_PLANE)
        .then_some([height, width])
}

/// Whether the lower left and the upper right cell count as triangles, as in a causal mask of two tokens.
/// One cell could be chance, so the first and the last plane must agree, or the shape be that of attention.
fn masked_corners(tensor: &Tensor<'_>, [height, width]: [usize; 2]) -> Result<[bool; 2]> {
    let last_plane = tensor.len() - height * width;
    let is_non_finite = |position: usize| {
        Ok(tensor.get(&unravel(position, tensor.shape()))?.to_f64().is_some_and(|x| !x.is_finite()))
    };
    let is_masked = |corner: usize| -> Result<bool> {
        let may_be = last_plane > 0 || tensor.shape().len() >= 4;
        Ok(may_be && is_non_finite(corner)? && is_non_finite(last_plane + corner)?)
    };
    Ok([is_masked((height - 1) * width)?, is_masked(width - 1)?])
}

/// A mask reaches the first or the last rows of its plane, so reading only those can show that there is none.
fn edges_rule_out_masks(
    tensor: &Tensor<'_>,
    empty: &Plane,
    proceed: &mut dyn FnMut() -> ControlFlow<()>,
) -> Result<bool> {
    let (height, width) = (empty.height, empty.width());
    // Small planes are read whole as quickly, and a paused program would have to send its rows.
    if empty.area() <= STEP || height < 8 * EDGE_ROWS || tensor.is_remote() {
        return Ok(false);
    }
    for start in (0..tensor.len()).step_by(empty.area()) {
        proceed().continue_value().ok_or(Error::Cancelled)?;
        let mut plane = empty.clone();
        for top in [0, height - EDGE_ROWS] {
            let first = start + top * width;
            plane.add(top, &depths_of(tensor, first..first + EDGE_ROWS * width)?);
        }
        if plane.may_have_mask() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "replies::Strays", into = "replies::Strays")]
pub(crate) struct StrayCount {
    masked: usize,
    strays: usize,
    /// Row-major positions.
    first: Vec<usize>,
}

impl From<StrayCount> for replies::Strays {
    fn from(StrayCount { masked, strays, first }: StrayCount) -> Self {
        Self { masked, strays, first }
    }
}

impl From<replies::Strays> for StrayCount {
    fn from(replies::Strays { masked, strays, first }: replies::Strays) -> Self {
        Self { masked, strays, first }
    }
}

impl Task for FindStrays {
    const NAME: &'static str = "sort_neg_inf";
    type Reply = StrayCount;

    fn allows(&self, tensor: &Tensor<'_>, counted: &StrayCount) -> bool {
        sum_to_at_most([counted.masked, counted.strays], tensor.len())
            && counted.first.iter().all(|position| *position < tensor.len())
    }

    fn run(&self, tensor: &Tensor<'_>) -> Result<StrayCount> {
        self.count(tensor, &mut || ControlFlow::Continue(()))
    }
}

impl FindStrays {
    fn count(
        &self,
        tensor: &Tensor<'_>,
        proceed: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<StrayCount> {
        let size = plane_of(tensor).filter(|[h, w]| self.planes.end <= tensor.len() / (h * w));
        let [height, width] = size.ok_or_else(|| garbled("the planes are out of bounds"))?;
        let empty = Plane::new(height, width, self.corners);
        let mut counted = StrayCount::default();
        // Rows that run across the storage are read in runs as long as there are rows.
        let is_turned = tensor.before_reshape().as_ref().unwrap_or(tensor).layout().is_turned();
        let step = if is_turned { 4 * STEP } else { STEP };
        if empty.area() > step {
            for number in self.planes.clone() {
                counted.add_large_plane(
                    tensor,
                    number * empty.area(),
                    &empty,
                    step.div_ceil(width),
                    proceed,
                )?;
            }
        } else {
            let work = |planes| StrayCount::of_small_planes(tensor, planes, empty.clone());
            in_parallel(self.planes.clone(), step / empty.area(), work, |_, part| {
                counted.merge(part);
                proceed()
            })?;
        }
        Ok(counted)
    }
}

impl StrayCount {
    fn merge(&mut self, next: Self) {
        self.masked = self.masked.saturating_add(next.masked);
        self.strays = self.strays.saturating_add(next.strays);
        self.first.extend(next.first.into_iter().take(MOST_LISTED - self.first.len()));
    }

    fn add_stray(&mut self, position: usize) {
        self.strays += 1;
        self.first.extend((self.first.len() < MOST_LISTED).then_some(position));
    }

    fn of_small_planes(
        tensor: &Tensor<'_>,
        planes: Range<usize>,
        mut plane: Plane,
    ) -> Result<Self> {
        let (area, start) = (plane.area(), planes.start * plane.area());
        let depths = depths_of(tensor, start..planes.end * area)?;
        let mut counted = Self::default();
        let mut next = 0;
        while let Some(skipped) = memchr::memchr(NEG_INF, &depths[next..]) {
            let at = next + skipped;
            let first = at - at % area;
            next = first + area;
            // A lone low value is a mask only as a whole column or as a corner.
            let is_alone = depths[first..next].iter().filter(|depth| **depth > 0).nth(1).is_none();
            if is_alone && !plane.may_mask_one_cell() {
                counted.add_stray(start + at);
                continue;
            }
            plane.clear();
            plane.add(0, &depths[first..next]);
            let before = counted.strays;
            if plane.unmasked() > 0 {
                plane
                    .strays_in(0, &depths[first..next])
                    .for_each(|at| counted.add_stray(start + first + at));
            }
            counted.masked += plane.neg_infs - (counted.strays - before);
        }
        Ok(counted)
    }

    /// One pass finds the mask, and a second the strays, for as long as there is more to learn.
    fn add_large_plane(
        &mut self,
        tensor: &Tensor<'_>,
        start: usize,
        empty: &Plane,
        rows_at_once: usize,
        proceed: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<()> {
        let (height, width) = (empty.height, empty.width());
        let mut plane = empty.clone();
        let depths = |rows: &Range<usize>| {
            depths_of(tensor, start + rows.start * width..start + rows.end * width)
        };
        let survey = |rows: Range<usize>| {
            let mut part = empty.clone();
            part.add(rows.start, &depths(&rows)?);
            Ok(part)
        };
        in_parallel(0..height, rows_at_once, survey, |_, part| {
            plane.merge(&part);
            proceed()
        })?;
        let is_count_known = plane.lows == plane.neg_infs;
        let mut found = Self::default();
        for top in (0..height).step_by(rows_at_once) {
            let is_list_full = self.first.len() + found.first.len() >= MOST_LISTED;
            if plane.neg_infs == 0
                || found.strays >= plane.unmasked()
                || (is_count_known && is_list_full)
            {
                break;
            }
            proceed().continue_value().ok_or(Error::Cancelled)?;
            let depths = depths(&(top..height.min(top + rows_at_once)))?;
            plane.strays_in(top, &depths).for_each(|at| found.add_stray(start + top * width + at));
        }
        let strays = if is_count_known { plane.unmasked() } else { found.strays };
        // Only a tensor that changed between the passes has more strays than -Inf.
        self.merge(Self { masked: plane.neg_infs.saturating_sub(strays), strays, ..found });
        Ok(())
    }
}

fn depths_of(tensor: &Tensor<'_>, positions: Range<usize>) -> Result<Vec<u8>> {
    let mut decoder = Decoder::default();
    let mut depths = Vec::with_capacity(positions.len());
    let floor = tensor.dtype().mask_floor();
    tensor.stream(positions, BATCH, |_, bytes| match decoder.decode(tensor.dtype(), bytes) {
        Reals::Singles(values) => add_depths(values, floor, &mut depths),
        Reals::Doubles(values) => add_depths(values, floor, &mut depths),
    })?;
    Ok(depths)
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn add_depths<T: Float>(values: &[T], floor: f64, depths: &mut Vec<u8>) {
    let (floor, start) = (T::narrow(floor), depths.len());
    depths.resize(start + values.len(), 0);
    for (x, depth) in values.iter().zip(&mut depths[start..]) {
        *depth = 1 - u8::from((*x > floor) & (*x < T::INF)) + u8::from(*x == T::NEG_INF);
    }
}
