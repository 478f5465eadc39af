//! The cells of the NumPy style: one notation and one width for every value shown.

use std::collections::HashMap;

use super::{is_unprintable, limit_digits};
use crate::dtype::FloatFormat;
use crate::value::Decimal;
use crate::{DType, Real, Result, Scalar};

pub(super) struct Columns {
    /// For floats: the real part, then the imaginary one.
    floats: Option<[FloatColumn; 2]>,
    /// For integers, truth values and dates.
    width: usize,
}

impl Columns {
    /// Floats take two passes over `shown`: one for the notation, one for the widths.
    pub fn fit<I: Iterator<Item = Result<Scalar>>>(
        dtype: DType,
        precision: usize,
        shown: &dyn Fn() -> I,
    ) -> Result<Self> {
        let Some(format) = dtype.float_format() else {
            let mut width = if dtype == DType::Bool { "False".len() } else { 0 };
            for value in shown() {
                width = width.max(match value? {
                    Scalar::Int(value) => value.to_string().len(),
                    Scalar::Label(text) => text.len() + 2,
                    _ => 0,
                });
            }
            return Ok(Self { floats: None, width });
        };
        let mut floats = [false, true].map(|signed| FloatColumn::new(format, precision, signed));
        for pass in [FloatColumn::observe_range, FloatColumn::observe_width] {
            for value in shown() {
                match value? {
                    Scalar::Complex(re, im) => {
                        pass(&mut floats[0], re);
                        pass(&mut floats[1], im);
                    }
                    value => pass(&mut floats[0], value.to_ordered()),
                }
            }
        }
        Ok(Self { floats: Some(floats), width: 0 })
    }

    pub fn cell(&mut self, value: &Scalar) -> String {
        let width = self.width;
        match (value, &mut self.floats) {
            (Scalar::Float(value), Some([column, _])) => column.cell(*value),
            (Scalar::Complex(re, im), Some([real, imaginary])) => {
                let im = imaginary.cell(*im);
                let (digits, padding) = im.split_at(im.trim_end().len());
                format!("{}{digits}j{padding}", real.cell(*re))
            }
            (Scalar::Bool(value), _) => {
                format!("{:>width$}", if *value { "True" } else { "False" })
            }
            (Scalar::Text(text) | Scalar::Label(text), _) => {
                format!("{:>width$}", quoted(text.chars(), false))
            }
            (Scalar::Bytes(bytes), _) => {
                format!("b{}", quoted(bytes.iter().map(|byte| char::from(*byte)), true))
            }
            _ => format!("{:>width$}", value.to_string()),
        }
    }
}

/// As Python's `repr`.
fn quoted(chars: impl Iterator<Item = char> + Clone, only_ascii: bool) -> String {
    let has = |wanted| chars.clone().any(|c| c == wanted);
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    let escaped = chars.map(|c| match c {
        _ if c == quote || "\\\n\r\t".contains(c) => c.escape_default().to_string(),
        _ if c.is_control() || (only_ascii && !c.is_ascii()) => format!("\\x{:02x}", u32::from(c)),
        _ if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    });
    format!("{quote}{}{quote}", escaped.collect::<String>())
}

struct FloatColumn {
    format: FloatFormat,
    precision: usize,
    always_signed: bool,
    /// The smallest and largest magnitudes that are finite and not zero.
    range: (f64, f64),
    whole_width: usize,
    fraction_width: usize,
    exponent_width: usize,
    special_width: usize,
    /// For each sign, the smallest and largest magnitudes whose widths have been measured.
    measured: [(f64, f64); 2],
    /// A narrow float's shortest digits are found by trial, but it has few values. These are by their bits.
    known_digits: HashMap<u64, Option<Decimal>>,
}

impl FloatColumn {
    fn new(format: FloatFormat, precision: usize, always_signed: bool) -> Self {
        Self {
            format,
            precision,
            always_signed,
            range: (f64::INFINITY, 0.0),
            whole_width: 0,
            fraction_width: 0,
            exponent_width: 2,
            special_width: 0,
            measured: [(f64::INFINITY, 0.0); 2],
            known_digits: HashMap::new(),
        }
    }

    fn observe_range(&mut self, value: Real) {
        let magnitude = value.to_f64().abs();
        if magnitude.is_finite() && magnitude > 0.0 {
            self.range = (self.range.0.min(magnitude), self.range.1.max(magnitude));
        }
    }

    fn is_scientific(&self) -> bool {
        let (smallest, largest) = self.range;
        // Beyond these, the digits before the point outrun the type's precision.
        let limit = match self.format.mantissa_bits {
            10 => 1e3,
            bits if bits <= 23 => 1e6,
            _ => 1e8,
        };
        largest >= limit || smallest < 1e-4 || largest / smallest > 1e3
    }

    fn observe_width(&mut self, value: Real) {
        // Once the fraction has its full width, only a new extreme can be wider.
        let near = value.to_f64();
        let (smallest, largest) = &mut self.measured[usize::from(near.is_sign_negative())];
        if self.fraction_width >= self.precision && *smallest < near.abs() && near.abs() < *largest
        {
            return;
        }
        if near.is_finite() && near != 0.0 {
            *smallest = smallest.min(near.abs());
            *largest = largest.max(near.abs());
        }
        let Some(digits) = self.digits(value) else {
            self.special_width = self.special_width.max(self.special(value).len());
            return;
        };
        let (whole, fraction) = self.split(&digits);
        self.whole_width = self.whole_width.max(whole.len());
        self.fraction_width = self.fraction_width.max(fraction.len());
        self.exponent_width = self.exponent_width.max(digits.exponent.abs().to_string().len());
    }

    fn digits(&mut self, value: Real) -> Option<Decimal> {
        let format = self.format;
        // Without an exponent, every digit before the point is shown, so it must be the true one.
        // Such a number is small enough for `shortest` to give them all.
        let is_whole = !self.is_scientific() && value.to_f64().fract() == 0.0;
        let shortest = if is_whole || format.mantissa_bits + 1 >= f32::MANTISSA_DIGITS {
            value.shortest()
        } else {
            let known = self.known_digits.entry(value.to_f64().to_bits());
            known.or_insert_with(|| value.shortest_in(format)).clone()
        };
        Some(limit_digits(value, shortest?, self.precision, self.is_scientific()))
    }

    fn signed(&self, text: String) -> String {
        if self.always_signed && !text.starts_with('-') { format!("+{text}") } else { text }
    }

    fn special(&self, value: Real) -> String {
        self.signed(value.to_f64().to_string().to_lowercase())
    }

    fn split(&self, digits: &Decimal) -> (String, String) {
        let (whole, fraction) =
            if self.is_scientific() { digits.scientific() } else { digits.positional() };
        (self.signed(whole), fraction)
    }

    fn cell(&mut self, value: Real) -> String {
        let Self { fraction_width, exponent_width, .. } = *self;
        let is_scientific = self.is_scientific();
        let suffix_width = if is_scientific { 2 + exponent_width } else { 0 };
        let width = (self.whole_width + 1 + fraction_width + suffix_width).max(self.special_width);
        // With an exponent, the shortest digits would be padded with zeros that the value does not have.
        let digits = if is_scientific {
            value.rounded(fraction_width as i32 + 1)
        } else {
            self.digits(value)
        };
        let Some(digits) = digits else { return format!("{:>width$}", self.special(value)) };
        let (whole, fraction) = self.split(&digits);
        let whole_width = width - 1 - fraction_width - suffix_width;
        if is_scientific {
            let (exponent, signed_width) = (digits.exponent, exponent_width + 1);
            format!("{whole:>whole_width$}.{fraction:0<fraction_width$}e{exponent:+0signed_width$}")
        } else {
            format!("{whole:>whole_width$}.{fraction:<fraction_width$}")
        }
    }
}
