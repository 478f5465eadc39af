//! safetensors: a JSON header, and then the values.

mod packed;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tensor_tui_core::{ByteOrder, DType, Layout};

use super::bytes::{Bytes, Cursor};
use super::folder::natural_key;
use super::{Contents, Entry, Unreadable};
use packed::PackedFloat;

const MAX_HEADER_BYTES: usize = 100 << 20;

#[derive(Deserialize)]
struct Described {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [usize; 2],
}

pub(super) fn read(bytes: &Bytes) -> Result<Contents, String> {
    let mut cursor = Cursor::new(bytes);
    let len = cursor.number(8)? as usize;
    if len > MAX_HEADER_BYTES {
        return Err(format!("the header claims {len} bytes; the limit is {MAX_HEADER_BYTES}"));
    }
    let invalid = |error| format!("the header is not valid: {error}");
    let mut header: HashMap<String, &RawValue> =
        serde_json::from_slice(cursor.take(len)?).map_err(invalid)?;
    let metadata = header
        .remove("__metadata__")
        .and_then(|raw| serde_json::from_str::<Map<_, _>>(raw.get()).ok());
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);

    let data = bytes.part(8 + len, bytes.len() - 8 - len)?;
    let entry =
        |(name, raw): (String, &RawValue)| match serde_json::from_str::<Described>(raw.get()) {
            Ok(described) => described.entry(&name, &data).unwrap_or_else(|why| {
                let dtype = described
                    .dtype
                    .parse()
                    .map_or(described.dtype.clone(), |dtype: DType| dtype.to_string());
                Entry::missing(name, dtype, described.shape, Unreadable::Damaged(why))
            }),
            Err(error) => Entry::unreadable(name, Unreadable::Damaged(invalid(error))),
        };
    let mut entries: Vec<_> = header.into_iter().map(entry).collect();
    entries.sort_by_cached_key(|entry| natural_key(entry.name()));
    let metadata = metadata.into_iter().flatten().map(|(key, value)| (key, text(value))).collect();
    Ok(Contents { entries, metadata, ..Contents::default() })
}

impl Described {
    fn entry(&self, name: &str, data: &Bytes) -> Result<Entry, String> {
        let [start, end] = self.data_offsets;
        let stored =
            data.part(start, end.checked_sub(start).ok_or("its data ends before it starts")?)?;
        let unfit = || format!("its {} bytes do not fit its shape", stored.len());
        let packed = PackedFloat::named(&self.dtype);
        let (values, dtype) = match packed {
            Some(packed) => (packed.widen(stored.clone()).ok_or_else(unfit)?, DType::Float32),
            None => {
                let unknown = || format!("its dtype {:?} is not supported", self.dtype);
                (stored.clone(), dtype_named(&self.dtype).ok_or_else(unknown)?)
            }
        };
        let tensor = values.tensor(
            dtype,
            ByteOrder::Little,
            Layout::row_major(&self.shape, dtype.size()),
        )?;
        if tensor.size_in_bytes() != values.len() {
            return Err(unfit());
        }
        let mut entry = Entry::new(name, tensor);
        let Some(packed) = packed else { return Ok(entry) };
        packed.guess().into_iter().for_each(|guess| entry.add_note(guess));
        Ok(entry.stored_as(packed.name.into(), stored.len(), 1))
    }
}

/// The format's names are among the aliases of ours.
fn dtype_named(name: &str) -> Option<DType> {
    name.parse().ok().filter(|dtype: &DType| dtype.size() <= 8)
}
