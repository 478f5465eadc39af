use std::cmp::Ordering;

use crate::value::Decimal;
use crate::{DType, Real, Scalar};

/// A number as typed, before the dtype it is compared with is known.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Number {
    Finite(Decimal),
    Infinite { negative: bool },
}

/// A number made ready for comparison with one dtype.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Int { floor: i128, exact: bool },
    Float(Real),
}

impl Number {
    /// Takes lower-case text.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.replace('_', "");
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        if matches!(unsigned, "inf" | "infinity") {
            return Some(Self::Infinite { negative: text.starts_with('-') });
        }
        let decimal = match unsigned.strip_prefix("0x") {
            Some(hex) => text.replace(unsigned, &u128::from_str_radix(hex, 16).ok()?.to_string()),
            None => text,
        };
        Decimal::parse(&decimal).map(Self::Finite)
    }

    pub fn bound_for(&self, dtype: DType) -> Bound {
        let digits = match self {
            Self::Finite(digits) => digits,
            Self::Infinite { negative: true } => return Bound::Float(f64::NEG_INFINITY.into()),
            Self::Infinite { negative: false } => return Bound::Float(f64::INFINITY.into()),
        };
        let Some(format) = dtype.float_format() else {
            let (floor, exact) = digits.floor();
            return Bound::Int { floor, exact };
        };
        let text = digits.plain();
        if !format.fits_f64() && dtype.is_float() {
            return Bound::Float(Real::parse_long(format, &text).unwrap_or(f64::NAN.into()));
        }
        let typed = text.parse::<f64>().unwrap_or(f64::NAN).clamp(f64::MIN, f64::MAX);
        let rounded = format.round(typed);
        // Rounded to 0, `abs(x) < 1e-10` would miss the zeros of a float16 tensor.
        let lost = rounded.is_infinite() || (rounded == 0.0 && !digits.is_zero());
        Bound::Float((if lost { typed } else { rounded }).into())
    }
}

impl Bound {
    /// How `value`, or its magnitude, stands to this bound. `None` for NaN.
    pub fn compare(&self, value: &Scalar, absolute: bool) -> Option<Ordering> {
        match *self {
            Self::Int { floor, exact } => {
                let value = value.to_int()?;
                let order = (if absolute { value.abs() } else { value }).cmp(&floor);
                Some(order.then(if exact { Ordering::Equal } else { Ordering::Less }))
            }
            Self::Float(bound) => {
                let value = value.to_ordered();
                (if absolute { value.abs() } else { value }).partial_cmp(&bound)
            }
        }
    }
}
