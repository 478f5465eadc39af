use ndarray::{ArrayD, ArrayView, Dimension};

use super::Tensor;
use crate::storage::borrow_array;
use crate::{Element, Error, Result};

impl<'a> Tensor<'a> {
    /// Borrows an ndarray view of any layout. Only the view's own elements are ever read.
    ///
    /// ```
    /// use ndarray::{array, s};
    /// use tensor_tui_core::Tensor;
    ///
    /// let matrix = array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    /// let tensor = Tensor::from_array(matrix.slice(s![.., ..;-2]))?;
    /// assert_eq!(tensor.to_array::<f32>()?, array![[3.0, 1.0], [6.0, 4.0]].into_dyn());
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn from_array<T: Element, D: Dimension>(view: ArrayView<'a, T, D>) -> Result<Self> {
        borrow_array(view)
    }

    /// Copies every element into an array.
    pub fn to_array<T: Element>(&self) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?)
            .map_err(|error| Error::Shape(format!("shape {:?}: {error}", self.shape())))
    }
}
