use std::ops::Range;
use std::sync::Arc;

use super::Tensor;
use crate::storage::{CACHED_BYTES, Computed};
use crate::value::decode_scalar;
use crate::{ByteOrder, DType, Layout, Result, Scalar};

/// A real number taken from a complex one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComplexPart {
    /// The real part, in its own dtype.
    Real,
    /// The imaginary part, in its own dtype.
    Imaginary,
    /// The absolute value, as float64.
    Magnitude,
    /// The angle in radians, as float64.
    Phase,
}

impl Tensor<'_> {
    /// One part of each complex element. A tensor that is not complex is returned as it is.
    #[doc(hidden)]
    pub fn complex_part(&self, part: ComplexPart) -> Result<Self> {
        let dtype = self.dtype;
        let layout = &self.layout;
        let Some(half) = dtype.complex_part() else { return Ok(self.clone()) };
        if let ComplexPart::Real | ComplexPart::Imaginary = part {
            let offset = layout.offset() + if part == ComplexPart::Real { 0 } else { half.size() };
            let layout = Layout::new(layout.shape(), layout.strides(), offset, half.size())?;
            return Ok(Self { dtype: half, missing: None, ..self.view(layout) });
        }
        let number = move |value: Scalar| match part {
            ComplexPart::Phase => value.parts().map(|(re, im)| im.atan2(re)),
            _ => value.to_f64(),
        };
        self.computed(DType::Float64, move |bytes, out| {
            let values = bytes.chunks_exact(dtype.size()).map(|bytes| decode_scalar(dtype, bytes));
            out.extend(values.filter_map(number).flat_map(f64::to_ne_bytes));
        })
    }
}

impl<'a> Tensor<'a> {
    /// A tensor of the same shape and storage order, whose bytes `compute` appends for each batch.
    pub(crate) fn computed(
        &self,
        dtype: DType,
        compute: impl Fn(&[u8], &mut Vec<u8>) + Send + Sync + 'a,
    ) -> Result<Self> {
        const BATCH: usize = 2048;
        let ordered = self.in_storage_order();
        let layout = ordered.walk.packed_layout(dtype.size())?;
        let in_batches = move |source: &Tensor<'a>, positions: Range<usize>| {
            let mut results = Vec::with_capacity(positions.len() * dtype.size());
            source.stream(positions, BATCH, |_, bytes| compute(bytes, &mut results))?;
            Ok(results)
        };
        let storage = Computed {
            source: ordered.tensor,
            item_size: dtype.size(),
            preferred_loan: CACHED_BYTES,
            compute: in_batches,
        };
        Self::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)
    }
}
