//! What can be asked about the hits.

use std::ops::ControlFlow::Continue;

use super::Pattern;
use super::region::{Region, Run};
use crate::layout::unravel;
use crate::sampling::spread;
use crate::scan::{Bin, Measure};
use crate::{Check, Error, Hits, Layout, Result, Tensor};

/// Up to this many hits are all listed, and the tensor is not read again.
const LISTED: usize = 4096;
const SAMPLED: usize = 256;
/// How far a line is followed from its seed.
pub(super) const LINE_REACH: usize = 1 << 13;
/// Slices that miss more of the hits than this describe something else.
pub(super) const MOST_OUTSIDE: f64 = 0.03;

pub(super) struct Evidence<'a> {
    hits: &'a Hits<'a>,
    pub shape: &'a [usize],
    pub total: usize,
    pub sample: Vec<Vec<usize>>,
}

impl<'a> Evidence<'a> {
    pub fn gather(hits: &'a Hits<'a>) -> Result<Self> {
        let total = hits.count();
        let sample = if total <= LISTED {
            // In row-major order, so that the description does not depend on the layout.
            let mut all = hits.range(0..total)?;
            all.sort_unstable();
            all
        } else {
            let numbers = spread(total, SAMPLED).chain([total - 1]);
            hits.ranges(numbers.map(|number| number..number + 1))?
        };
        if sample.is_empty() {
            return Err(Error::Changed);
        }
        Ok(Self { hits, shape: hits.source().shape(), total, sample })
    }

    pub fn is_complete(&self) -> bool {
        self.total <= LISTED
    }

    /// Whether there are enough hits in all for `region` to be this full. It reads nothing.
    pub fn could_fill(&self, region: &Region, share: f64) -> bool {
        self.total as f64 >= share * region.volume() as f64
    }

    pub fn count(&self, region: &Region) -> Result<usize> {
        let tensor = self.hits.source();
        match region.volume() {
            _ if self.is_complete() => {
                Ok(self.sample.iter().filter(|hit| region.contains(hit)).count())
            }
            volume if volume == tensor.len() || self.total == tensor.len() => {
                Ok(self.total.min(volume))
            }
            _ => Ok(self.hits.of_slice(&region.slice(self.shape))?.count()),
        }
    }

    /// The hits of `region` whose `column - row` lies between two diagonals. It must span both axes.
    pub fn count_on_diagonals(
        &self,
        region: &Region,
        axes: [usize; 2],
        diagonals: [Option<isize>; 2],
    ) -> Result<usize> {
        if !self.is_complete() {
            let window = self.hits.source().slice(&region.window())?;
            return window.count_on_diagonals(self.hits.check(), axes, diagonals);
        }
        let range = diagonals[0].unwrap_or(isize::MIN)..=diagonals[1].unwrap_or(isize::MAX);
        let is_inside = |hit: &&Vec<usize>| {
            region.contains(hit) && range.contains(&(hit[axes[1]] as isize - hit[axes[0]] as isize))
        };
        Ok(self.sample.iter().filter(is_inside).count())
    }

    /// Visits, in row-major order, the first cell of each line along `axes` that holds only hits.
    pub fn for_each_full_line(
        &self,
        axes: &[usize],
        mut visit: impl FnMut(&[usize]),
    ) -> Result<()> {
        if self.is_complete() {
            let mut counts = std::collections::BTreeMap::new();
            for mut first in self.sample.iter().cloned() {
                axes.iter().for_each(|axis| first[*axis] = 0);
                *counts.entry(first).or_insert(0) += 1;
            }
            let line_len: usize = axes.iter().map(|axis| self.shape[*axis]).product();
            counts
                .iter()
                .filter(|(_, count)| **count == line_len)
                .for_each(|(first, _)| visit(first));
            return Ok(());
        }
        let source = self.hits.source();
        for_each_line(source, axes, &self.hits.check().negated(), |first, bin| {
            // A bin notes a missing value as a mask.
            let has_hole = bin.has_hit() || (source.has_missing() && bin.has_mask());
            if !has_hole {
                visit(first);
            }
        })
    }

    /// The smallest block that holds all the hits of a block.
    pub fn bounds_within(&self, block: &Region) -> Result<Option<Region>> {
        let mut bounds = block.clone();
        for axis in 0..self.shape.len() {
            let mut indices = Vec::new();
            if self.is_complete() {
                indices.extend(
                    self.sample.iter().filter(|hit| block.contains(hit)).map(|hit| hit[axis]),
                );
            } else {
                let window = self.hits.source().slice(&bounds.window())?;
                let others: Vec<_> = (0..self.shape.len()).filter(|other| *other != axis).collect();
                for_each_line(&window, &others, self.hits.check(), |first, bin| {
                    if bin.has_hit() {
                        // Only the first and the last are needed.
                        indices.truncate(1);
                        indices.push(block.0[axis].first + first[axis]);
                    }
                })?;
            }
            let Some((first, last)) = indices.iter().min().zip(indices.iter().max()) else {
                return Ok(None);
            };
            bounds.0[axis] = Run::between(*first, *last);
        }
        Ok(Some(bounds))
    }

    /// From the axis along which a line is read soonest.
    pub fn axes_by_cost(&self) -> impl Iterator<Item = usize> {
        self.hits.source().layout().axes_by_stride().into_iter().rev()
    }

    /// The hits along `axis` through `seed` and near it, in ascending order.
    pub fn line(&self, seed: &[usize], axis: usize) -> Result<Vec<usize>> {
        let reach = if self.is_complete() { self.shape[axis] } else { LINE_REACH };
        let first = seed[axis].saturating_sub(reach);
        let run = Run { first, step: 1, len: self.shape[axis].min(seed[axis] + reach) - first };
        let line = Region::around(&[seed.to_vec()]).with(axis, run);
        let mut indices: Vec<_> = if self.is_complete() {
            self.sample.iter().filter(|hit| line.contains(hit)).map(|hit| hit[axis]).collect()
        } else {
            self.hits
                .of_slice(&line.window())?
                .range(0..run.len)?
                .iter()
                .map(|hit| first + hit[axis])
                .collect()
        };
        indices.sort_unstable();
        Ok(indices)
    }

    /// Extends each side over the hits that a sample or a hole made it stop short of.
    pub fn grown(&self, mut region: Region, allows_holes: bool) -> Result<Region> {
        const MOST_TRIES: usize = 100;
        for (axis, forwards) in
            (0..self.shape.len()).rev().flat_map(|axis| [(axis, true), (axis, false)])
        {
            let mut stride = 1;
            for _ in 0..MOST_TRIES {
                let run = region.0[axis];
                let room =
                    if forwards { self.shape[axis] - 1 - run.last() } else { run.first } / run.step;
                let len = stride.min(room);
                if len == 0 {
                    break;
                }
                let first =
                    if forwards { run.last() + run.step } else { run.first - len * run.step };
                let slab = region.with(axis, Run { first, len, ..run });
                // A single layer may have holes. A leap over several must not overshoot.
                let needed = if len == 1 && allows_holes {
                    slab.volume() * 2 / 3 + 1
                } else {
                    slab.volume()
                }
                .min(slab.volume());
                if self.count(&slab)? >= needed {
                    region.0[axis] = Run { first: first.min(run.first), len: run.len + len, ..run };
                    stride = 2 * len;
                } else {
                    stride = len / 2;
                }
            }
        }
        Ok(region)
    }

    /// Measures the union of some regions. `None` if too many hits lie outside it.
    pub fn describe(&self, regions: &[Region]) -> Result<Option<Pattern>> {
        // Inclusion and exclusion, over the intersections that are not empty.
        let mut terms: Vec<(Region, i128)> = Vec::new();
        for region in regions {
            let overlaps =
                terms.iter().filter_map(|(term, sign)| Some((term.intersection(region)?, -sign)));
            terms = terms.iter().cloned().chain(overlaps).chain([(region.clone(), 1)]).collect();
        }
        let mut volume = 0;
        let mut inside = 0;
        for (term, sign) in terms {
            volume += sign * term.volume() as i128;
            inside += sign * self.count(&term)? as i128;
        }
        let outside = self.total.saturating_sub(inside as usize);
        let slices = regions.iter().map(|region| region.slice(self.shape)).collect();
        let pattern = Pattern::Slices { slices, fill: inside as f64 / volume as f64, outside };
        Ok((outside as f64 <= MOST_OUTSIDE * self.total as f64).then_some(pattern))
    }
}

/// Visits the first cell of each line along `axes`, and the line's bin, which notes any hit of `check`.
fn for_each_line(
    tensor: &Tensor<'_>,
    axes: &[usize],
    check: &Check,
    mut visit: impl FnMut(&[usize], &Bin),
) -> Result<()> {
    const LINES_AT_ONCE: usize = 1 << 16;
    let shape = tensor.shape();
    let mut line = vec![1; shape.len()];
    let mut counts = shape.to_vec();
    for &axis in axes {
        line[axis] = shape[axis];
        counts[axis] = 1;
    }
    let lines = Layout::packed(&counts, 1);
    for start in (0..lines.len()).step_by(LINES_AT_ONCE) {
        for block in lines.blocks(start..lines.len().min(start + LINES_AT_ONCE)) {
            let corner = unravel(block.offset(), &counts);
            let ranges = (0..shape.len())
                .map(|axis| corner[axis]..corner[axis] + block.shape()[axis] * line[axis]);
            let reduced =
                tensor
                    .slice(&ranges.collect())?
                    .reduce(&line, Measure::Largest, check, |_| Continue(()))?;
            for (position, bin) in (block.offset()..).zip(reduced.bins()) {
                visit(&unravel(position, &counts), bin);
            }
        }
    }
    Ok(())
}
