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

mod cli;
mod colour;
mod demo;
mod diff;
mod explorer;
mod export;
mod folders;
mod live;
mod opened;
mod origin;
mod signals;
#[cfg(test)]
mod testing;
mod text;

pub use tensor_tui_probe::{
    Check, Compact, Condition, DType, Element, Error, Hits, Inspect, Inspector, Layout, Result,
    Scalar, Stats, Storage, Style, Tensor, assert_close,
};

#[cfg(feature = "cuda")]
pub use tensor_tui_probe::cuda;

/// What the macros and the binary call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::cli::main;
    pub use crate::live::linked_explorer;
    pub use tensor_tui_probe::__stop as stop;
}

/// [`tensor_tui_probe::breakpoint!`], shown in the explorer that this crate links in.
#[macro_export]
macro_rules! breakpoint {
    ($($arguments:tt)+) => {
        $crate::__private::stop!(::core::option::Option::Some($crate::__private::linked_explorer); plain; $($arguments)+)
    };
}

/// [`tensor_tui_probe::break_if!`], shown in the explorer that this crate links in.
#[macro_export]
macro_rules! break_if {
    ($($arguments:tt)+) => {
        $crate::__private::stop!(::core::option::Option::Some($crate::__private::linked_explorer); if; $($arguments)+)
    };
}
