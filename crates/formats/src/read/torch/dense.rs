//! PyTorch's ordinary tensors: strided views of a storage.

use std::sync::Arc;

use tensor_tui_core::{ByteOrder, DType, Layout, Tensor};

use super::arrays::bytes_of_unknown_length;
use super::legacy;
use super::pickle::{Node, Pickle, Value, count, counts};
use super::storages::{StorageReference, Storages, storage_reference};
use crate::read::bytes::{Blocks, Bytes, Cursor};
use crate::read::fault::Fault;

/// [`dense`] gives its bytes, each of which holds two values.
pub(super) const PAIRS_OF_FLOAT4: &str = "torch.float4_e2m1fn_x2";

/// In a plain pickle, a storage is a call with a whole legacy checkpoint as its argument.
fn stored(
    pickle: &Pickle,
    node: &Node,
    storages: &Storages,
) -> Result<(StorageReference, Bytes, ByteOrder), Fault> {
    let find = |pickle: &Pickle, node: Option<&Node>, storages: &Storages| {
        let storage = node.and_then(|node| storage_reference(pickle, node));
        let storage = storage.ok_or("it refers to data in a way that is not understood")?;
        storages.bytes(&storage.key).map(|bytes| (storage, bytes, storages.order))
    };
    if node.class_parts() != Some(("torch", "_load_from_bytes")) {
        return find(pickle, Some(node), storages);
    }
    let checkpoint = bytes_of_unknown_length(pickle, node.items.first())?;
    let (inner, storages) = legacy::read(&mut Cursor::new(&checkpoint))?;
    find(&inner, inner.node(&inner.root), &storages)
}

/// A storage that was saved by itself, as a vector.
pub(super) fn whole_storage(
    pickle: &Pickle,
    node: &Node,
    storages: &Storages,
) -> Result<Tensor<'static>, Fault> {
    let (storage, bytes, order) = stored(pickle, node, storages)?;
    let dtype = storage.dtype?;
    let size = dtype.size();
    let len = storage.len.unwrap_or(bytes.len() / size);
    let layout = Layout::new(&[len], &[size as isize], storage.start.saturating_mul(size), size);
    bytes.tensor(dtype, order, layout)
}

/// A dense tensor that is a part of another, as the indices of a sparse one are.
pub(super) fn inner_tensor(
    pickle: &Pickle,
    value: &Value,
    storages: &Storages,
) -> Result<Tensor<'static>, Fault> {
    dense(pickle, &pickle.node(value).ok_or("its description is damaged")?.items, storages)
}

/// `(storage, offset, shape, strides, needs gradient, hooks[, dtype][, flags])`.
pub(super) fn dense(
    pickle: &Pickle,
    arguments: &[Value],
    storages: &Storages,
) -> Result<Tensor<'static>, Fault> {
    let parts = arguments.first_chunk().and_then(|[storage, offset, shape, strides]| {
        Some((
            pickle.node(storage)?,
            count(offset)?,
            counts(pickle, shape)?,
            counts(pickle, strides)?,
        ))
    });
    let (storage, offset, shape, strides) = parts.ok_or("its description is damaged")?;
    let (storage, mut bytes, order) = stored(pickle, storage, storages)?;
    let dtype = match arguments.get(6) {
        Some(Value::Global(name)) if &**name == PAIRS_OF_FLOAT4 => DType::UInt8,
        Some(Value::Global(name)) => name
            .parse()
            .map_err(|_| Fault::Unsupported(format!("its dtype {name} is not supported")))?,
        _ => storage.dtype?,
    };
    let flags = arguments
        .iter()
        .skip(6)
        .filter_map(|flags| pickle.node(flags))
        .flat_map(|flags| &flags.pairs);
    let is_set = |name| {
        flags
            .clone()
            .any(|flag| matches!(flag, (Value::Text(key), Value::Bool(true)) if &**key == name))
    };
    if is_set("conj") || is_set("neg") {
        bytes = with_signs_flipped(
            bytes,
            dtype,
            order,
            [is_set("neg"), is_set("neg") != is_set("conj")],
        )?;
    }
    let size = dtype.size();
    let strides: Vec<_> =
        strides.iter().map(|stride| (*stride as isize).saturating_mul(size as isize)).collect();
    bytes.tensor(
        dtype,
        order,
        Layout::new(
            &shape,
            &strides,
            offset.saturating_add(storage.start).saturating_mul(size),
            size,
        ),
    )
}

/// Applies a view's lazy negation or conjugation, to the real and to the imaginary parts.
fn with_signs_flipped(
    stored: Bytes,
    dtype: DType,
    order: ByteOrder,
    flips: [bool; 2],
) -> Result<Bytes, Fault> {
    let part = Some(dtype.complex_part().unwrap_or(dtype))
        .filter(|part| part.is_float())
        .ok_or("negated integers are not supported")?;
    let size = dtype.size();
    let sign_at = if order == ByteOrder::Big { 0 } else { part.size() - 1 };
    let decode = move |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        for element in bytes.chunks_mut(size) {
            element
                .chunks_mut(part.size())
                .zip(flips)
                .for_each(|(word, flip)| word[sign_at] ^= u8::from(flip) << 7);
        }
        Ok(bytes)
    };
    Ok(Bytes::all(Arc::new(Blocks {
        scales: None,
        outline: None,
        stored: stored.part(0, stored.len() - stored.len() % size)?,
        stored_size: size,
        decoded_size: size,
        decode,
    })))
}
