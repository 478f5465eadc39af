//! Storages whose bytes are computed from a tensor on demand.

use std::marker::PhantomData;
use std::ops::Range;

use super::{Storage, outside};
use crate::value::decode_elements;
use crate::{Element, Result, Tensor};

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

    fn confirm(&self) -> Result<()> {
        self.0.confirm()
    }

    fn device(&self) -> &str {
        self.0.device()
    }
}

/// One byte for each element of a tensor in row-major order: 1 where a closure holds.
pub(crate) struct Mask<'a, T, F> {
    pub source: Tensor<'a>,
    pub test: F,
    pub element: PhantomData<T>,
}

impl<T: Element, F: Fn(T) -> bool + Send + Sync> Storage for Mask<'_, T, F> {
    fn size(&self) -> usize {
        self.source.len()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        const DECODED_AT_ONCE: usize = 1024;
        let dtype = self.source.dtype();
        let mut mask = Vec::with_capacity(range.len());
        let mut values = Vec::new();
        self.source.stream(range, DECODED_AT_ONCE, |_, bytes| {
            decode_elements(dtype, bytes, &mut values);
            mask.extend(values.iter().map(|value| u8::from((self.test)(*value))));
        })?;
        visit(&mask);
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        self.source.confirm()
    }

    fn device(&self) -> &str {
        self.source.device()
    }
}
