//! An array's shape and type, from its metadata of either version.

use serde::Deserialize;
use serde_json::Value;
use tensor_tui_core::{ByteOrder, DType};

use super::codec::{Named, byte_order_in};
use crate::read::fault::Fault;
use crate::read::records::Field;
use crate::read::{Unreadable, npy};

pub(super) struct Description {
    pub is_version_2: bool,
    pub shape: Vec<usize>,
    pub fields: Vec<Field>,
    pub item_size: usize,
}

pub(super) fn lengths(value: &Value, what: &str) -> Result<Vec<usize>, Fault> {
    Vec::deserialize(value)
        .map_err(|_| Fault::Damaged(format!("its {what} is not a list of lengths")))
}

impl Description {
    pub fn parse(document: &Value) -> Result<Self, Unreadable> {
        let is_version_2 = match document["zarr_format"].as_u64() {
            Some(version @ (2 | 3)) => version == 2,
            _ => return Err(Unreadable::Damaged("only versions 2 and 3 of Zarr are read".into())),
        };
        let (fields, item_size) = if is_version_2 {
            fields_of_version_2(document)?
        } else {
            let dtype = dtype_of_version_3(&Named::of(&document["data_type"]))?;
            let element = Ok((dtype, byte_order_in(&document["codecs"])));
            (
                vec![Field { path: String::new(), element, offset: 0, axes: Vec::new() }],
                dtype.size(),
            )
        };
        Ok(Self { is_version_2, shape: lengths(&document["shape"], "shape")?, fields, item_size })
    }

    /// If it is no array of records.
    pub fn plain_element(&self) -> Option<(DType, ByteOrder)> {
        match &self.fields[..] {
            [only] if only.path.is_empty() => only.element.clone().ok(),
            _ => None,
        }
    }
}

fn strings() -> Unreadable {
    Unreadable::NotNumbers("it holds strings of any length".into())
}

/// The dtype is NumPy's `descr`, whose JSON is a Python literal too.
fn fields_of_version_2(document: &Value) -> Result<(Vec<Field>, usize), Unreadable> {
    if document["dtype"] == "|O" {
        return Err(match document["filters"][0]["id"].as_str() {
            Some("vlen-utf8" | "vlen-bytes" | "categorize") => strings(),
            _ => Unreadable::Damaged("it holds Python objects or lists, which are not read".into()),
        });
    }
    Ok(npy::fields_of_descr(&document["dtype"].to_string())?)
}

fn dtype_of_version_3(named: &Named<'_>) -> Result<DType, Unreadable> {
    let unknown = || Unreadable::Damaged(format!("its dtype {:?} is not supported", named.name));
    let size = named.settings["length_bytes"].as_u64().and_then(|size| u32::try_from(size).ok());
    let unit = || {
        let factor = named.settings["scale_factor"].as_u64().filter(|factor| *factor != 1);
        let factor = factor.map(|factor| factor.to_string()).unwrap_or_default();
        format!("[{factor}{}]", named.settings["unit"].as_str()?).parse().ok()
    };
    let dtype = match named.name {
        "string" | "bytes" | "variable_length_bytes" => return Err(strings()),
        "fixed_length_utf32" => size.map(|size| DType::Unicode(size / 4)),
        "null_terminated_bytes" => size.map(DType::Bytes),
        "raw_bytes" => size.map(DType::Void),
        "numpy.datetime64" => unit().map(DType::DateTime),
        "numpy.timedelta64" => unit().map(DType::TimeDelta),
        // Exactly, since `float8_e4m3` is another type than our short name for `float8_e4m3fn`.
        name => name.parse().ok().filter(|dtype: &DType| dtype.to_string() == name),
    };
    dtype.ok_or_else(unknown)
}
