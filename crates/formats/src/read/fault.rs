//! Why a file, or a part of one, could not be read.

use std::io;
use std::path::{Path, PathBuf};

use tensor_tui_core::internal::IoError;

/// Why a path could not be opened at all.
///
/// Its message is complete. Where the system refused, its `source` is that [`io::Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenError {
    path: PathBuf,
    fault: Fault,
}

/// What kind of trouble an [`OpenError`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenErrorKind {
    /// Nothing is at the path.
    NotFound,
    /// The user may not read it.
    PermissionDenied,
    /// The system could not read it for another reason.
    Io,
    /// It is in no format that is read, or uses a part of one that is not.
    Unsupported,
    /// It is cut short, or breaks the rules of its format.
    Damaged,
    /// It is past one of the stated limits.
    OverLimit,
    /// The [`Options`](crate::Options) do not fit it.
    InvalidOptions,
}

impl OpenError {
    pub(super) fn new(path: &Path, fault: Fault) -> Self {
        Self { path: path.into(), fault }
    }

    /// The file or folder that was to be opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a program that treats some kinds differently. The message says more.
    pub fn kind(&self) -> OpenErrorKind {
        self.fault.kind()
    }
}

impl std::fmt::Display for OpenError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.fault)
    }
}

impl std::error::Error for OpenError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.fault.source()
    }
}

/// Each message reads on from a file's name and a colon.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{}", in_plain_words(.0))]
    Io(#[source] IoError),
    /// From the storage under the bytes, or from making a tensor of them.
    #[error("{0}")]
    Tensor(#[from] tensor_tui_core::Error),
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("{0}")]
    InvalidOptions(String),
    /// It plainly holds no tensors, as a README does. A folder only counts it.
    #[error("{0}")]
    NoTensors(String),
    /// It may hold some, in a format that is not read. A folder names it, and goes on.
    #[error("{0}")]
    Foreign(String),
    #[error("{context}: {fault}")]
    Within {
        context: String,
        #[source]
        fault: Box<Fault>,
    },
}

impl Fault {
    /// Says first where it happened, or what it came to.
    pub fn within(self, context: impl ToString) -> Self {
        Self::Within { context: context.to_string(), fault: Box::new(self) }
    }

    pub fn of_temporary_copy(error: io::Error) -> Self {
        let context = format!("it could not be copied to {}", std::env::temp_dir().display());
        Self::from(tensor_tui_core::Error::failed_write(error)).within(context)
    }

    fn kind(&self) -> OpenErrorKind {
        use tensor_tui_core::Error;
        match self {
            Self::Io(error) => match error.kind() {
                io::ErrorKind::NotFound => OpenErrorKind::NotFound,
                io::ErrorKind::PermissionDenied => OpenErrorKind::PermissionDenied,
                io::ErrorKind::FileTooLarge => OpenErrorKind::OverLimit,
                _ => OpenErrorKind::Io,
            },
            Self::Tensor(Error::Read(_) | Error::Write { .. } | Error::Changed) => {
                OpenErrorKind::Io
            }
            Self::Tensor(_) | Self::Damaged(_) => OpenErrorKind::Damaged,
            Self::Unsupported(_) | Self::NoTensors(_) | Self::Foreign(_) => {
                OpenErrorKind::Unsupported
            }
            Self::OverLimit(_) => OpenErrorKind::OverLimit,
            Self::InvalidOptions(_) => OpenErrorKind::InvalidOptions,
            Self::Within { fault, .. } => fault.kind(),
        }
    }
}

fn in_plain_words(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file".into(),
        io::ErrorKind::PermissionDenied => "permission to read it is denied".into(),
        _ => error.to_string(),
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error.into())
    }
}

/// A bare sentence says how a file is damaged, which is what most of a reader's checks find.
impl From<&str> for Fault {
    fn from(how: &str) -> Self {
        Self::Damaged(how.into())
    }
}

/// For a storage that finds the fault only as its bytes are read.
impl From<Fault> for tensor_tui_core::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Tensor(error) => error,
            fault => Self::Read(fault.to_string()),
        }
    }
}
