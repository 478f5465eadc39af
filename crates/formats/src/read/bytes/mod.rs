//! Ranges of a storage, which is what every reader parses.

mod blocks;
mod cursor;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tensor_tui_core::internal::Hints;
use tensor_tui_core::internal::task::expose;
use tensor_tui_core::{ByteOrder, DType, Layout, Result, Storage, Tensor};

use crate::read::fault::Fault;
use crate::read::file::FileStorage;

pub(super) use blocks::Blocks;
pub(super) use cursor::Cursor;

#[derive(Clone)]
pub(super) struct Bytes {
    storage: Arc<dyn Storage>,
    range: Range<usize>,
}

impl Bytes {
    pub fn all(storage: Arc<dyn Storage>) -> Self {
        Self { range: 0..storage.size(), storage }
    }

    /// A tensor's elements, packed in row-major order.
    pub fn of_tensor(tensor: &Tensor<'static>) -> Result<Self, Fault> {
        Ok(Self::all(expose(&tensor.reshape(&[tensor.len()])?)?.0))
    }

    pub fn of_file(path: &Path) -> Result<Self, Fault> {
        Ok(Self::all(Arc::new(FileStorage::open(path)?)))
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn part(&self, start: usize, len: usize) -> Result<Self, Fault> {
        let present = self.len().saturating_sub(start);
        if present < len {
            return Err(Fault::Damaged(format!(
                "the file is truncated: {present} of {len} bytes are there; write or copy it again"
            )));
        }
        let start = self.range.start + start.min(self.len());
        Ok(Self { storage: self.storage.clone(), range: start..start + len })
    }

    /// Gives fewer than `len` bytes only at the end.
    pub fn read_up_to(&self, start: usize, len: usize) -> Result<Vec<u8>, Fault> {
        let start = start.min(self.len());
        let mut bytes = Vec::new();
        let lent = self
            .lend(start..self.len().min(start.saturating_add(len)), &mut |lent| bytes.extend(lent));
        lent?;
        Ok(bytes)
    }

    /// The caller bounds the length.
    pub fn to_vec(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; self.len()];
        self.copy(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Little-endian values in row-major order, which must fill this range.
    pub fn whole_tensor(&self, dtype: DType, shape: &[usize]) -> Result<Tensor<'static>, Fault> {
        let tensor =
            self.tensor(dtype, ByteOrder::Little, Layout::row_major(shape, dtype.size()))?;
        if tensor.size_in_bytes() != self.len() {
            return Err(Fault::Damaged(format!("its {} bytes do not fit its shape", self.len())));
        }
        Ok(tensor)
    }

    /// `layout` counts from the start of this range, and must stay within it.
    pub fn tensor(
        &self,
        dtype: DType,
        order: ByteOrder,
        layout: Result<Layout>,
    ) -> Result<Tensor<'static>, Fault> {
        Ok(Tensor::new(Arc::new(self.clone()), dtype, order, layout?)?)
    }
}

impl Storage for Bytes {
    fn size(&self) -> usize {
        self.len()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.storage.lend(self.range.start + range.start..self.range.start + range.end, visit)
    }

    fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        self.storage.copy(self.range.start + start, out)
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        let offset = self.range.start + layout.offset();
        self.storage.gather(
            &Layout::new(layout.shape(), layout.strides(), offset, layout.item_size())?,
            out,
        )
    }

    fn preferred_loan(&self) -> usize {
        self.storage.preferred_loan()
    }

    fn hints(&self) -> Hints<'_> {
        self.storage.hints().starting_at(self.range.start)
    }

    fn confirm(&self) -> Result<()> {
        self.storage.confirm()
    }
}
