use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use half::{bf16, f16};

use crate::data::{Encode, GIB, create, fill};
use crate::process::measure;
use crate::{BINARY, median};

const ROUNDS: usize = 9;

pub fn run(folder: &Path) {
    println!(
        "| 1 GiB of | command | time | `cat` | ratio | peak memory |\n|---|---|--:|--:|--:|--:|"
    );
    let inputs: [(_, _, Encode, &[&str]); _] = [
        ("float32", "<f4", |x| x.to_le_bytes().into(), &["check", "stats", "stats --histogram"]),
        ("float32, all NaN", "<f4", |_| f32::NAN.to_le_bytes().into(), &["check", "stats"]),
        ("float32, Fortran order", "<f4", |x| x.to_le_bytes().into(), &["check", "stats"]),
        ("float16", "<f2", |x| f16::from_f32(x).to_le_bytes().into(), &["check", "stats"]),
        ("bfloat16", "<V2", |x| bf16::from_f32(x).to_le_bytes().into(), &["check", "stats"]),
    ];
    let path = folder.join("data.npy");
    for (name, descr, encode, commands) in inputs {
        let shape = [GIB / encode(0.0).len() / 16384, 16384];
        fill(create(&path, descr, shape, name.contains("Fortran")), encode);
        commands.iter().for_each(|command| compare(name, command, &[&path], &[&path]));
    }
}

/// The two take turns, so that both meet the same machine.
pub fn compare(name: &str, command: &str, paths: &[&Path], files: &[impl AsRef<OsStr>]) {
    let round = |_| {
        let ours = measure(Command::new(BINARY).args(command.split(' ')).args(paths));
        (ours, measure(Command::new("cat").args(files)))
    };
    let (ours, cat): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let peak = ours.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max);
    let [ours, cat] =
        [ours, cat].map(|costs| median(costs.iter().map(|cost| 1e3 * cost.seconds).collect()));
    println!(
        "| {name} | `{command}` | {ours:.0} ms | {cat:.0} ms | {:.2} | {peak:.0} MiB |",
        ours / cat
    );
}
