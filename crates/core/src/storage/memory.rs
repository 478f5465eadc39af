//! Rust values seen as bytes.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::{Storage, outside};
use crate::{ByteOrder, Element, Layout, Result, Tensor};

/// Elements in this process's memory, which may have gaps that someone else holds mutably.
///
/// Invariant: it is asked only for bytes of the elements it was made with. It is private to its
/// `Tensor`, every view of a tensor selects among that tensor's bytes, and a tensor borrows a
/// range only when that range has no gap. `gather` below skips the gaps.
pub(crate) struct HostMemory<'a> {
    start: *const u8,
    size: usize,
    _owner: Option<Arc<dyn Send + Sync>>,
    _borrow: PhantomData<&'a [u8]>,
}

// SAFETY: it stands for a shared borrow of `Element`s, which are `Sync`, and never writes.
unsafe impl Send for HostMemory<'_> {}
// SAFETY: as above.
unsafe impl Sync for HostMemory<'_> {}

impl<'a> HostMemory<'a> {
    pub fn borrowed<T: Element>(values: &'a [T]) -> Self {
        let start = values.as_ptr().cast();
        let size = size_of_val(values);
        Self { start, size, _owner: None, _borrow: PhantomData }
    }

    pub fn owned<T: Element>(values: Vec<T>) -> Self {
        let owner = Arc::new(values);
        let start = owner.as_ptr().cast();
        let size = size_of_val(owner.as_slice());
        Self { start, size, _owner: Some(owner), _borrow: PhantomData }
    }

    #[inline(always)]
    fn element_bytes(&self, offset: usize, len: usize) -> &[u8] {
        // SAFETY: by the type's invariant these are bytes of elements that are borrowed for 'a or
        // kept alive by the owner. An `Element` has no padding, so they are initialised.
        unsafe { std::slice::from_raw_parts(self.start.add(offset), len) }
    }

    fn require(&self, range: &Range<usize>) -> Result<()> {
        (range.end <= self.size).then_some(()).ok_or_else(|| outside(range.clone(), self.size))
    }
}

impl Storage for HostMemory<'_> {
    fn size(&self) -> usize {
        self.size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.require(&range)?;
        visit(if range.is_empty() { &[] } else { self.element_bytes(range.start, range.len()) });
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        usize::MAX
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        self.require(&layout.span())?;
        let target = Layout::packed(layout.shape(), layout.item_size());
        layout.copy_to(&target, out, |offset, len| self.element_bytes(offset, len));
        Ok(())
    }
}

impl<'a> Tensor<'a> {
    /// Borrows the elements of another library's view. The strides count elements.
    ///
    /// # Safety
    ///
    /// Every index of the shape must lead from `first` to an element that may be read for `'a`,
    /// and that nothing changes meanwhile. The gaps between them are never touched.
    pub unsafe fn from_raw_parts<T: Element>(
        first: *const T,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        let layout = Layout::around_first(shape, strides, size_of::<T>())?;
        let start = first.cast::<u8>().wrapping_sub(layout.offset());
        let memory =
            HostMemory { start, size: layout.span().end, _owner: None, _borrow: PhantomData };
        Self::new(Arc::new(memory), T::DTYPE, ByteOrder::NATIVE, layout)
    }
}

#[cfg(feature = "ndarray")]
pub(crate) fn borrow_array<'a, T: Element, D: ndarray::Dimension>(
    view: ndarray::ArrayView<'a, T, D>,
) -> Result<Tensor<'a>> {
    // SAFETY: a view is a shared borrow of just these elements.
    unsafe { Tensor::from_raw_parts(view.as_ptr(), view.shape(), view.strides()) }
}
