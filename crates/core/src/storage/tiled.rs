//! A tensor's elements tile by tile, as a scan takes them.

use std::ops::Range;

use super::{Hints, TURNED_BYTES, gather_turning, lend_a_copy};
use crate::layout::Tiles;
use crate::{Result, Storage, Tensor};

/// The elements packed by their positions among the tiles. It is asked only for whole elements.
pub(crate) struct InTiles<'a> {
    /// With its axes in the order of the tiles' axes.
    pub tensor: Tensor<'a>,
    pub tiles: Tiles,
}

impl Storage for InTiles<'_> {
    fn size(&self) -> usize {
        self.tensor.size_in_bytes()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        lend_a_copy(self, range, visit)
    }

    fn copy(&self, start: usize, mut out: &mut [u8]) -> Result<()> {
        let size = self.tensor.dtype().size();
        let hints = self.tensor.storage().hints();
        // Straight from the chunks: a long row of a tile must not be taken for a row-major pass.
        let (storage, offset): (&dyn Storage, _) = match hints.chunks {
            Some(chunked) => (chunked, hints.start),
            None => (self.tensor.storage(), 0),
        };
        let positions = start / size..(start + out.len()) / size;
        for block in self.tiles.blocks(self.tensor.layout(), positions) {
            let filled;
            (filled, out) = out.split_at_mut(block.len() * size);
            gather_turning(storage, &block.shifted(offset)?, filled)?;
        }
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        TURNED_BYTES
    }

    fn hints(&self) -> Hints<'_> {
        Hints { prefers_copies: !self.tensor.layout().is_turned(), ..Hints::default() }
    }

    fn confirm(&self) -> Result<()> {
        self.tensor.confirm()
    }
}
