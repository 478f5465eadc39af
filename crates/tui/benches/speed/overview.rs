use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::data::{FLOAT32, GIB, create, fill};
use crate::process::{measure, peak_mib};
use crate::race::{HEADING, Race};
use crate::{BINARY, median};
use tensor_tui_test_helpers::pty::{self, Pty};

/// From the key to the finished picture, once the opening scans are over.
pub fn run(folder: &Path) {
    println!("| 1 GiB of float32 | {HEADING}");
    let path = folder.join("data.npy");
    for shape in [[16384, 16384], [262_144, 1024]] {
        let file = create(&path, "<f4", shape, false);
        fill(file.try_clone().unwrap(), GIB, FLOAT32);
        file.write_all_at(&f32::NAN.to_le_bytes(), 128 + (1 << 29)).unwrap();
        let mut peak = 0.0_f64;
        let round = |_| {
            let mut pty = Pty::start(pty::command(BINARY, &[path.to_str().unwrap()]));
            pty.shows("whole tensor").shows("1 hit").shows("─━").shows("•");
            let started = Instant::now();
            pty.press("m").shows("largest |x| of");
            while pty.text().contains("drawing") {
                pty.next_output();
            }
            let ours = started.elapsed().as_secs_f64();
            pty.shows("■ NaN");
            peak = peak.max(peak_mib(pty.pid()));
            (ours, measure(Command::new("cat").arg(&path)).seconds)
        };
        let (ours, cat): (Vec<_>, Vec<_>) = (0..7).map(round).unzip();
        let race = Race { seconds: median(ours), cat_seconds: median(cat), peak_mib: peak };
        println!("| {shape:?} | `m` | {race}");
    }
    let race =
        Race::cached(Command::new(BINARY).args(["stats", "--histogram"]).arg(&path), &[&path]);
    println!("| [262144, 1024] | `stats --histogram` | {race}");
}
