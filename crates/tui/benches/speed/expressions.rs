//! Statistics of computed tensors against NumPy, and how soon the explorer shows one.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use tensor_tui_test_helpers::pty::{self, Pty};

use crate::data::{FLOAT32, GIB, create, fill};
use crate::explorer::{STARTS, tiny_and_huge};
use crate::race::Race;
use crate::rivals::Rivals;
use crate::{BINARY, median};

pub fn run(folder: &Path) {
    let path = folder.join("x.npy");
    fill(create(&path, "<f4", [16384, 16384], false), GIB, FLOAT32);
    let mut rivals = Rivals::start();
    println!("| `stats --expr` | time | ÷ `cat` | ÷ NumPy | ÷ PyTorch | peak memory |");
    println!("|---|--:|--:|--:|--:|--:|");
    for expression in ["x - mean(x)", "sum(x, -1)", "softmax(x, -1)"] {
        let mut ours = Command::new(BINARY);
        let race =
            Race::cached(ours.arg("stats").arg(&path).args(["--expr", expression]), &[&path]);
        let job = json!({"operation": expression, "paths": [path], "dtype": null, "step": 1});
        let [numpy, torch] = match rivals.seconds(&job) {
            Some(theirs) => theirs.map(|theirs| format!("{:.2}", race.seconds / theirs)),
            None => Default::default(),
        };
        println!(
            "| `{expression}` | {:.0} ms | {:.2} | {numpy} | {torch} | {:.0} MiB |",
            1e3 * race.seconds,
            race.seconds / race.cat_seconds,
            race.peak_mib
        );
    }

    // The rows are equally long, since a row's softmax must read its row.
    let files = tiny_and_huge(folder, [32, 4096], [6_553_600, 4096]);
    println!("\n| first frame with values | 512 KiB | 100 GiB | ratio |\n|---|--:|--:|--:|");
    for (expression, first_value) in [("exp(x) + 1", "2.0"), ("softmax(x, -1)", "0.000244140625")] {
        let open = |path: &Path| {
            let started = Instant::now();
            let arguments = [path.to_str().unwrap(), "--expr", expression];
            let mut pty = Pty::start(pty::command(BINARY, &arguments));
            pty.shows(&format!("[0, 0] = {first_value}"));
            1e3 * started.elapsed().as_secs_f64()
        };
        let (small, large) = (0..STARTS).map(|_| (open(&files[0]), open(&files[1]))).unzip();
        let (small, large) = (median(small), median(large));
        println!("| `{expression}` | {small:.1} ms | {large:.1} ms | {:.2} |", large / small);
    }
}
