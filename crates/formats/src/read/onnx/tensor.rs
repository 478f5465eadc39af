//! ONNX's `TensorProto`, and its sparse form.

use tensor_tui_core::internal::MAX_RANK;
use tensor_tui_core::internal::chunks::{Bounds, Chunks};
use tensor_tui_core::{DType, Layout, Result, Storage};

use super::external::External;
use super::wire::{Field, for_each_field, pair};
use crate::read::bytes::Bytes;
use crate::read::chunked::tensor_of;
use crate::read::fault::Fault;
use crate::read::packed::Packed;
use crate::read::sparse::{self, position};
use crate::read::{Entry, Unreadable};

const MOST_EXTERNAL_KEYS: usize = 16;

/// The fields of `TensorProto`.
mod field {
    pub const DIMS: u64 = 1;
    pub const DATA_TYPE: u64 = 2;
    pub const FLOATS: u64 = 4;
    pub const INT32S: u64 = 5;
    pub const INT64S: u64 = 7;
    pub const NAME: u64 = 8;
    pub const RAW_DATA: u64 = 9;
    pub const DOUBLES: u64 = 10;
    pub const UINT64S: u64 = 11;
    pub const EXTERNAL_DATA: u64 = 13;
    pub const DATA_LOCATION: u64 = 14;
}

#[derive(Clone, Copy)]
enum Element {
    Plain(DType),
    Packed(Packed),
    Text,
}

fn element(data_type: u64) -> Option<Element> {
    use DType::*;
    let packed = |packed| Some(Element::Packed(packed));
    Some(Element::Plain(match data_type {
        1 => Float32,
        2 => UInt8,
        3 => Int8,
        4 => UInt16,
        5 => Int16,
        6 => Int32,
        7 => Int64,
        8 => return Some(Element::Text),
        9 => Bool,
        10 => Float16,
        11 => Float64,
        12 => UInt32,
        13 => UInt64,
        14 => Complex64,
        15 => Complex128,
        16 => BFloat16,
        17 => Float8E4M3Fn,
        18 => Float8E4M3Fnuz,
        19 => Float8E5M2,
        20 => Float8E5M2Fnuz,
        21 => return packed(Packed::UINT4),
        22 => return packed(Packed::INT4),
        23 => return packed(Packed::FLOAT4),
        24 => Float8E8M0Fnu,
        25 => return packed(Packed::UINT2),
        26 => return packed(Packed::INT2),
        27 => return packed(Packed::FLOAT6_E2M3),
        28 => return packed(Packed::FLOAT6_E3M2),
        _ => return None,
    }))
}

fn add_lengths(field: Field, shape: &mut Vec<usize>) -> Result<(), Fault> {
    field.for_each_number(None, |len| {
        shape.push(len as usize);
        let too_many = || Fault::OverLimit(format!("a tensor has over {MAX_RANK} axes, the limit"));
        if shape.len() > MAX_RANK { Err(too_many()) } else { Ok(()) }
    })
}

#[derive(Default)]
pub(super) struct Described {
    pub name: String,
    shape: Vec<usize>,
    data_type: u64,
    raw: Option<Bytes>,
    /// The last run of packed floats or doubles, which are raw values if it is the only one.
    packed_floats: Option<Bytes>,
    is_external: bool,
    external_keys: Vec<(String, String)>,
}

impl Described {
    pub fn parse(message: &Bytes) -> Result<Self, Fault> {
        let mut tensor = Self::default();
        for_each_field(message, |number, value| {
            match number {
                field::DIMS => add_lengths(value, &mut tensor.shape)?,
                field::DATA_TYPE => tensor.data_type = value.number()?,
                field::NAME => tensor.name = value.text()?,
                field::RAW_DATA => tensor.raw = Some(value.bytes()?),
                field::FLOATS | field::DOUBLES => tensor.packed_floats = value.bytes().ok(),
                field::DATA_LOCATION => tensor.is_external = value.number()? == 1,
                field::EXTERNAL_DATA if tensor.external_keys.len() < MOST_EXTERNAL_KEYS => {
                    tensor.external_keys.push(pair(&value.bytes()?)?);
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(tensor)
    }

    pub fn has_known_type(&self) -> bool {
        element(self.data_type).is_some()
    }

    pub fn entry(&self, message: &Bytes, name: &str, external: &mut External<'_>) -> Entry {
        let unknown =
            || Unreadable::Damaged(format!("its data type {} is not supported", self.data_type));
        let (dtype, read) = match element(self.data_type) {
            Some(Element::Plain(dtype)) => {
                let size = Layout::row_major(&self.shape, dtype.size()).map(|all| all.span().end);
                let bytes = size
                    .map_err(Fault::from)
                    .and_then(|size| self.bytes(message, dtype, size, external));
                let tensor = bytes.and_then(|bytes| bytes.whole_tensor(dtype, &self.shape));
                (
                    dtype.to_string(),
                    tensor.map(|tensor| Entry::new(name, tensor)).map_err(Unreadable::from),
                )
            }
            Some(Element::Packed(packed)) => {
                let size =
                    packed.size_of(self.shape.iter().fold(1, |all, len| len.saturating_mul(all)));
                let bytes = self.bytes(message, DType::UInt8, size, external);
                (
                    "unknown".into(),
                    bytes
                        .and_then(|bytes| packed.entry(name, bytes, &self.shape))
                        .map_err(Unreadable::from),
                )
            }
            Some(Element::Text) => (
                "string".into(),
                Err(Unreadable::NotNumbers("it holds strings of any length".into())),
            ),
            None => ("unknown".into(), Err(unknown())),
        };
        read.unwrap_or_else(|why| Entry::missing(name.into(), dtype, self.shape.clone(), why))
    }

    /// The values as `size` little-endian bytes.
    fn bytes(
        &self,
        message: &Bytes,
        dtype: DType,
        size: usize,
        external: &mut External<'_>,
    ) -> Result<Bytes, Fault> {
        let word = dtype.complex_part().unwrap_or(dtype);
        let number = match word {
            DType::Float32 => field::FLOATS,
            DType::Float64 => field::DOUBLES,
            DType::Int64 => field::INT64S,
            DType::UInt32 | DType::UInt64 => field::UINT64S,
            _ => field::INT32S,
        };
        let is_float = [field::FLOATS, field::DOUBLES].contains(&number);
        let floats = self.packed_floats.as_ref().filter(|run| is_float && run.len() == size);
        if self.is_external {
            external.bytes(&self.external_keys, size)
        } else if let Some(raw) = self.raw.as_ref().or(floats) {
            Ok(raw.clone())
        } else {
            listed_bytes(message, number, word, size)
        }
    }
}

/// A repeated field's numbers, each cut to a word of this type. They are decoded when they are read.
pub(super) fn listed_bytes(
    message: &Bytes,
    field: u64,
    word: DType,
    size: usize,
) -> Result<Bytes, Fault> {
    // Each takes a byte at least.
    if size / word.size() > message.len() {
        return Err("it has fewer values than its shape".into());
    }
    let listed = Listed { message: message.clone(), field, word, size };
    Bytes::of_tensor(&tensor_of(listed, DType::UInt8, &[size], Some(&[size.max(1)]))?)
}

struct Listed {
    message: Bytes,
    field: u64,
    word: DType,
    size: usize,
}

/// The width of a number in a packed field, unless it is a varint.
pub(super) fn fixed_width(word: DType) -> Option<usize> {
    matches!(word, DType::Float32 | DType::Float64).then(|| word.size())
}

impl Chunks for Listed {
    fn decode(&self, _: &Bounds) -> Result<Vec<u8>> {
        let unfit = || Fault::from("the number of its values does not fit its shape");
        let mut bytes = Vec::with_capacity(self.size);
        let mut add = |number: u64| {
            bytes.extend(&number.to_le_bytes()[..self.word.size()]);
            if bytes.len() > self.size { Err(unfit()) } else { Ok(()) }
        };
        for_each_field(&self.message, |number, value| {
            if number == self.field {
                value.for_each_number(fixed_width(self.word), &mut add)
            } else {
                Ok(())
            }
        })?;
        if bytes.len() == self.size { Ok(bytes) } else { Err(unfit().into()) }
    }

    fn confirm(&self) -> Result<()> {
        self.message.confirm()
    }
}

/// `SparseTensorProto`: the values, their positions or their indices, and the shape.
/// With no name given, it has that of its values.
pub(super) fn sparse_entry(
    message: &Bytes,
    name: Option<&str>,
    external: &mut External<'_>,
) -> Result<Entry, Fault> {
    let mut parts = [None, None];
    let mut shape = Vec::new();
    for_each_field(message, |number, value| match number {
        1 | 2 => {
            let message = value.bytes()?;
            let described = Described::parse(&message)?;
            parts[number as usize - 1] = Some(described.entry(&message, &described.name, external));
            Ok(())
        }
        3 => add_lengths(value, &mut shape),
        _ => Ok(()),
    })?;
    let [Some(values), Some(indices)] = parts else {
        return Err("a sparse tensor lacks a part".into());
    };
    let name = name.unwrap_or(values.name());
    let tensor = values.tensor().and_then(|values| {
        let indices = indices.tensor()?.clone();
        let len = shape.iter().fold(1_usize, |all, len| all.saturating_mul(*len));
        let indexed = if indices.shape().len() == 2 { shape.clone() } else { vec![len] };
        if indices.len() != values.len().saturating_mul(indexed.len()) || indexed.is_empty() {
            return Err(Unreadable::Damaged("its indices do not fit its values".into()));
        }
        Ok(sparse::tensor(&shape, values.clone(), &[], move || {
            let all = indices.to_vec::<i64>()?;
            all.chunks(indexed.len())
                .map(|index| position(index.iter().copied(), &indexed))
                .collect()
        })?)
    });
    Ok(tensor.map_or_else(|why| Entry::unreadable(name, why), |tensor| Entry::new(name, tensor)))
}
