use ratatui::buffer::Buffer;
use tensor_tui_core::Scalar;
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use super::widgets::put;
use crate::explorer::colour::{Class, Depth};
use crate::explorer::plane::COLUMNS;
use crate::explorer::state::State;
use crate::text::{clip_end, fit};

pub fn draw(state: &State, cells: &Cells<'_>, screen: &mut Buffer) {
    let (lattice, theme) = (state.lattice(), &state.theme);
    let [rows, columns] = lattice.shown(state.view.origin);
    let cursor = state.view.cell();
    let room = lattice.cell[COLUMNS].min(lattice.area.width.into()).saturating_sub(1);
    for (y, row) in rows.enumerate() {
        for (nth, column) in columns.clone().enumerate() {
            let Some(cell) = lattice.cell_at([row, column]) else { break };
            let value = cells.tiles.value(cell);
            let class = cells.class_at(cell);
            let text = value.map_or("·".into(), |value| cell_text(&value, state.digits, room));
            let padding = " ".repeat(room.saturating_sub(text.width()));
            let style = if cell == cursor { theme.cursor(class) } else { theme.cell(class) };
            let x = nth * lattice.cell[COLUMNS];
            put(screen, lattice.area, [y, x], &format!("{padding}{text} "), style);

            // Among cells that all stand out, colour alone would not show the cursor.
            if cell == cursor && style == theme.cell(class) && theme.depth != Depth::None {
                let bracket = theme.cursor(Class::Plain);
                put(screen, lattice.area, [y, x + room], "◂", bracket);
                if !padding.is_empty() {
                    put(screen, lattice.area, [y, x], "▸", bracket);
                }
            }
        }
    }
}

/// A number with no room is left out whole, since part of it would be another number.
fn cell_text(value: &Scalar, digits: usize, room: usize) -> String {
    match fit(value, digits) {
        text if text.width() > room && value.to_f64().is_some() => clip_end("…", room),
        text => clip_end(&text, room),
    }
}
