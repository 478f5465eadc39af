use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tensor_tui_core::{ByteOrder, DType, Layout};

use super::bytes::{Blocks, Bytes, Cursor};
use super::folder::natural_key;
use super::{Contents, Entry, Unreadable};

const MAX_HEADER_BYTES: usize = 100 << 20;
const FLOAT4: [f32; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];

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
        let (values, dtype) = match self.dtype.as_str() {
            "F4" => {
                let value = |nibble: u8| {
                    FLOAT4[usize::from(nibble & 7)].copysign(if nibble < 8 { 1.0 } else { -1.0 })
                };
                let decode = move |bytes: &[u8]| {
                    Ok(bytes
                        .iter()
                        .flat_map(|b| [b & 15, b >> 4])
                        .flat_map(|n| value(n).to_le_bytes())
                        .collect())
                };
                (
                    Bytes::all(Arc::new(Blocks {
                        stored: stored.clone(),
                        stored_size: 1,
                        decoded_size: 8,
                        decode,
                        scales: None,
                    })),
                    DType::Float32,
                )
            }
            name => (
                stored.clone(),
                dtype_named(name).ok_or_else(|| format!("its dtype {name:?} is not supported"))?,
            ),
        };
        let tensor = values.tensor(
            dtype,
            ByteOrder::Little,
            Layout::row_major(&self.shape, dtype.size()),
        )?;
        if tensor.size_in_bytes() != values.len() {
            return Err(format!("its {} bytes do not fit its shape", stored.len()));
        }
        let entry = Entry::new(name, tensor);
        Ok(if self.dtype == "F4" {
            entry.stored_as("float4_e2m1fn".into(), stored.len(), 1)
        } else {
            entry
        })
    }
}

/// The format's names are among the aliases of ours.
fn dtype_named(name: &str) -> Option<DType> {
    name.parse().ok().filter(|dtype: &DType| dtype.size() <= 8)
}
