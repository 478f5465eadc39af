//! How paths are to be opened, and in what order their tensors come.

use tensor_tui_core::DType;

/// How to open some paths.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The dtype of a named file that is in no known format, which is then read as raw binary.
    pub dtype: Option<DType>,
    /// Reads a named file as raw binary from this byte on, whatever it holds.
    pub offset: Option<usize>,
    /// Overrides the order that the files would give.
    pub sorting: Option<Sorting>,
    /// Lists a named file of no known format as bytes, for a caller that knows what they are.
    #[doc(hidden)]
    pub takes_bare_bytes: bool,
}

/// An order to impose.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Sorting {
    /// By name, with numbers by their value.
    Name,
    /// By the files' modification times.
    Time,
    /// The tensors with these names, or in these files, first and in this order. If none of them is there, the files give the order.
    Listed(Vec<String>),
}

/// Where the order of a [`Catalogue`](super::Catalogue) came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// A folder's `run.jsonl`.
    RunIndex,
    /// The order in which arrays were saved to one file.
    Saved,
    /// Modification times, which are a guess at the order of execution.
    Time,
    /// What was asked for.
    Chosen,
    /// The format keeps no order of execution.
    Unknown,
}
