//! The page on where the tensor comes from, and on what else its file says.

use ratatui::buffer::Buffer;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::page::Page;
use crate::explorer::context::Context;
use crate::explorer::document::header::order_name;
use crate::explorer::widgets::{fade, popup, put};
use crate::text::{clip_start, printable, wrapped};

/// The page lists this many, and `check --json` lists them all.
const MOST_PASSED_OVER: usize = 200;
const WIDEST: usize = 120;
const MOST_LINES_PER_VALUE: usize = 4;
/// The width of the keys is measured on this many.
const MEASURED_KEYS: usize = 1000;
const MOST_MISSING_NAMES: usize = 40;

/// It scrolls by keys and not by lines, so that only those in view are laid out.
#[derive(Default)]
pub struct Metadata {
    first_key: usize,
}

impl Page for Metadata {
    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let bounds = cx.regions.above_hints();
        fade(screen, cx.theme, bounds);
        let own = about_tensor(cx);
        let pairs = || own.iter().chain(cx.document.metadata());
        let room = usize::from(bounds.width).saturating_sub(4).min(WIDEST);
        let widest_key = pairs().take(MEASURED_KEYS).map(|(key, _)| key.width()).max();
        let key_width = widest_key.unwrap_or(0).min(room / 2);
        let value_room = room.saturating_sub(key_width + 2);
        let mut lines = Vec::new();
        for (key, value) in pairs().skip(self.first_key).take(bounds.height.into()) {
            let start: String = value.chars().take(MOST_LINES_PER_VALUE * WIDEST + 1).collect();
            // Only a value's first line has the key beside it.
            let mut key = clip_start(&printable(key), key_width);
            for line in wrapped(&printable(&start), value_room, MOST_LINES_PER_VALUE) {
                lines.push((std::mem::take(&mut key), line));
            }
        }
        let has_more = lines.len() + 2 > bounds.height.into();
        let title = if has_more { "metadata: ↓ for more" } else { "metadata" };
        let height = if self.first_key > 0 { bounds.height.into() } else { lines.len() };
        let inside = popup(screen, cx.theme, bounds, title, [height, room]);
        for (y, (key, line)) in lines.iter().enumerate() {
            put(screen, inside, [y, 0], key, cx.theme.faint());
            put(screen, inside, [y, key_width + 2], line, Style::new());
        }
    }

    fn scroll(&mut self, rows: isize, cx: &Context<'_>) {
        let height = usize::from(cx.regions.above_hints().height.saturating_sub(2));
        let sure_to_fit = (height / MOST_LINES_PER_VALUE).max(1);
        let keys = about_tensor(cx).len() + cx.document.metadata().len();
        self.first_key =
            self.first_key.saturating_add_signed(rows).min(keys.saturating_sub(sure_to_fit));
    }
}

/// The rows above the file's own metadata.
fn about_tensor(cx: &Context<'_>) -> Vec<(String, String)> {
    let document = cx.document;
    let mut rows = Vec::new();
    let mut add = |key: &str, value: &str| rows.push((key.into(), value.into()));
    if let Some(entry) = document.current() {
        add("tensor", entry.name());
        if let Some(file) = entry.file() {
            add("file", &file.display().to_string());
        }
        if let Some(note) = entry.note() {
            add("note", note);
        }
    }
    if let Some(order) = document.order()
        && document.count() > 1
    {
        add("tensors", order_name(order));
    }
    if let Some(reference) = cx.comparing.reference() {
        add("reference", &reference.label);
    }
    if let Some(paired) = document.selected_item().and_then(|item| item.counterpart.as_ref()) {
        let notes = paired.aligned.as_deref().into_iter().chain(paired.notes.iter().copied());
        let note: String = notes.map(|note| format!("; {note}")).collect();
        add("paired with", &format!("{}{note}", paired.entry.name()));
    }
    let missing = cx.comparing.unpaired();
    if !missing.is_empty() {
        add("missing", &missing[..missing.len().min(MOST_MISSING_NAMES)].join(", "));
    }
    for one in document.passed_over().iter().take(MOST_PASSED_OVER) {
        add("passed over", &format!("{}: {}", one.path.display(), one.reason));
    }
    add("", if document.metadata().is_empty() { "There is no other metadata." } else { "" });
    rows
}
