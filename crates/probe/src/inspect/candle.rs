use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;
use candle_core::{CpuStorage, DeviceLocation};
use tensor_tui_core::ByteOrder;

use crate::{DType, Error, Inspect, Layout, Result, Storage, Tensor};

/// A tensor on the CPU is borrowed, and so with the feature `cuda` is one on a CUDA device. Any other
/// is first copied to the CPU.
impl Inspect for candle_core::Tensor {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        #[cfg(feature = "cuda")]
        if let Some(tensor) = super::candle_cuda::in_place(self) {
            return tensor;
        }
        let dtype = dtype_of(self.dtype())?;
        let on_cpu =
            self.to_device(&candle_core::Device::Cpu).map_err(|e| Error::Read(e.to_string()))?;
        let size = dtype.size();
        let layout = on_cpu.layout();
        let strides: Vec<_> =
            layout.stride().iter().map(|stride| (stride * size) as isize).collect();
        let layout = Layout::new(layout.dims(), &strides, layout.start_offset() * size, size)?;
        let device = match self.device().location() {
            DeviceLocation::Cpu => "cpu".into(),
            DeviceLocation::Cuda { gpu_id } => format!("cuda:{gpu_id}"),
            DeviceLocation::Metal { gpu_id } => format!("metal:{gpu_id}"),
        };
        let storage = Buffer { size: layout.span().end, tensor: on_cpu, device };
        Tensor::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)
    }
}

fn dtype_of(dtype: candle_core::DType) -> Result<DType> {
    dtype.as_str().parse().map_err(|_| Error::Read(format!("candle's {dtype:?} is not supported")))
}

/// Takes candle's lock for each loan, and holds none in between.
struct Buffer {
    tensor: candle_core::Tensor,
    size: usize,
    /// Where the program has the tensor, also if this is a copy.
    device: String,
}

impl Storage for Buffer {
    fn size(&self) -> usize {
        self.size
    }

    fn device(&self) -> &str {
        &self.device
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let unreadable = || Error::Read("candle's storage does not hold the tensor's bytes".into());
        let (storage, _) = self.tensor.storage_and_layout();
        let candle_core::Storage::Cpu(storage) = &*storage else { return Err(unreadable()) };
        let bytes: &[u8] = match storage {
            CpuStorage::U8(values) | CpuStorage::F8E8M0(values) => values,
            CpuStorage::U32(values) => cast_slice(values),
            CpuStorage::I16(values) => cast_slice(values),
            CpuStorage::I32(values) => cast_slice(values),
            CpuStorage::I64(values) => cast_slice(values),
            CpuStorage::BF16(values) => cast_slice(values),
            CpuStorage::F16(values) => cast_slice(values),
            CpuStorage::F32(values) => cast_slice(values),
            CpuStorage::F64(values) => cast_slice(values),
            CpuStorage::F8E4M3(values) => {
                let values = values.get(range).ok_or_else(unreadable)?;
                visit(&values.iter().map(|value| value.to_bits()).collect::<Vec<_>>());
                return Ok(());
            }
            _ => return Err(unreadable()),
        };
        bytes.get(range).map(visit).ok_or_else(unreadable)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{DType, Device, Tensor};

    use crate::{Check, Inspect};

    #[test]
    fn views_of_every_dtype_read_as_candle_reads_them() {
        let whole = Tensor::arange(0_f32, 12.0, &Device::Cpu).unwrap().reshape((3, 4)).unwrap();
        for dtype in [DType::U8, DType::I64, DType::BF16, DType::F16, DType::F32, DType::F8E4M3] {
            let view = whole.to_dtype(dtype).unwrap().narrow(1, 1, 2).unwrap().t().unwrap();
            let expected =
                view.to_dtype(DType::F32).unwrap().flatten_all().unwrap().to_vec1::<f32>();
            let ours = view.as_tensor().unwrap();
            let values: Vec<_> =
                ours.values().map(|value| value.unwrap().to_f64().unwrap() as f32).collect();
            assert_eq!((ours.shape(), values), (view.dims(), expected.unwrap()), "{dtype:?}");
        }
        let logs = whole.log().unwrap();
        assert_eq!(logs.inspect().check(Check::NegInf).unwrap().first(9).unwrap(), [[0, 0]]);
    }
}
