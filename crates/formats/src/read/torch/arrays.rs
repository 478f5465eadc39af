//! The calls in a pickle that would have built a NumPy array.

use std::sync::Arc;

use tensor_tui_core::{ByteOrder, DType, Layout, Tensor};

use super::latin1::Latin1;
use super::pickle::{Node, Pickle, Value, counts};
use crate::read::bytes::Bytes;
use crate::read::fault::Fault;
use crate::read::type_code::dtype_of_code;

type Rebuilt = Result<Tensor<'static>, Fault>;

/// `None` if the node is no array of numbers. The items of an array of objects are walked like any others.
pub(super) fn rebuild_array(pickle: &Pickle, node: &Node) -> Option<Rebuilt> {
    let state = node.state.as_ref().and_then(|state| pickle.node(state));
    match (node.class_parts()?, &node.items[..]) {
        (("numpy", "_reconstruct" | "_mareconstruct"), _) => from_state(pickle, state?),
        (("jax", "_reconstruct_array"), [_, _, state, ..]) => {
            from_state(pickle, pickle.node(state)?)
        }
        (("numpy", "_frombuffer"), [data, dtype, shape, Value::Text(order), rest @ ..]) => {
            let stored = array(pickle, shape, dtype, &**order == "F", data)?;
            // With the order `K`, the shape is that of storage, and the last argument restores the axes.
            let ("K", Some(axes)) = (&**order, rest.first()) else { return Some(stored) };
            let axes = counts(pickle, axes)?;
            Some(stored.and_then(|stored| Ok(stored.permute(&axes)?)))
        }
        _ => None,
    }
}

/// A NumPy number, such as a loss, as a tensor of no axes.
pub(super) fn rebuild_scalar(pickle: &Pickle, node: &Node) -> Option<Rebuilt> {
    let (("numpy", "scalar"), [dtype, data]) = (node.class_parts()?, &node.items[..]) else {
        return None;
    };
    tensor(pickle, &[], dtype, false, data)
}

/// `(version, shape, dtype, is Fortran, data)`. A masked array goes on with its mask.
fn from_state(pickle: &Pickle, state: &Node) -> Option<Rebuilt> {
    let [_, shape, dtype, fortran, data, ..] = &state.items[..] else { return None };
    array(pickle, shape, dtype, matches!(fortran, Value::Bool(true) | Value::Int(1)), data)
}

fn array(
    pickle: &Pickle,
    shape: &Value,
    dtype: &Value,
    is_fortran: bool,
    data: &Value,
) -> Option<Rebuilt> {
    tensor(pickle, &counts(pickle, shape)?, dtype, is_fortran, data)
}

fn tensor(
    pickle: &Pickle,
    shape: &[usize],
    dtype: &Value,
    is_fortran: bool,
    data: &Value,
) -> Option<Rebuilt> {
    let (bytes, is_text) = bytes_in(pickle, Some(data))?;
    let arrange = if is_fortran { Layout::column_major } else { Layout::row_major };
    Some(element_type(pickle, pickle.node(dtype)?)?.and_then(|(dtype, order)| {
        let layout = arrange(shape, dtype.size());
        let len = layout.as_ref().map_or(0, |layout| layout.span().end);
        let bytes = if is_text { Bytes::all(Arc::new(Latin1::new(bytes, len))) } else { bytes };
        bytes.tensor(dtype, order, layout)
    }))
}

/// A `bytes` object, and whether it is still text. Below protocol 3, bytes are written as a call
/// that encodes latin-1 text.
fn bytes_in(pickle: &Pickle, data: Option<&Value>) -> Option<(Bytes, bool)> {
    let data = match pickle.node(data?) {
        Some(call) if call.class.is_some() => call.items.first(),
        _ => data,
    };
    let bytes = match data {
        Some(Value::Bytes(bytes) | Value::LongText(bytes)) => Bytes::clone(bytes),
        Some(Value::Text(text)) => {
            Bytes::all(Arc::new(text.chars().map(|c| c as u8).collect::<Vec<u8>>()))
        }
        None => Bytes::all(Arc::new(Vec::new())),
        _ => return None,
    };
    Some((bytes, matches!(data, Some(Value::LongText(_)))))
}

pub(super) fn bytes_of_unknown_length(
    pickle: &Pickle,
    data: Option<&Value>,
) -> Result<Bytes, Fault> {
    let (bytes, is_text) = bytes_in(pickle, data).ok_or("its description is damaged")?;
    Ok(if is_text { Bytes::all(Arc::new(Latin1::counted(bytes)?)) } else { bytes })
}

/// The call `numpy.dtype(code)`, whose state has the byte order. ml_dtypes gives a class for the code.
fn element_type(pickle: &Pickle, call: &Node) -> Option<Result<(DType, ByteOrder), Fault>> {
    let Value::Text(order) = pickle.node(call.state.as_ref()?)?.items.get(1)? else { return None };
    match call.items.first()? {
        Value::Text(code) => Some(dtype_of_code(&format!("{order}{code}"))),
        Value::Global(class) => {
            let dtype = class.rsplit('.').next().and_then(|name| {
                // Exactly, since `float8_e4m3` is another type than our short name for `float8_e4m3fn`.
                name.parse().ok().filter(|dtype: &DType| dtype.to_string() == name)
            });
            let order = if &**order == ">" { ByteOrder::Big } else { ByteOrder::Little };
            Some(
                dtype.map(|dtype| (dtype, order)).ok_or_else(|| {
                    Fault::Unsupported(format!("its dtype {class} is not supported"))
                }),
            )
        }
        _ => None,
    }
}

/// Whether it is a NumPy array whose items are Python objects.
pub(super) fn holds_objects(pickle: &Pickle, node: &Node) -> bool {
    let code = || {
        let dtype = pickle.node(pickle.node(node.state.as_ref()?)?.items.get(2)?)?;
        dtype.items.first()
    };
    matches!(code(), Some(Value::Text(code)) if code.starts_with('O'))
}
