//! A file that does not fit in memory.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use rustix::fs::{Advice, fadvise, statvfs};

use crate::BINARY;
use crate::data::{FLOAT32, GIB, create, fill};
use crate::race::{HEADING, Race};

pub fn run(folder: &Path) {
    let info = std::fs::read_to_string("/proc/meminfo").unwrap();
    let memory_kib: usize = info.split_whitespace().nth(1).unwrap().parse().unwrap();
    let gib = (memory_kib * 1024 * 9 / 8).div_ceil(GIB);
    let disk = statvfs(folder).unwrap();
    if ((disk.f_bavail * disk.f_frsize) as usize) < (gib + 1) * GIB {
        return println!("A file larger than memory was not measured: it needs {gib} GiB of disk.");
    }
    let path = folder.join("large.npy");
    fill(create(&path, "<f4", [gib * 16384, 16384], false), gib * GIB, FLOAT32);
    let evict = || fadvise(File::open(&path).unwrap(), 0, None, Advice::DontNeed).unwrap();
    println!("| from the disk | {HEADING}");
    for command in ["check", "stats"] {
        let race = Race::run(Command::new(BINARY).arg(command).arg(&path), &[&path], 3, evict);
        println!("| {gib} GiB of float32 | `{command}` | {race}");
    }
}
