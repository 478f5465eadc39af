//! A correlation matrix, in which one variable never varies. Run it with the explorer installed:
//!
//! ```sh
//! cargo run -p tensor-tui-probe --features faer --example faer
//! ```

use faer::Mat;
use tensor_tui_probe::{Check, Inspect, break_if};

fn main() {
    let spreads = [1.0, 2.0, 0.0, 0.5];
    let covariance =
        Mat::from_fn(4, 4, |i, j| spreads[i] * spreads[j] / (1 + i.abs_diff(j)) as f64);
    let correlation = Mat::from_fn(4, 4, |i, j| covariance[(i, j)] / (spreads[i] * spreads[j]));
    break_if!(Check::Nan, "correlation", correlation, covariance);
    println!("{:.2}", correlation.row(0).inspect());
}
