//! An HDF5 datatype, flattened into fields.

use rust_hdf5::format::messages::datatype::CompoundMember;
use rust_hdf5::{ByteOrder as Order, DatatypeMessage as Type};
use tensor_tui_core::{ByteOrder, DType};

use crate::read::Unreadable;
use crate::read::fault::Fault;
use crate::read::records::Field;

const MAX_DEPTH: usize = 32;

/// Each float's size in bytes, the bits of its exponent and of its mantissa, and its bias.
const FLOATS: [(DType, [u32; 4]); 9] = [
    (DType::Float8E4M3Fn, [1, 4, 3, 7]),
    (DType::Float8E5M2, [1, 5, 2, 15]),
    (DType::Float16, [2, 5, 10, 15]),
    (DType::BFloat16, [2, 8, 7, 127]),
    (DType::Float32, [4, 8, 23, 127]),
    (DType::Float64, [8, 11, 52, 1023]),
    (DType::Float96, [12, 15, 64, 16383]),
    (DType::Float128, [16, 15, 64, 16383]),
    (DType::Binary128, [16, 15, 112, 16383]),
];

pub(super) fn fields(datatype: &Type, size: usize) -> Result<Vec<Field>, Fault> {
    let fields = flatten(datatype, 0)?;
    let fits = |field: &Field| {
        let Ok((dtype, _)) = field.element else { return true };
        let reaches =
            field.axes.iter().map(|(len, stride)| len.saturating_sub(1).saturating_mul(*stride));
        reaches.fold(field.offset + dtype.size(), usize::saturating_add) <= size
    };
    fields.iter().all(fits).then_some(fields).ok_or("its type is damaged".into())
}

fn flatten(datatype: &Type, depth: usize) -> Result<Vec<Field>, Fault> {
    if depth > MAX_DEPTH {
        return Err(Fault::OverLimit(format!("its type nests over {MAX_DEPTH} deep, the limit")));
    }
    match datatype {
        Type::Compound { members, .. } if complex(members).is_none() => {
            let mut all = Vec::new();
            for member in members {
                all.extend(flatten(&member.datatype, depth + 1)?.into_iter().map(|inner| Field {
                    path: format!(".{}{}", member.name, inner.path),
                    offset: inner.offset + member.offset as usize,
                    ..inner
                }));
            }
            Ok(all)
        }
        Type::Array { dims, base } => {
            let mut all = flatten(base, depth + 1)?;
            let mut stride = base.element_size() as usize;
            for len in dims.iter().rev().map(|len| *len as usize) {
                all.iter_mut().for_each(|field| field.axes.insert(0, (len, stride)));
                stride = stride.saturating_mul(len);
            }
            Ok(all)
        }
        _ => {
            let element = element(datatype);
            Ok(vec![Field { path: String::new(), element, offset: 0, axes: Vec::new() }])
        }
    }
}

pub(super) fn element(datatype: &Type) -> Result<(DType, ByteOrder), Unreadable> {
    let unknown = || Unreadable::Damaged(format!("its type is not supported: {datatype}"));
    let not_numbers = |what: &str| Err(Unreadable::NotNumbers(format!("it holds {what}")));
    let integer = |size: u32, is_signed: bool| {
        let name = format!("{}int{}", if is_signed { "" } else { "u" }, u64::from(size) * 8);
        name.parse::<DType>().ok()
    };
    let (dtype, order) = match datatype {
        Type::FixedPoint { size, signed, byte_order, .. } => (integer(*size, *signed), byte_order),
        Type::BitField { size, byte_order, .. } => (integer(*size, false), byte_order),
        Type::FloatingPoint { byte_order, .. } => (float(datatype), byte_order),
        Type::Enum { base, members } => {
            let pairs = members.iter().map(|member| (member.name.as_str(), &member.value[..]));
            // This is how h5py stores truth values.
            let is_bool = pairs.eq([("FALSE", &[0][..]), ("TRUE", &[1][..])]);
            return if is_bool { Ok((DType::Bool, ByteOrder::NATIVE)) } else { element(base) };
        }
        Type::Compound { members, .. } => return complex(members).ok_or_else(unknown),
        Type::FixedString { size, .. } => (Some(DType::Bytes(*size)), &Order::LittleEndian),
        Type::Opaque { size, .. } => (Some(DType::Void(*size)), &Order::LittleEndian),
        Type::VarLenString { .. } => return not_numbers("strings of any length"),
        Type::Reference { .. } => return not_numbers("references to other objects"),
        Type::VarLenSequence { .. } => {
            let why = "it holds lists of different lengths, which make no tensor";
            return Err(Unreadable::Damaged(why.into()));
        }
        Type::Array { .. } => return Err(unknown()),
    };
    let order = match order {
        Order::LittleEndian => ByteOrder::Little,
        Order::BigEndian => ByteOrder::Big,
        Order::Vax => return Err(unknown()),
    };
    Ok((dtype.ok_or_else(unknown)?, order))
}

/// HDF5 lets each part of a float lie anywhere. Only the usual places are taken.
fn float(datatype: &Type) -> Option<DType> {
    let Type::FloatingPoint {
        size,
        sign_location,
        bit_offset: 0,
        exponent_location,
        exponent_size,
        mantissa_location: 0,
        mantissa_size,
        exponent_bias,
        ..
    } = *datatype
    else {
        return None;
    };
    let [exponent, mantissa] = [exponent_size, mantissa_size].map(u32::from);
    let is_in_order =
        exponent_location == mantissa_size && u32::from(sign_location) == exponent + mantissa;
    let known = FLOATS.iter().find(|known| known.1 == [size, exponent, mantissa, exponent_bias]);
    known.filter(|_| is_in_order).map(|known| known.0)
}

/// A pair of floats, under the names that h5py, MATLAB or the library itself gives them.
fn complex(members: &[CompoundMember]) -> Option<(DType, ByteOrder)> {
    const NAMES: [[&str; 2]; 3] = [["r", "i"], ["real", "imag"], ["re", "im"]];
    const TYPES: [DType; 5] = [
        DType::Complex32,
        DType::Complex64,
        DType::Complex128,
        DType::Complex256,
        DType::ComplexBinary128,
    ];
    let [real, imaginary] = members else { return None };
    float(&real.datatype)?;
    let (part, order) = element(&real.datatype).ok()?;
    let is_pair = NAMES.contains(&[&real.name, &imaginary.name])
        && real.datatype == imaginary.datatype
        && (real.offset, imaginary.offset as usize) == (0, part.size());
    let dtype = TYPES.into_iter().find(|dtype| dtype.complex_part() == Some(part));
    dtype.filter(|_| is_pair).map(|dtype| (dtype, order))
}
