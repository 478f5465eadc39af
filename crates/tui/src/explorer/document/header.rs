//! The line that names the tensor.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use tensor_tui_formats::Order;

use crate::explorer::context::Context;
use crate::explorer::widgets::{groups_that_fit, padded, two_ends};
use crate::text::{byte_size, clip_start, grouped, printable};

/// The order is named only if it leaves this much room for a long name.
const NAME_BEFORE_ORDER: usize = 24;
const GAP: &str = "   ";

pub fn draw(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let Some(entry) = cx.document.current() else { return };
    let area = padded(area);
    let width = usize::from(area.width);
    let faint = |text: String| Span::styled(text, cx.theme.faint());
    let label = cx.document.label();
    let kind = format!("{} {:?}", printable(&entry.dtype_name()), entry.shape());
    let reference = cx.comparing.label(cx.session).map(|label| format!("against {label}"));

    let left_width = label.len().min(NAME_BEFORE_ORDER)
        + GAP.len()
        + kind.len()
        + reference.as_ref().map_or(0, |reference| GAP.len() + reference.len());
    let position = position_text(cx, width.saturating_sub(left_width + 2));
    let room = width.saturating_sub(position.len() + 1);
    let name = clip_start(&label, room.saturating_sub(kind.len() + GAP.len()).max(room / 2));

    let mut parts = vec![Span::styled(name, cx.theme.accent()), Span::raw(kind)];
    parts.extend(reference.map(|reference| faint(printable(&reference))));
    parts.extend(cx.document.shows_growth().then(|| faint("doublings over usual size".into())));
    parts.extend(entry.size_in_bytes().map(|bytes| faint(byte_size(bytes))));
    if let Ok(tensor) = entry.tensor()
        && tensor.device() != "cpu"
    {
        parts.push(Span::raw(printable(tensor.device())));
    }
    let fill_value = entry.unused_fill_value();
    parts.extend(fill_value.map(|value| faint(format!("fill value: try :missing {value}"))));
    parts.extend(entry.note().map(|note| faint(printable(note))));
    let left = groups_that_fit(parts.into_iter().map(|part| vec![part]), GAP, room);
    two_ends(screen, area, left, Line::styled(position, cx.theme.faint()));
}

/// Which tensor of how many, and what their order means if there is room to say it.
fn position_text(cx: &Context<'_>, room: usize) -> String {
    let count = cx.document.count();
    if count < 2 {
        return String::new();
    }
    let position = format!("tensor {} of {}", grouped(cx.document.selected() + 1), grouped(count));
    let order = cx
        .document
        .order()
        .filter(|_| cx.document.selected_expression().is_none() && cx.document.history().is_none());
    let with_order = order.map(|order| format!("{position}, {}", order_name(order)));
    with_order.filter(|text| text.len() <= room).unwrap_or(position)
}

pub fn order_name(order: Order) -> &'static str {
    match order {
        Order::RunIndex => "by run.jsonl",
        Order::Saved => "in saved order",
        Order::Time => "by file times",
        Order::Chosen => "by --order",
        _ => "order unknown",
    }
}
