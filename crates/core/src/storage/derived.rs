//! Storages whose bytes are computed from a tensor on demand.

use std::ops::Range;

use super::gather::through_loans;
use super::{CACHED_BYTES, Hints, Storage, TURNED_BYTES, outside};
use crate::{Layout, Result, Tensor};

/// A tensor's elements as if packed in row-major order, in the tensor's own byte order.
pub(crate) struct Packed<'a>(pub Tensor<'a>);

impl Packed<'_> {
    /// Where the tensor starts, if it is packed already and has at least `len` bytes.
    fn gapless_start(&self, len: usize) -> Option<usize> {
        let layout = self.0.layout();
        (layout.is_row_major() && len <= self.size()).then_some(layout.offset())
    }
}

impl Storage for Packed<'_> {
    fn size(&self) -> usize {
        self.0.size_in_bytes()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        if let Some(start) = self.gapless_start(range.end) {
            return self.0.storage().lend(start + range.start..start + range.end, visit);
        }
        if range.end > self.size() {
            return Err(outside(range, self.size()));
        }
        let size = self.0.dtype().size();
        let mut bytes = Vec::new();
        self.0.gather_raw(range.start / size..range.end.div_ceil(size), &mut bytes)?;
        visit(&bytes[range.start % size..][..range.len()]);
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        let copied_at_once = if self.0.layout().is_turned() { TURNED_BYTES } else { CACHED_BYTES };
        self.gapless_start(0).map_or(copied_at_once, |_| self.0.storage().preferred_loan())
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        match self.gapless_start(layout.span().end) {
            Some(start) => self.0.storage().gather(&layout.shifted(start)?, out),
            None => through_loans(self, layout, out),
        }
    }

    fn hints(&self) -> Hints<'_> {
        match self.gapless_start(0) {
            // A viewer in another process numbers the positions without knowing of chunks.
            Some(start) => Hints { chunks: None, ..self.0.storage().hints().starting_at(start) },
            None => Hints::default(),
        }
    }

    fn confirm(&self) -> Result<()> {
        self.0.confirm()
    }

    fn device(&self) -> &str {
        self.0.device()
    }
}

/// Elements computed from those of a tensor, in its row-major order.
pub(crate) struct Computed<'a, F> {
    pub source: Tensor<'a>,
    pub item_size: usize,
    pub preferred_loan: usize,
    /// Gives the native bytes for some row-major positions of the source.
    pub compute: F,
}

impl<'a, F> Storage for Computed<'a, F>
where
    F: Fn(&Tensor<'a>, Range<usize>) -> Result<Vec<u8>> + Send + Sync,
{
    fn size(&self) -> usize {
        self.source.len() * self.item_size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        if range.end > self.size() {
            return Err(outside(range, self.size()));
        }
        if range.is_empty() {
            visit(&[]);
            return Ok(());
        }
        let positions = range.start / self.item_size..range.end.div_ceil(self.item_size);
        let bytes = (self.compute)(&self.source, positions)?;
        visit(&bytes[range.start % self.item_size..][..range.len()]);
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        self.preferred_loan
    }

    fn confirm(&self) -> Result<()> {
        self.source.confirm()
    }

    fn device(&self) -> &str {
        self.source.device()
    }
}
