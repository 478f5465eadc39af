//! The bytes that a pickle's tensors are views of.

use std::collections::HashMap;
use std::rc::Rc;

use tensor_tui_core::{ByteOrder, DType};

use super::pickle::{Node, Pickle, Value, count};
use crate::read::bytes::Bytes;
use crate::read::fault::Fault;

pub(super) struct Storages {
    pub by_key: HashMap<Rc<str>, Result<Bytes, Fault>>,
    pub order: ByteOrder,
}

pub(super) struct StorageReference {
    pub key: Rc<str>,
    pub dtype: Result<DType, Fault>,
    /// Old files have views of storages, which start at this element.
    pub start: usize,
    pub len: Option<usize>,
}

impl Storages {
    pub fn bytes(&self, key: &str) -> Result<Bytes, Fault> {
        self.by_key.get(key).ok_or("the file is truncated: its storage is missing")?.clone()
    }
}

/// The node for `('storage', type, key, device, length[, view])`.
pub(super) fn storage_reference(pickle: &Pickle, node: &Node) -> Option<StorageReference> {
    if node.class.as_deref() != Some("persistent") {
        return None;
    }
    let id = pickle.node(node.items.first()?)?;
    let [_, Value::Global(class), Value::Text(key), rest @ ..] = &id.items[..] else { return None };
    let name = class.rsplit('.').next()?.trim_end_matches("Storage");
    let dtype = match name {
        "Byte" | "Untyped" | "QUInt8" => Ok(DType::UInt8),
        "Char" | "QInt8" => Ok(DType::Int8),
        "QInt32" => Ok(DType::Int32),
        "ComplexFloat" => Ok(DType::Complex64),
        "ComplexDouble" => Ok(DType::Complex128),
        _ => format!("torch.{name}")
            .parse()
            .map_err(|_| Fault::Unsupported(format!("its {class} is not supported"))),
    };
    let (start, len) =
        match rest.get(2).and_then(|view| pickle.node(view)).map(|view| &view.items[..]) {
            Some([_, start, len]) => (count(start).unwrap_or(0), count(len)),
            _ => (0, rest.get(1).and_then(count)),
        };
    Some(StorageReference { key: key.clone(), dtype, start, len })
}
