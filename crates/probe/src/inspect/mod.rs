#[cfg(feature = "burn")]
mod burn;
#[cfg(feature = "candle")]
mod candle;
#[cfg(all(feature = "candle", feature = "cuda"))]
mod candle_cuda;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;

use std::path::PathBuf;
use std::{fmt, io};

use tensor_tui_core::{Formatted, Stats};

use crate::{Check, Compact, Element, Hits, Result, Style, Tensor};

/// Something that can be seen as a tensor. Implement it for a tensor type of your own:
///
/// ```
/// use tensor_tui_probe::{Inspect, Result, Tensor};
///
/// struct Matrix { rows: usize, columns: usize, values: Vec<f32> }
///
/// impl Inspect for Matrix {
///     fn as_tensor(&self) -> Result<Tensor<'_>> {
///         Tensor::from_slice(&self.values, &[self.rows, self.columns])
///     }
/// }
///
/// let matrix = Matrix { rows: 1, columns: 2, values: vec![1.0, 2.0] };
/// assert_eq!(matrix.inspect().to_string(), "[[1. 2.]]");
/// ```
pub trait Inspect {
    /// A view of the elements. It should copy nothing.
    fn as_tensor(&self) -> Result<Tensor<'_>>;

    /// The way in to printing, checking and dumping.
    fn inspect(&self) -> Inspector<'_> {
        Inspector(self.as_tensor())
    }
}

/// A borrowed tensor to print, check or dump. It prints in NumPy's style.
///
/// If there is no tensor to be had, its methods return the reason, and it prints as the reason.
#[derive(Debug, Clone)]
pub struct Inspector<'a>(pub(crate) Result<Tensor<'a>>);

impl<'a> Inspector<'a> {
    /// Gives a slice or `Vec` its shape, in row-major order.
    ///
    /// ```
    /// # use tensor_tui_probe::Inspect;
    /// assert_eq!(vec![1, 2, 3, 4].inspect().with_shape(&[2, 2]).to_string(), "[[1 2]\n [3 4]]");
    /// ```
    #[must_use]
    pub fn with_shape(self, shape: &[usize]) -> Self {
        Self(self.0.and_then(|tensor| tensor.reshape(shape)))
    }

    /// The tensor itself, for slicing, comparing and the rest.
    pub fn tensor(&self) -> Result<Tensor<'a>> {
        self.0.clone()
    }

    /// Prints in any style. The precision is the format string's, as in `{:.3}`.
    ///
    /// ```
    /// # use tensor_tui_probe::{Inspect, Style};
    /// let line = format!("{:.2}", [0.126_f32, 1.0].inspect().display(Style::Compact));
    /// assert_eq!(line, "Tensor([2], float32, cpu, [0.13, 1.0])");
    /// ```
    pub fn display(&self, style: Style) -> impl fmt::Display + use<'a> {
        Printout(self.tensor().map(|tensor| tensor.display(style)))
    }

    /// Counts the elements that pass a check. Their coordinates are found on demand.
    pub fn check(&self, check: Check) -> Result<Hits<'a>> {
        self.tensor()?.check(check)
    }

    /// Counts the elements for which a closure holds. It runs on several threads.
    pub fn check_with<T: Element>(
        &self,
        test: impl Fn(T) -> bool + Send + Sync + 'a,
    ) -> Result<Hits<'a>> {
        self.tensor()?.check_with(test)
    }

    /// Counts NaN, Inf and zeros, and measures the finite values.
    pub fn stats(&self) -> Result<Stats> {
        self.tensor()?.stats()
    }

    /// Writes `{tag}_1.npy`, then `{tag}_2.npy` and so on, and lists it in `run.jsonl`.
    ///
    /// The folder is `TENSOR_TUI_DIR`, or else the current one. Returns the file's path.
    pub fn dump(&self, tag: &str) -> io::Result<PathBuf> {
        crate::dump::dump_next(tag, &self.tensor()?)
    }
}

struct Printout<'a>(Result<Formatted<'a>>);

impl fmt::Display for Printout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(formatted) => formatted.fmt(f),
            Err(error) => write!(f, "<unreadable tensor: {error}>"),
        }
    }
}

impl fmt::Display for Inspector<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(Style::Numpy).fmt(f)
    }
}

impl Compact for Inspector<'_> {
    fn compact(&self) -> String {
        self.display(Style::Compact).to_string()
    }
}

impl Inspect for Inspector<'_> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        self.tensor()
    }
}

impl Inspect for Tensor<'_> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Ok(self.clone())
    }
}

impl<T: Element> Inspect for [T] {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Tensor::from_slice(self, &[self.len()])
    }
}

impl Inspect for f32 {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Tensor::from_slice(std::slice::from_ref(self), &[])
    }
}

impl Inspect for f64 {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Tensor::from_slice(std::slice::from_ref(self), &[])
    }
}

impl<T: Element> Inspect for Vec<T> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        self.as_slice().as_tensor()
    }
}

/// Where the tensor's first element lies in memory, which shows whether it was copied.
#[cfg(all(test, any(feature = "burn-flex", feature = "faer", feature = "nalgebra")))]
fn address_of(tensor: &impl Inspect) -> usize {
    let (storage, layout) =
        tensor_tui_core::internal::task::expose(&tensor.as_tensor().unwrap()).unwrap();
    let mut address = 0;
    storage.lend(0..layout.item_size(), &mut |bytes| address = bytes.as_ptr() as usize).unwrap();
    address
}

#[cfg(feature = "ndarray")]
impl<T: Element, D: ndarray::Dimension> Inspect for ndarray::ArrayRef<T, D> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Tensor::from_array(self.view())
    }
}

#[cfg(feature = "ndarray")]
impl<S: ndarray::Data<Elem: Element>, D: ndarray::Dimension> Inspect for ndarray::ArrayBase<S, D> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        Tensor::from_array(self.view())
    }
}
