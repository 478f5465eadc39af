//! Counting and finding hits within ranges of positions.

use std::ops::Range;

use super::{CHUNK, Fold, Ordered};
use crate::check::Matcher;
use crate::task::Task;
use crate::wire::arguments::{Count, Find};
use crate::wire::{garbled, sum_to_at_most};
use crate::{Check, Result, Tensor};

impl Fold for Count {
    const NAME: &'static str = "count";
    type Part = Vec<u32>;

    fn check(&self) -> Option<&Check> {
        Some(&self.check)
    }

    fn allows(positions: &Range<usize>, part: &Vec<u32>) -> bool {
        sum_to_at_most(part.iter().map(|count| *count as usize), positions.len())
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Vec<u32>> {
        let matcher = Matcher::new(&self.check, &ordered.tensor)?;
        let first = positions.start / CHUNK;
        let mut counts = vec![0; positions.end.div_ceil(CHUNK) - first];
        let tensor = &ordered.tensor;
        let size = ordered.tensor.dtype().size();
        let [start, end] =
            [positions.start, positions.end].map(|at| tensor.layout().offset() + at * size);
        if matcher.needs_nan_or_inf()
            && tensor.layout().is_row_major()
            && tensor.storage().hints().is_surely_finite(start..end, tensor.dtype())
        {
            return Ok(counts);
        }
        tensor.stream(positions, CHUNK, |start, bytes| {
            counts[start / CHUNK - first] += matcher.count(bytes) as u32;
        })?;
        matcher.confirm().map(|()| counts)
    }

    fn part_on_device(
        &self,
        ordered: &Ordered<'_>,
        positions: Range<usize>,
    ) -> Result<Option<Vec<u32>>> {
        ordered.count_on_device(&Matcher::new(&self.check, &ordered.tensor)?, positions)
    }

    fn join(&self, _: &Ordered<'_>, part: &mut Vec<u32>, next: Vec<u32>) {
        part.extend(next);
    }
}

impl Find {
    pub const MAX_CHUNKS: usize = 32;
}

impl Task for Find {
    const NAME: &'static str = "find";
    type Reply = Vec<usize>;

    fn check(&self) -> Option<&Check> {
        Some(&self.check)
    }

    fn allows(&self, tensor: &Tensor<'_>, found: &Vec<usize>) -> bool {
        found.len() <= self.wanted.iter().map(|want| want.1.len()).sum()
            && found.iter().all(|position| *position < tensor.len())
    }

    fn run(&self, tensor: &Tensor<'_>) -> Result<Vec<usize>> {
        const SKIPPED_AT_ONCE: usize = 1024;
        const READ_AT_ONCE: usize = CHUNK / 4;
        let chunks = tensor.len().div_ceil(CHUNK);
        if self.wanted.len() > Self::MAX_CHUNKS || self.wanted.iter().any(|want| want.0 >= chunks) {
            return Err(garbled("the chunks are out of bounds"));
        }
        let matcher = Matcher::new(&self.check, tensor)?;
        let ordered = tensor.in_scan_order().tensor;
        let mut found = Vec::new();
        for (chunk, numbers) in &self.wanted {
            let mut seen = 0;
            let end = tensor.len().min((chunk + 1) * CHUNK);
            for first in (chunk * CHUNK..end).step_by(READ_AT_ONCE) {
                if seen >= numbers.end {
                    break;
                }
                ordered.stream(
                    first..end.min(first + READ_AT_ONCE),
                    SKIPPED_AT_ONCE,
                    |start, bytes| {
                        let here = seen..seen + matcher.count(bytes);
                        if here.start.max(numbers.start) < here.end.min(numbers.end) {
                            let elements = (start..).zip(bytes.chunks_exact(tensor.dtype().size()));
                            let hits =
                                elements.filter(|(_, element)| matcher.matches_bytes(element));
                            let numbered = (here.start..here.end.min(numbers.end)).zip(hits);
                            let wanted = numbered.filter(|(number, _)| numbers.contains(number));
                            found.extend(wanted.map(|(_, (position, _))| position));
                        }
                        seen = here.end;
                    },
                )?;
            }
        }
        matcher.confirm().map(|()| found)
    }
}
