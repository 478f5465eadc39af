//! Any numeric dtype as a batch of floats, for work that needs no exact integers.

use super::tally::Float;
use crate::value::{decode_f32, decode_plain, decode_scalar, magnitude, plain_magnitude};
use crate::{DType, Tensor};

/// Short enough to stay in the first-level cache once decoded.
pub(super) const BATCH: usize = 4096;

pub(crate) enum Reals<'a> {
    Singles(&'a [f32]),
    Doubles(&'a [f64]),
}

impl Reals<'_> {
    /// Replaces what `out` holds.
    #[inline(always)]
    pub fn widen_into(self, out: &mut Vec<f64>) {
        out.clear();
        match self {
            Self::Singles(values) => out.extend(values.iter().copied().map(f64::from)),
            Self::Doubles(values) => out.extend_from_slice(values),
        }
    }
}

#[derive(Default)]
pub(crate) struct Decoder {
    singles: Vec<f32>,
    doubles: Vec<f64>,
}

impl Decoder {
    /// A complex number becomes its magnitude.
    pub fn decode<'a>(&'a mut self, dtype: DType, bytes: &'a [u8]) -> Reals<'a> {
        let Self { singles, doubles } = self;
        match dtype {
            _ if dtype.widens_to(DType::Float32) => {
                if dtype == DType::Float32
                    && let Ok(aligned) = bytemuck::try_cast_slice(bytes)
                {
                    return Reals::Singles(aligned);
                }
                decode_f32(dtype, bytes, singles);
                return Reals::Singles(singles);
            }
            DType::Float64 => decode_plain(bytes, doubles, f64::from_ne_bytes),
            DType::Int32 => decode_plain(bytes, doubles, |b| i32::from_ne_bytes(b).into()),
            DType::UInt32 => decode_plain(bytes, doubles, |b| u32::from_ne_bytes(b).into()),
            DType::Int64 => decode_plain(bytes, doubles, |b| i64::from_ne_bytes(b) as f64),
            DType::UInt64 => decode_plain(bytes, doubles, |b| u64::from_ne_bytes(b) as f64),
            DType::Complex64 => magnitudes(bytes, doubles, |part| f32::from_ne_bytes(part).into()),
            DType::Complex128 => magnitudes(bytes, doubles, f64::from_ne_bytes),
            _ => {
                let values = bytes.chunks_exact(dtype.size()).map(|b| decode_scalar(dtype, b));
                doubles.clear();
                doubles.extend(values.filter_map(|value| value.to_f64()));
            }
        }
        Reals::Doubles(doubles)
    }

    /// The same for a tensor's own bytes, with each missing value turned into a mask.
    pub fn decode_masking<'a>(&'a mut self, tensor: &Tensor<'_>, bytes: &'a [u8]) -> Reals<'a> {
        fn masked<T: Float>(values: &[T], flags: &[u8], floor: T) -> Vec<T> {
            values
                .iter()
                .zip(flags)
                .map(|(value, flag)| if *flag == 0 { *value } else { floor })
                .collect()
        }
        let Some(missing) = tensor.missing() else { return self.decode(tensor.dtype(), bytes) };
        let flags = missing.flags(bytes);
        match self.decode(tensor.dtype(), bytes) {
            Reals::Singles(values) => {
                self.singles = masked(values, &flags, floor_of(tensor));
                Reals::Singles(&self.singles)
            }
            Reals::Doubles(values) => {
                self.doubles = masked(values, &flags, floor_of(tensor));
                Reals::Doubles(&self.doubles)
            }
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn magnitudes<const N: usize>(bytes: &[u8], out: &mut Vec<f64>, part: impl Fn([u8; N]) -> f64) {
    let values = bytes.as_chunks::<N>().0.as_chunks::<2>().0;
    out.resize(values.len(), 0.0);
    let mut are_plain = true;
    for ([re, im], size) in values.iter().zip(out.iter_mut()) {
        let is_plain;
        (*size, is_plain) = plain_magnitude(part(*re), part(*im));
        are_plain &= is_plain;
    }
    if !are_plain {
        values.iter().zip(out).for_each(|([re, im], size)| *size = magnitude(part(*re), part(*im)));
    }
}

/// Values at or below this are -Inf or a mask. Missing values need one even where the dtype has none.
pub(super) fn floor_of<T: Float>(tensor: &Tensor<'_>) -> T {
    match tensor.dtype().mask_value() {
        Some(mask) => T::narrow(mask),
        None if tensor.has_missing() => T::LOWEST,
        None => T::NEG_INF,
    }
}
