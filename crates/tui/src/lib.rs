//! The explorer and the commands of tensor-tui.

mod cli;
mod demo;
mod explorer;
#[cfg(test)]
#[path = "../../../tests/pty.rs"]
mod pty;
mod signals;
mod text;

#[doc(hidden)]
pub use cli::main;

/// Compares a generated file of the repository with what it should hold.
#[cfg(test)]
fn assert_generated(path: &str, content: &[u8]) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    assert!(std::fs::read(file).unwrap() == content, "{path} is stale: test with REGENERATE=1");
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::with_cases(cases) }
}
