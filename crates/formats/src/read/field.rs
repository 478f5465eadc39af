//! One field of a record, as NumPy, HDF5 and Zarr all have them.

use tensor_tui_core::Layout;

/// A plain array has one field, with no name. `E` says what type its elements have.
pub(super) struct Field<E> {
    /// Empty, or each enclosing name after a dot.
    pub path: String,
    pub element: E,
    pub offset: usize,
    /// The length and byte stride of each axis that the field has within one record.
    pub axes: Vec<(usize, usize)>,
}

impl<E> Field<E> {
    /// Its shape across an array of records.
    pub fn shape_in(&self, records: &[usize]) -> Vec<usize> {
        records.iter().copied().chain(self.axes.iter().map(|axis| axis.0)).collect()
    }

    /// The strides that go with [`Self::shape_in`].
    pub fn strides_in(&self, records: &Layout) -> Vec<isize> {
        let own = self.axes.iter().map(|axis| axis.1 as isize);
        records.strides().iter().copied().chain(own).collect()
    }
}
