//! Lazy tensors that put one side of a comparison in the other's terms.

use std::ops::Range;
use std::sync::Arc;

use super::floats;
use crate::grammar::Property;
use crate::layout::unravel;
use crate::scan::{Decoder, Reals};
use crate::simple_check::{SimpleCheck, SimpleMatcher};
use crate::storage::Computed;
use crate::{ByteOrder, DType, Error, Layout, Result, Tensor};

/// The tensor plus a constant, as float32.
pub fn plus<'a>(tensor: &Tensor<'a>, constant: f32) -> Result<Tensor<'a>> {
    adjusted(tensor, DType::Float32, move |tensor, positions| {
        let sums = floats(tensor, positions)?.into_iter().map(|value| value as f32 + constant);
        Ok(sums.flat_map(f32::to_ne_bytes).collect())
    })
}

/// A float8 times its scales, as float32. Each scale covers a block with these lengths.
pub fn scaled<'a>(tensor: &Tensor<'a>, scales: &Tensor<'a>, block: &[usize]) -> Result<Tensor<'a>> {
    let blocks = tensor.shape().iter().zip(block).map(|(len, block)| len.div_ceil(*block));
    let scales = scales.reshape(&blocks.collect::<Vec<_>>())?;
    let block = block.to_vec();
    adjusted(tensor, DType::Float32, move |tensor, positions| {
        let bytes = tensor.read_bytes(positions.clone())?;
        let mut decoder = Decoder::default();
        let Reals::Singles(values) = decoder.decode(tensor.dtype(), &bytes) else {
            return Err(Error::Shape(format!("{} takes no scale", tensor.dtype())));
        };
        let mut values = values.to_vec();
        let width = tensor.shape().last().copied().unwrap_or(1);
        let block_width = block.last().copied().unwrap_or(1);
        let scales_in_row = width.div_ceil(block_width);
        let mut row_scales = (usize::MAX, Vec::new());
        for (row, columns) in stretches(positions.clone(), width) {
            let index = unravel(row * width, tensor.shape());
            let places = index.iter().zip(&block).zip(scales.shape());
            let first = places.fold(0, |first, ((at, block), len)| first * len + at / block);
            if row_scales.0 != first {
                row_scales = (first, floats(&scales, first..first + scales_in_row)?);
            }
            for (nth, within) in stretches(columns, block_width) {
                let start = row * width + nth * block_width + within.start - positions.start;
                let scale = row_scales.1[nth] as f32;
                values[start..][..within.len()].iter_mut().for_each(|value| *value *= scale);
            }
        }
        Ok(bytemuck::cast_slice(&values).to_vec())
    })
}

/// The tensor with zeros wherever `valid` is zero. Each element of `valid` stands for an equal
/// stretch of the tensor, in row-major order.
pub fn blanked<'a>(tensor: &Tensor<'a>, valid: &Tensor<'a>) -> Result<Tensor<'a>> {
    let stretch = tensor.len().checked_div(valid.len()).unwrap_or(0).max(1);
    let valid = valid.clone();
    adjusted(tensor, tensor.dtype(), move |tensor, positions| {
        let size = tensor.dtype().size();
        let mut bytes = tensor.read_bytes(positions.clone())?;
        let flags = floats(&valid, positions.start / stretch..positions.end.div_ceil(stretch))?;
        for ((nth, within), flag) in stretches(positions.clone(), stretch).zip(flags) {
            if flag == 0.0 {
                let start = nth * stretch + within.start - positions.start;
                bytes[start * size..][..within.len() * size].fill(0);
            }
        }
        Ok(bytes)
    })
}

/// The tensor with zeros wherever both it and `other`, which has its shape, have no data. Where it
/// alone has none it holds NaN, so that the cell is a mismatch which adds to no error.
pub(super) fn without_missing<'a>(tensor: &Tensor<'a>, other: &Tensor<'a>) -> Result<Tensor<'a>> {
    let (Some(ours), Some(theirs)) = (tensor.missing().cloned(), other.missing().cloned()) else {
        return Ok(tensor.clone());
    };
    let nan_of =
        |side: &Tensor<'_>| SimpleMatcher::new(&SimpleCheck::Is(Property::Nan), side.dtype());
    // All ones is a NaN in the usual floats. Integers have none, and are compared exactly.
    let has_nan = nan_of(tensor)?.matches_bytes(&vec![u8::MAX; tensor.dtype().size()]);
    let their_nan = nan_of(other)?;
    let other = other.clone();
    adjusted(tensor, tensor.dtype(), move |tensor, positions| {
        let mut bytes = tensor.read_bytes(positions.clone())?;
        let their_bytes = other.read_bytes(positions)?;
        let flags = ours.flags(&bytes);
        let elements = bytes.chunks_exact_mut(tensor.dtype().size());
        let pairs = elements.zip(their_bytes.chunks_exact(other.dtype().size()));
        for ((element, their_element), _) in pairs.zip(flags).filter(|(_, flag)| *flag == 1) {
            if theirs.matches_bytes(their_element) {
                element.fill(0);
            } else if has_nan && !their_nan.matches_bytes(their_element) {
                element.fill(u8::MAX);
            }
        }
        Ok(bytes)
    })
}

/// Cuts a range at each multiple of `len`. It gives each piece's number, and its range within that.
fn stretches(range: Range<usize>, len: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (range.start / len..range.end.div_ceil(len)).map(move |nth| {
        let start = nth * len;
        (nth, range.start.saturating_sub(start)..len.min(range.end - start))
    })
}

fn adjusted<'a>(
    source: &Tensor<'a>,
    dtype: DType,
    compute: impl Fn(&Tensor<'a>, Range<usize>) -> Result<Vec<u8>> + Send + Sync + 'a,
) -> Result<Tensor<'a>> {
    let layout = Layout::row_major(source.shape(), dtype.size())?;
    let storage = Computed {
        source: source.clone(),
        item_size: dtype.size(),
        preferred_loan: dtype.size() << 16,
        compute,
    };
    Tensor::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)
}
