//! A tensor's only number, in full, in the middle of the body.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::explorer::bits::hex_words;
use crate::explorer::context::Context;
use crate::explorer::picture::cells::Cells;
use crate::explorer::widgets::{frame, put};
use crate::text::exact;
use ratatui::widgets::Widget;

const MARGIN: usize = 4;

pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, body: Rect, screen: &mut Buffer) {
    let cell = cx.view.cell();
    let (Some(value), Some(dtype)) = (cells.tiles.value(cell), cells.dtype()) else { return };
    let text = match cells.tiles.bytes(cell) {
        Some(bytes) if cx.picture.shows_bits => hex_words(bytes, dtype).join(" "),
        _ => exact(&value, dtype),
    };
    let width = (text.width() + 2 * MARGIN).min(body.width.into()) as u16;
    let height = body.height.min(3);
    let card = Rect::new(
        body.x + (body.width - width) / 2,
        body.y + (body.height - height) / 2,
        width,
        height,
    );
    let class = cells.class_at(cell);
    let style = if class.stands_out() { cx.theme.cell(class) } else { cx.theme.ink(class).bold() };
    if class.stands_out() {
        screen.set_style(card, style.not_underlined());
    } else if height == 3 {
        frame(cx.theme).render(card, screen);
    }
    // Part of a number would be another number.
    let text = if text.width() > width.into() { "…" } else { &text };
    let x = usize::from(width).saturating_sub(text.width()) / 2;
    put(screen, card, [usize::from(height) / 2, x], text, style);
}
