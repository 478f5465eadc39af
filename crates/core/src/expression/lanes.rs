//! The two types that expressions compute in: `f64`, and `i128` for any integer.

use super::kernels::{Total, fold_floats, zip_floats};
use crate::dtype::Encoding;
use crate::scan::Decoder;
use crate::value::decode_plain;
use crate::{DType, Error, Result};

pub(super) fn is_integer(dtype: DType) -> bool {
    matches!(dtype.encoding(), Encoding::Signed | Encoding::Unsigned)
}

/// The dtype of a sum or an extreme of such values. Truth values are counted.
pub(super) fn dtype_of_total(dtype: DType) -> DType {
    match dtype {
        DType::UInt64 => dtype,
        _ if is_integer(dtype) || dtype == DType::Bool => DType::Int64,
        _ => DType::Float64,
    }
}

pub(super) trait Lane: Copy + Send + bytemuck::Pod + std::ops::Add<Output = Self> {
    /// Replaces `out` with the values of some native bytes.
    fn decode(dtype: DType, bytes: &[u8], out: &mut Vec<Self>);

    /// Appends native bytes of bool, int64, uint64 or float64.
    fn encode(values: &[Self], dtype: DType, out: &mut Vec<u8>) -> Result<()>;

    /// The total of no values.
    fn identity(total: Total) -> Self;

    /// The total of `so_far` and all the values.
    fn fold(total: Total, so_far: Self, values: &[Self]) -> Self;

    /// The same for some native bytes. `spare` is room to decode them in.
    fn fold_bytes(
        total: Total,
        so_far: Self,
        dtype: DType,
        bytes: &[u8],
        spare: &mut Vec<Self>,
    ) -> Self {
        Self::decode(dtype, bytes, spare);
        Self::fold(total, so_far, spare)
    }

    /// Takes each value into the total at its place.
    fn fold_each(total: Total, so_far: &mut [Self], values: &[Self]);
}

impl Lane for f64 {
    fn decode(dtype: DType, bytes: &[u8], out: &mut Vec<Self>) {
        decode_floats(dtype, bytes, out);
    }

    fn encode(values: &[Self], dtype: DType, out: &mut Vec<u8>) -> Result<()> {
        if dtype == DType::Bool {
            out.extend(values.iter().map(|value| u8::from(*value != 0.0)));
        } else {
            out.extend_from_slice(bytemuck::cast_slice(values));
        }
        Ok(())
    }

    fn identity(total: Total) -> Self {
        total.identity()
    }

    fn fold(total: Total, so_far: Self, values: &[Self]) -> Self {
        fold_floats(total, so_far, values)
    }

    fn fold_bytes(
        total: Total,
        so_far: Self,
        dtype: DType,
        bytes: &[u8],
        spare: &mut Vec<Self>,
    ) -> Self {
        if let (DType::Float32, Ok(singles)) = (dtype, bytemuck::try_cast_slice::<_, f32>(bytes)) {
            return fold_floats(total, so_far, singles);
        }
        Self::decode(dtype, bytes, spare);
        Self::fold(total, so_far, spare)
    }

    fn fold_each(total: Total, so_far: &mut [Self], values: &[Self]) {
        zip_floats(total.operation(), so_far, values);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn decode_floats(dtype: DType, bytes: &[u8], out: &mut Vec<f64>) {
    match dtype {
        DType::Float64 => decode_plain(bytes, out, f64::from_ne_bytes),
        DType::Float32 => decode_plain(bytes, out, |word| f32::from_ne_bytes(word).into()),
        _ => Decoder::default().decode(dtype, bytes).widen_into(out),
    }
}

/// No tensor has enough 64-bit values to overflow a sum of these.
impl Lane for i128 {
    fn decode(dtype: DType, bytes: &[u8], out: &mut Vec<Self>) {
        let is_signed = matches!(dtype.encoding(), Encoding::Signed);
        match (dtype.size(), is_signed) {
            _ if dtype == DType::Bool => decode_plain(bytes, out, |[byte]| (byte != 0).into()),
            (1, true) => decode_plain(bytes, out, |word| i8::from_ne_bytes(word).into()),
            (1, false) => decode_plain(bytes, out, |word| u8::from_ne_bytes(word).into()),
            (2, true) => decode_plain(bytes, out, |word| i16::from_ne_bytes(word).into()),
            (2, false) => decode_plain(bytes, out, |word| u16::from_ne_bytes(word).into()),
            (4, true) => decode_plain(bytes, out, |word| i32::from_ne_bytes(word).into()),
            (4, false) => decode_plain(bytes, out, |word| u32::from_ne_bytes(word).into()),
            (_, true) => decode_plain(bytes, out, |word| i64::from_ne_bytes(word).into()),
            (_, false) => decode_plain(bytes, out, |word| u64::from_ne_bytes(word).into()),
        }
    }

    fn encode(values: &[Self], dtype: DType, out: &mut Vec<u8>) -> Result<()> {
        let range = if dtype == DType::UInt64 {
            0..=u64::MAX.into()
        } else {
            Self::from(i64::MIN)..=i64::MAX.into()
        };
        if let Some(value) = values.iter().find(|value| !range.contains(value)) {
            return Err(Error::Arithmetic(format!(
                "{value} does not fit {dtype}; multiply by 1.0 to compute in floats"
            )));
        }
        out.extend(values.iter().flat_map(|value| (*value as u64).to_ne_bytes()));
        Ok(())
    }

    fn identity(total: Total) -> Self {
        // The cast saturates.
        total.identity() as Self
    }

    fn fold(total: Total, so_far: Self, values: &[Self]) -> Self {
        match total {
            Total::Sum => so_far + values.iter().sum::<Self>(),
            Total::Min => values.iter().copied().fold(so_far, Self::min),
            Total::Max => values.iter().copied().fold(so_far, Self::max),
        }
    }

    fn fold_each(total: Total, so_far: &mut [Self], values: &[Self]) {
        for (so_far, value) in so_far.iter_mut().zip(values) {
            *so_far = Self::fold(total, *so_far, &[*value]);
        }
    }
}
