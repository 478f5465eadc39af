use ratatui::buffer::Buffer;
use ratatui::style::Style;

use super::widgets::{popup, put};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::state::{Picker, State};

pub fn draw(state: &State, picker: &Picker, screen: &mut Buffer) {
    let (view, theme) = (&state.view, &state.theme);
    let width = view.shape.iter().map(|len| len.to_string().len()).max().unwrap_or(0).max(6);
    let line = |axis: &str, len: &str, role: &str, index: &str| {
        format!(" {axis:>4}  {len:>width$}   {role:9}  {index:>width$} ")
    };
    let heading = line("axis", "length", "shown as", "index");
    let size = [view.shape.len() + 1, heading.len()];
    let inside = popup(screen, theme, state.regions().body, "axes", size);
    put(screen, inside, [0, 0], &heading, theme.faint());

    let first = (picker.axis + 2).saturating_sub(inside.height.into());
    for (y, axis) in (1..).zip(first..view.shape.len()) {
        let role = match Some(axis) {
            shown if shown == view.axes[ROWS] => "rows ↓",
            shown if shown == view.axes[COLUMNS] => "columns →",
            _ => "fixed",
        };
        let [axis_text, len, index] =
            [axis, view.shape[axis], view.cursor[axis]].map(|n| n.to_string());
        let style = if axis == picker.axis { theme.accent().reversed() } else { Style::new() };
        put(screen, inside, [y, 0], &line(&axis_text, &len, role, &index), style);
    }
}
