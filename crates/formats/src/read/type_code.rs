//! NumPy's codes for dtypes, which pickles and Zarr use too.

use tensor_tui_core::{ByteOrder, DType};

use crate::read::fault::Fault;

/// A string such as `<f4`.
#[derive(Debug, Clone, Copy)]
pub(super) struct TypeCode {
    pub stored: Stored,
    pub order: ByteOrder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Typed(DType),
    /// This many bytes of no stated type.
    Raw(u32),
    Objects,
}

impl TypeCode {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let order = match text.chars().next() {
            Some('<') => ByteOrder::Little,
            Some('>') => ByteOrder::Big,
            _ => ByteOrder::NATIVE,
        };
        let stored = stored(text.strip_prefix(['<', '>', '=', '|']).unwrap_or(text));
        let unknown = || {
            Fault::Unsupported(format!(
                "unknown dtype {:?}",
                text.chars().take(40).collect::<String>()
            ))
        };
        Ok(Self { stored: stored.ok_or_else(unknown)?, order })
    }

    pub fn size(self) -> usize {
        match self.stored {
            Stored::Typed(dtype) => dtype.size(),
            Stored::Raw(size) => size as usize,
            Stored::Objects => size_of::<usize>(),
        }
    }
}

fn stored(code: &str) -> Option<Stored> {
    let (name, unit) = code.split_at(code.find('[').unwrap_or(code.len()));
    let dtype = match name {
        "M8" | "datetime64" => DType::DateTime(unit.parse().ok()?),
        "m8" | "timedelta64" => DType::TimeDelta(unit.parse().ok()?),
        _ if !unit.is_empty() => return None,
        "O" | "O4" | "O8" | "object" => return Some(Stored::Objects),
        "b1" | "?" => DType::Bool,
        "i1" | "b" => DType::Int8,
        "i2" | "h" => DType::Int16,
        "i4" | "i" => DType::Int32,
        "i8" | "q" => DType::Int64,
        "u1" | "B" => DType::UInt8,
        "u2" | "H" => DType::UInt16,
        "u4" | "I" => DType::UInt32,
        "u8" | "Q" => DType::UInt64,
        // Written by ml_dtypes and by MXNet.
        "f1" => DType::Float8E5M2,
        "b2" => DType::BFloat16,
        "f2" | "e" => DType::Float16,
        "f4" | "f" => DType::Float32,
        "f8" | "d" | "float" => DType::Float64,
        "f12" => DType::Float96,
        "f16" => DType::Float128,
        "c4" => DType::Complex32,
        "c8" | "F" => DType::Complex64,
        "c16" | "D" => DType::Complex128,
        "c24" => DType::Complex192,
        "c32" => DType::Complex256,
        _ => match name.split_at_checked(1).map(|(kind, len)| (kind, len.parse::<u32>()))? {
            ("S" | "a", Ok(len)) => DType::Bytes(len),
            ("U", Ok(len)) => DType::Unicode(len),
            ("V", Ok(len)) => return Some(Stored::Raw(len)),
            // To NumPy the number is in bytes, so `i16` is not what it is to a user.
            (_, Ok(_)) => return None,
            _ => name.parse().ok()?,
        },
    };
    Some(Stored::Typed(dtype))
}

/// The dtype that a code such as `<f4` stands for.
pub(super) fn dtype_of_code(code: &str) -> Result<(DType, ByteOrder), Fault> {
    match TypeCode::parse(code)? {
        TypeCode { stored: Stored::Typed(dtype), order } => Ok((dtype, order)),
        _ => Err(Fault::Unsupported(format!("its dtype {code:?} is not supported"))),
    }
}
