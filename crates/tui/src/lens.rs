use tensor_tui_core::internal::{ComplexPart, Missing, Shape};
use tensor_tui_core::{DType, Result, Slice, Tensor};
use tensor_tui_formats::Entry;

/// The user's changes to how a stored tensor is seen, applied in this order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lens {
    pub dtype: Option<DType>,
    pub shape: Option<Shape>,
    pub slice: Option<Slice>,
    pub part: Option<ComplexPart>,
    pub missing: Option<Missing>,
}

impl Lens {
    pub fn apply(&self, entry: &Entry) -> Result<Entry> {
        entry.map(|tensor| self.view(tensor.clone()))
    }

    pub fn view(&self, mut tensor: Tensor<'static>) -> Result<Tensor<'static>> {
        if let Some(dtype) = self.dtype {
            // With a new shape to follow, the old last axis need not hold whole elements.
            if self.shape.is_some() && dtype.size() != tensor.dtype().size() {
                tensor = tensor.reshape(&[tensor.len()])?;
            }
            tensor = tensor.reinterpret(dtype)?;
        }
        if let Some(shape) = &self.shape {
            tensor = tensor.reshape(&shape.resolve(tensor.len())?)?;
        }
        if let Some(slice) = &self.slice {
            tensor = tensor.slice(slice)?;
        }
        if let Some(part) = self.part {
            tensor = tensor.complex_part(part)?;
        }
        Ok(self.missing.as_ref().map_or(tensor.clone(), |missing| tensor.with_missing(missing)))
    }

    /// It shows tensors whole. What means "no data" is a fact about them, and so it stays.
    pub fn reset(&self) -> Self {
        Self { missing: self.missing.clone(), ..Self::default() }
    }
}
