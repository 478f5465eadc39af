//! Times scans of 1 GiB on a GPU against a copy on that GPU, and against PyTorch if it is installed.

use std::process::Command;
use std::time::Instant;

use tensor_tui_probe::{Check, Inspect, cuda};

const LEN: usize = 1 << 28;
const ROUNDS: usize = 21;
const TORCH: &str = "
import time, torch
x = torch.rand(1 << 28, device='cuda')
def once():
    torch.cuda.synchronize(); start = time.perf_counter(); assert torch.isfinite(x).all().item()
    return 1e3 * (time.perf_counter() - start)
print(sorted(once() for _ in range(21))[10])";

fn median_ms(mut work: impl FnMut()) -> f64 {
    let round = |_| {
        let started = Instant::now();
        work();
        1e3 * started.elapsed().as_secs_f64()
    };
    let mut times: Vec<_> = (0..ROUNDS).map(round).collect();
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = cuda::context(0).map_err(|error| error.to_string())?;
    let stream = context.default_stream();
    let values = stream.clone_htod(&(0..LEN).map(|i| (i % 1009) as f32).collect::<Vec<_>>())?;
    let mut other = stream.alloc_zeros::<f32>(LEN)?;
    let copy = median_ms(|| {
        stream.memcpy_dtod(&values, &mut other).and_then(|()| stream.synchronize()).unwrap()
    });
    let check =
        median_ms(|| assert_eq!(values.inspect().check(Check::Abnormal).unwrap().count(), 0));
    let stats = median_ms(|| assert_eq!(values.inspect().stats().unwrap().nan, 0));
    let torch = Command::new("python3").args(["-c", TORCH]).output().ok();
    let torch = torch.and_then(|output| String::from_utf8(output.stdout).ok()?.trim().parse().ok());

    println!("| 1 GiB of float32 on {} | time | ratio |\n|---|--:|--:|", context.name()?);
    let rows = [
        ("copy on the device", Some(copy)),
        ("`check`", Some(check)),
        ("`stats`", Some(stats)),
        ("PyTorch's `isfinite(x).all()`", torch),
    ];
    for (name, time) in rows {
        let cells = time
            .map_or("not installed |".into(), |time| format!("{time:.2} ms | {:.2}", time / copy));
        println!("| {name} | {cells} |");
    }
    Ok(())
}
