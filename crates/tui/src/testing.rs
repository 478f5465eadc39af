//! Helpers for this crate's unit tests.

#[path = "../../../tests/garble.rs"]
pub mod garble;
#[path = "../../../tests/pty.rs"]
pub mod pty;

use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..if std::env::var_os("PROPTEST_CASES").is_some() {
            Config::default()
        } else {
            Config::with_cases(cases)
        }
    }
}

/// Compares a generated file of the repository with what it should hold.
pub fn assert_generated(path: &str, content: &[u8]) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    assert!(std::fs::read(file).unwrap() == content, "{path} is stale: test with REGENERATE=1");
}
