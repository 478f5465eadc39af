//! Tensor views, checks, statistics and formatters: the engine of tensor-tui.
//!
//! A [`Tensor`] is a view of any rank and strides over a [`Storage`]. This crate knows no file,
//! terminal, socket or GPU; each of those is a storage, so everything here works on all of them.
//!
//! ```
//! use tensor_tui_core::{Check, Tensor};
//!
//! let mut values = vec![0.5_f32; 2 * 3 * 4];
//! values[17] = f32::NAN;
//! let tensor = Tensor::from_slice(&values, &[2, 3, 4])?;
//!
//! let hits = tensor.check(Check::Abnormal)?;
//! assert_eq!(hits.first(10)?, [[1, 1, 1]]);
//! assert_eq!(tensor.slice(&"1, 1".parse()?)?.to_string(), "[0.5 nan 0.5 0.5]");
//! assert_eq!(tensor.stats()?.std, Some(0.0));
//! # Ok::<(), tensor_tui_core::Error>(())
//! ```
//!
//! The default feature `ndarray` lets arrays in without a copy, and out as `ArrayD`.

mod check;
mod compare;
mod cpu;
mod dtype;
mod error;
mod expression;
mod format;
mod grammar;
mod layout;
mod oversight;
mod pattern;
mod sampling;
mod scan;
mod simple_check;
mod storage;
mod task;
mod tensor;
mod value;
mod wire;

pub use check::Check;
pub use compare::Tolerance;
pub use dtype::{ByteOrder, DType, TimeUnit};
pub use error::{Error, Result};
pub use expression::Expression;
pub use format::{Compact, Formatted, Style};
pub use grammar::Mistake;
pub use layout::{Layout, Slice, SliceItem};
pub use pattern::Pattern;
pub use scan::{Extreme, Hits, Stats};
pub use storage::Storage;
pub use tensor::Tensor;
pub use value::{Element, Real, Scalar};

/// For tensor-tui's own crates, as are the hidden methods of other types. Any release may change them.
#[doc(hidden)]
pub mod internal {
    pub use crate::check::Matcher;
    pub use crate::error::IoError;
    pub use crate::expression::{FUNCTIONS, Function, no_such_tensor};
    pub use crate::format::is_unprintable;
    pub use crate::grammar::quoted_name;
    pub use crate::layout::{MAX_RANK, ravel, unravel};
    pub use crate::pattern::LineKind;
    pub use crate::sampling::spread;
    pub use crate::scan::{Bar, Bin, Brief, Histogram, Measure, Reduced, Strays};
    pub use crate::storage::{Finiteness, Hints, Outline, Outliner, in_stripes};
    pub use crate::tensor::{ComplexPart, Missing, Shape};
    pub use crate::value::Values;

    pub mod chunks {
        pub use crate::layout::{Bounds, lengths};
        pub use crate::storage::{Chunks, chunked_storage, paste};
    }

    pub mod compare {
        pub use crate::compare::thresholds::pairing as pairing_thresholds;
        pub use crate::compare::{
            Agreement, Breach, Cause, Clues, Comparison, Derived, Effort, Explanation, Judge, Pair,
            Precision, Quantisation, Role, Rule, Rules, Setting, Unranged, Worst, adjust, describe,
            explain, figure, float_steps, floats, judge_alone, rearrangement,
        };
    }

    pub mod device {
        pub use crate::scan::{CHUNK as CHUNK_LEN, LONGEST_RUN};
        pub use crate::storage::scanner::{Run, Scanner, Tallied};
    }

    pub mod task {
        pub use crate::oversight::{Overseer, overseen, overseer};
        pub use crate::scan::{allow_moving_threads, in_parallel, on_this_thread, thread_count};
        pub use crate::task::expose;
        pub use crate::wire::{Delegate, TaskRequest};
    }
}
