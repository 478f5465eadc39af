use std::path::Path;

use crate::data::{Encode, create, fill};
use crate::scans::compare;

const SHAPE: [usize; 2] = [16384, 16384];

/// The reference is in C order throughout. `cat` reads both files.
pub fn run(folder: &Path) {
    println!(
        "| result, against 1 GiB of float32 | command | time | `cat` | ratio | peak memory |\n|---|---|--:|--:|--:|--:|"
    );
    let (reference, result) = (folder.join("reference.npy"), folder.join("result.npy"));
    fill(create(&reference, "<f4", SHAPE, false), |x| x.to_le_bytes().into());
    let results: [(_, Encode, _); _] = [
        ("identical", |x| x.to_le_bytes().into(), false),
        ("rounded differently", |x| (x / 3.0 * 1.000_000_1 * 3.0).to_le_bytes().into(), false),
        ("one in 2,000 wrong", |x| if x > 0.999 { -x } else { x }.to_le_bytes().into(), false),
        ("all wrong", |x| (2.0 * x).to_le_bytes().into(), false),
        ("in Fortran order, all wrong", |x| x.to_le_bytes().into(), true),
    ];
    for (name, encode, is_fortran) in results {
        fill(create(&result, "<f4", SHAPE, is_fortran), encode);
        compare(name, "diff", &[&reference, &result], &[&reference, &result]);
    }
}
