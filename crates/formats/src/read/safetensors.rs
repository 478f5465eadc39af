//! safetensors: a JSON header, and then the values.

mod packed;

use serde::Deserialize;
use serde_json::value::RawValue;

use tensor_tui_core::{ByteOrder, DType, Layout};

use super::budget::Budget;
use super::bytes::{Bytes, Cursor};
use super::folder::natural_key;
use super::json::{MAX_JSON_BYTES, for_each_member};
use super::{Contents, Entry, Unreadable};
use crate::read::fault::Fault;
use packed::PackedFloat;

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
    entries.sort_by_cached_key(|entry| natural_key(entry.name()));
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
        let unfit = || Fault::Damaged(format!("its {} bytes do not fit its shape", stored.len()));
        let packed = PackedFloat::named(&self.dtype);
        let (values, dtype) = match packed {
            Some(packed) => (packed.widen(stored.clone()).ok_or_else(unfit)?, DType::Float32),
            None => {
                let unknown =
                    || Fault::Unsupported(format!("its dtype {:?} is not supported", self.dtype));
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
        if let Some(guess) = packed.guess() {
            entry.add_note(guess);
        }
        Ok(entry.stored_as(packed.quantisation(), stored.len()))
    }
}

/// The format's names are among the aliases of ours.
fn dtype_named(name: &str) -> Option<DType> {
    name.parse().ok().filter(|dtype: &DType| dtype.size() <= 8)
}
