//! The value of the cells in a chunk that was never written.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tensor_tui_core::{ByteOrder, DType};

use super::description::Description;
use crate::read::Entry;
use crate::read::arithmetic::float_bits;
use crate::read::fault::Fault;

const NOT_A_TIME: u128 = 1 << 63;

/// One item. Where the array states none, it is zero or no date, as in the reference reader.
pub(super) fn bytes(value: &Value, description: &Description) -> Result<Vec<u8>, Fault> {
    let size = description.item_size;
    crate::read::chunked::chunk_bytes(&[], size)?;
    let padded = |mut bytes: Vec<u8>| {
        bytes.resize(size, 0);
        bytes
    };
    let item = match (description.plain_element(), value) {
        (Some((DType::DateTime(_) | DType::TimeDelta(_), order)), Value::Null) => {
            Some(word(NOT_A_TIME, 8, order))
        }
        (_, Value::Null) => Some(Vec::new()),
        (Some((DType::Unicode(_), order)), Value::String(text)) => {
            Some(text.chars().flat_map(|c| word(u32::from(c).into(), 4, order)).collect())
        }
        (None | Some((DType::Bytes(_) | DType::Void(_), _)), Value::String(text)) => {
            BASE64_STANDARD.decode(text).ok()
        }
        (Some((dtype, order)), Value::Array(parts)) => dtype.complex_part().and_then(|part| {
            let parts: Option<Vec<_>> =
                parts.iter().map(|value| number(value, part, order)).collect();
            parts.map(|parts| parts.concat())
        }),
        (Some((dtype, order)), _) => number(value, dtype.complex_part().unwrap_or(dtype), order),
        (None, _) => (*value == 0).then(Vec::new),
    };
    item.map(padded).ok_or_else(|| {
        Fault::Unsupported(format!(
            "a chunk is missing, and its fill value {value} is not understood"
        ))
    })
}

fn number(value: &Value, dtype: DType, order: ByteOrder) -> Option<Vec<u8>> {
    let integer = value.as_i64().map(i128::from).or(value.as_u64().map(i128::from));
    let bits = match value {
        Value::String(text) if text.starts_with("0x") => {
            u128::from_str_radix(&text[2..], 16).ok()?
        }
        Value::String(text) if text == "NaT" => NOT_A_TIME,
        Value::String(text) => float_bits(text.parse().ok()?, dtype)?.into(),
        Value::Bool(flag) => (*flag).into(),
        _ if dtype.is_float() => float_bits(value.as_f64()?, dtype)?.into(),
        _ => integer.or(value.as_f64().filter(|x| x.fract() == 0.0).map(|x| x as i128))? as u128,
    };
    Some(word(bits, dtype.size(), order))
}

fn word(bits: u128, size: usize, order: ByteOrder) -> Vec<u8> {
    let mut bytes: Vec<_> = bits.to_le_bytes().into_iter().take(size).collect();
    if order == ByteOrder::Big {
        bytes.reverse();
    }
    bytes
}

/// xarray states its own in an attribute of version 3, and a float as the base64 of its 8 bytes.
pub(super) fn declare(
    entry: &mut Entry,
    document: &Value,
    attributes: &Value,
    description: &Description,
) {
    let Some(element) = description.plain_element() else { return };
    match attributes.get("_FillValue").or(attributes.get("missing_value")) {
        Some(Value::String(text)) => match BASE64_STANDARD.decode(text) {
            Ok(bytes) if bytes.len() == 8 => {
                entry.declare_fill_bytes(&bytes, (DType::Float64, ByteOrder::Little));
            }
            _ => entry.declare_fill(text),
        },
        Some(number) => entry.declare_fill(&number.to_string()),
        None if element.0.is_numeric() => {
            let item = bytes(&document["fill_value"], description);
            entry.declare_fill_bytes(&item.unwrap_or_default(), element);
        }
        None => {}
    }
}
