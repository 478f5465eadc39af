//! Finds a NaN in device memory: `cargo run -p tensor-tui-probe --features cuda --example cuda`.

use tensor_tui_probe::{Check, Inspect, Style, break_if, cuda};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = cuda::context(0).map_err(|error| error.to_string())?.default_stream();
    let (rows, columns) = (512, 1024);
    // The logarithm fails in the last lane of each warp.
    let value = |i: usize| ((30 - i as i32 % 32) as f32 + 0.5).ln();
    let logits = stream.clone_htod(&(0..rows * columns).map(value).collect::<Vec<_>>())?;

    let logits = logits.inspect().with_shape(&[rows, columns]);
    println!("{}", logits.display(Style::Compact));
    if let Some(pattern) = logits.check(Check::Nan)?.pattern()? {
        println!("NaN at {pattern}");
    }
    break_if!(Check::Abnormal, "logits", logits);
    Ok(())
}
