use tensor_tui_cuda::cudarc::driver::{CudaSlice, CudaView, CudaViewMut};
use tensor_tui_cuda::flat;

use crate::{Element, Inspect, Result, Tensor};

macro_rules! inspect_as_flat {
    ($($slice:ty),+) => {$(
        impl<T: Element> Inspect for $slice {
            fn as_tensor(&self) -> Result<Tensor<'_>> {
                flat(self)
            }
        }
    )+};
}

inspect_as_flat!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
