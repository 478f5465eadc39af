//! Arrays whose values come a chunk at a time, as entries.

use tensor_tui_core::internal::chunks::{Chunks, chunked_storage};
use tensor_tui_core::{ByteOrder, DType, Layout, Tensor};

use super::fault::Fault;

/// A chunk is decoded whole, and a few are in memory at once.
pub(super) const MAX_CHUNK_BYTES: usize = 1 << 30;

/// The size of a decoded chunk, if it is within the limit.
pub(super) fn chunk_bytes(shape: &[usize], item_size: usize) -> Result<usize, Fault> {
    let bytes = shape.iter().try_fold(item_size, |bytes, len| bytes.checked_mul(*len));
    bytes.filter(|bytes| *bytes <= MAX_CHUNK_BYTES).ok_or_else(|| {
        let limit = MAX_CHUNK_BYTES >> 30;
        Fault::OverLimit(format!("its chunks of {shape:?} take over {limit} GiB each, the limit"))
    })
}

/// A tensor of a plain dtype, in this machine's byte order. With no `chunk`, any box can be read.
pub(super) fn tensor_of(
    source: impl Chunks + 'static,
    dtype: DType,
    shape: &[usize],
    chunk: Option<&[usize]>,
) -> Result<Tensor<'static>, Fault> {
    chunk.map(|chunk| chunk_bytes(chunk, dtype.size())).transpose()?;
    let layout = Layout::row_major(shape, dtype.size())?;
    let storage = chunked_storage(layout.clone(), chunk, Box::new(source))?;
    Ok(Tensor::new(storage, dtype, ByteOrder::NATIVE, layout)?)
}
