//! A layer norm in float16 whose variance overflows. Run it with the explorer installed:
//!
//! ```sh
//! cargo run -p tensor-tui-probe --features candle --example candle
//! ```

use candle_core::{D, DType, Device, Tensor};
use tensor_tui_probe::{Check, Inspect, break_if};

fn main() -> candle_core::Result<()> {
    let mut hidden = Tensor::arange(0_f32, 8.0 * 16.0, &Device::Cpu)?.sin()?.reshape((8, 16))?;
    let growth = Tensor::arange(1_f32, 9.0, &Device::Cpu)?.reshape((8, 1))?;
    for layer in 1..=3 {
        hidden = hidden.broadcast_mul(&growth)?;
        let half = hidden.to_dtype(DType::F16)?;
        let squares = half.sqr()?;
        break_if!(Check::Abnormal, "layer_norm", half, squares);
        let deviation = squares.mean_keepdim(D::Minus1)?.sqrt()?;
        println!("layer {layer}: {:.1}", deviation.t()?.inspect());
    }
    Ok(())
}
