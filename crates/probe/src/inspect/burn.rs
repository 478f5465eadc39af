use std::ops::Range;
use std::sync::Arc;

use burn_tensor::kind::Autodiff;
use burn_tensor::{BoolStore, DType as Burn};

use crate::{ByteOrder, DType, Error, Inspect, Layout, Result, Storage, Tensor};

/// With the feature `burn-flex`, a tensor of that CPU backend is borrowed. Any other is first copied
/// to the host, since burn lends no other backend's memory.
impl<const D: usize, K: Autodiff> Inspect for burn_tensor::Tensor<D, K> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        let dtype = dtype_of(self.dtype())?;
        #[cfg(feature = "burn-flex")]
        if let Some(flex) = in_flex(self) {
            let (size, stored) = (dtype.size(), flex.layout());
            let strides: Vec<_> =
                stored.strides().iter().map(|stride| stride * size as isize).collect();
            let layout = Layout::new(&self.dims(), &strides, stored.start_offset() * size, size)?;
            return Tensor::new(
                Arc::new(Held(flex, |flex| flex.bytes())),
                dtype,
                ByteOrder::NATIVE,
                layout,
            );
        }
        let data = self.try_to_data().map_err(|error| Error::Read(error.to_string()))?;
        let layout = Layout::row_major(&self.dims(), dtype.size())?;
        Tensor::new(Arc::new(Held(data, |data| data.as_bytes())), dtype, ByteOrder::NATIVE, layout)
    }
}

/// A clone shares the tensor's buffer.
#[cfg(feature = "burn-flex")]
fn in_flex<const D: usize, K: Autodiff>(
    tensor: &burn_tensor::Tensor<D, K>,
) -> Option<burn_flex::FlexTensor> {
    use burn_dispatch::{BackendTensor, DispatchTensorKind};
    match tensor.clone().without_autodiff().into_dispatch().kind {
        DispatchTensorKind::Flex(
            BackendTensor::Float(flex) | BackendTensor::Int(flex) | BackendTensor::Bool(flex),
        ) => Some(flex),
        _ => None,
    }
}

fn dtype_of(dtype: Burn) -> Result<DType> {
    Ok(match dtype {
        Burn::F64 => DType::Float64,
        Burn::F32 | Burn::Flex32 => DType::Float32,
        Burn::F16 => DType::Float16,
        Burn::BF16 => DType::BFloat16,
        Burn::I64 => DType::Int64,
        Burn::I32 => DType::Int32,
        Burn::I16 => DType::Int16,
        Burn::I8 => DType::Int8,
        Burn::U64 => DType::UInt64,
        Burn::U32 | Burn::Bool(BoolStore::U32) => DType::UInt32,
        Burn::U16 => DType::UInt16,
        Burn::U8 => DType::UInt8,
        Burn::Bool(_) => DType::Bool,
        Burn::QFloat(_) => {
            return Err(Error::Read("it is quantised; inspect its `dequantize()`".into()));
        }
    })
}

/// Something that owns a buffer, and the way to its bytes.
struct Held<T>(T, fn(&T) -> &[u8]);

impl<T: Send + Sync> Storage for Held<T> {
    fn size(&self) -> usize {
        self.1(&self.0).len()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        visit(&self.1(&self.0)[range]);
        Ok(())
    }
}

#[cfg(all(test, feature = "burn-flex"))]
mod tests {
    use burn_tensor::{Device, Int, Tensor};

    use crate::Inspect;
    use crate::inspect::address_of;

    #[test]
    fn views_of_each_kind_are_borrowed() {
        let whole = Tensor::<1, Int>::arange(0..6, &Device::flex()).reshape([2, 3]);
        let view = whole.clone().narrow(1, 1, 2).transpose().flip([0]);
        assert_eq!(view.inspect().to_string(), "[[2 5]\n [1 4]]");
        assert_eq!(view.clone().float().inspect().to_string(), "[[2. 5.]\n [1. 4.]]");
        assert_eq!(view.greater_elem(4).inspect().to_string(), "[[False  True]\n [False False]]");
        assert_eq!(address_of(&whole), super::in_flex(&whole).unwrap().bytes().as_ptr() as usize);
    }
}
