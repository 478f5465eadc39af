//! candle's CUDA tensors, in place.
#![allow(unsafe_code)]

use candle_core::{CudaStorage, DType as Candle};
use half::{bf16, f16};
use tensor_tui_cuda::cudarc::driver::CudaSlice;
use tensor_tui_cuda::{address, from_raw};

use crate::{DType, Element, Result, Tensor};

/// If the program turns candle's `cuda` feature on, its method of this name wins over this one.
/// So this crate need not turn that on, which would make every build need nvcc.
#[allow(dead_code)]
trait WithoutCuda {
    fn as_cuda_slice<T>(&self) -> candle_core::Result<&CudaSlice<T>> {
        Err(candle_core::Error::NotCompiledWithCudaSupport)
    }
}

impl WithoutCuda for CudaStorage {}

/// `None` if the tensor is elsewhere, or has a dtype that must be copied.
pub fn in_place(tensor: &candle_core::Tensor) -> Option<Result<Tensor<'_>>> {
    let (storage, _) = tensor.storage_and_layout();
    let candle_core::Storage::Cuda(storage) = &*storage else { return None };
    macro_rules! view {
        ($($dtype:ident => $type:ty),+) => {
            match tensor.dtype() {
                $(Candle::$dtype => Some(view(tensor, storage.as_cuda_slice::<$type>().ok()?, <$type>::DTYPE)),)+
                Candle::F8E4M3 => Some(view(tensor, storage.as_cuda_slice::<float8::F8E4M3>().ok()?, DType::Float8E4M3Fn)),
                _ => None,
            }
        };
    }
    view!(U8 => u8, U32 => u32, I16 => i16, I32 => i32, I64 => i64, BF16 => bf16, F16 => f16, F32 => f32, F64 => f64)
}

/// `T` must be as large as `dtype`.
fn view<'a, T>(
    tensor: &'a candle_core::Tensor,
    slice: &CudaSlice<T>,
    dtype: DType,
) -> Result<Tensor<'a>> {
    let strides: Vec<_> = tensor.stride().iter().map(|stride| *stride as isize).collect();
    let first = address(slice)? + (tensor.layout().start_offset() * size_of::<T>()) as u64;
    // SAFETY: a candle layout lies within its slice, which the borrowed tensor keeps allocated.
    unsafe { from_raw(slice.stream(), first, dtype, tensor.dims(), &strides) }
}
