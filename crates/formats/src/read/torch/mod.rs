//! PyTorch checkpoints, zipped or in the legacy layout.

mod latin1;
mod pickle;
mod rebuild;
mod walk;

use std::collections::HashMap;

use tensor_tui_core::ByteOrder;

use super::Contents;
use super::bytes::{Bytes, Cursor};
use super::zip::Members;
use pickle::{Pickle, Value};
use rebuild::{Storages, storage_reference};

/// The first pickle of the legacy layout is this number, in binary or as text.
pub(super) fn is_legacy(start: &[u8]) -> bool {
    let holds = |magic: &[u8]| start.windows(magic.len()).take(16).any(|window| window == magic);
    holds(b"\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") || holds(b"119547037146038801333356")
}

pub(super) fn read_zipped(pickle_name: &str, members: &Members) -> Result<Contents, String> {
    let root = pickle_name.trim_end_matches("data.pkl");
    let within =
        members.iter().filter_map(|(name, member)| Some((name.strip_prefix(root)?, member)));
    let within: HashMap<_, _> = within.collect();
    let pickle = Pickle::read(&mut Cursor::new(&within["data.pkl"].clone()?))?;
    let order =
        within.get("byteorder").map(|member| member.as_ref()?.read_up_to(0, 3)).transpose()?;
    let by_key = within
        .iter()
        .filter_map(|(name, member)| Some((name.strip_prefix("data/")?.into(), (*member).clone())));
    let order = if order.as_deref() == Some(b"big") { ByteOrder::Big } else { ByteOrder::Little };
    walk::contents(&pickle, &Storages { by_key: by_key.collect(), order })
}

/// Three pickles of preamble, the object, a list of keys, and then each key's length and data.
pub(super) fn read_legacy(bytes: &Bytes) -> Result<Contents, String> {
    let mut cursor = Cursor::new(bytes);
    (0..3).try_for_each(|_| Pickle::read(&mut cursor).map(drop))?;
    let (pickle, keys) = (Pickle::read(&mut cursor)?, Pickle::read(&mut cursor)?);
    let references = pickle.nodes.iter().filter_map(|node| storage_reference(&pickle, node));
    let item_sizes: HashMap<_, _> =
        references.filter_map(|storage| Some((storage.key, storage.dtype.ok()?.size()))).collect();

    let mut by_key = HashMap::new();
    for key in keys.node(&keys.root).map_or(&[][..], |list| &list.items) {
        let Value::Text(key) = key else { break };
        let data = item_sizes
            .get(key)
            .ok_or_else(|| "its storage has an unknown type".to_owned())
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
    walk::contents(&pickle, &Storages { by_key, order: ByteOrder::Little })
}
