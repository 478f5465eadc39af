//! `check` of HDF5 and Zarr, against h5py and zarr-python.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::BINARY;
use crate::race::Race;
use crate::rivals::python;

pub fn run(folder: &Path) {
    println!(
        "| `check` of 1 GiB | time | ÷ `cat` | ÷ its library | peak memory |\n|---|--:|--:|--:|--:|"
    );
    for (kind, ending) in
        [("contiguous", "h5"), ("gzip", "h5"), ("zstd", "zarr"), ("blosc", "zarr")]
    {
        let path = folder.join(kind).with_extension(ending);
        let written = python(include_str!("chunks.py")).arg(kind).arg(&path).output();
        let Some(theirs) = written
            .ok()
            .and_then(|done| String::from_utf8_lossy(&done.stdout).trim().parse::<f64>().ok())
        else {
            return eprintln!("no chunked files: $PYTHON needs h5py and zarr");
        };
        let race =
            Race::run(Command::new(BINARY).arg("check").arg(&path), &files_of(&path), 5, || ());
        println!(
            "| {kind} `.{ending}` | {:.0} ms | {:.2} | {:.2} | {:.0} MiB |",
            1e3 * race.seconds,
            race.seconds / race.cat_seconds,
            race.seconds / theirs,
            race.peak_mib
        );
    }
}

fn files_of(path: &Path) -> Vec<PathBuf> {
    let Ok(children) = path.read_dir() else { return vec![path.into()] };
    children.flat_map(|child| files_of(&child.unwrap().path())).collect()
}
