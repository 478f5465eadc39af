use std::ops::Range;

use tensor_tui_core::{Error, Result, Storage};

use super::Bytes;

/// Stored blocks that are decoded, each to a fixed number of bytes, as they are read.
pub(in crate::read) struct Blocks<F> {
    pub stored: Bytes,
    pub stored_size: usize,
    pub decoded_size: usize,
    /// Takes a whole number of blocks.
    pub decode: F,
}

impl<F: Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync> Storage for Blocks<F> {
    fn size(&self) -> usize {
        (self.stored.len() / self.stored_size).saturating_mul(self.decoded_size)
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let blocks = range.start / self.decoded_size..range.end.div_ceil(self.decoded_size);
        let mut decoded = Ok(Vec::new());
        let stored = blocks.start * self.stored_size..blocks.end * self.stored_size;
        self.stored.lend(stored, &mut |bytes| decoded = (self.decode)(bytes))?;
        visit(&decoded.map_err(Error::Read)?[range.start % self.decoded_size..][..range.len()]);
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        self.stored.confirm()
    }
}
