//! The program that the debugger tests look into.

use std::hint::black_box;

use ndarray::{Array, ArrayRef2, s};

#[inline(never)]
#[unsafe(no_mangle)]
fn pause_here() {
    black_box(());
}

fn main() -> candle_core::Result<()> {
    let mut owned = Array::from_shape_fn((2, 3), |(row, column)| (3 * row + column) as f32);
    owned[[1, 1]] = f32::NAN;
    let reversed = owned.slice(s![..;-1, 1..]);
    let borrowed: &ArrayRef2<f32> = &owned;
    let dynamic = Array::from_elem(vec![1, 2], -7_i64);
    let deep = Array::from_elem(vec![1, 1, 1, 1, 2], half::bf16::ONE);
    let large = Array::from_shape_fn((300, 400), |(row, column)| (row * column) as f64);
    let whole =
        candle_core::Tensor::arange(0_f32, 6.0, &candle_core::Device::Cpu)?.reshape((2, 3))?;
    let candle = whole.to_dtype(candle_core::DType::F16)?.t()?.narrow(0, 1, 2)?;
    let vector = Vec::from([1_u16, 2, 3, 4]);
    let slice = &vector[1..];
    pause_here();
    black_box((&reversed, borrowed, &dynamic, &deep, &large, &candle, slice));
    Ok(())
}
