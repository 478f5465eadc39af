use ratatui::buffer::Buffer;
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use super::inspector::hex_words;
use super::widgets::put;
use crate::colour::{Class, Depth};
use crate::explorer::plane::{COLUMNS, Pair, ROWS};
use crate::explorer::state::State;
use crate::text::{clip_end, fit};

pub fn draw(state: &State, cells: &Cells<'_>, screen: &mut Buffer) {
    let (lattice, theme) = (state.lattice(), &state.theme);
    let [rows, columns] = lattice.shown(state.view.origin);
    let (cursor, selection) = (state.view.cell(), state.view.selection());
    let room = lattice.spot[COLUMNS].min(lattice.area.width.into()).saturating_sub(1);
    for (y, row) in rows.enumerate() {
        for (nth, column) in columns.clone().enumerate() {
            let Some(cell) = lattice.cell_at([row, column]) else { break };
            let (text, class) = content(state, cells, cell, room);
            let ends_tile = |side: usize| {
                state.tile.is_some_and(|tile| (cell[side] + 1).is_multiple_of(tile[side]))
            };
            let is_selected = selection
                .as_ref()
                .is_some_and(|[r, c]| r.contains(&cell[ROWS]) && c.contains(&cell[COLUMNS]));
            let style = match class {
                _ if cell == cursor => theme.cursor(class),
                _ if is_selected && !class.stands_out() => theme.selection(),
                _ => theme.cell(class),
            };
            let end = match class {
                _ if ends_tile(COLUMNS) => "│",
                Class::Clipped { high } => {
                    if high {
                        "▴"
                    } else {
                        "▾"
                    }
                }
                _ => " ",
            };
            let (x, padding) =
                (nth * lattice.spot[COLUMNS], " ".repeat(room.saturating_sub(text.width())));
            put(
                screen,
                lattice.area,
                [y, x],
                &format!("{padding}{text}{end}"),
                if ends_tile(ROWS) { style.underlined() } else { style },
            );

            // Among cells that all stand out, colour alone would not show the cursor.
            if cell == cursor && class.stands_out() && theme.depth != Depth::None {
                let bracket = theme.cursor(Class::Plain);
                put(screen, lattice.area, [y, x + room], "◂", bracket);
                if !padding.is_empty() {
                    put(screen, lattice.area, [y, x], "▸", bracket);
                }
            }
        }
    }
}

fn content(state: &State, cells: &Cells<'_>, cell: Pair<usize>, room: usize) -> (String, Class) {
    let (value, class) = if cells.picture.is_some() {
        let index = state.view.plane().index_at(cell);
        let is_complete = cells.painted.done().is_some();
        (cells.stand_in(&index).filter(|_| is_complete), cells.pixel_class(&index))
    } else {
        (cells.tiles.value(cell), cells.class_at(cell))
    };
    let Some(value) = value else { return ("·".into(), class) };
    let bits = cells
        .tiles
        .bytes(cell)
        .zip(cells.dtype)
        .filter(|_| state.shows_bits && cells.picture.is_none());
    let text = bits.map_or_else(
        || fit(&value, state.digits),
        |(bytes, dtype)| hex_words(bytes, dtype).join(" "),
    );
    // A number with no room is left out whole, since part of it would be another number.
    let is_cut = text.width() > room && value.to_f64().is_some();
    (clip_end(if is_cut { "…" } else { &text }, room), class)
}
