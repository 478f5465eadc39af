//! A cross-entropy that takes the logarithm of a softmax, which has underflowed. Run it with the explorer installed:
//!
//! ```sh
//! cargo run -p tensor-tui-probe --features burn-flex --example burn
//! ```

use burn_tensor::activation::softmax;
use burn_tensor::{Device, Tensor};
use tensor_tui_probe::{Check, Inspect, break_if};

fn main() {
    let logits = Tensor::<2>::from_floats([[2.0, 1.0, 0.5], [120.0, 1.0, 0.5]], &Device::flex());
    let probabilities = softmax(logits.clone(), 1);
    let losses = -probabilities.clone().log();
    break_if!(Check::Abnormal, "loss", losses, probabilities, logits);
    println!("{:.2}", losses.inspect());
}
