//! The line that gives the cursor's index and value, and how the search stands.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use tensor_tui_core::{Slice, SliceItem};
use unicode_width::UnicodeWidthStr;

use crate::explorer::bits::hex_words;
use crate::explorer::context::Context;
use crate::explorer::document::sides::Side;
use crate::explorer::picture::cells::Cells;
use crate::explorer::picture::fine;
use crate::explorer::plane::volume;
use crate::explorer::reference::draw::value_at_cursor;
use crate::explorer::widgets::{put, two_ends};
use crate::text::{clip_end, clip_start, exact, fit};

pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let theme = cx.theme;
    let Some(subject) = cx.document.subject().filter(|subject| !subject.is_empty()) else {
        return put(screen, area, [0, 0], &cx.document.label(), theme.faint());
    };
    let cell = cx.view.cell();
    let room = usize::from(area.width);
    let (value, subject) = match cx.document.sides().filter(|sides| sides.compared.is_ok()) {
        Some(sides) => (cx.body.tiles_at_cursor(Side::Result).value(cell), &sides.values),
        None => (cells.tiles.value(cell), subject),
    };
    let text = value.as_ref().map_or("…".into(), |value| exact(value, subject.dtype()));
    let style =
        if value.is_some() { theme.ink(cells.class_at(cell)).bold() } else { theme.faint() };

    // The value comes first, then the index, then the name.
    let is_number = subject.dtype().is_numeric();
    let text = if is_number && text.width() > room { "…".into() } else { text };
    let place = format!("{}{:?} = ", cx.document.indexable_label(), cx.view.cursor());
    let place = clip_start(
        &place,
        room.saturating_sub(text.width()).max(if is_number { 0 } else { room / 2 }),
    );
    let text = clip_end(&text, room - place.width());
    let mut left = Line::from(vec![Span::raw(place), Span::styled(text, style)]);

    if cells.is_missing(cell) {
        left.push_span(Span::styled(", no data", theme.faint()));
    }

    let mut labels = cx.labels.of_element(cx.view.cursor());
    let is_integer = is_number && !subject.dtype().is_float();
    labels.extend(value.filter(|_| is_integer).and_then(|id| cx.labels.of_value(&id)));
    if !labels.is_empty() {
        let text = clip_end(
            &format!(
                "   {}",
                labels.join(if cx.labels.axis_of_steps().is_some() { ", " } else { " → " })
            ),
            room.saturating_sub(left.width()),
        );
        left.push_span(Span::styled(text, theme.accent()));
    }

    let summary = cx.hits.summary();
    if cx.document.compared().is_some() {
        for (side, label) in [(Side::Reference, "   reference "), (Side::Difference, "   off by ")]
        {
            let kept = if side == Side::Reference { 0 } else { summary.width() };
            if let Some((value, _)) = value_at_cursor(cx, side)
                .filter(|value| left.width() + label.len() + value.0.len() + kept < room)
            {
                left.spans.extend([Span::styled(label, theme.faint()), value.into()]);
            }
        }
    } else if let Some(pixel) = pixel_summary(cx, cells) {
        if left.width() + pixel.width() < room {
            left.push_span(Span::styled(pixel, theme.faint()));
        }
    } else if let Some(bytes) = cells.tiles.bytes(cell)
        && is_number
    {
        let bits = format!("   0x{}", hex_words(bytes, subject.dtype()).join(" 0x"));
        if left.width() + bits.len() + summary.width() < room {
            left.push_span(Span::styled(bits, theme.faint()));
        }
    }
    let has_hits = cx.hits.has_any_so_far();
    two_ends(
        screen,
        area,
        left,
        Line::styled(summary, if has_hits { theme.warning() } else { theme.faint() }),
    );
}

/// What the cursor's pixel stands for, if that is more than the cursor's element.
fn pixel_summary(cx: &Context<'_>, cells: &Cells<'_>) -> Option<String> {
    let block = cells.reduction.as_ref()?.block_at(cx.view.cursor());
    if volume(&block) <= 1 {
        return None;
    }
    let value = cells.stand_in(cx.view.cursor())?;
    // Real pixels show finer blocks than the cursor's.
    let has_finer = fine::finished_reduction(cx, cells).is_some_and(|(finer, _)| finer.is_fine);
    if has_finer && value.to_f64().is_some_and(f64::is_finite) {
        return None;
    }
    let item = |range: &std::ops::Range<usize>| {
        if range.len() == 1 { SliceItem::from(range.start) } else { range.clone().into() }
    };
    Some(format!("   {} shown as {}", block.iter().map(item).collect::<Slice>(), fit(&value, 4)))
}
