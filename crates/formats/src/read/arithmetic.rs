//! The little arithmetic on stored bytes that decoding needs.

use half::{bf16, f16};
use tensor_tui_core::{ByteOrder, DType};

use super::fault::Fault;

/// The nearest value of a float type. `None` for the rare types, unless it is zero.
pub(super) fn float_bits(value: f64, dtype: DType) -> Option<u64> {
    match dtype {
        DType::Float16 => Some(f16::from_f64(value).to_bits().into()),
        DType::BFloat16 => Some(bf16::from_f64(value).to_bits().into()),
        DType::Float32 => Some((value as f32).to_bits().into()),
        DType::Float64 => Some(value.to_bits()),
        _ => (value == 0.0 && dtype != DType::Float8E8M0Fnu).then_some(0),
    }
}

fn float_value(bits: u64, dtype: DType) -> Option<f64> {
    match dtype {
        DType::Float16 => Some(f16::from_bits(bits as u16).into()),
        DType::BFloat16 => Some(bf16::from_bits(bits as u16).into()),
        DType::Float32 => Some(f32::from_bits(bits as u32).into()),
        DType::Float64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// Adds items one by one, as their own type would: floats round, and integers wrap.
pub(super) fn add_into(
    sums: &mut [u8],
    terms: &[u8],
    dtype: DType,
    order: ByteOrder,
) -> Result<(), Fault> {
    let part = dtype.complex_part().unwrap_or(dtype);
    let unsupported = || Fault::Unsupported(format!("its {dtype} values would have to be added"));
    let size = Some(part.size()).filter(|size| (1..=8).contains(size)).ok_or_else(unsupported)?;
    let shift = |nth: usize| 8 * if order == ByteOrder::Big { size - 1 - nth } else { nth };
    let bits =
        |bytes: &[u8]| (0..size).fold(0, |bits, nth| bits | u64::from(bytes[nth]) << shift(nth));
    for (sum, term) in sums.chunks_exact_mut(size).zip(terms.chunks_exact(size)) {
        let (a, b) = (bits(sum), bits(term));
        let total = match part {
            DType::Bool => a | b,
            _ if part.is_float() => {
                let values = float_value(a, part).zip(float_value(b, part));
                values.and_then(|(a, b)| float_bits(a + b, part)).ok_or_else(unsupported)?
            }
            _ => a.wrapping_add(b),
        };
        (0..size).for_each(|nth| sum[nth] = (total >> shift(nth)) as u8);
    }
    Ok(())
}
