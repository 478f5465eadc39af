//! What can be asked about the hits.

use super::Pattern;
use super::region::{Region, Run};
use crate::{Error, Hits, Result};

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
            hits.range(0..total)?
        } else {
            // Uneven, or the sample could keep time with a period of the hits.
            let number = |nth: usize| {
                ((nth as f64 + (nth as f64 * 0.618).fract()) / SAMPLED as f64 * total as f64)
                    as usize
            };
            let numbers = (0..SAMPLED).map(number).chain([total - 1]);
            hits.ranges(numbers.map(|number| number..number + 1))?
        };
        if sample.is_empty() {
            return Err(Error::Changed);
        }
        Ok(Self { hits, shape: hits.source().shape(), total, sample })
    }

    fn is_complete(&self) -> bool {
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

    /// The hits along `axis` through `seed` and near it, in ascending order.
    pub fn line(&self, seed: &[usize], axis: usize) -> Result<Vec<usize>> {
        let reach = if self.is_complete() { self.shape[axis] } else { LINE_REACH };
        let first = seed[axis].saturating_sub(reach);
        let run = Run { first, step: 1, len: self.shape[axis].min(seed[axis] + reach) - first };
        let line = Region::around(&[seed.to_vec()]).with(axis, run);
        let mut indices: Vec<_> = if self.is_complete() {
            self.sample.iter().filter(|hit| line.contains(hit)).map(|hit| hit[axis]).collect()
        } else {
            let ranges = line.0.iter().map(|run| run.first..run.first + run.len);
            self.hits
                .of_slice(&ranges.collect())?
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
        let (mut volume, mut inside) = (0, 0);
        for (term, sign) in terms {
            volume += sign * term.volume() as i128;
            inside += sign * self.count(&term)? as i128;
        }
        let outside = self.total.saturating_sub(inside as usize);
        let slices = regions.iter().map(|region| region.slice(self.shape)).collect();
        let pattern = Pattern::Slices { slices, fill: inside as f64 / volume as f64, outside };
        Ok(Some(pattern).filter(|_| outside as f64 <= MOST_OUTSIDE * self.total as f64))
    }
}
