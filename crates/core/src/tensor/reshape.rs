use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::Tensor;
use crate::storage::Packed;
use crate::{DType, Error, Layout, Result};

/// A shape as a user types it, in which one length may be `-1`: `2,-1,4`, `(3, 4)` or `3x4`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape(Vec<Option<usize>>);

impl Shape {
    /// The lengths, with `-1` replaced so that they hold `len` elements.
    pub fn resolve(&self, len: usize) -> Result<Vec<usize>> {
        let known = self.0.iter().flatten().fold(1_usize, |all, n| all.saturating_mul(*n));
        let missing = if self.0.contains(&None) { len.checked_div(known) } else { Some(1) };
        match missing.filter(|missing| missing * known == len) {
            Some(missing) => Ok(self.0.iter().map(|n| n.unwrap_or(missing)).collect()),
            None => Err(Error::Shape(format!("{len} values cannot have shape {self}"))),
        }
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let terms = text
            .trim()
            .trim_start_matches("torch.Size")
            .split(|c: char| c.is_whitespace() || "[](),xX×*".contains(c));
        let lengths = terms.filter(|term| !term.is_empty()).map(|term| match term {
            "-1" => Some(None),
            _ => term.parse().ok().map(Some),
        });
        let lengths = lengths.collect::<Option<Vec<_>>>();
        let valid = lengths.filter(|lengths| lengths.iter().filter(|n| n.is_none()).count() < 2);
        valid.map(Self).ok_or_else(|| {
            Error::Syntax(format!(
                "{text:?} is not a shape; write one like 2,3,4 with at most one -1"
            ))
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|n| n.map_or(-1, |n| n as i128))).finish()
    }
}

impl Tensor<'_> {
    /// The same elements in the same row-major order, under another shape. Nothing is copied.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape, self.dtype.size())?;
        if layout.len() != self.len() {
            return Err(Error::Shape(format!("{} values cannot have shape {shape:?}", self.len())));
        }
        match self.layout.reshaped(shape) {
            Some(strided) => Ok(self.view(strided)),
            None => Ok(Self {
                missing: self.missing.clone(),
                packed_from: Some(Arc::new(self.clone())),
                ..self.over_packed_bytes(self.dtype, layout)?
            }),
        }
    }

    /// The same bits read as another dtype. If its size differs, the last axis grows or shrinks.
    ///
    /// ```
    /// # use tensor_tui_core::{DType, Tensor};
    /// let bits = Tensor::from_slice(&[0x3f80_u16], &[1])?;
    /// assert_eq!(bits.reinterpret(DType::BFloat16)?.to_scalar::<f32>()?, 1.0);
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn reinterpret(&self, dtype: DType) -> Result<Self> {
        if dtype.size() == self.dtype.size() {
            return Ok(Self { dtype, missing: None, ..self.clone() });
        }
        let mut shape = self.shape().to_vec();
        let row_bytes = shape.pop().unwrap_or(1) * self.dtype.size();
        if row_bytes.checked_rem(dtype.size()) != Some(0) {
            return Err(Error::Shape(format!(
                "{} {:?} cannot be read as {dtype}: the last axis has {row_bytes} bytes, which is \
                 not a multiple of {}",
                self.dtype,
                self.shape(),
                dtype.size()
            )));
        }
        shape.push(row_bytes / dtype.size());
        self.over_packed_bytes(dtype, Layout::row_major(&shape, dtype.size())?)
    }

    /// `layout` must start at byte 0 and cover as many bytes as this tensor has.
    fn over_packed_bytes(&self, dtype: DType, layout: Layout) -> Result<Self> {
        if self.layout.is_row_major() {
            let layout = layout.shifted(self.layout.offset())?;
            Self::new(self.storage.clone(), dtype, self.byte_order, layout)
        } else {
            Self::new(Arc::new(Packed(self.clone())), dtype, self.byte_order, layout)
        }
    }
}
