use std::fmt;

use super::Real;

/// One element of a tensor, held exactly.
///
/// It prints with `NaN`, `+Inf` and `-Inf` spelled so, and with text quoted and escaped.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An integer of any of the integer dtypes.
    Int(i128),
    /// A real floating-point number.
    Float(Real),
    /// A real and an imaginary part.
    Complex(Real, Real),
    /// A string. It comes from the data, so it may hold control characters.
    Text(String),
    /// A byte string.
    Bytes(Vec<u8>),
    /// A date, a duration or raw bytes, written out.
    Label(String),
}

impl Scalar {
    /// The nearest `f64`, or a complex number's magnitude. `None` for what is not a number.
    ///
    /// The result is NaN or infinite only if the value is.
    pub fn to_f64(&self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some(f64::from(*value)),
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some(value.to_f64()),
            Self::Complex(re, im) => Some(magnitude(re.to_f64(), im.to_f64())),
            Self::Text(_) | Self::Bytes(_) | Self::Label(_) => None,
        }
    }

    /// The real and imaginary parts of a number.
    pub(crate) fn parts(&self) -> Option<(f64, f64)> {
        match self {
            Self::Complex(re, im) => Some((re.to_f64(), im.to_f64())),
            _ => Some((self.to_f64()?, 0.0)),
        }
    }

    pub(crate) fn to_int(&self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(i128::from(*value)),
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// Where a float or a complex number stands in the order that checks and extrema use.
    pub(crate) fn to_ordered(&self) -> Real {
        match self {
            Self::Float(value) => *value,
            _ => self.to_f64().unwrap_or(f64::NAN).into(),
        }
    }

    /// The value as strict JSON: NaN and Inf are the strings `"nan"`, `"inf"` and `"-inf"`, and
    /// a complex number is `[re, im]`.
    #[doc(hidden)]
    pub fn to_json(&self) -> String {
        self.to_json_with(&Real::to_string)
    }

    pub(crate) fn to_json_with(&self, finite: &dyn Fn(&Real) -> String) -> String {
        let real = |value: &Real| match value.to_f64() {
            // The few digits that identify a subnormal float32 would mislead a reader that uses f64.
            near if near.abs() < f32::MIN_POSITIVE.into() && *value == near.into() => {
                finite(&near.into())
            }
            near if near.is_finite() => finite(value),
            near => format!("\"{}\"", near.to_string().to_lowercase()),
        };
        match self {
            Self::Bool(_) | Self::Int(_) => self.to_string(),
            Self::Float(value) => real(value),
            Self::Complex(re, im) => format!("[{}, {}]", real(re), real(im)),
            Self::Text(text) | Self::Label(text) => json_string(text),
            Self::Bytes(bytes) => {
                json_string(&bytes.iter().copied().map(char::from).collect::<String>())
            }
        }
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self::Float(value.into())
    }
}

pub(crate) fn magnitude(re: f64, im: f64) -> f64 {
    match plain_magnitude(re, im) {
        (size, true) => size,
        _ if re.is_finite() && im.is_finite() => re.hypot(im).min(f64::MAX),
        _ => re.abs() + im.abs(),
    }
}

/// The root of the squares, which vectors can compute, and whether those stayed in range.
#[inline(always)]
pub(crate) fn plain_magnitude(re: f64, im: f64) -> (f64, bool) {
    let squares = re * re + im * im;
    (squares.sqrt(), ((squares > 1e-280) & (squares < f64::INFINITY)) | ((re == 0.0) & (im == 0.0)))
}

fn json_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if crate::format::is_unprintable(c) => {
                quoted.push_str(&format!("\\u{:04x}", u32::from(c)))
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value}"),
            Self::Complex(re, im) => {
                let im = im.to_string();
                write!(f, "{re}{}{im}j", if im.starts_with(['+', '-']) { "" } else { "+" })
            }
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Label(text) => f.write_str(text),
        }
    }
}
