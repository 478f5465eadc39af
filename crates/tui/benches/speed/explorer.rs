use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::data::{FLOAT32, create, fill};
use crate::process::busy_millis;
use crate::{BINARY, median};
use tensor_tui_test_helpers::pty::{self, Pty};

pub const STARTS: usize = 41;
const KEYS: usize = 500;

/// Two sparse files of float32 zeros.
pub fn tiny_and_huge(folder: &Path, tiny: [usize; 2], huge: [usize; 2]) -> [PathBuf; 2] {
    [("tiny", tiny), ("huge", huge)].map(|(name, shape)| {
        let path = folder.join(name).with_extension("npy");
        create(&path, "<f4", shape, false).set_len(128 + 4 * (shape[0] * shape[1]) as u64).unwrap();
        path
    })
}

pub fn run(folder: &Path) {
    let [tiny, huge] = tiny_and_huge(folder, [32, 32], [163_840, 163_840]);
    let (small, large): (Vec<_>, Vec<_>) =
        (0..STARTS).map(|_| (open(&tiny).1, open(&huge).1)).unzip();
    let (small, large) = (median(small), median(large));

    let (mut pty, _) = open(&huge);
    // Each key turns a page, so each needs cells that have not been read.
    let page = (0..).find(|row| !pty.text().contains(&format!(" {row} "))).unwrap();
    let press = |pages: usize| {
        let started = Instant::now();
        pty.press("\x1b[6~").shows(&format!("huge[{}, 0] = 0.0", pages * page));
        1e3 * started.elapsed().as_secs_f64()
    };
    let mut waits: Vec<_> = (1..=KEYS).map(press).collect();
    assert!(pty.text().contains("scanning"), "the scan ended before the keys did");
    waits.sort_by(f64::total_cmp);

    println!("| explorer | time |\n|---|--:|");
    println!("| first frame with values, 4 KiB file | {small:.1} ms |");
    println!("| the same, sparse 100 GiB file | {large:.1} ms ({:.2} times) |", large / small);
    println!("| key to frame during its scan, median | {:.1} ms |", waits[KEYS / 2]);
    println!("| the same, 99th percentile | {:.1} ms |", waits[KEYS * 99 / 100]);
    drop(pty);
    heatmap_keys(folder);
    println!("| processor time in each second of idling | {:.2} ms |", idle_millis(&tiny));
}

/// Each step to another slice needs a new picture. A move of the cursor sends a piece of it again.
fn heatmap_keys(folder: &Path) {
    const SIDE: usize = 256;
    let path = folder.join("slices.npy");
    let slices = KEYS + 12;
    fill(create(&path, "<f4", [slices * SIDE, SIDE], false), 4 * slices * SIDE * SIDE, FLOAT32);
    for (has_pixels, name) in [(false, "half blocks"), (true, "real pixels")] {
        let shape = format!("-1,{SIDE},{SIDE}");
        let mut pty =
            Pty::start(pty::command(BINARY, &[path.to_str().unwrap(), "--shape", &shape]));
        pty.shows("whole tensor").shows("no hits").press("m").shows("shown as");
        if has_pixels {
            pty.claim_pixels().shows_pixels();
        }
        let mut waits = Vec::new();
        for slice in 1..=KEYS / 2 {
            for (key, expected) in [
                ("]", format!("[{slice}, 0, 0] =")),
                ("$", format!("[{slice}, 0, {}] =", SIDE - 1)),
            ] {
                let started = Instant::now();
                pty.press(key).shows(&expected);
                waits.push(1e3 * started.elapsed().as_secs_f64());
                if has_pixels {
                    pty.shows_pixels();
                }
            }
            pty.press("^").shows(&format!("[{slice}, 0, 0] ="));
        }
        waits.sort_by(f64::total_cmp);
        println!(
            "| key to frame in a heatmap of {name}, 99th percentile | {:.1} ms |",
            waits[KEYS * 99 / 100]
        );
    }
}

fn idle_millis(path: &Path) -> f64 {
    const SECONDS: u64 = 5;
    let (mut pty, _) = open(path);
    pty.shows("whole tensor").shows("no hits");
    let before = busy_millis(pty.pid());
    std::thread::sleep(Duration::from_secs(SECONDS));
    (busy_millis(pty.pid()) - before) / SECONDS as f64
}

/// Also gives the milliseconds from starting the process to seeing the first value.
fn open(path: &Path) -> (Pty, f64) {
    let started = Instant::now();
    let mut pty = Pty::start(pty::command(BINARY, &[path.to_str().unwrap()]));
    pty.shows("[0, 0] = 0.0");
    (pty, 1e3 * started.elapsed().as_secs_f64())
}
