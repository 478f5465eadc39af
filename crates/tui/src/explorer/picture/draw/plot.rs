//! The cursor's row as a line. Each column spans the smallest and largest value of its block.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::heatmap::glyph;
use crate::colour::{Class, Depth};
use crate::explorer::context::Context;
use crate::explorer::picture::cells::Cells;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::widgets::put;
use crate::text::{brief, digits_to_tell_apart};

pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, body: Rect, screen: &mut Buffer) {
    let lattice = cx.body.lattice();
    let view = cx.view;
    let theme = cx.theme;
    let [_, track] = lattice.tracks(view.top_left());
    let columns = track.spots.clone();
    let index =
        |column: usize| view.plane().index_at([view.cell()[ROWS], column * lattice.block[COLUMNS]]);
    let span = |column| {
        let (bin, _) = cells.pixels.as_ref()?.bin_at(&index(column))?;
        bin.extremes()
    };
    let spans: Vec<_> = columns.clone().map(span).collect();
    let (low, high) = spans
        .iter()
        .flatten()
        .copied()
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or_default();
    let height = lattice.pitch[ROWS].least();
    let half_row = |value: f64| {
        let share = (high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0);
        (if share.is_nan() { 0.5 } else { share } * (height - 1) as f64).round() as usize
    };

    let gutter =
        Rect { x: body.x, width: (lattice.area.x - body.x).saturating_sub(1), ..lattice.area };
    let digits = digits_to_tell_apart(&low.into(), &high.into(), 4);
    for value in [0.0, low, high]
        .into_iter()
        .filter(|value| (low..=high).contains(value) && spans.iter().any(Option::is_some))
    {
        let y = half_row(value) / 2;
        let label = format!("{:>1$}", brief(&value.into(), digits), usize::from(gutter.width));
        if label.len() <= gutter.width.into() {
            put(screen, gutter, [y, 0], &label, theme.faint());
        }
        put(screen, lattice.area, [y, 0], &"┈".repeat(track.dots()), theme.border());
    }

    let cursor = lattice.spot_of(view.cell())[COLUMNS];
    for (nth, column) in columns.enumerate() {
        let class = cells.pixel_class(&index(column));
        // Reaching back to the column before joins the line up.
        let before =
            if nth > 0 && lattice.pitch[COLUMNS].least() == 1 { spans[nth - 1] } else { None };
        let halves = spans[nth].map(|(low, high)| {
            before.map_or((low, high), |other| (low.min(other.1), high.max(other.0)))
        });
        let halves = halves.map_or(0..0, |(low, high)| half_row(high)..half_row(low) + 1);
        for y in 0..height.div_ceil(2) {
            let symbol = [[" ", "▄"], ["▀", "█"]][usize::from(halves.contains(&(2 * y)))]
                [usize::from(halves.contains(&(2 * y + 1)))];
            let (symbol, style) = match symbol {
                " " if column == cursor => {
                    ("┆", if class.stands_out() { theme.on_pixel(class) } else { theme.faint() })
                }
                " " if class.stands_out() && theme.depth == Depth::None => {
                    (glyph(class), Style::new())
                }
                " " if y == 0 && cells.has_dot(&index(column)) => ("•", theme.warning()),
                _ if class.stands_out() => (symbol, theme.on_pixel(class)),
                " " => continue,
                _ if column == cursor => (symbol, theme.ink(Class::Plain)),
                _ => (symbol, theme.accent()),
            };
            for x in track.span(column) {
                let is_beside_cursor = symbol == "┆" && x != track.middle(column);
                put(
                    screen,
                    lattice.area,
                    [y, x],
                    if is_beside_cursor { " " } else { symbol },
                    style,
                );
            }
        }
    }
}
