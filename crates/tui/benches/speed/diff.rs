//! Comparing, by how wrong the result is.

use std::path::Path;
use std::process::Command;

use crate::BINARY;
use crate::data::{Encode, FLOAT32, GIB, create, fill};
use crate::race::{HEADING, Race};

const SHAPE: [usize; 2] = [16384, 16384];

/// The reference is in C order throughout. `cat` reads both files.
pub fn run(folder: &Path) {
    println!("| result, against 1 GiB of float32 | {HEADING}");
    let files = [folder.join("reference.npy"), folder.join("result.npy")];
    fill(create(&files[0], "<f4", SHAPE, false), GIB, FLOAT32);
    let results: [(_, Encode, _); _] = [
        ("identical", FLOAT32, false),
        ("one in 2,000 wrong", |x| FLOAT32(if x > 0.999 { -x } else { x }), false),
        ("all wrong", |x| FLOAT32(2.0 * x), false),
        ("in Fortran order, all wrong", FLOAT32, true),
    ];
    for (name, encode, is_fortran) in results {
        fill(create(&files[1], "<f4", SHAPE, is_fortran), GIB, encode);
        println!(
            "| {name} | `diff` | {}",
            Race::cached(Command::new(BINARY).arg("diff").args(&files), &files)
        );
    }
}
