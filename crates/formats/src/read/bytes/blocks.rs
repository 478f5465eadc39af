use std::ops::Range;

use tensor_tui_core::internal::{Finiteness, Hints, Outline, Outliner};
use tensor_tui_core::{DType, Result, Storage};

use super::Bytes;
use crate::read::fault::Fault;

/// Stored blocks that are decoded, each to a fixed number of bytes, as they are read.
pub(in crate::read) struct Blocks<F> {
    pub stored: Bytes,
    pub stored_size: usize,
    pub decoded_size: usize,
    /// Takes whole blocks, except that the last one of `stored` may be cut short.
    pub decode: F,
    /// Where each block has one or two little-endian float16 scales, if its float32 values are finite
    /// whenever those are.
    pub scales: Option<Range<usize>>,
    pub outline: Option<OutlineOfBlocks>,
}

/// Sums the float32 values of a whole number of blocks, unless it cannot do so exactly.
type OutlineOfBlocks = fn(&[u8]) -> Option<Outline>;

/// So much is read at a time, to be in the second-level cache when it is looked at.
const CACHED_BYTES: usize = 128 << 10;

impl<F: Fn(&[u8]) -> Result<Vec<u8>, Fault> + Send + Sync> Storage for Blocks<F> {
    fn size(&self) -> usize {
        self.stored.len().div_ceil(self.stored_size).saturating_mul(self.decoded_size)
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let blocks = range.start / self.decoded_size..range.end.div_ceil(self.decoded_size);
        let mut decoded = Ok(Vec::new());
        let stored =
            blocks.start * self.stored_size..self.stored.len().min(blocks.end * self.stored_size);
        self.stored.lend(stored, &mut |bytes| decoded = (self.decode)(bytes))?;
        visit(&decoded?[range.start % self.decoded_size..][..range.len()]);
        Ok(())
    }

    fn hints(&self) -> Hints<'_> {
        Hints { finiteness: Some(self), outliner: Some(self), ..Hints::default() }
    }

    fn confirm(&self) -> Result<()> {
        self.stored.confirm()
    }
}

impl<F> Finiteness for Blocks<F> {
    fn is_surely_finite(&self, range: Range<usize>, dtype: DType) -> bool {
        const TOP_EXPONENT: u8 = 0x7c;
        let (Some(scales), DType::Float32) = (&self.scales, dtype) else {
            return false;
        };
        let blocks = range.start / self.decoded_size..range.end.div_ceil(self.decoded_size);
        let is_finite = |block: &[u8]| {
            [scales.start + 1, scales.end - 1]
                .iter()
                .all(|high| block[*high] & TOP_EXPONENT != TOP_EXPONENT)
        };
        let mut bytes = Vec::new();
        let at_once = CACHED_BYTES.div_ceil(self.stored_size);
        blocks.clone().step_by(at_once).all(|first| {
            bytes.resize(at_once.min(blocks.end - first) * self.stored_size, 0);
            self.stored.copy(first * self.stored_size, &mut bytes).is_ok()
                && bytes.chunks_exact(self.stored_size).all(is_finite)
        })
    }
}

impl<F> Outliner for Blocks<F> {
    fn outlines(&self, range: Range<usize>, step: usize) -> Vec<Option<Outline>> {
        let mut outlines = Vec::new();
        let are_whole =
            [range.start, step].iter().all(|bytes| bytes.is_multiple_of(self.decoded_size));
        let (Some(outline), true) = (self.outline, are_whole) else { return outlines };
        let start = range.start / self.decoded_size * self.stored_size;
        let stored_step = step / self.decoded_size * self.stored_size;
        let end = start + range.len() / step * stored_step;
        let at_once = CACHED_BYTES.next_multiple_of(stored_step);
        let mut bytes = Vec::new();
        for first in (start..end).step_by(at_once) {
            bytes.resize(at_once.min(end - first), 0);
            // The scan reads the rest itself, and reports the failure.
            if self.stored.copy(first, &mut bytes).is_err() {
                break;
            }
            outlines.extend(bytes.chunks(stored_step).map(outline));
        }
        outlines
    }
}
