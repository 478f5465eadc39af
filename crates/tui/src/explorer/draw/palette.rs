use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::widgets::{popup, put};
use crate::explorer::state::{Prompt, State};

const ROWS: usize = 10;
const WIDTH: usize = 60;

/// The matching actions, just above the line in which the search is typed.
pub fn draw(state: &State, prompt: &Prompt, screen: &mut Buffer) {
    let (theme, matches) = (&state.theme, state.palette(prompt.line.value()));
    let (bottom, rows) = (state.regions().status.y, matches.len().clamp(1, ROWS));
    let height = bottom.min(rows as u16 + 2);
    let bounds = Rect::new(0, bottom - height, state.size.width.min(WIDTH as u16 + 4), height);
    let inside = popup(screen, theme, bounds, "commands", [rows, WIDTH]);
    let first = (prompt.recalled + 1).saturating_sub(usize::from(inside.height).max(1));
    for (y, (nth, binding)) in matches.iter().enumerate().skip(first).enumerate() {
        let keys = state.keys.all(binding.action);
        let text = format!("{:17}{:33}{keys:>10}", binding.name, binding.description);
        put(
            screen,
            inside,
            [y, 0],
            &text,
            if nth == prompt.recalled { theme.accent().reversed() } else { Style::new() },
        );
    }
}
