//! What is shown of a monitored run beside its tensors: its onset, and its loss. It has no state.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use tensor_tui_formats::internal::monitor::Series;

use super::context::Context;
use super::document::Document;
use super::labels::{Labels, Steps};
use super::navigation::view::View;
use super::picture::{Mode, Picture};
use super::plane::{COLUMNS, ROWS};
use super::widgets::{padded, put};
use crate::colour::{Class, class_of};
use crate::text::{bar_part, brief, clip_end, printable, wrapped};

const ONSET: &str = " onset ";
const HEALTHY: &str = " no onset ";

/// The sentence, in the lines that it takes on a screen of this width.
pub fn sentence(document: &Document, screen_width: u16) -> Vec<String> {
    let monitored = document.monitored();
    if monitored.histories.is_empty() {
        return Vec::new();
    }
    let text = monitored.onset.as_ref().map_or(
        "no spike, runaway growth, NaN or Inf so far".into(),
        |onset| {
            let batch = onset.batch.as_deref().and_then(|file| file.file_stem());
            format!(
                "{onset}{}",
                batch.map(|name| format!("; see {}", name.display())).unwrap_or_default()
            )
        },
    );
    wrapped(&printable(&text), usize::from(screen_width).saturating_sub(HEALTHY.len() + 3), 2)
}

pub fn draw_sentence(cx: &Context<'_>, screen: &mut Buffer) {
    let area = padded(cx.regions.onset);
    let (word, style) = match cx.document.monitored().onset {
        Some(_) => (ONSET, cx.theme.warning()),
        None => (HEALTHY, cx.theme.faint()),
    };
    put(screen, area, [0, 0], word, style.reversed());
    for (y, line) in sentence(cx.document, cx.size.width).iter().enumerate() {
        put(screen, area, [y, word.len() + 1], line, Style::new());
    }
}

/// The loss, if the heatmap's columns are the steps of a monitor that has one.
pub fn loss<'a>(
    labels: &Labels<'a>,
    view: &View,
    picture: &Picture,
) -> Option<(&'a Series, Steps<'a>)> {
    let loss = labels.document.history().filter(|_| picture.mode() == Mode::Heatmap)?.loss()?;
    view.axes()[ROWS]?;
    Some((loss, labels.steps(view.axes()[COLUMNS]?)?))
}

/// A bar over each column of the heatmap, for the highest loss of its steps.
pub fn draw_loss(cx: &Context<'_>, screen: &mut Buffer) {
    let area = cx.regions.loss;
    let Some((loss, steps)) = loss(&cx.labels, cx.view, cx.picture).filter(|_| !area.is_empty())
    else {
        return;
    };
    let lattice = cx.body.lattice();
    let [_, track] = lattice.tracks(cx.view.top_left());
    let highest = |column: usize| {
        let first = column * lattice.block[COLUMNS];
        let last = (first + lattice.block[COLUMNS]).min(cx.view.plane().size[COLUMNS]) - 1;
        let (one, other) = (steps.at(first)?, steps.at(last)?);
        let before =
            |step: u64| loss.records.partition_point(|record| u64::from(record.step) < step);
        let values = loss.records[before(one.min(other))..before(one.max(other) + 1)].iter();
        values
            .map(|record| f64::from(record.largest))
            .reduce(|a, b| if b > a || b.is_nan() { b } else { a })
    };
    let values: Vec<_> = track.spots.clone().map(highest).collect();
    let finite = || values.iter().flatten().copied().filter(|value| value.is_finite());
    let (low, high) = (finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max));
    let warp = |value: f64| if low > 0.0 { value.ln() } else { value };

    let bars = Rect { x: lattice.area.x, width: lattice.area.width, ..area };
    let height = usize::from(area.height);
    let cursor = lattice.spot_of(cx.view.cell())[COLUMNS];
    for (column, value) in track.spots.clone().zip(&values) {
        let Some(value) = *value else { continue };
        let share = (warp(value) - warp(low)) / (warp(high) - warp(low));
        let eighths = 1 + (share * (8 * height - 1) as f64).round() as usize;
        for y in 0..height {
            let (symbol, style) = match class_of(value, None) {
                Class::Plain if column == cursor => {
                    (bar_part(eighths, height - 1 - y), cx.theme.accent())
                }
                Class::Plain => (bar_part(eighths, height - 1 - y), cx.theme.faint()),
                class => ("▒", cx.theme.ink(class)),
            };
            put(
                screen,
                bars,
                [y, track.span(column).start],
                &symbol.repeat(track.span(column).len()),
                style,
            );
        }
    }
    let room = usize::from(bars.x - area.x).saturating_sub(1);
    let ends = [(0, format!("{} ", printable(&loss.name)), high), (height - 1, String::new(), low)];
    for (y, name, value) in ends.into_iter().filter(|_| low <= high) {
        let number = brief(&value.into(), 3);
        if let Some(spare) = room.checked_sub(number.len()) {
            put(
                screen,
                area,
                [y, 0],
                &format!("{:>spare$}{number}", clip_end(&name, spare)),
                cx.theme.faint(),
            );
        }
    }
}
