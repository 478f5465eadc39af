use std::cmp::Ordering;

use crate::value::Decimal;
use crate::{DType, Real, Scalar};

/// A number as typed, before the dtype it is compared with is known.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Number {
    /// `is_integer` goes by the spelling, as in Python: `1000` is one, and `1e3` is not.
    Finite {
        digits: Decimal,
        is_integer: bool,
    },
    Infinite {
        negative: bool,
    },
}

/// A number made ready for comparison with one dtype.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bound {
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
        let is_integer = !decimal.contains(['.', 'e']);
        Decimal::parse(&decimal).map(|digits| Self::Finite { digits, is_integer })
    }

    pub fn negated(mut self) -> Self {
        let (Self::Finite { digits: Decimal { negative, .. }, .. } | Self::Infinite { negative }) =
            &mut self;
        *negative = !*negative;
        self
    }

    /// `None` unless it is spelt as an integer, and within the range of `i128`.
    pub fn to_integer(&self) -> Option<i128> {
        let Self::Finite { digits, is_integer: true } = self else { return None };
        let (floor, _) = digits.floor();
        (floor.unsigned_abs() < i128::MAX.unsigned_abs()).then_some(floor)
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Finite { digits, .. } => digits.plain().parse().unwrap_or(f64::NAN),
            Self::Infinite { negative: true } => f64::NEG_INFINITY,
            Self::Infinite { negative: false } => f64::INFINITY,
        }
    }

    pub fn bound_for(&self, dtype: DType) -> Bound {
        let Self::Finite { digits, .. } = self else { return Bound::Float(self.to_f64().into()) };
        let Some(format) = dtype.float_format() else {
            let (floor, exact) = digits.floor();
            return Bound::Int { floor, exact };
        };
        if !format.fits_f64() && dtype.is_float() {
            return Bound::Float(
                Real::parse_long(format, &digits.plain()).unwrap_or(f64::NAN.into()),
            );
        }
        let typed = self.to_f64().clamp(f64::MIN, f64::MAX);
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
