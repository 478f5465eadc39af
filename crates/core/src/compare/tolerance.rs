use super::Tensor;
use crate::{Error, Result, Scalar};

/// How far a value may be from its reference: `|got - want| <= atol + rtol * |want|`.
///
/// The default is NumPy's: `rtol` 1e-5 and `atol` 1e-8.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance {
    rtol: f64,
    atol: f64,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::new(1e-5, 1e-8)
    }
}

impl Tolerance {
    /// A relative and an absolute tolerance.
    pub fn new(rtol: f64, atol: f64) -> Self {
        Self { rtol, atol }
    }

    fn accepts(self, got: &Scalar, want: &Scalar) -> bool {
        if let Some((got, want)) = got.to_int().zip(want.to_int()) {
            return got == want;
        }
        let Some((got, want)) = got.parts().zip(want.parts()) else { return false };
        let is_nan = |(re, im): (f64, f64)| re.is_nan() || im.is_nan();
        let (distance, scale) = ((got.0 - want.0).hypot(got.1 - want.1), want.0.hypot(want.1));
        got == want
            || (is_nan(got) && is_nan(want))
            || (distance.is_finite() && distance <= self.atol + self.rtol * scale)
    }
}

impl Tensor<'_> {
    /// Whether every element is close to its counterpart in `reference`, which must have the same
    /// shape but may have another dtype.
    ///
    /// NaN equals NaN, an infinity equals only itself, and two integers must be equal.
    ///
    /// ```
    /// use tensor_tui_core::{Tensor, Tolerance};
    ///
    /// let got = Tensor::from_slice(&[0.1_f32, f32::NAN], &[2])?;
    /// let want = Tensor::from_slice(&[0.1_f64, f64::NAN], &[2])?;
    /// assert!(got.allclose(&want, Tolerance::default())?);
    /// assert!(!got.allclose(&want, Tolerance::new(0.0, 0.0))?);
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn allclose(&self, reference: &Tensor<'_>, tolerance: Tolerance) -> Result<bool> {
        self.require_numeric()?;
        reference.require_numeric()?;
        let (shape, wanted) = (self.shape(), reference.shape());
        if shape != wanted {
            return Err(Error::Shape(format!(
                "shape {shape:?} cannot be compared with {wanted:?}"
            )));
        }
        for (got, want) in self.values().zip(reference.values()) {
            if !tolerance.accepts(&got?, &want?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
