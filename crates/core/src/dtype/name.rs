use std::fmt;
use std::str::FromStr;

use super::DType;
use crate::Error;

/// Each numeric type's printed name, then its aliases.
const NAMES: &[(DType, &[&str])] = &[
    (DType::Bool, &["bool", "boolean"]),
    (DType::Int8, &["int8", "i8"]),
    (DType::Int16, &["int16", "i16", "short"]),
    (DType::Int32, &["int32", "i32", "torch.int"]),
    (DType::Int64, &["int64", "i64", "long"]),
    (DType::UInt8, &["uint8", "u8"]),
    (DType::UInt16, &["uint16", "u16"]),
    (DType::UInt32, &["uint32", "u32"]),
    (DType::UInt64, &["uint64", "u64"]),
    (DType::Float8E4M3Fn, &["float8_e4m3fn", "e4m3fn", "e4m3"]),
    (DType::Float8E4M3Fnuz, &["float8_e4m3fnuz", "e4m3fnuz"]),
    (DType::Float8E5M2, &["float8_e5m2", "e5m2"]),
    (DType::Float8E5M2Fnuz, &["float8_e5m2fnuz", "e5m2fnuz"]),
    (DType::Float8E8M0Fnu, &["float8_e8m0fnu", "e8m0fnu", "e8m0"]),
    (DType::Float16, &["float16", "f16", "fp16", "half"]),
    (DType::BFloat16, &["bfloat16", "bf16"]),
    (DType::Float32, &["float32", "f32", "fp32", "single", "torch.float"]),
    (DType::Float64, &["float64", "f64", "fp64", "double"]),
    (DType::Float96, &["float96"]),
    (DType::Float128, &["float128", "longdouble", "float80"]),
    (DType::Binary128, &["binary128", "f128", "quad"]),
    (DType::Complex32, &["complex32", "chalf"]),
    (DType::Complex64, &["complex64", "c64", "cfloat"]),
    (DType::Complex128, &["complex128", "c128", "cdouble"]),
    (DType::Complex192, &["complex192"]),
    (DType::Complex256, &["complex256", "clongdouble"]),
    (DType::ComplexBinary128, &["complex_binary128"]),
];

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(len) => f.pad(&format!("S{len}")),
            Self::Unicode(len) => f.pad(&format!("U{len}")),
            Self::Void(len) => f.pad(&format!("V{len}")),
            Self::DateTime(unit) => f.pad(&format!("datetime64{unit}")),
            Self::TimeDelta(unit) => f.pad(&format!("timedelta64{unit}")),
            _ => f.pad(NAMES.iter().find(|row| row.0 == *self).ok_or(fmt::Error)?.1[0]),
        }
    }
}

impl FromStr for DType {
    type Err = Error;

    /// Parses the name of a numeric type, in any letter case.
    fn from_str(text: &str) -> Result<Self, Error> {
        // Readers parse a name for each of a great many tensors.
        if let Some(row) =
            NAMES.iter().find(|row| row.1.iter().any(|name| name.eq_ignore_ascii_case(text)))
        {
            return Ok(row.0);
        }
        // After a byte order, it is NumPy's code, in which the number counts bytes.
        let code =
            text.trim().strip_prefix(['<', '=', '|']).and_then(|code| code.split_at_checked(1));
        let typed = match code
            .and_then(|(kind, size)| Some((kind, 8 * u32::from(size.parse::<u8>().ok()?))))
        {
            Some((kind @ ("i" | "u" | "f" | "c"), bits)) if (kind, bits) != ("f", 128) => {
                format!("{kind}{bits}")
            }
            _ => squeeze(text),
        };
        let unqualified = typed.rsplit('.').next().unwrap_or_default();
        let variant = ["float8", "fp8", "f8"].iter().find_map(|p| unqualified.strip_prefix(p));
        let is_typed = |name: &&str| {
            let name = squeeze(name);
            name == typed || name == unqualified || variant.is_some_and(|v| v == name)
        };
        let found = NAMES.iter().find(|(_, names)| names.iter().any(is_typed));
        found.map(|row| row.0).ok_or_else(|| {
            if text.trim().starts_with('>') {
                return Error::Syntax(format!("{text:?}: a dtype cannot be read as big-endian"));
            }
            let known: Vec<_> = NAMES.iter().map(|row| row.1[0]).collect();
            Error::Syntax(format!(
                "unknown dtype {text:?}; sizes are in bits, as in {}",
                known.join(", ")
            ))
        })
    }
}

impl DType {
    /// Reads back any name that `Display` prints, those of strings and dates included.
    pub(crate) fn from_printed_name(name: &str) -> Result<Self, Error> {
        let sized =
            name.split_at_checked(1).and_then(|(kind, len)| Some((kind, len.parse().ok()?)));
        match (sized, name.strip_prefix("datetime64"), name.strip_prefix("timedelta64")) {
            (Some(("S", len)), ..) => Ok(Self::Bytes(len)),
            (Some(("U", len)), ..) => Ok(Self::Unicode(len)),
            (Some(("V", len)), ..) => Ok(Self::Void(len)),
            (_, Some(unit), _) => unit.parse().map(Self::DateTime),
            (_, _, Some(unit)) => unit.parse().map(Self::TimeDelta),
            _ => name.parse(),
        }
    }
}

fn squeeze(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['_', '-', ' '], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_and_alias_parses_to_its_own_row() {
        for (dtype, names) in NAMES {
            assert_eq!(dtype.to_string(), names[0]);
            for name in *names {
                assert_eq!(name.to_uppercase().parse(), Ok(*dtype), "{name}");
            }
        }
        assert_eq!(" torch.float16 ".parse(), Ok(DType::Float16));
        assert_eq!(["<f8", "|u1"].map(str::parse), [Ok(DType::Float64), Ok(DType::UInt8)]);
        assert_eq!("F8_E4M3".parse(), Ok(DType::Float8E4M3Fn));
    }

    #[test]
    fn ambiguous_names_are_refused() {
        for name in ["f8", "float8", "float", "int", ""] {
            assert!(name.parse::<DType>().is_err(), "{name}");
        }
    }
}
