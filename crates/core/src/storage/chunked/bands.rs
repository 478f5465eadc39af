//! Serving a reader that must go in row-major order, as a writer of files does, where a single
//! row crosses more chunks than the cache holds.
//!
//! It would decode all of them again for every few rows. So it is given a long *band* of the
//! array's bytes at a time, and the band is cached in place of the chunks.

use std::ops::Range;
use std::sync::Arc;

use super::{BlockCache, CACHED_BYTES, Chunked, cached_block, new_cache};
use crate::storage::{Hints, lend_a_copy};
use crate::{Layout, Result, Storage};

/// Two threads that read two tensors each keep theirs in the cache.
const BAND_BYTES: usize = CACHED_BYTES / 4 - (2 << 20);
/// A shorter read is a look at a few cells, and no part of a pass.
const SHORTEST_BANDED_READ: usize = 16 << 10;

pub(super) fn where_needed(chunked: Chunked) -> Arc<dyn Storage> {
    let slab = chunked.grid.chunks_in_a_slab();
    if slab > 2 && slab.saturating_mul(chunked.grid.chunk_bytes()) > CACHED_BYTES / 2 {
        Arc::new(Banded { chunked, bands: new_cache() })
    } else {
        Arc::new(chunked)
    }
}

struct Banded {
    chunked: Chunked,
    bands: BlockCache,
}

impl Banded {
    fn assemble(&self, band: usize) -> Result<Vec<u8>> {
        let start = band * BAND_BYTES;
        let mut bytes = vec![0; BAND_BYTES.min(self.size() - start)];
        let unkept = |number| match self.chunked.cache.get(number) {
            Some(chunk) => Ok(chunk),
            None => self.chunked.decode(number).map(Arc::new),
        };
        self.chunked.copy_range(start, &mut bytes, &unkept).map(|()| bytes)
    }
}

impl Storage for Banded {
    fn size(&self) -> usize {
        self.chunked.size()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        lend_a_copy(self, range, visit)
    }

    fn copy(&self, mut start: usize, mut out: &mut [u8]) -> Result<()> {
        if out.len() < SHORTEST_BANDED_READ && self.bands.lacks(start / BAND_BYTES) {
            return self.chunked.copy(start, out);
        }
        let count = self.size().div_ceil(BAND_BYTES);
        while !out.is_empty() {
            let band = cached_block(&self.bands, start / BAND_BYTES, count, |n| self.assemble(n))?;
            let rest = &band[start % BAND_BYTES..];
            let filled;
            (filled, out) = out.split_at_mut(out.len().min(rest.len()));
            filled.copy_from_slice(&rest[..filled.len()]);
            start += filled.len();
        }
        Ok(())
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        if layout.is_row_major() {
            self.copy(layout.offset(), out)
        } else {
            self.chunked.gather(layout, out)
        }
    }

    fn hints(&self) -> Hints<'_> {
        self.chunked.hints()
    }

    fn confirm(&self) -> Result<()> {
        self.chunked.confirm()
    }
}
