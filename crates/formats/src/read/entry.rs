use std::path::{Path, PathBuf};

use tensor_tui_core::{DType, Tensor};

/// A named tensor, or the reason why it cannot be read.
#[derive(Debug, Clone)]
pub struct Entry {
    name: String,
    file: Option<PathBuf>,
    content: Content,
    note: Option<String>,
}

#[derive(Debug, Clone)]
enum Content {
    Present(Tensor<'static>),
    Missing { dtype: String, shape: Vec<usize>, why: Unreadable },
}

/// Why an [`Entry`] has no values to offer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    /// The bytes are there, but the file does not say what they mean.
    #[error(
        "the file gives no type for its {0}-byte values; name one with --dtype, such as --dtype \
         float8_e4m3fn"
    )]
    Untyped(usize),
    /// It holds something other than numbers, so no verdict on numbers is lost by skipping it.
    #[error("{0}")]
    NotNumbers(String),
    /// Numbers that are missing, or that are stored in a way that is not understood.
    #[error("{0}")]
    Damaged(String),
}

impl Entry {
    /// An entry for a tensor that is in no file.
    pub fn new(name: impl Into<String>, tensor: Tensor<'static>) -> Self {
        Self { name: name.into(), file: None, content: Content::Present(tensor), note: None }
    }

    /// An entry of which nothing but the name is known.
    pub fn unreadable(name: impl Into<String>, why: Unreadable) -> Self {
        Self::missing(name.into(), "unknown".into(), Vec::new(), why)
    }

    pub(crate) fn missing(name: String, dtype: String, shape: Vec<usize>, why: Unreadable) -> Self {
        Self { name, file: None, content: Content::Missing { dtype, shape, why }, note: None }
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub(crate) fn add_note(&mut self, note: &str) {
        self.note =
            Some(self.note.take().map_or_else(|| note.into(), |old| format!("{old}; {note}")));
    }

    /// The name. It comes from the file, so it may hold control characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that holds it.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// What was guessed or ignored in reading it.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The dtype's name, also where the tensor cannot be read.
    pub fn dtype_name(&self) -> String {
        match &self.content {
            Content::Present(tensor) => tensor.dtype().to_string(),
            Content::Missing { dtype, .. } => dtype.clone(),
        }
    }

    /// The shape, also where the tensor cannot be read.
    pub fn shape(&self) -> &[usize] {
        match &self.content {
            Content::Present(tensor) => tensor.shape(),
            Content::Missing { shape, .. } => shape,
        }
    }

    /// The values.
    pub fn tensor(&self) -> Result<&Tensor<'static>, Unreadable> {
        match &self.content {
            Content::Present(tensor) => match tensor.dtype() {
                DType::Void(size) => Err(Unreadable::Untyped(size as usize)),
                _ => Ok(tensor),
            },
            Content::Missing { why, .. } => Err(why.clone()),
        }
    }

    /// This entry with another view of its tensor, which may be untyped so far.
    /// An entry with no bytes stays as it is.
    pub fn map<E>(
        &self,
        view: impl FnOnce(&Tensor<'static>) -> Result<Tensor<'static>, E>,
    ) -> Result<Self, E> {
        let Content::Present(tensor) = &self.content else { return Ok(self.clone()) };
        let viewed = view(tensor)?;
        // A guess at the dtype is void once one is chosen.
        let note = self.note.clone().filter(|_| viewed.dtype() == tensor.dtype());
        Ok(Self { content: Content::Present(viewed), note, ..self.clone() })
    }
}
