//! The tensors in an array of records, for the formats that describe their own types.

use std::sync::Arc;

use tensor_tui_core::{ByteOrder, DType, Layout, Storage, Tensor};

use super::fault::Fault;
use super::{Axis, Entry, Unreadable};

pub(super) type Field = super::field::Field<Result<(DType, ByteOrder), Unreadable>>;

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
        let shape = field.shape_in(self.shape);
        let (dtype, order) = match &field.element {
            Ok(element) => *element,
            Err(why) => return Entry::missing(name, "unknown".into(), shape, why.clone()),
        };
        let tensor = self.stored.clone().and_then(|(storage, records)| {
            let strides = field.strides_in(&records);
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
