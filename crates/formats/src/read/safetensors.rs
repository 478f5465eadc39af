//! safetensors: a JSON header, and then the values.

use serde::Deserialize;
use serde_json::value::RawValue;

use tensor_tui_core::DType;

use super::budget::Budget;
use super::bytes::{Bytes, Cursor};
use super::json::{MAX_JSON_BYTES, for_each_member};
use super::names::sort_by_name;
use super::{Contents, Entry, Unreadable};
use crate::read::fault::Fault;
use crate::read::packed::Packed;

/// A shape with the most axes fits many times over.
const MAX_DESCRIPTION_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
struct Described {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [usize; 2],
}

pub(super) fn read(bytes: &Bytes) -> Result<Contents, Fault> {
    let mut cursor = Cursor::new(bytes);
    let len = cursor.number(8)? as usize;
    if len > MAX_JSON_BYTES {
        return Err(Fault::OverLimit(format!(
            "the header claims {len} bytes; the limit is {MAX_JSON_BYTES}"
        )));
    }
    let mut budget = Budget::default();
    let mut tensors = Vec::new();
    let mut metadata = Vec::new();
    for_each_member(cursor.take(len)?, "the header", |name, raw| match name.as_str() {
        "__metadata__" if !raw.get().starts_with('{') => Ok(()),
        "__metadata__" => for_each_member(raw.get().as_bytes(), "the metadata", |key, value| {
            budget.pair(&key, value.get().len())?;
            metadata.push((
                key,
                serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().into()),
            ));
            Ok(())
        }),
        // An axis takes two bytes or more.
        _ => budget
            .tensor(&name, raw.get().len().saturating_sub(100).min(MAX_DESCRIPTION_BYTES) / 2)
            .map(|()| tensors.push((name, raw))),
    })?;
    let data = bytes.part(8 + len, bytes.len() - 8 - len)?;
    let mut entries: Vec<_> =
        tensors.into_iter().map(|(name, raw)| entry(name, raw, &data)).collect();
    sort_by_name(&mut entries);
    metadata.sort();
    Ok(Contents { entries, metadata, ..Contents::default() })
}

fn entry(name: String, raw: &RawValue, data: &Bytes) -> Entry {
    let described = match raw.get().len() {
        ..=MAX_DESCRIPTION_BYTES => serde_json::from_str::<Described>(raw.get())
            .map_err(|error| Fault::Damaged(error.to_string())),
        len => Err(Fault::Damaged(format!("it takes {len} bytes for one tensor"))),
    };
    match described {
        Ok(described) => described.entry(&name, data).unwrap_or_else(|why| {
            let dtype = described
                .dtype
                .parse()
                .map_or(described.dtype.clone(), |dtype: DType| dtype.to_string());
            Entry::missing(name, dtype, described.shape, why.into())
        }),
        Err(why) => {
            Entry::unreadable(name, Unreadable::Damaged(format!("the header is not valid: {why}")))
        }
    }
}

impl Described {
    fn entry(&self, name: &str, data: &Bytes) -> Result<Entry, Fault> {
        let [start, end] = self.data_offsets;
        let stored =
            data.part(start, end.checked_sub(start).ok_or("its data ends before it starts")?)?;
        if let Some(packed) = Packed::in_safetensors(&self.dtype) {
            let mut entry = packed.entry(name, stored, &self.shape)?;
            // PyTorch settles the packing of 4 bits, but the format leaves that of 6 open.
            if packed.bits == 6 {
                entry.add_note("its packing is a guess: lowest bits first, as in ONNX");
            }
            return Ok(entry);
        }
        let unknown = || Fault::Unsupported(format!("its dtype {:?} is not supported", self.dtype));
        let dtype = dtype_named(&self.dtype).ok_or_else(unknown)?;
        stored.whole_tensor(dtype, &self.shape).map(|tensor| Entry::new(name, tensor))
    }
}

/// The format's names are among the aliases of ours.
fn dtype_named(name: &str) -> Option<DType> {
    name.parse().ok().filter(|dtype: &DType| dtype.size() <= 8)
}
