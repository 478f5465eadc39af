use std::cmp::Ordering;
use std::fmt;

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::Decimal;
use crate::dtype::FloatFormat;

/// Enough that rounding these digits again gives what rounding the value itself would.
const EXPANDED_DECIMALS: usize = 60;

/// A floating-point value of any width, long doubles included, held without loss.
///
/// It prints with the fewest digits that read back as the same value. Types of 32 bits or fewer
/// read back through `f32`.
#[derive(Debug, Clone, Copy)]
pub struct Real(Width);

/// Long doubles are kept as bytes, whose alignment does not inflate every other value.
#[derive(Debug, Clone, Copy)]
enum Width {
    Single(f32),
    Double(f64),
    X87([u8; 16]),
    Quad([u8; 16]),
}

fn long<F: Float>(bytes: [u8; 16]) -> F {
    F::from_bits(u128::from_ne_bytes(bytes))
}

impl Real {
    pub(crate) fn from_long_bits(format: FloatFormat, bits: u128) -> Self {
        Self(match format {
            FloatFormat::X87 => Width::X87((bits % (1 << 80)).to_ne_bytes()),
            _ => Width::Quad(bits.to_ne_bytes()),
        })
    }

    /// The long double of `format` nearest to a decimal number.
    pub(crate) fn parse_long(format: FloatFormat, text: &str) -> Option<Self> {
        let bits = match format {
            FloatFormat::X87 => text.parse::<X87DoubleExtended>().ok()?.to_bits(),
            _ => text.parse::<Quad>().ok()?.to_bits(),
        };
        Some(Self::from_long_bits(format, bits))
    }

    /// The nearest `f64`. A long double outside its range gives the nearest one that is
    /// neither zero nor infinite, so that the value's class is kept.
    pub fn to_f64(self) -> f64 {
        match self.0 {
            Width::Single(value) => value.into(),
            Width::Double(value) => value,
            Width::X87(_) | Width::Quad(_) => {
                let exact = self.to_quad();
                let near: Double = exact.convert(&mut false).value;
                let near = f64::from_bits(near.to_bits() as u64);
                if exact.is_finite_non_zero() {
                    near.abs().clamp(f64::from_bits(1), f64::MAX).copysign(near)
                } else {
                    near
                }
            }
        }
    }

    fn to_quad(self) -> Quad {
        match self.0 {
            Width::X87(bytes) => long::<X87DoubleExtended>(bytes).convert(&mut false).value,
            Width::Quad(bytes) => long(bytes),
            _ => Double::from_bits(self.to_f64().to_bits().into()).convert(&mut false).value,
        }
    }

    fn is_long(self) -> bool {
        matches!(self.0, Width::X87(_) | Width::Quad(_))
    }

    /// Exact for an integer of up to 64 bits.
    pub(crate) fn from_int(number: i128) -> Self {
        if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
            return (number as f64).into();
        }
        Self::from_quad(Quad::from_i128(number).value)
    }

    fn from_quad(value: Quad) -> Self {
        Self(Width::Quad(value.to_bits().to_ne_bytes()))
    }

    /// The difference of two finite values: finite too, and zero only if they are equal.
    pub(crate) fn minus(self, other: Self) -> f64 {
        let difference = if self.is_long() || other.is_long() {
            Self::from_quad((self.to_quad() - other.to_quad()).value).to_f64()
        } else {
            self.to_f64() - other.to_f64()
        };
        difference.clamp(f64::MIN, f64::MAX)
    }

    /// Like [`minus`](Self::minus), but rounded towards zero.
    pub(crate) fn minus_truncated(self, other: Self) -> f64 {
        let exact = Self::from_quad(self.to_quad().sub_r(other.to_quad(), Round::TowardZero).value);
        let near = exact.to_f64();
        let was_rounded_up = Self::from(near.abs()) > exact.abs() && near.abs().next_down() > 0.0;
        if was_rounded_up { near.abs().next_down().copysign(near) } else { near }
    }

    /// How often a finite value must be halved to lie well within the range of `f64`, if it is outside.
    pub(crate) fn doublings_past_f64(self) -> i32 {
        if self.is_long() && self.abs() > f64::MAX.into() {
            self.to_quad().ilogb() - (f64::MAX_EXP - 3)
        } else {
            0
        }
    }

    pub(crate) fn halved(self, times: i32) -> Self {
        if times == 0 { self } else { Self::from_quad(self.to_quad().scalbn(-times)) }
    }

    pub(crate) fn abs(self) -> Self {
        if self.is_long() {
            Self::from_quad(self.to_quad().abs())
        } else {
            self.to_f64().abs().into()
        }
    }

    /// Whether this value of `format` is nonzero and below the format's smallest normal value.
    pub(crate) fn is_subnormal_in(self, format: FloatFormat) -> bool {
        if self.is_long() {
            // Both long doubles have the same smallest normal value.
            return self.to_quad().is_denormal();
        }
        let magnitude = self.to_f64().abs();
        magnitude > 0.0 && format.fits_f64() && magnitude < format.min_normal()
    }

    /// Enough digits to round from: exact up to `f64`, and past a long double's precision.
    pub(crate) fn expansion(self) -> Option<Decimal> {
        if self.is_long() {
            Decimal::parse(&format!("{:.45}", self.to_quad()))
        } else {
            Decimal::parse(&format!("{:.EXPANDED_DECIMALS$e}", self.to_f64()))
        }
    }

    /// The exact value, rounded to `count` significant digits.
    pub(crate) fn rounded(self, count: i32) -> Option<Decimal> {
        match usize::try_from(count - 1) {
            Ok(decimals) if !self.is_long() && decimals < EXPANDED_DECIMALS => {
                Decimal::parse(&format!("{:.decimals$e}", self.to_f64()))
            }
            _ => self.expansion().map(|all| all.rounded(count)),
        }
    }

    /// The fewest digits that identify the value. `None` for NaN and Inf.
    pub(crate) fn shortest(self) -> Option<Decimal> {
        match self.0 {
            Width::Single(value) => Decimal::parse(&format!("{value:e}")),
            Width::Double(value) => Decimal::parse(&format!("{value:e}")),
            Width::X87(_) => self.shortest_in(FloatFormat::X87),
            Width::Quad(_) => self.shortest_in(FloatFormat::ieee(15, 112)),
        }
    }

    /// The fewest digits that identify the value among those of `format`.
    pub(crate) fn shortest_in(self, format: FloatFormat) -> Option<Decimal> {
        if format.fits_f64() && format.mantissa_bits + 1 >= f32::MANTISSA_DIGITS {
            return self.shortest();
        }
        let reads_back = |digits: &Decimal| {
            let text = digits.plain();
            if format.fits_f64() {
                text.parse().is_ok_and(|near| format.round(near) == self.to_f64())
            } else {
                Self::parse_long(format, &text) == Some(self)
            }
        };
        let all = self.expansion()?;
        let counts: Vec<_> = (1..all.digit_count()).collect();
        let too_few = counts.partition_point(|count| !reads_back(&all.rounded(*count)));
        Some(all.rounded(too_few as i32 + 1))
    }
}

impl From<f32> for Real {
    fn from(value: f32) -> Self {
        Self(Width::Single(value))
    }
}

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        Self(Width::Double(value))
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.is_long() || other.is_long() {
            self.to_quad().partial_cmp(&other.to_quad())
        } else {
            self.to_f64().partial_cmp(&other.to_f64())
        }
    }
}

impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shortest() {
            Some(digits) => f.write_str(&digits.plain()),
            None if self.to_f64().is_nan() => f.write_str("NaN"),
            None => f.write_str(if self.to_f64() > 0.0 { "+Inf" } else { "-Inf" }),
        }
    }
}

/// `{:.3e}` rounds the exact value, also where it lies outside the range of `f64`.
impl fmt::LowerExp for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all_digits = if self.is_long() { self.expansion() } else { None };
        match all_digits {
            Some(all) => {
                let decimals = f.precision().unwrap_or(16);
                let digits = all.rounded(decimals as i32 + 1);
                let (whole, fraction) = digits.scientific();
                let point = if decimals == 0 { "" } else { "." };
                write!(f, "{whole}{point}{fraction:0<decimals$}e{}", digits.exponent)
            }
            None => fmt::LowerExp::fmt(&self.to_f64(), f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_doubles_keep_digits_and_range_that_f64_lacks() {
        for format in [FloatFormat::X87, FloatFormat::ieee(15, 112)] {
            let parse = |text| Real::parse_long(format, text).unwrap();
            for text in ["0.1", "1.000000000000000001", "-1.5e4000", "3e-4000", "0.0"] {
                assert_eq!(parse(text).to_string(), text);
            }
            assert!(parse("1.000000000000000001") > Real::from(1.0));
            assert_eq!(parse("-1.5e4000").to_f64(), f64::MIN);
            assert!(parse("3e-4000").to_f64() > 0.0);
            assert_eq!(format!("{:.2e}", parse("-1.5e4000")), "-1.50e4000");
        }
    }
}
