//! The attributes of a group or a dataset, as text.

use std::sync::Arc;

use rust_hdf5::{DatatypeMessage, H5Attribute, Result};
use tensor_tui_core::{Layout, Tensor};

use super::datatype::element;

/// How many items of a list are shown, as for GGUF.
const ITEMS_SHOWN: usize = 8;
/// The libraries' own bookkeeping, which says nothing to a reader.
const INTERNAL: [&str; 8] = [
    "CLASS",
    "NAME",
    "DIMENSION_LIST",
    "DIMENSION_LABELS",
    "REFERENCE_LIST",
    "_Netcdf4Dimid",
    "_Netcdf4Coordinates",
    "_nc3_strict",
];

pub(super) struct Attributes(Vec<(String, String)>);

impl Attributes {
    /// One that cannot be read says so in place of its value, since no tensor depends on it.
    pub fn read(names: Result<Vec<String>>, open: impl Fn(&str) -> Result<H5Attribute>) -> Self {
        let unreadable = |error| format!("(unreadable: {error})");
        let pair = |name: String| {
            let text = open(&name).and_then(|value| text_of(&value)).unwrap_or_else(unreadable);
            (name, text)
        };
        Self(match names {
            Ok(names) => names.into_iter().map(pair).collect(),
            Err(error) => vec![("attributes".into(), unreadable(error))],
        })
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str())
    }

    pub fn for_people(&self) -> impl Iterator<Item = &(String, String)> {
        let is_scale = self.text("CLASS") == Some("DIMENSION_SCALE");
        let is_internal = move |name: &str| {
            INTERNAL.contains(&name) && (is_scale || !["CLASS", "NAME"].contains(&name))
        };
        self.0.iter().filter(move |(name, _)| !is_internal(name))
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|(name, text)| size_of::<[String; 2]>() + name.len() + text.len()).sum()
    }
}

fn text_of(attribute: &H5Attribute) -> Result<String> {
    let datatype = attribute.datatype()?;
    if matches!(
        datatype,
        DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. }
    ) {
        let strings = attribute.read_strings_lossy()?;
        return Ok(listed(strings.len(), strings.into_iter()));
    }
    let bytes = attribute.read_raw()?;
    let numbers = element(&datatype).ok().and_then(|(dtype, order)| {
        let layout =
            Layout::row_major(&[bytes.len().checked_div(dtype.size())?], dtype.size()).ok()?;
        Tensor::new(Arc::new(bytes), dtype, order, layout).ok()
    });
    Ok(numbers.map_or_else(
        || format!("({datatype})"),
        |numbers| listed(numbers.len(), numbers.values().flatten().map(|value| value.to_string())),
    ))
}

fn listed(count: usize, items: impl Iterator<Item = String>) -> String {
    let shown = items.take(ITEMS_SHOWN).collect::<Vec<_>>().join(", ");
    match count {
        1 => shown,
        ..=ITEMS_SHOWN => format!("[{shown}]"),
        _ => format!("[{shown}, ... {count} in all]"),
    }
}
