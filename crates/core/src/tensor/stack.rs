//! Tensors of one shape, joined along a new first axis.

use std::ops::Range;
use std::sync::Arc;

use super::Tensor;
use crate::storage::lend_a_copy;
use crate::{ByteOrder, Error, Layout, Result, Storage};

impl<'a> Tensor<'a> {
    /// It reads and copies nothing.
    #[doc(hidden)]
    pub fn stack(parts: Vec<Self>) -> Result<Self> {
        let unfit = || Error::Shape("a stack needs tensors of one dtype and shape".into());
        let first = parts.first().ok_or_else(unfit)?;
        if parts.iter().any(|part| (part.dtype(), part.shape()) != (first.dtype(), first.shape())) {
            return Err(unfit());
        }
        let dtype = first.dtype();
        let layout = Layout::row_major(&[&[parts.len()], first.shape()].concat(), dtype.size())?;
        let storage = Stack { part_bytes: first.size_in_bytes(), item_size: dtype.size(), parts };
        Self::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)
    }
}

/// Each read confirms the parts that it touches, since there may be too many to ask them all.
struct Stack<'a> {
    parts: Vec<Tensor<'a>>,
    part_bytes: usize,
    item_size: usize,
}

impl Storage for Stack<'_> {
    fn size(&self) -> usize {
        self.parts.len() * self.part_bytes
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        lend_a_copy(self, range, visit)
    }

    fn copy(&self, mut start: usize, mut out: &mut [u8]) -> Result<()> {
        let mut elements = Vec::new();
        while !out.is_empty() {
            let part = &self.parts[start / self.part_bytes];
            let from = start % self.part_bytes;
            let filled;
            (filled, out) = out.split_at_mut(out.len().min(self.part_bytes - from));
            let positions = from / self.item_size..(from + filled.len()).div_ceil(self.item_size);
            let copied = part.copy_native(positions, &mut elements);
            part.confirm().and(copied)?;
            filled.copy_from_slice(&elements[from % self.item_size..][..filled.len()]);
            start += filled.len();
        }
        Ok(())
    }
}
