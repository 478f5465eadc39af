//! Numbers of less than a byte, which are widened to float32 as they are read.

use std::sync::Arc;

use tensor_tui_core::internal::compare::Quantisation;
use tensor_tui_core::{ByteOrder, DType, Layout};

use super::Entry;
use super::bytes::{Blocks, Bytes};
use super::fault::Fault;

/// They are packed from the lowest bit of a byte up.
#[derive(Clone, Copy)]
pub(super) struct Packed {
    /// As ml_dtypes has it.
    name: &'static str,
    pub bits: u32,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A sign, an exponent and a mantissa, with no NaN or Inf.
    Float {
        mantissa_bits: u32,
    },
    Signed,
    Unsigned,
}

impl Packed {
    pub const FLOAT4: Self = Self::float("float4_e2m1fn", 4, 1);
    pub const FLOAT6_E2M3: Self = Self::float("float6_e2m3fn", 6, 3);
    pub const FLOAT6_E3M2: Self = Self::float("float6_e3m2fn", 6, 2);
    pub const INT4: Self = Self { name: "int4", bits: 4, kind: Kind::Signed };
    pub const UINT4: Self = Self { name: "uint4", bits: 4, kind: Kind::Unsigned };
    pub const INT2: Self = Self { name: "int2", bits: 2, kind: Kind::Signed };
    pub const UINT2: Self = Self { name: "uint2", bits: 2, kind: Kind::Unsigned };

    const fn float(name: &'static str, bits: u32, mantissa_bits: u32) -> Self {
        Self { name, bits, kind: Kind::Float { mantissa_bits } }
    }

    pub fn in_safetensors(name: &str) -> Option<Self> {
        match name {
            "F4" => Some(Self::FLOAT4),
            "F6_E2M3" => Some(Self::FLOAT6_E2M3),
            "F6_E3M2" => Some(Self::FLOAT6_E3M2),
            _ => None,
        }
    }

    /// The bytes that so many values take.
    pub fn size_of(self, count: usize) -> usize {
        count.saturating_mul(self.bits as usize).div_ceil(8)
    }

    fn value(self, code: u32) -> f32 {
        let sign = 1 << (self.bits - 1);
        let mantissa_bits = match self.kind {
            Kind::Float { mantissa_bits } => mantissa_bits,
            Kind::Signed => return (code % sign) as f32 - (code & sign) as f32,
            Kind::Unsigned => return code as f32,
        };
        let steps = 1 << mantissa_bits;
        let exponents = sign / steps;
        let mantissa = code % steps;
        let exponent = code / steps % exponents;
        let significand = (mantissa + steps * exponent.min(1)) as f32 / steps as f32;
        let bias = exponents / 2 - 1;
        let magnitude = significand * (1 << exponent.max(1)) as f32 / (1 << bias) as f32;
        if code < sign { magnitude } else { -magnitude }
    }

    /// `stored` must hold as many values as the shape, and at most a byte's padding.
    pub fn entry(self, name: &str, stored: Bytes, shape: &[usize]) -> Result<Entry, Fault> {
        let layout = Layout::row_major(shape, size_of::<f32>())?;
        let size = stored.len();
        let values = self.widen(stored);
        if size != self.size_of(shape.iter().product()) {
            return Err(Fault::Damaged(format!("its {size} bytes do not fit its shape")));
        }
        let entry = Entry::new(name, values.tensor(DType::Float32, ByteOrder::Little, Ok(layout))?);
        Ok(entry.stored_as(
            Quantisation { name: self.name.into(), bits: self.bits, block_len: 1 },
            size,
        ))
    }

    fn widen(self, stored: Bytes) -> Bytes {
        let bits = self.bits as usize;
        let stored_size = if bits == 6 { 3 } else { 1 };
        let count = 8 * stored_size / bits;
        let values: Vec<_> = (0..1 << bits).map(|code| self.value(code).to_le_bytes()).collect();
        let decode = move |bytes: &[u8]| {
            let mut decoded = Vec::with_capacity(bytes.len() / stored_size * count);
            for group in bytes.chunks(stored_size) {
                let word = group.iter().rev().fold(0, |word, byte| word << 8 | usize::from(*byte));
                decoded
                    .extend((0..count).map(|nth| values[word >> (nth * bits) & ((1 << bits) - 1)]));
            }
            Ok(decoded.into_flattened())
        };
        Bytes::all(Arc::new(Blocks {
            stored,
            stored_size,
            decoded_size: 4 * count,
            decode,
            scales: None,
            outline: None,
        }))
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
            let float = Packed::in_safetensors(name).unwrap();
            let sign = 1 << (float.bits - 1);
            let Kind::Float { mantissa_bits } = float.kind else { panic!("{name} is a float") };
            let codes = [0, 1, 1 << mantissa_bits, sign - 1, 2 * sign - 1];
            assert_eq!(
                codes.map(|code| float.value(code)),
                [0.0, least, least_normal, most, -most]
            );
        }
    }
}
