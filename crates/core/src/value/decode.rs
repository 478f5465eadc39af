//! Decoders. All take packed bytes in this machine's order, at any alignment.

use std::sync::OnceLock;

use super::{Real, Scalar};
use crate::DType;
use crate::cpu::widen_halves;
use crate::dtype::{Encoding, FloatFormat};

/// Up to 16 bytes as an unsigned number.
pub(crate) fn native_word(bytes: &[u8]) -> u128 {
    let mut wide = [0; 16];
    let start = if cfg!(target_endian = "big") { 16 - bytes.len() } else { 0 };
    wide[start..start + bytes.len()].copy_from_slice(bytes);
    u128::from_ne_bytes(wide)
}

pub(crate) fn decode_scalar(dtype: DType, bytes: &[u8]) -> Scalar {
    match dtype.encoding() {
        Encoding::Bool => Scalar::Bool(bytes[0] != 0),
        Encoding::Unsigned => Scalar::Int(native_word(bytes) as i128),
        Encoding::Signed => {
            let unused = 128 - 8 * bytes.len();
            Scalar::Int((native_word(bytes) << unused) as i128 >> unused)
        }
        Encoding::Float(_) => Scalar::Float(decode_real(dtype, bytes)),
        Encoding::Complex(part) => {
            let (re, im) = bytes.split_at(part.size());
            Scalar::Complex(decode_real(part, re), decode_real(part, im))
        }
        Encoding::Text => decode_text(dtype, bytes),
    }
}

fn decode_real(dtype: DType, bytes: &[u8]) -> Real {
    let word = native_word(bytes);
    match (dtype, dtype.float_format()) {
        (DType::Float32, _) => f32::from_bits(word as u32).into(),
        (DType::Float64, _) | (_, None) => f64::from_bits(word as u64).into(),
        (_, Some(format)) if format.fits_f64() => (format.decode(word as u64) as f32).into(),
        (_, Some(format)) => Real::from_long_bits(format, word),
    }
}

fn decode_text(dtype: DType, bytes: &[u8]) -> Scalar {
    let unpadded = |text: &str| Scalar::Text(text.trim_end_matches('\0').to_owned());
    match dtype {
        DType::DateTime(unit) => Scalar::Label(unit.date(native_word(bytes) as i64)),
        DType::TimeDelta(unit) => Scalar::Label(unit.duration(native_word(bytes) as i64)),
        DType::Unicode(_) => {
            let codes = bytes.as_chunks().0.iter().map(|code| u32::from_ne_bytes(*code));
            let chars = codes.map(|code| char::from_u32(code).unwrap_or('\u{fffd}'));
            unpadded(&chars.collect::<String>())
        }
        DType::Bytes(_) => {
            let len = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
            Scalar::Bytes(bytes[..len].to_vec())
        }
        _ => Scalar::Label(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
    }
}

#[inline(always)]
pub(crate) fn decode_plain<T, const N: usize>(
    bytes: &[u8],
    out: &mut Vec<T>,
    convert: impl Fn([u8; N]) -> T,
) {
    out.clear();
    out.extend(bytes.as_chunks().0.iter().map(|word| convert(*word)));
}

/// Replaces `out` with the values of a dtype that widens to `f32`.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(crate) fn decode_f32(dtype: DType, bytes: &[u8], out: &mut Vec<f32>) {
    match (dtype, dtype.encoding()) {
        (DType::Float32, _) => decode_plain(bytes, out, f32::from_ne_bytes),
        (DType::BFloat16, _) => {
            decode_plain(bytes, out, |b| f32::from_bits(u32::from(u16::from_ne_bytes(b)) << 16));
        }
        (DType::Float16, _) => as_halves(bytes, out, u16::from_ne_bytes, 1.0),
        (DType::Float8E5M2, _) => as_halves(bytes, out, |[b]| u16::from(b) << 8, 1.0),
        (DType::Float8E4M3Fn, _) => as_halves(bytes, out, e4m3_as_half, 256.0),
        (DType::Int16, _) => decode_plain(bytes, out, |b| i16::from_ne_bytes(b).into()),
        (DType::UInt16, _) => decode_plain(bytes, out, |b| u16::from_ne_bytes(b).into()),
        (DType::Int8, _) => decode_plain(bytes, out, |b| i8::from_ne_bytes(b).into()),
        (DType::UInt8, _) => decode_plain(bytes, out, |[b]| b.into()),
        (_, Encoding::Float(format)) => {
            let table = float8_table(format);
            decode_plain(bytes, out, |[b]| table[usize::from(b)]);
        }
        _ => decode_plain(bytes, out, |[b]| (b != 0).into()),
    }
}

#[inline(always)]
fn as_halves<const N: usize>(
    bytes: &[u8],
    out: &mut Vec<f32>,
    to_half: impl Fn([u8; N]) -> u16 + Copy,
    scale: f32,
) {
    out.resize(bytes.len() / N, 0.0);
    widen_halves(bytes.as_chunks().0, to_half, scale, out);
}

/// The same fields under float16's bias, which is 8 larger.
#[inline(always)]
fn e4m3_as_half([byte]: [u8; 1]) -> u16 {
    let (sign, magnitude) = (u16::from(byte) >> 7, u16::from(byte) & 0x7f);
    sign << 15 | magnitude << 7 | u16::from(magnitude == 0x7f) << 14
}

/// Every value of an 8-bit format, computed on first use.
fn float8_table(format: FloatFormat) -> &'static [f32; 256] {
    static TABLES: [OnceLock<[f32; 256]>; 3] = [const { OnceLock::new() }; 3];
    let slot = match format {
        FloatFormat::E4M3FNUZ => 0,
        FloatFormat::E5M2FNUZ => 1,
        _ => 2,
    };
    TABLES[slot].get_or_init(|| std::array::from_fn(|word| format.decode(word as u64) as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_narrow_floats_equal_single_values() {
        let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_ne_bytes).collect();
        for name in ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0", "f16", "bf16"] {
            let (dtype, mut batch): (DType, _) = (name.parse().unwrap(), Vec::new());
            decode_f32(dtype, &bytes, &mut batch);
            assert_eq!(batch.len() * dtype.size(), bytes.len());
            for (word, ours) in bytes.chunks(dtype.size()).zip(batch) {
                let single = decode_real(dtype, word).to_f64() as f32;
                assert!(
                    ours.to_bits() == single.to_bits() || (ours.is_nan() && single.is_nan()),
                    "{name} {word:?}"
                );
            }
        }
    }
}
