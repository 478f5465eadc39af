//! Small parts of a tensor as plain floats.

use std::ops::Range;

use crate::scan::Decoder;
use crate::{Result, Tensor};

/// The elements at some row-major positions. A complex value becomes its magnitude.
pub fn floats(tensor: &Tensor<'_>, positions: Range<usize>) -> Result<Vec<f64>> {
    tensor.require_numeric()?;
    let bytes = tensor.read_bytes(positions)?;
    let mut values = Vec::new();
    Decoder::default().decode(tensor.dtype(), &bytes).widen_into(&mut values);
    Ok(values)
}
