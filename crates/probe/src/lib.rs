//! Print, check, dump and break on the tensors of a running program.
//!
//! ```
//! use ndarray::array;
//! use tensor_tui_probe::{Check, Inspect, break_if};
//!
//! let scores = array![[0.5_f32, 1.0], [2.0, 3.0]];
//! assert_eq!(scores.inspect().to_string(), "[[0.5 1. ]\n [2.  3. ]]");
//! assert_eq!(scores.inspect().check_with(|x: f32| x > 2.5)?.first(10)?, [[1, 1]]);
//!
//! break_if!(Check::Abnormal, "scores", scores); // opens the explorer only on a NaN or Inf
//! # Ok::<(), tensor_tui_probe::Error>(())
//! ```
//!
//! A stop shows the installed `tensor-tui` on the program's own terminal, or waits for
//! `tensor-tui attach`. The `tensor-tui` crate has the same macros with the explorer linked in.
//!
//! The features `ndarray` (a default), `candle`, `burn`, `nalgebra` and `faer` implement [`Inspect`]
//! for those crates' tensors, and `cuda` for cudarc's slices and views.

#![cfg_attr(not(unix), allow(dead_code, reason = "only a viewer uses it"))]

mod assertion;
#[cfg(unix)]
mod at_exit;
mod condition;
mod dump;
#[cfg(all(unix, feature = "helper"))]
#[doc(hidden)]
pub mod helper;
mod inspect;
mod macros;
mod monitor;
mod pause;
mod per_process;
mod program;
#[doc(hidden)]
pub mod protocol;
#[cfg_attr(not(unix), path = "session/without_unix.rs")]
mod session;
mod settings;
mod site;
mod stop;
mod switches;
mod turns;
mod unattended;

pub use condition::Condition;
pub use inspect::{Inspect, Inspector};
pub use tensor_tui_core::{
    ByteOrder, Check, Compact, DType, Element, Error, Hits, Layout, Result, Scalar, Slice, Stats,
    Storage, Style, Tensor, Tolerance,
};
#[cfg(feature = "cuda")]
pub use tensor_tui_cuda as cuda;

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::assertion::Closeness;
    pub use crate::site::{Duty, Explorer, Site, Visit};
    pub use crate::switches::{CONDITIONAL, PLAIN};
}

/// A line on standard error that `cargo test` does not capture, and that cannot panic.
fn say(message: impl std::fmt::Display) {
    use std::io::Write;
    let line = format!("tensor-tui: {message}\n");
    // Not through `Stderr`, whose lock another thread may have held when this process was forked.
    #[cfg(unix)]
    let stream = rustix::stdio::stderr().try_clone_to_owned().map(std::fs::File::from);
    #[cfg(not(unix))]
    let stream = std::io::Result::Ok(std::io::stderr());
    let _ = stream.and_then(|mut stream| stream.write_all(line.as_bytes()));
}

/// A panic in the program must not disable its breakpoints.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(all(doctest, feature = "cuda"))]
#[doc = include_str!("../../../docs/cuda.md")]
struct Manual;
