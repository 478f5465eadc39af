use std::collections::BinaryHeap;

use super::{CHUNK, Hits};
use crate::Result;
use crate::check::Matcher;

impl Hits<'_> {
    /// The indices of the first `limit` hits in row-major order, whatever the layout.
    pub fn first(&self, limit: usize) -> Result<Vec<Vec<usize>>> {
        if self.ordered.walk.is_row_major() || limit == 0 {
            return self.range(0..limit);
        }
        let with_hits =
            self.before_chunk.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]);
        let mut chunks: Vec<_> = with_hits
            .map(|(chunk, _)| (self.ordered.walk.lowest_rank(self.chunk(chunk)), chunk))
            .collect();
        chunks.sort_unstable();

        // The earliest hits so far, by rank and position. Only ranks below the cutoff can join.
        let mut earliest = BinaryHeap::new();
        let mut cutoff = usize::MAX;
        let matcher = Matcher::new(&self.check, &self.ordered.tensor)?;
        let size = self.ordered.tensor.dtype().size();
        for (lowest_rank, chunk) in chunks {
            if lowest_rank >= cutoff {
                break;
            }
            self.ordered.tensor.stream(self.chunk(chunk), CHUNK / 64, |start, bytes| {
                if matcher.count(bytes) == 0 {
                    return;
                }
                let positions = start..start + bytes.len() / size;
                self.ordered.walk.for_each_ranked_below(positions, cutoff, |position, rank| {
                    if matcher.matches_bytes(&bytes[(position - start) * size..][..size]) {
                        earliest.push((rank, position));
                        if earliest.len() > limit {
                            earliest.pop();
                        }
                        if earliest.len() == limit
                            && let Some(last) = earliest.peek()
                        {
                            cutoff = last.0;
                        }
                    }
                    cutoff
                });
            })?;
        }
        self.ordered.tensor.confirm()?;
        Ok(earliest
            .into_sorted_vec()
            .into_iter()
            .map(|hit| self.ordered.walk.index_at(hit.1))
            .collect())
    }
}
