//! Times the real binary against `cat`, NumPy and PyTorch, in one run. See `docs/performance.md`.
//!
//! Arguments choose sections by name: `cargo bench -p tensor-tui -- matrix`.

mod chunks;
mod data;
mod diff;
#[cfg(target_os = "linux")]
mod disk;
mod explorer;
mod expressions;
mod live;
mod matrix;
mod models;
mod overview;
mod probe;
mod process;
mod race;
mod rivals;

use std::path::Path;
use std::process::Command;

const BINARY: &str = env!("CARGO_BIN_EXE_tensor-tui");

fn main() {
    if let Ok(role) = std::env::var(probe::ROLE) {
        return probe::play(&role);
    } else if let Ok(path) = std::env::var(live::HELD_FILE) {
        return live::play(&path);
    }
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let sections: [(_, fn(&Path)); _] = [
        ("matrix", matrix::run),
        ("models", models::run),
        ("chunks", chunks::run),
        ("diff", diff::run),
        ("overview", overview::run),
        ("expressions", expressions::run),
        ("explorer", explorer::run),
        ("probe", probe::run),
        #[cfg(target_os = "linux")]
        ("disk", disk::run),
    ];
    for (name, run) in sections {
        if wanted == [name] {
            run(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().path());
            println!();
        } else if wanted.is_empty() || wanted.iter().any(|arg| arg == name) {
            // A child inherits its parent's peak memory, so no section may follow another's.
            let alone = Command::new(std::env::current_exe().unwrap()).arg(name).status();
            assert!(alone.unwrap().success(), "{name} failed");
        }
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
