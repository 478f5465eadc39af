//! Floats of less than a byte, which are widened to float32 as they are read.

use std::sync::Arc;

use tensor_tui_core::internal::compare::Quantisation;

use crate::read::bytes::{Blocks, Bytes};

/// A sign, an exponent and a mantissa, with no NaN or Inf.
#[derive(Clone, Copy)]
pub(super) struct PackedFloat {
    /// As ml_dtypes has it.
    pub name: &'static str,
    exponent_bits: u32,
    mantissa_bits: u32,
}

impl PackedFloat {
    pub fn named(name: &str) -> Option<Self> {
        let (name, exponent_bits, mantissa_bits) = match name {
            "F4" => ("float4_e2m1fn", 2, 1),
            "F6_E2M3" => ("float6_e2m3fn", 2, 3),
            "F6_E3M2" => ("float6_e3m2fn", 3, 2),
            _ => return None,
        };
        Some(Self { name, exponent_bits, mantissa_bits })
    }

    pub fn quantisation(self) -> Quantisation {
        Quantisation { name: self.name.into(), bits: self.bits(), block_len: 1 }
    }

    fn bits(self) -> u32 {
        1 + self.exponent_bits + self.mantissa_bits
    }

    /// PyTorch settles the packing of 4 bits, but the format leaves that of 6 open.
    pub fn guess(self) -> Option<&'static str> {
        (self.bits() == 6).then_some("its packing is a guess: lowest bits first, as in ONNX")
    }

    fn value(self, code: u32) -> f32 {
        let steps = 1 << self.mantissa_bits;
        let exponents = 1 << self.exponent_bits;
        let mantissa = code % steps;
        let exponent = code / steps % exponents;
        let significand = (mantissa + steps * exponent.min(1)) as f32 / steps as f32;
        let bias = exponents / 2 - 1;
        let magnitude = significand * (1 << exponent.max(1)) as f32 / (1 << bias) as f32;
        if code < steps * exponents { magnitude } else { -magnitude }
    }

    /// `None` if `stored` ends inside a value.
    pub fn widen(self, stored: Bytes) -> Option<Bytes> {
        let bits = self.bits() as usize;
        let (stored_size, count) = if bits == 4 { (1, 2) } else { (3, 4) };
        let values: Vec<_> = (0..1 << bits).map(|code| self.value(code).to_le_bytes()).collect();
        let decode = move |bytes: &[u8]| {
            let mut decoded = Vec::with_capacity(bytes.len() / stored_size * count);
            for group in bytes.chunks_exact(stored_size) {
                let word = group.iter().rev().fold(0, |word, byte| word << 8 | usize::from(*byte));
                decoded
                    .extend((0..count).map(|nth| values[word >> (nth * bits) & ((1 << bits) - 1)]));
            }
            Ok(decoded.into_flattened())
        };
        let blocks = Blocks { stored, stored_size, decoded_size: 4 * count, decode, scales: None };
        blocks.stored.len().is_multiple_of(stored_size).then(|| Bytes::all(Arc::new(blocks)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_published_limits() {
        for (name, least, least_normal, most) in
            [("F4", 0.5, 1.0, 6.0), ("F6_E2M3", 0.125, 1.0, 7.5), ("F6_E3M2", 0.0625, 0.25, 28.0)]
        {
            let float = PackedFloat::named(name).unwrap();
            let sign = 1 << (float.bits() - 1);
            let codes = [0, 1, 1 << float.mantissa_bits, sign - 1, 2 * sign - 1];
            assert_eq!(
                codes.map(|code| float.value(code)),
                [0.0, least, least_normal, most, -most]
            );
        }
    }
}
