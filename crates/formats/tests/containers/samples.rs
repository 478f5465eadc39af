//! Damage to the files in `tests/samples`, which the formats' own libraries wrote.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tensor_tui_formats::open;

use crate::build::folder;
use crate::damage::{MOST_READ, any_edit, edited};

/// Each is a file or a folder.
fn samples() -> Vec<PathBuf> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/files");
    let mut samples: Vec<_> = all.read_dir().unwrap().map(|child| child.unwrap().path()).collect();
    samples.sort();
    samples
}

fn files_of(path: &Path) -> Vec<PathBuf> {
    let Ok(children) = path.read_dir() else { return vec![path.into()] };
    let mut files: Vec<_> = children.flat_map(|child| files_of(&child.unwrap().path())).collect();
    files.sort();
    files
}

#[test]
fn every_sample_is_read_whole() {
    for sample in samples() {
        let entries = open(&[&sample]).unwrap();
        assert!(!entries.is_empty(), "{sample:?}");
        for entry in entries {
            assert!(entry.tensor().unwrap().stats().is_ok(), "{sample:?} {}", entry.name());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_garbled_sample_gives_values_or_a_reason(edits in prop::collection::vec(any_edit(), 1..4), victim: Index) {
        for sample in samples() {
            let copy = folder(&[]);
            let copy_of = |file: &Path| copy.path().join(file.strip_prefix(sample.parent().unwrap()).unwrap());
            let files = files_of(&sample);
            for file in &files {
                let whole = fs::read(file).unwrap();
                fs::create_dir_all(copy_of(file).parent().unwrap()).unwrap();
                fs::write(copy_of(file), if file == victim.get(&files) { edited(&whole, &edits) } else { whole }).unwrap();
            }
            let entries = match open(&[copy_of(&sample)]) {
                Ok(entries) => entries,
                Err(error) => {
                    prop_assert_eq!(error.path(), copy_of(&sample));
                    continue;
                }
            };
            for tensor in entries.iter().filter_map(|entry| entry.tensor().ok()) {
                let len = tensor.len().min(MOST_READ);
                match tensor.read(0..len) {
                    Ok(read) => prop_assert_eq!(read.len(), len),
                    Err(error) => prop_assert_ne!(error, tensor_tui_core::Error::Panicked),
                }
            }
        }
    }
}
