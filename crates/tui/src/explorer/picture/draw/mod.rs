//! Drawing the body, its twin and its legend.

mod grid;
mod heatmap;
mod legend;
mod lone;
mod marks;
mod plot;
mod rulers;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Paragraph, Widget, Wrap};
use tensor_tui_core::Error;

use super::cells::Cells;
use super::{Mode, fine};
use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::document::sides::{SIDES, Side};
use crate::explorer::graphics::Piece;
use crate::explorer::widgets::put;
use crate::text::printable;

/// Returns the real pixels that go over the half blocks, if there are any.
pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, screen: &mut Buffer) -> Vec<Piece> {
    let regions = &cx.regions;
    if let Some(message) = instead_of_cells(cx, cells) {
        let area = regions.body.inner(Margin::new(2, regions.body.height / 3));
        let message = Paragraph::new(printable(&message)).centered().wrap(Wrap { trim: true });
        message.render(area, screen);
        return Vec::new();
    }
    let mut pieces = draw_cells(cx, cells, regions.body, screen);
    let mut legend_area = regions.legend;
    if let Some(((side, _), twin)) = cx.body.twin().zip(Cells::of_twin(cx)) {
        // The twin has the body's lattice, so it is drawn in the body's place and then moved.
        let mut drawn = Buffer::empty(screen.area);
        pieces.extend(draw_cells(cx, &twin, regions.twin, &mut drawn));
        for (to, from) in regions.twin.positions().zip(regions.body.positions()) {
            screen[to] = drawn[from].clone();
        }
        draw_title(side, regions.twin, cx.theme.faint(), screen);
        draw_title(cx.document.side(), regions.body, cx.theme.accent(), screen);
        if cx.body.shares_scale() {
            cells.note_all_of(&twin);
        } else {
            legend::draw(cx, &twin, Rect { width: regions.twin.width, ..legend_area }, screen);
            legend_area = Rect { x: regions.body.x, width: regions.body.width, ..legend_area };
        }
    }
    if !cx.body.is_lone_number() {
        legend::draw(cx, cells, legend_area, screen);
    }
    pieces
}

/// It draws in the body's place. Only the pieces are made for `destination`.
fn draw_cells(
    cx: &Context<'_>,
    cells: &Cells<'_>,
    destination: Rect,
    screen: &mut Buffer,
) -> Vec<Piece> {
    let body = cx.regions.body;
    if cx.body.is_lone_number() {
        lone::draw(cx, cells, body, screen);
        return Vec::new();
    }
    if cx.body.mosaic().is_none() {
        rulers::draw(cx, body, screen);
        marks::draw(cx, body, screen);
    }
    let pieces = fine::pieces(cx, cells, destination);
    match cx.picture.mode {
        Mode::Numbers => grid::draw(cx, cells, screen),
        Mode::Plot => plot::draw(cx, cells, body, screen),
        Mode::Heatmap => heatmap::draw(cx, cells, !pieces.is_empty(), screen),
    }
    pieces
}

fn draw_title(side: Side, pane: Rect, style: Style, screen: &mut Buffer) {
    let title = format!("{:^1$}", name_of(&SIDES, &side), usize::from(pane.width));
    put(screen, Rect { y: pane.y - 1, height: 1, ..pane }, [0, 0], &title, style);
}

fn instead_of_cells(cx: &Context<'_>, cells: &Cells<'_>) -> Option<String> {
    match (cx.document.subject(), cells.failure()) {
        (None, _) => cx.document.problem().map(String::from),
        (Some(subject), _) if subject.is_empty() => Some("This tensor has no elements.".into()),
        (_, Some(Error::Changed)) => Some("The file changed. Reloading…".into()),
        (_, failure) => failure.map(|error| format!("These values could not be read: {error}")),
    }
}
