//! The candle adapter, with candle's own feature `cuda`. `tests/cuda/run stand-in` builds it.
//!
//! It only copies and takes views, since under the stand-in none of candle's kernels can run.

use candle_core::{DType, Device, Result, Tensor};
use tensor_tui_probe::{Check, Inspect};

fn main() -> Result<()> {
    let device = Device::new_cuda(0)?;
    let whole = Tensor::arange(0_f32, 12.0, &Device::Cpu)?.reshape((3, 4))?;
    let view = |tensor: &Tensor| tensor.narrow(1, 1, 2)?.t();
    let dtypes =
        [DType::U8, DType::I64, DType::BF16, DType::F16, DType::F32, DType::F64, DType::F8E4M3];
    for dtype in dtypes {
        let host = whole.to_dtype(dtype)?;
        let (ours, twin) = (view(&host.to_device(&device)?)?, view(&host)?);
        assert_eq!(ours.as_tensor().unwrap().device(), "cuda:0", "{dtype:?}");
        assert_eq!(ours.inspect().to_string(), twin.inspect().to_string(), "{dtype:?}");
    }
    let logs = whole.log()?.to_device(&device)?;
    assert_eq!(logs.inspect().check(Check::NegInf).unwrap().first(9).unwrap(), [[0, 0]]);
    println!("candle: {} dtypes agree with the host", dtypes.len());
    Ok(())
}
