/// The bit layout of a binary floating-point type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FloatFormat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

/// Which bit patterns are not ordinary numbers. The 8-bit formats each choose differently.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Specials {
    /// The top exponent holds Inf and NaN.
    Ieee,
    /// No Inf; the largest magnitude is NaN.
    TopIsNan,
    /// No Inf; the pattern of negative zero is NaN.
    NegativeZeroIsNan,
    /// A bare exponent: no sign, zero or Inf, and the largest pattern is NaN.
    PowerOfTwo,
}

impl FloatFormat {
    pub const E4M3FN: Self = Self::new(4, 3, 7, Specials::TopIsNan);
    pub const E4M3FNUZ: Self = Self::new(4, 3, 8, Specials::NegativeZeroIsNan);
    pub const E5M2FNUZ: Self = Self::new(5, 2, 16, Specials::NegativeZeroIsNan);
    pub const E8M0FNU: Self = Self::new(8, 0, 127, Specials::PowerOfTwo);
    pub const TF32: Self = Self::ieee(8, 10);
    /// The mantissa includes its leading bit.
    pub const X87: Self = Self::ieee(15, 64);

    const fn new(exponent_bits: u32, mantissa_bits: u32, bias: i32, specials: Specials) -> Self {
        Self { exponent_bits, mantissa_bits, bias, specials }
    }

    pub const fn ieee(exponent_bits: u32, mantissa_bits: u32) -> Self {
        Self::new(exponent_bits, mantissa_bits, (1 << (exponent_bits - 1)) - 1, Specials::Ieee)
    }

    /// The methods below serve only formats for which this holds.
    pub fn fits_f64(self) -> bool {
        self.mantissa_bits < f64::MANTISSA_DIGITS
    }

    fn magnitude_mask(self) -> u64 {
        (1 << (self.exponent_bits + self.mantissa_bits)) - 1
    }

    fn min_exponent(self) -> i32 {
        if self.specials == Specials::PowerOfTwo { -self.bias } else { 1 - self.bias }
    }

    pub fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent())
    }

    pub fn min_normal_word(self) -> u64 {
        1 << self.mantissa_bits
    }

    pub fn max_finite_word(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.magnitude_mask() - (1 << self.mantissa_bits),
            Specials::TopIsNan | Specials::PowerOfTwo => self.magnitude_mask() - 1,
            Specials::NegativeZeroIsNan => self.magnitude_mask(),
        }
    }

    pub fn max_finite(self) -> f64 {
        self.decode(self.max_finite_word())
    }

    /// What a value too large for it becomes: Inf, or NaN in a format that has none.
    pub fn overflow(self) -> f64 {
        self.decode(self.max_finite_word() + 1)
    }

    pub fn decode(self, word: u64) -> f64 {
        let magnitude = word & self.magnitude_mask();
        let negative = magnitude != word;
        let exponent = (magnitude >> self.mantissa_bits) as i32;
        let fraction = (magnitude % self.min_normal_word()) as f64 / self.min_normal_word() as f64;
        let value = match self.specials {
            Specials::Ieee if magnitude == self.max_finite_word() + 1 => f64::INFINITY,
            _ if magnitude > self.max_finite_word() => f64::NAN,
            Specials::NegativeZeroIsNan if negative && magnitude == 0 => f64::NAN,
            Specials::PowerOfTwo => power_of_two(exponent - self.bias),
            _ if exponent == 0 => fraction * self.min_normal(),
            _ => (1.0 + fraction) * power_of_two(exponent - self.bias),
        };
        if negative { -value } else { value }
    }

    /// Rounds to this format's precision, ties to even. Nothing overflows to Inf.
    pub fn round(self, value: f64) -> f64 {
        if !value.is_finite() || self.mantissa_bits + 1 >= f64::MANTISSA_DIGITS {
            return value;
        }
        let exponent = ((value.to_bits() >> 52) & 0x7ff) as i32 - 1023;
        let step = power_of_two(exponent.max(self.min_exponent()) - self.mantissa_bits as i32);
        (value / step).round_ties_even() * step
    }
}

/// Exact for the exponents of normal `f64` values, unlike `powi`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::{bf16, f16};

    #[test]
    fn decoding_agrees_with_half_on_every_pattern() {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for word in 0..=u16::MAX {
            let decode = |format: FloatFormat| format.decode(word.into());
            assert!(same(decode(FloatFormat::ieee(5, 10)), f16::from_bits(word).to_f64()));
            assert!(same(decode(FloatFormat::ieee(8, 7)), bf16::from_bits(word).to_f64()));
        }
    }

    #[test]
    fn eight_bit_formats_have_their_published_limits_and_specials() {
        for (format, max, nans, infs) in [
            (FloatFormat::E4M3FN, 448.0, vec![0x7f, 0xff], 0),
            (FloatFormat::E4M3FNUZ, 240.0, vec![0x80], 0),
            (FloatFormat::ieee(5, 2), 57344.0, vec![0x7d, 0x7e, 0x7f, 0xfd, 0xfe, 0xff], 2),
            (FloatFormat::E5M2FNUZ, 57344.0, vec![0x80], 0),
            (FloatFormat::E8M0FNU, power_of_two(127), vec![0xff], 0),
        ] {
            assert_eq!(format.max_finite(), max);
            assert_eq!((0..256).filter(|&w| format.decode(w).is_nan()).collect::<Vec<_>>(), nans);
            assert_eq!((0..256).filter(|&w| format.decode(w).is_infinite()).count(), infs);
        }
        assert_eq!(FloatFormat::E8M0FNU.decode(0), power_of_two(-127));
    }

    #[test]
    fn rounding_agrees_with_a_cast() {
        for value in [0.1, -1e-40, 1e-46, 16_777_217.0, 3.3e38, 0.0] {
            assert_eq!(FloatFormat::ieee(8, 23).round(value), f64::from(value as f32));
        }
    }
}
