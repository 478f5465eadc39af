//! Two pixels in each character, as the halves of `▀`.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use super::cells::Cells;
use super::widgets::put;
use crate::explorer::colour::{Class, Depth, Theme};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::state::State;

#[derive(Clone, Copy, PartialEq)]
struct Pixel {
    class: Class,
    is_cursor: bool,
}

pub fn draw(state: &State, cells: &Cells<'_>, screen: &mut Buffer) {
    let (lattice, theme) = (state.lattice(), &state.theme);
    let [rows, columns] = lattice.shown(state.view.origin);
    let [height, width] = lattice.cell;
    let cursor = state.view.cell();
    let pixel = |half_row: usize, column: usize| {
        let row = Some(rows.start + half_row / height).filter(|row| rows.contains(row))?;
        let cell = lattice.cell_at([row, column])?;
        let class = cells.class_at(cell);
        Some(Pixel { class, is_cursor: cell == cursor })
    };
    for y in 0..(rows.len() * height).div_ceil(2) {
        for (nth, column) in columns.clone().enumerate() {
            let halves = [pixel(2 * y, column), pixel(2 * y + 1, column)];
            let (symbol, style) = character(theme, halves, height >= 3);
            put(screen, lattice.area, [y, nth * width], &symbol.repeat(width), style);
        }
    }

    // A large cell keeps its colour, and the cursor is a mark in its middle.
    if height >= 3 {
        let spot = lattice.spot_of(cursor);
        let top = (spot[ROWS] - rows.start) * height;
        let x = (spot[COLUMNS] - columns.start) * width + (width - 1) / 2;
        let class = pixel(top, spot[COLUMNS]).map_or(Class::Plain, |pixel| pixel.class);
        put(
            screen,
            lattice.area,
            [(top + (height - 1) / 2).div_ceil(2).min((top + height - 2) / 2), x],
            "◆",
            theme.on_pixel(class),
        );
    }
}

fn character(theme: &Theme, halves: [Option<Pixel>; 2], is_large: bool) -> (&'static str, Style) {
    if theme.depth == Depth::None {
        let pixels = || halves.into_iter().flatten();
        let loudest =
            pixels().map(|pixel| pixel.class).max_by(|a, b| loudness(*a).total_cmp(&loudness(*b)));
        let has_cursor = !is_large && pixels().any(|pixel| pixel.is_cursor);
        return (if has_cursor { "◆" } else { loudest.map_or(" ", glyph) }, Style::new());
    }
    let [top, bottom] = halves.map(|half| match half {
        Some(Pixel { is_cursor: true, .. }) if !is_large => theme.cursor_pixel(),
        Some(pixel) => theme.pixel(pixel.class),
        None => Color::Reset,
    });
    match (top, bottom) {
        _ if top == bottom => (" ", Style::new().bg(top)),
        (Color::Reset, _) => ("▄", Style::new().fg(bottom)),
        _ => ("▀", Style::new().fg(top).bg(bottom)),
    }
}

fn loudness(class: Class) -> f64 {
    match class {
        Class::Plain => -2.0,
        Class::Mask => -1.0,
        Class::Level(level) => level.abs(),
        Class::Hit => 2.0,
        Class::NegInf => 3.0,
        Class::PosInf => 4.0,
        Class::Nan => 5.0,
    }
}

/// What stands for a colour where there are none.
pub fn glyph(class: Class) -> &'static str {
    match class {
        Class::Plain => " ",
        Class::Mask => "·",
        Class::Level(level) => {
            [" ", "░", "▒", "▓", "█"][(level.abs() * 4.0).round().min(4.0) as usize]
        }
        Class::Hit => "*",
        Class::NegInf => "-",
        Class::PosInf => "+",
        Class::Nan => "N",
    }
}
