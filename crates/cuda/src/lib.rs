//! CUDA device memory as tensors, through cudarc.
//!
//! Nothing is copied up front. Checks and statistics run on the device, and only what is looked at
//! is copied. With the `cuda` feature of `tensor-tui-probe`, a `CudaSlice` needs none of this crate's
//! functions unless it has strides.
//!
//! ```no_run
//! use tensor_tui_core::Check;
//!
//! let stream = tensor_tui_cuda::context(0)?.default_stream();
//! let values = stream.clone_htod(&[1.0, f32::NAN, 3.0, 4.0])?;
//! let transposed = tensor_tui_cuda::strided(&values, &[2, 2], &[1, 2], 0)?;
//! assert_eq!(transposed.check(Check::Nan)?.first(1)?, [[1, 0]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Making a tensor waits for all the work that is queued in its context. It fails while the
//! memory's stream is capturing a graph.

mod driver;
mod kernels;
mod memory;

use std::sync::Arc;

pub use cudarc;
use cudarc::driver::{CudaStream, DevicePtr};
pub use driver::context;
use memory::Memory;
use tensor_tui_core::{ByteOrder, DType, Element, Layout, Result, Storage, Tensor};

/// The bytes of a `CudaSlice` or a `CudaView`, for a tensor of any dtype and layout.
pub fn storage<'a, T>(slice: &'a impl DevicePtr<T>) -> Result<Arc<dyn Storage + 'a>> {
    Ok(Arc::new(Memory::of(slice)?))
}

/// A `CudaSlice` or a `CudaView` as a tensor of one axis, which can be reshaped and sliced.
pub fn flat<T: Element>(slice: &impl DevicePtr<T>) -> Result<Tensor<'_>> {
    strided(slice, &[slice.len()], &[1], 0)
}

/// The same under any layout. The strides and the offset count elements.
pub fn strided<'a, T: Element>(
    slice: &'a impl DevicePtr<T>,
    shape: &[usize],
    strides: &[isize],
    offset: usize,
) -> Result<Tensor<'a>> {
    let layout = layout(T::DTYPE, shape, strides, offset)?;
    Tensor::new(storage(slice)?, T::DTYPE, ByteOrder::NATIVE, layout)
}

/// A tensor whose element `[0, 0, ...]` is at `pointer`. The strides count elements.
///
/// # Safety
///
/// The elements, and the gaps between them, must be device memory of the stream's context for as
/// long as the tensor or any view of it lives.
#[allow(unsafe_code)]
pub unsafe fn from_raw(
    stream: &Arc<CudaStream>,
    pointer: u64,
    dtype: DType,
    shape: &[usize],
    strides: &[isize],
) -> Result<Tensor<'static>> {
    let layout = Layout::around_first(shape, strides, dtype.size())?;
    // SAFETY: the range is the layout's span, for which the caller vouches.
    let memory = unsafe {
        Memory::at(stream, pointer.wrapping_sub(layout.offset() as u64), layout.span().end)
    }?;
    Tensor::new(Arc::new(memory), dtype, ByteOrder::NATIVE, layout)
}

/// Where a slice starts, found without disturbing its context.
#[doc(hidden)]
pub fn address<T>(slice: &impl DevicePtr<T>) -> Result<u64> {
    let _entered = driver::Entered::new(slice.stream())?;
    Ok(slice.device_ptr(slice.stream()).0)
}

fn layout(dtype: DType, shape: &[usize], strides: &[isize], offset: usize) -> Result<Layout> {
    let strides: Vec<_> =
        strides.iter().map(|stride| stride.saturating_mul(dtype.size() as isize)).collect();
    Layout::new(shape, &strides, offset.saturating_mul(dtype.size()), dtype.size())
}
