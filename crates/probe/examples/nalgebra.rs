//! Columns that are divided by their norms, of which one is zero. Run it with the explorer installed:
//!
//! ```sh
//! cargo run -p tensor-tui-probe --features nalgebra --example nalgebra
//! ```

use nalgebra::DMatrix;
use tensor_tui_probe::{Check, Inspect, break_if};

fn main() {
    let mut basis = DMatrix::from_fn(4, 5, |row, column| (row + 1) as f64 * (column as f64 - 2.0));
    for mut column in basis.column_iter_mut() {
        column /= column.norm();
    }
    break_if!(Check::Nan, "basis", basis, top = basis.rows(0, 2));
    println!("{:.2}", basis.inspect());
}
