use crate::DType;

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
    /// The bytes changed under a reader, so its result was thrown away.
    #[error("the data changed while it was being read")]
    Changed,
    /// A progress callback stopped the work.
    #[error("cancelled")]
    Cancelled,
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
