//! Attention whose softmax forgets to subtract the row's maximum. The activations grow from layer
//! to layer until `exp` overflows, and the explorer opens on the first NaN.
//!
//! Try `<` and `>` to see where it came from, `m` for the heatmap, and `c` to continue.

use ndarray::{Array2, Axis};
use tensor_tui::{Check, Inspect, Style, break_if};

fn main() {
    let mut hidden = Array2::from_shape_fn((24, 16), |(token, feature)| {
        let loudness = if token % 7 == 5 { 1.5 } else { 1.0 };
        loudness * (0.9 * token as f32 + 1.7 * (token * feature) as f32).sin()
    });
    for layer in 1..=3 {
        let scores = hidden.dot(&hidden.t()) / 4.0;
        let weights = scores.exp();
        let probs = &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1));

        break_if!(Check::Nan, "attention", scores, weights, probs);

        hidden = 1.4 * (&hidden + &probs.dot(&hidden));
        let size = hidden.row(5).mapv(f32::abs).mean_axis(Axis(0)).unwrap_or_default();
        println!("layer {layer}: token 5 has size {:.2}", size.inspect().display(Style::Numpy));
    }
}
