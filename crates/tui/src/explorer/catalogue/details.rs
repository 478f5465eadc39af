//! The dtypes, shapes and sizes in the list. What most tensors share is left out.

use std::collections::HashMap;

use tensor_tui_formats::Entry;
use unicode_width::UnicodeWidthStr;

use crate::explorer::document::contents::Item;
use crate::text::{byte_size, clip_end, printable};

const WIDEST_COLUMN: usize = 20;
const GAP: &str = "  ";

#[derive(Default)]
pub struct Details {
    usual_dtype: String,
    /// Of the dtypes, the shapes and the sizes. It is 0 for a column that is left out.
    widths: [usize; 3],
}

impl Details {
    pub fn of(items: &[Item], shows_sizes: bool) -> Self {
        let mut dtypes = HashMap::new();
        let mut shapes = HashMap::new();
        for Item { entry, .. } in items {
            *dtypes.entry(entry.dtype_name()).or_insert(0_usize) += 1;
            shapes.entry(entry.shape()).or_insert(entry);
        }
        let usual = dtypes.iter().max_by_key(|(name, count)| (**count, *name));
        let usual_dtype = usual.map(|(name, _)| name.clone()).unwrap_or_default();
        let widest = |texts: &mut dyn Iterator<Item = String>| {
            texts.map(|text| text.width()).max().unwrap_or(0).min(WIDEST_COLUMN)
        };
        let widths = [
            widest(&mut dtypes.into_keys().filter(|name| *name != usual_dtype)),
            if shapes.len() > 1 { widest(&mut shapes.into_values().map(shape_of)) } else { 0 },
            if shows_sizes { "1023 KiB".len() } else { 0 },
        ];
        Self { usual_dtype, widths }
    }

    /// Of all the columns, each with its gap.
    pub fn width(&self) -> usize {
        self.widths.iter().filter(|width| **width > 0).map(|width| width + GAP.len()).sum()
    }

    pub fn text(&self, entry: &Entry) -> String {
        let dtype = entry.dtype_name();
        let dtype = if dtype == self.usual_dtype { String::new() } else { printable(&dtype) };
        let size = entry.size_in_bytes().map(byte_size).unwrap_or_default();
        let columns = [dtype, shape_of(entry), size].into_iter().zip(self.widths);
        let shown = columns.filter(|(_, width)| *width > 0);
        shown.map(|(text, width)| format!("{GAP}{:width$}", clip_end(&text, width))).collect()
    }
}

fn shape_of(entry: &Entry) -> String {
    entry.shape().iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}
