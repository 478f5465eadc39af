//! The layout that `torch.save` had before zip, which a tensor in a plain pickle still has.

use std::collections::HashMap;

use tensor_tui_core::ByteOrder;

use super::pickle::{Pickle, Value};
use super::storages::{Storages, storage_reference};
use crate::read::bytes::Cursor;
use crate::read::fault::Fault;

/// Three pickles of preamble, the object, a list of keys, and then each key's length and data.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<(Pickle, Storages), Fault> {
    let bytes = cursor.bytes;
    (0..3).try_for_each(|_| Pickle::read(cursor).map(drop))?;
    let pickle = Pickle::read(cursor)?;
    let keys = Pickle::read(cursor)?;
    let references = pickle.nodes.iter().filter_map(|node| storage_reference(&pickle, node));
    let item_sizes: HashMap<_, _> =
        references.filter_map(|storage| Some((storage.key, storage.dtype.ok()?.size()))).collect();

    let mut by_key = HashMap::new();
    for key in keys.node(&keys.root).map_or(&[][..], |list| &list.items) {
        let Value::Text(key) = key else { break };
        let data = item_sizes
            .get(key)
            .ok_or(Fault::Unsupported("its storage has an unknown type".into()))
            .and_then(|size| {
                let len = (cursor.number(8)? as usize).saturating_mul(*size);
                let data = bytes.part(cursor.at, len)?;
                cursor.skip(len).map(|_| data)
            });
        // Without this one's length, the rest cannot be found.
        if by_key.entry(key.clone()).or_insert(data).is_err() {
            break;
        }
    }
    Ok((pickle, Storages { by_key, order: ByteOrder::Little }))
}
