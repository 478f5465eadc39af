//! The tensors in an array of records, for the formats that describe their own types.

use std::sync::Arc;

use tensor_tui_core::{ByteOrder, DType, Layout, Storage, Tensor};

use super::fault::Fault;
use super::{Axis, Entry, Unreadable};

/// A plain array has one field, with no name.
pub(super) struct Field {
    /// Empty, or each enclosing name after a dot.
    pub path: String,
    pub element: Result<(DType, ByteOrder), Unreadable>,
    pub offset: usize,
    /// The length and byte stride of each axis that the field has within one record.
    pub axes: Vec<(usize, usize)>,
}

pub(super) struct Records<'a> {
    pub name: &'a str,
    pub shape: &'a [usize],
    /// One for each axis, or none.
    pub axis_names: &'a [Option<String>],
    /// The bytes, and where each whole record lies in them.
    pub stored: Result<(Arc<dyn Storage>, Layout), Fault>,
}

impl Records<'_> {
    pub fn entry(&self, field: &Field) -> Entry {
        let name = format!("{}{}", self.name, field.path);
        let inner_shape = field.axes.iter().map(|axis| axis.0);
        let shape: Vec<_> = self.shape.iter().copied().chain(inner_shape).collect();
        let (dtype, order) = match &field.element {
            Ok(element) => *element,
            Err(why) => return Entry::missing(name, "unknown".into(), shape, why.clone()),
        };
        let tensor = self.stored.clone().and_then(|(storage, records)| {
            let inner_strides = field.axes.iter().map(|axis| axis.1 as isize);
            let strides: Vec<_> = records.strides().iter().copied().chain(inner_strides).collect();
            let layout = Layout::new(&shape, &strides, field.offset, dtype.size())?;
            Ok(Tensor::new(storage, dtype, order, layout)?)
        });
        let entry = match tensor {
            Ok(tensor) => Entry::new(name, tensor),
            Err(why) => return Entry::missing(name, dtype.to_string(), shape, why.into()),
        };
        if self.axis_names.len() != self.shape.len() || self.axis_names.iter().all(Option::is_none)
        {
            return entry;
        }
        let named =
            |axis| Axis { name: self.axis_names.get(axis).cloned().flatten(), labels: None };
        entry.with_axes((0..shape.len()).map(named).collect())
    }
}

/// What a netCDF reader would apply, and we do not.
pub(super) fn note_of_packing(has_attribute: impl Fn(&str) -> bool) -> Option<&'static str> {
    ["scale_factor", "add_offset"]
        .into_iter()
        .any(has_attribute)
        .then_some("these are the stored values: scale_factor and add_offset are not applied")
}
