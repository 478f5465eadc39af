use std::collections::TryReserveError;
use std::io;
use std::ops::Deref;
use std::sync::Arc;

use crate::{DType, Mistake};

/// The result of an operation on a tensor.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on a tensor failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A shape, strides or permutation that does not fit the data.
    #[error("{0}")]
    Shape(String),
    /// An index or slice that does not fit the shape.
    #[error("{0}")]
    Index(String),
    /// A dtype name, slice or check that could not be parsed.
    #[error("{0}")]
    Syntax(String),
    /// Arithmetic was asked of strings, dates or raw bytes.
    #[error("{0} values are not numbers")]
    NotNumeric(DType),
    /// An expression that cannot be parsed, or that does not fit its tensors.
    #[error(transparent)]
    Mistake(Mistake),
    /// An expression's integers cannot be computed exactly, or a tolerance is NaN.
    #[error("{0}")]
    Arithmetic(String),
    /// The requested Rust type cannot hold every value of the tensor's dtype.
    #[error("{actual} values cannot be read as {requested} without loss")]
    #[non_exhaustive]
    ElementType {
        /// The tensor's dtype.
        actual: DType,
        /// The dtype of the Rust type.
        requested: DType,
    },
    /// The storage could not supply its bytes.
    #[error("{0}")]
    Read(String),
    /// A file could not be written.
    #[error("{}", **source)]
    #[non_exhaustive]
    Write {
        /// What the system said, which others get from [`std::error::Error::source`].
        #[doc(hidden)]
        source: IoError,
    },
    /// A copy that was asked for is too large for memory.
    #[error("{values} values do not fit in memory")]
    #[non_exhaustive]
    OutOfMemory {
        /// The length of the copy.
        values: usize,
        /// What the allocator said.
        source: TryReserveError,
    },
    /// The work panicked. That is a bug: in tensor-tui, or in a closure that it was given.
    #[error("an internal error stopped this work")]
    Panicked,
    /// A viewer and a paused program did not understand each other.
    #[error("a message between the viewer and the program is garbled: {0}")]
    Garbled(String),
    /// The bytes changed under a reader, so its result was thrown away.
    #[error("the data changed while it was being read")]
    Changed,
    /// A progress callback stopped the work.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    #[doc(hidden)]
    pub fn failed_write(source: io::Error) -> Self {
        Self::Write { source: source.into() }
    }
}

/// An [`io::Error`] that can be cloned and compared, as the errors that hold one can.
#[derive(Debug, Clone)]
pub struct IoError(Arc<io::Error>);

impl From<io::Error> for IoError {
    fn from(error: io::Error) -> Self {
        Self(Arc::new(error))
    }
}

impl Deref for IoError {
    type Target = io::Error;

    fn deref(&self) -> &io::Error {
        &self.0
    }
}

impl PartialEq for IoError {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.to_string() == other.to_string()
    }
}

impl Eq for IoError {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
