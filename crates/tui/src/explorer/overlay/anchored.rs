//! The box that completions and the palette draw above the line that is being typed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::explorer::context::Context;
use crate::explorer::widgets::popup;

/// Frames a box for content of this size, at the left just above the status line. Returns the inside.
pub fn popup_above_status(
    cx: &Context<'_>,
    screen: &mut Buffer,
    title: &str,
    [rows, width]: [usize; 2],
) -> Rect {
    let bottom = cx.regions.status.y;
    let height = bottom.min(rows as u16 + 2);
    let bounds = Rect::new(0, bottom - height, cx.size.width.min(width as u16 + 4), height);
    popup(screen, cx.theme, bounds, title, [rows, width])
}
