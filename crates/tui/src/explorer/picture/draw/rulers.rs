//! The indices beside the cells, and their labels. Each that has room is shown, and always the cursor's.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::explorer::context::Context;
use crate::explorer::layout::Lattice;
use crate::explorer::picture::Mode;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::widgets::put;
use crate::text::{clip_end, clip_start};

/// Under a narrower spot, a label would be little more than its ellipsis.
const NARROWEST_LABEL: usize = 3;
const WIDEST_LABEL: usize = 24;

pub fn draw(cx: &Context<'_>, body: Rect, screen: &mut Buffer) {
    let lattice = cx.body.lattice();
    if cx.picture.mode != Mode::Plot && (cx.view.axes()[ROWS].is_some() || lattice.wrap.is_some()) {
        let gutter = Rect { x: body.x, width: lattice.area.x - body.x, ..lattice.area };
        draw_rows(cx, &lattice, gutter, screen);
    }
    if cx.view.axes()[COLUMNS].is_some() {
        let ruler = Rect { y: body.y, height: lattice.area.y - body.y, ..lattice.area };
        draw_column_numbers(cx, &lattice, ruler, screen);
        if cx.body.shows_labels(COLUMNS) {
            draw_column_labels(cx, &lattice, ruler, screen);
        }
    }
}

fn style(cx: &Context<'_>, is_cursor: bool) -> Style {
    if is_cursor { cx.theme.accent() } else { cx.theme.faint() }
}

fn label(cx: &Context<'_>, side: usize, at: usize) -> Option<String> {
    let axis = cx.view.axes()[side]?;
    let mut index = cx.view.cursor().to_vec();
    index[axis] = at;
    cx.labels.along(axis, &index)
}

/// What the ruler calls an index: itself, or its step.
fn number(cx: &Context<'_>, side: usize, at: usize) -> u64 {
    let steps = cx.view.axes()[side].and_then(|axis| cx.labels.steps(axis));
    steps.and_then(|steps| steps.at(at)).unwrap_or(at as u64)
}

fn draw_rows(cx: &Context<'_>, lattice: &Lattice, gutter: Rect, screen: &mut Buffer) {
    let [rows, _] = lattice.tracks(cx.view.top_left());
    let cursor = lattice.spot_of(cx.view.cell())[ROWS];
    let has_labels = cx.body.shows_labels(ROWS);
    // The names of layers say where a block of them starts. One token says nothing of the next.
    let has_own_names =
        has_labels && cx.view.axes()[ROWS].is_some_and(|axis| cx.labels.own_names(axis).is_some());
    let labels_each = has_own_names || (has_labels && lattice.block[ROWS] == 1);
    let every = if lattice.pitch[ROWS].least() >= 2 || labels_each { 1 } else { 10 };
    let cells_in_row =
        lattice.wrap.map_or(lattice.block[ROWS], |wrap| wrap * lattice.block[COLUMNS]);
    let room = usize::from(gutter.width.saturating_sub(1));
    for row in rows.spots.clone().filter(|row| row % every == 0).chain([cursor]) {
        let text = if has_own_names {
            let at = if row == cursor { cx.view.cell()[ROWS] } else { row * cells_in_row };
            let name = clip_start(&label(cx, ROWS, at).unwrap_or_default(), room.saturating_sub(1));
            " ".repeat(room - name.width()) + &name
        } else if has_labels {
            // A label names one index, so of a block only the cursor's is given.
            let at = if row == cursor { cx.view.cell()[ROWS] } else { row * cells_in_row };
            let name = if labels_each || row == cursor { label(cx, ROWS, at) } else { None };
            let digits = (cx.view.plane().size[ROWS] - 1).to_string().len() + 1;
            let text = clip_end(&format!("{at:>digits$} {}", name.unwrap_or_default()), room);
            let padding = " ".repeat(room - text.width());
            text + &padding
        } else {
            format!(
                "{:>room$}",
                number(cx, if lattice.wrap.is_some() { COLUMNS } else { ROWS }, row * cells_in_row)
            )
        };
        put(screen, gutter, [rows.middle(row) / 2, 0], &text, style(cx, row == cursor));
    }
}

/// Where a text goes over a spot: flush with a number, and otherwise in the middle.
fn place_over(spot: Range<usize>, width: usize, cx: &Context<'_>) -> Range<usize> {
    let start = match cx.picture.mode {
        Mode::Numbers => spot.end.saturating_sub(width + 1),
        _ => spot.start + spot.len().saturating_sub(width) / 2,
    };
    start..start + width
}

/// Draws the cursor's text, and those of the others that keep clear of it and of the edge.
fn draw_texts(
    cx: &Context<'_>,
    line: Rect,
    (own_text, own_spot): (String, Range<usize>),
    others: impl Iterator<Item = (String, Range<usize>)>,
    screen: &mut Buffer,
) {
    let Some(last_start) = usize::from(line.width).checked_sub(own_text.width()) else { return };
    let start = place_over(own_spot, own_text.width(), cx).start.min(last_start);
    for (text, spot) in others {
        let place = place_over(spot, text.width(), cx);
        if place.end <= line.width.into()
            && (place.end < start || place.start > start + own_text.width())
        {
            put(screen, line, [0, place.start], &text, style(cx, false));
        }
    }
    put(screen, line, [0, start], &own_text, style(cx, true));
}

fn draw_column_numbers(cx: &Context<'_>, lattice: &Lattice, ruler: Rect, screen: &mut Buffer) {
    let [_, columns] = lattice.tracks(cx.view.top_left());
    let text = |column: usize| match (lattice.wrap, column * lattice.block[COLUMNS]) {
        (Some(_), at) => format!("+{at}"),
        (None, at) => number(cx, COLUMNS, at).to_string(),
    };
    let entry = |column: usize| (text(column), columns.span(column));
    let needed = text(columns.spots.end.saturating_sub(1)).len()
        + if cx.picture.mode == Mode::Numbers { 0 } else { 3 };
    let is_roomy = |spots: &usize| lattice.pitch[COLUMNS].dots_of(*spots) >= needed;
    let every = [1, 2, 5, 10, 20, 50].into_iter().find(is_roomy).unwrap_or(100);
    let others = columns.spots.clone().filter(|column| column % every == 0).map(entry);
    let mut own = entry(lattice.spot_of(cx.view.cell())[COLUMNS]);
    // A sentence may name the cursor's step, so the ruler must not name another of its block.
    if lattice.wrap.is_none() && cx.labels.axis_of_steps() == cx.view.axes()[COLUMNS] {
        own.0 = number(cx, COLUMNS, cx.view.cell()[COLUMNS]).to_string();
    }
    draw_texts(cx, ruler, own, others, screen);
}

/// Where a row wraps, they are those of the cursor's line.
fn draw_column_labels(cx: &Context<'_>, lattice: &Lattice, ruler: Rect, screen: &mut Buffer) {
    let [_, columns] = lattice.tracks(cx.view.top_left());
    let cursor = lattice.spot_of(cx.view.cell());
    let room = lattice.pitch[COLUMNS].least() - 1;
    let labels_each = lattice.block[COLUMNS] == 1 && room >= NARROWEST_LABEL;
    let entry = |column: usize| {
        let name = label(cx, COLUMNS, lattice.cell_at([cursor[ROWS], column])?[COLUMNS])?;
        Some((clip_end(&name, room), columns.span(column)))
    };
    let others = columns.spots.clone().filter(|_| labels_each).filter_map(entry);
    let own = label(cx, COLUMNS, cx.view.cell()[COLUMNS]).unwrap_or_default();
    let own = clip_end(&own, if cx.picture.mode == Mode::Numbers { room } else { WIDEST_LABEL });
    let line = Rect { y: ruler.y + 1, height: 1, ..ruler };
    draw_texts(cx, line, (own, columns.span(cursor[COLUMNS])), others, screen);
}
