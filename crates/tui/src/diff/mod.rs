//! Comparing two sets of tensors, for the `diff` command, the explorer and a running program alike.

mod align;
mod arrangement;
mod counterpart;
mod gguf;
mod map;
mod names;
mod pairing;
mod standard;
mod upstream;
mod verdict;

use tensor_tui_core::Tensor;
use tensor_tui_core::internal::compare::Comparison;

pub use align::{align, arrange, would_align};
pub use counterpart::{Counterpart, counterparts, pair};
pub use map::{PairedBy, is_saved_map, write_map};
pub use names::Label;
pub use pairing::{Links, Side, follow_order, is_known, knows_better_order, pair_up};
pub use standard::{Judging, Standard};
pub use upstream::{Account, Step, account, is_input};
pub use verdict::{Verdict, excess, judge_all, judge_with, rank, role_of};

/// Why two tensors cannot be compared cell by cell.
#[derive(Debug, Clone)]
pub enum Unfit {
    Unpaired,
    NotNumbers(String),
    Unreadable(String),
    /// The result and the reference.
    Shapes(Box<[Tensor<'static>; 2]>),
}

pub type Outcome = Result<Comparison, Unfit>;

impl std::fmt::Display for Unfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unpaired => f.write_str("the reference has no tensor of this name"),
            Self::NotNumbers(why) | Self::Unreadable(why) => f.write_str(why),
            Self::Shapes(sides) => write!(
                f,
                "the result has shape {:?} and the reference {:?}",
                sides[0].shape(),
                sides[1].shape()
            ),
        }
    }
}

impl From<tensor_tui_core::Error> for Unfit {
    fn from(error: tensor_tui_core::Error) -> Self {
        match error {
            tensor_tui_core::Error::NotNumeric(_) => Self::NotNumbers(error.to_string()),
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// How a reference is opened. Raw binary takes its dtype and shape from what it is compared with.
pub fn reference_options() -> tensor_tui_formats::Options {
    let mut options = tensor_tui_formats::Options::default();
    options.takes_bare_bytes = true;
    options
}
