use ratatui::buffer::Buffer;
use unicode_width::UnicodeWidthStr;

use crate::colour::{Class, Depth};
use crate::explorer::bits::hex_words;
use crate::explorer::context::Context;
use crate::explorer::picture::body::NUMBER_GAP;
use crate::explorer::picture::cells::Cells;
use crate::explorer::plane::{COLUMNS, Pair, ROWS};
use crate::explorer::widgets::put;
use crate::text::{clip_end, fit};

pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, screen: &mut Buffer) {
    let lattice = cx.body.lattice();
    let theme = cx.theme;
    let [rows, columns] = lattice.tracks(cx.view.top_left());
    let cursor = cx.view.cell();
    let selection = cx.view.selection();
    let width = lattice.pitch[COLUMNS].least().min(lattice.area.width.into());
    let room = width.saturating_sub(NUMBER_GAP);
    let plane = cx.view.plane();
    for row in rows.spots.clone() {
        let y = rows.span(row).start / 2;
        for column in columns.spots.clone() {
            let Some(cell) = lattice.cell_at([row, column]) else { break };
            let (text, class) = content(cx, cells, cell, room);
            let ends_tile = |side: usize| {
                cx.picture.tile.is_some_and(|tile| {
                    (cell[side] + usize::from(!lattice.is_flipped(side))).is_multiple_of(tile[side])
                })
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
                _ if cells.has_dot(&plane.index_at(cell)) => "•",
                _ if ends_tile(COLUMNS) => "│",
                Class::Clipped { high: true } => "▴",
                Class::Clipped { high: false } => "▾",
                _ => " ",
            };
            let x = columns.span(column).start;
            let padding = " ".repeat(room.saturating_sub(text.width()));
            put(
                screen,
                lattice.area,
                [y, x],
                &format!("{padding} {text}{end}"),
                if ends_tile(ROWS) { style.underlined() } else { style },
            );

            // Among cells that all stand out, colour alone would not show the cursor.
            if cell == cursor && class.stands_out() && theme.depth != Depth::None {
                let bracket = theme.cursor(Class::Plain);
                put(screen, lattice.area, [y, x], "▸", bracket);
                put(screen, lattice.area, [y, x + room + 1], "◂", bracket);
            }
        }
    }
}

fn content(cx: &Context<'_>, cells: &Cells<'_>, cell: Pair<usize>, room: usize) -> (String, Class) {
    let (value, class) = if cells.reduction.is_some() {
        let index = cx.view.plane().index_at(cell);
        let value = if cells.painted.done().is_some() { cells.stand_in(&index) } else { None };
        (value, cells.pixel_class(&index))
    } else {
        (cells.tiles.value(cell), cells.class_at(cell))
    };
    let Some(value) = value else { return ("·".into(), class) };
    let shows_bits = cx.picture.shows_bits && cells.reduction.is_none();
    let text = match cells.tiles.bytes(cell).zip(cells.dtype()) {
        Some((bytes, dtype)) if shows_bits => hex_words(bytes, dtype).join(" "),
        _ => fit(&value, cx.picture.digits),
    };
    // A number with no room is left out whole, since part of it would be another number.
    let is_cut = text.width() > room && value.to_f64().is_some();
    (clip_end(if is_cut { "…" } else { &text }, room), class)
}
