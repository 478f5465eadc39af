#![allow(unsafe_code)]

use nalgebra::{Dim, Matrix, Scalar, Storage};

use crate::{Element, Inspect, Result, Tensor};

/// Any matrix or view is borrowed. A vector has two axes, as it has in nalgebra.
impl<T: Element + Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> Inspect for Matrix<T, R, C, S> {
    fn as_tensor(&self) -> Result<Tensor<'_>> {
        let (down, across) = self.strides();
        let strides = [down as isize, across as isize];
        // SAFETY: a `Storage` vouches for the elements at these strides, and `self` stays borrowed.
        unsafe { Tensor::from_raw_parts(self.as_ptr(), &[self.nrows(), self.ncols()], &strides) }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use crate::Inspect;
    use crate::inspect::address_of;

    #[test]
    fn matrices_and_views_are_borrowed_with_their_strides() {
        let matrix = DMatrix::from_fn(4, 3, |row, column| 10 * row as i32 + column as i32);
        let view = matrix.view_with_steps((1, 1), (2, 2), (1, 0));
        assert_eq!(view.inspect().to_string(), "[[11 12]\n [31 32]]");
        assert_eq!(address_of(&matrix), matrix.as_ptr() as usize);
    }
}
