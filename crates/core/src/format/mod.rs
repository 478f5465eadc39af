//! Tensors as text.

mod columns;
mod compact;
mod escape;
mod nested;
mod numpy;

use std::{fmt, io};

pub use compact::Compact;
pub use escape::is_unprintable;

use crate::value::Decimal;
use crate::{Real, Tensor};

/// A way to write a tensor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// As NumPy's `print`: aligned, wrapped, and abridged beyond 1,000 elements.
    #[default]
    Numpy,
    /// Every value in nested brackets that a JSON loader reads, then a line with dtype and shape.
    Nested,
    /// The nested brackets alone.
    Json,
    /// One line: shape, dtype and device, and the values of a short vector.
    Compact,
}

/// A tensor and how to write it. Made by [`Tensor::display`].
///
/// ```
/// use tensor_tui_core::{Style, Tensor};
///
/// let tensor = Tensor::from_slice(&[1.0_f32, 2.126, -30.0, f32::NAN], &[2, 2])?;
/// assert_eq!(format!("{tensor:.2}"), "[[  1.     2.13]\n [-30.      nan]]");
/// assert_eq!(
///     tensor.display(Style::Nested).to_string(),
///     "[[1.0, 2.126],\n [-30.0, \"nan\"]]\nfloat32 [2, 2]"
/// );
/// assert_eq!(tensor.display(Style::Compact).to_string(), "Tensor([2, 2], float32, cpu)");
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Formatted<'a> {
    tensor: Tensor<'a>,
    style: Style,
    precision: Option<usize>,
    full: bool,
}

impl<'a> Tensor<'a> {
    /// Prepares to write this tensor in a style.
    pub fn display(&self, style: Style) -> Formatted<'a> {
        Formatted { tensor: self.clone(), style, precision: None, full: false }
    }
}

impl Formatted<'_> {
    /// The most digits after the point. By default the NumPy style shows 8, and the others as
    /// many as it takes to read the value back.
    #[must_use]
    pub fn precision(self, digits: usize) -> Self {
        Self { precision: Some(digits), ..self }
    }

    /// Leaves no value out.
    #[must_use]
    pub fn full(self) -> Self {
        Self { full: true, ..self }
    }

    /// Streams the text, with no final newline. Memory does not grow with the tensor.
    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        match self.style {
            Style::Numpy => numpy::write(self, out),
            Style::Json => nested::write(self, out),
            Style::Nested => {
                nested::write(self, out)?;
                write!(out, "\n{} {:?}", self.tensor.dtype(), self.tensor.shape())
            }
            Style::Compact => compact::write(self, out),
        }
    }

    /// A float on its own, outside the aligned style.
    fn real(&self, value: &Real) -> String {
        let rounded = self.precision.zip(value.shortest()).map(|(precision, shortest)| {
            let scientific = !(-4..16).contains(&shortest.exponent);
            limit_digits(*value, shortest, precision, scientific).plain()
        });
        rounded.unwrap_or_else(|| value.to_string())
    }
}

/// Keeps at most `precision` digits after the point, rounding the exact value if need be.
fn limit_digits(value: Real, shortest: Decimal, precision: usize, scientific: bool) -> Decimal {
    let precision = precision.min(10_000) as i32;
    let allowed = |digits: &Decimal| precision + 1 + if scientific { 0 } else { digits.exponent };
    if shortest.digit_count() <= allowed(&shortest) {
        return shortest;
    }
    // The shortest digits of 0.0999… may be a single 1, a place further left. Others start where the value does.
    if shortest.digit_count() > 1 {
        return value.rounded(allowed(&shortest)).unwrap_or(shortest);
    }
    value.expansion().map_or(shortest, |all| all.rounded(allowed(&all)))
}

/// A tensor that cannot be read prints as the reason, since formatting has no way to report it.
impl fmt::Display for Formatted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        match (Self { precision: f.precision().or(self.precision), ..self.clone() })
            .write_to(&mut text)
        {
            Ok(()) => f.write_str(&String::from_utf8_lossy(&text)),
            Err(error) => write!(f, "<unreadable tensor: {error}>"),
        }
    }
}

/// Writes the NumPy style.
impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(Style::Numpy).fmt(f)
    }
}
