use std::fmt;
use std::ops::ControlFlow;

use super::{Pair, Rules};
use crate::{Result, Tensor};

/// How far a value may be from its reference: `|got - want| <= atol + rtol * |want|`.
///
/// The default is NumPy's: `rtol` 1e-5 and `atol` 1e-8.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tolerance {
    pub(super) rtol: f64,
    pub(super) atol: f64,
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

    /// `rtol` and `atol`.
    #[doc(hidden)]
    pub fn parts(self) -> [f64; 2] {
        [self.rtol, self.atol]
    }

    /// `None` if neither is given. One that is left out has its default.
    #[doc(hidden)]
    pub fn from_either(rtol: Option<f64>, atol: Option<f64>) -> Option<Self> {
        let default = Self::default();
        rtol.or(atol).map(|_| Self::new(rtol.unwrap_or(default.rtol), atol.unwrap_or(default.atol)))
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |value: f64| {
            if value == 0.0 || (0.01..1e4).contains(&value) {
                value.to_string()
            } else {
                format!("{value:e}")
            }
        };
        write!(f, "rtol {}, atol {}", text(self.rtol), text(self.atol))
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
    /// assert!(got.allclose(&want, Tolerance::new(0.0, f64::NAN)).is_err());
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn allclose(&self, reference: &Tensor<'_>, tolerance: Tolerance) -> Result<bool> {
        let pair =
            Pair::new(self, reference, Rules { tolerance: Some(tolerance), ..Rules::default() })?;
        Ok(pair.measure(|_| ControlFlow::Continue(()))?.0.mismatches == 0)
    }
}
