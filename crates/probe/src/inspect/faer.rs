#![allow(unsafe_code)]

use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};

use crate::{Element, Inspect, Result, Tensor};

fn borrow<T: Element>(matrix: MatRef<'_, T>) -> Result<Tensor<'_>> {
    let strides = [matrix.row_stride(), matrix.col_stride()];
    // SAFETY: a `MatRef` is a shared borrow of just these elements.
    unsafe { Tensor::from_raw_parts(matrix.as_ptr(), &[matrix.nrows(), matrix.ncols()], &strides) }
}

macro_rules! inspect {
    (matrices: $($matrix:ty),+; vectors: $($vector:ty),+) => {
        $(impl<T: Element> Inspect for $matrix {
            fn as_tensor(&self) -> Result<Tensor<'_>> {
                borrow(self.as_ref())
            }
        })+
        $(impl<T: Element> Inspect for $vector {
            fn as_tensor(&self) -> Result<Tensor<'_>> {
                let tensor = borrow(self.as_ref().as_mat())?;
                tensor.reshape(&[tensor.len()])
            }
        })+
    };
}

inspect!(
    matrices: Mat<T>, MatRef<'_, T>, MatMut<'_, T>;
    vectors: Col<T>, ColRef<'_, T>, ColMut<'_, T>, Row<T>, RowRef<'_, T>, RowMut<'_, T>
);

#[cfg(test)]
mod tests {
    use faer::Mat;

    use crate::Inspect;
    use crate::inspect::address_of;

    #[test]
    fn padded_and_reversed_matrices_are_borrowed() {
        let matrix = Mat::from_fn(3, 2, |row, column| (10 * row + column) as f32);
        assert_eq!(
            matrix.reverse_rows().transpose().inspect().to_string(),
            "[[20. 10.  0.]\n [21. 11.  1.]]"
        );
        assert_eq!(matrix.row(1).inspect().to_string(), "[10. 11.]");
        assert_eq!(address_of(&matrix.col(1)), matrix.col(1).as_ptr() as usize);
    }
}
