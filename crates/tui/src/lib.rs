//! Tensor breakpoints with the explorer linked in, so that nothing need be installed.
//!
//! ```no_run
//! use tensor_tui::{Check, Inspect, break_if, breakpoint};
//!
//! let scores = ndarray::array![[0.5_f32, f32::NAN]];
//! println!("{}", scores.inspect());
//! breakpoint!("attention", scores);
//! break_if!(Check::Abnormal, "attention", scores);
//! ```
//!
//! Everything else is as in [`tensor_tui_probe`], which is lighter to build.

#![cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "only the explorer uses it"))]

mod cli;
mod colour;
mod computed;
mod demo;
mod diff;
#[cfg(unix)]
mod explorer;
mod export;
mod folders;
mod lens;
#[cfg(unix)]
mod linked;
#[cfg(unix)]
mod live;
mod onset;
mod opened;
mod origin;
#[cfg(unix)]
mod signals;
mod text;

pub use tensor_tui_probe::{
    ByteOrder, Check, Compact, Condition, DType, Element, Error, Hits, Inspect, Inspector, Layout,
    Result, Scalar, Slice, Stats, Storage, Style, Tensor, Tolerance, assert_close,
};

pub use tensor_tui_core::{Expression, Mistake};

#[cfg(feature = "cuda")]
pub use tensor_tui_probe::cuda;

/// What the macros and the binary call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::cli::main;
    #[cfg(unix)]
    pub const EXPLORER: Option<Explorer> = Some(crate::linked::linked_explorer);
    #[cfg(not(unix))]
    pub const EXPLORER: Option<Explorer> = None;
    use tensor_tui_probe::__private::Explorer;
    pub use tensor_tui_probe::__stop as stop;
}

/// [`tensor_tui_probe::breakpoint!`], shown in the explorer that this crate links in.
#[macro_export]
macro_rules! breakpoint {
    ($($arguments:tt)+) => {
        $crate::__private::stop!($crate::__private::EXPLORER; plain; $($arguments)+)
    };
}

/// [`tensor_tui_probe::break_if!`], shown in the explorer that this crate links in.
#[macro_export]
macro_rules! break_if {
    ($($arguments:tt)+) => {
        $crate::__private::stop!($crate::__private::EXPLORER; if; $($arguments)+)
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/breakpoints.md")]
#[doc = include_str!("../../../docs/comparing.md")]
#[doc = include_str!("../../../docs/expressions.md")]
struct Manual;
