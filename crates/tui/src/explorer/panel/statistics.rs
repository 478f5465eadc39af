//! The card of statistics, and the unusual channels under it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::figures::{self, Figure};
use super::insights::Unusual;
use crate::explorer::context::Context;
use crate::explorer::plane::volume;
use crate::explorer::query::Status;
use crate::explorer::widgets::{put, row, two_ends};
use crate::text::{chart_row, percent, wrapped};

const TALLEST_CHART: usize = 3;
const LISTED_CHANNELS: usize = 30;

/// What the statistics cover, or how far they have got.
pub fn title(cx: &Context<'_>) -> String {
    match cx.measures.stats() {
        Status::Done(_) => cx.measures.name(),
        Status::Partial(stats) => {
            format!("first {}…", percent(stats.scanned, volume(&cx.measures.window())))
        }
        Status::Pending => "measuring…".into(),
        Status::Failed(_) => "could not be measured".into(),
    }
}

pub fn draw(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let Some(stats) = cx.measures.stats().so_far() else { return };
    let mut lines = figures::counts(stats, cx);
    let is_finite = stats.nan + stats.pos_inf + stats.neg_inf == 0;
    if is_finite && cx.document.numbers().is_some_and(|subject| subject.dtype().is_float()) {
        lines.insert(0, ("no NaN or Inf", Span::default()));
    }
    lines.extend(figures::zeros(stats));
    lines.extend(figures::measures(stats, 6, usize::from(area.width).saturating_sub(4)));

    let bars = cx.measures.histogram().map(|histogram| histogram.bars(area.width.into()));
    if let Some(bars) = bars.filter(|bars| bars.len() > 1) {
        let height = usize::from(area.height).saturating_sub(lines.len()).min(TALLEST_CHART);
        for y in 0..height {
            let chart = chart_row(&bars, (usize::from(area.width) / bars.len()).max(1), y, height);
            let line = row(area, usize::from(area.height) - height + y);
            Line::styled(chart, cx.theme.faint()).centered().render(line, screen);
        }
    }
    draw_lines(lines, cx, area, screen);
}

pub fn draw_errors(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let Some((pair, _)) = cx.findings.comparison().done() else { return };
    let lines = figures::errors(pair);
    if let Some(tolerance) = pair.tolerance {
        put(screen, area, [lines.len(), 0], &tolerance.to_string(), cx.theme.faint());
    }
    draw_lines(lines, cx, area, screen);
}

/// A label gives way to its value, a word at a time.
fn draw_lines(lines: Vec<Figure>, cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    for (y, (mut label, value)) in lines.into_iter().enumerate() {
        while label.len() + value.width() >= area.width.into() && !label.is_empty() {
            label = label.rsplit_once(' ').map_or("", |(shorter, _)| shorter);
        }
        two_ends(screen, row(area, y), Line::styled(label, cx.theme.faint()), value.into());
    }
}

/// What is unusual about some channels, and the first of their indices.
pub fn describe_channels(unusual: &Unusual, most: usize, cx: &Context<'_>) -> (String, String) {
    let kind = if unusual.is_dead { "near-dead" } else { "outliers" };
    let mut indices: Vec<_> =
        unusual.indices.iter().take(most).map(|index| index.0.to_string()).collect();
    indices.extend((unusual.indices.len() > most).then(|| "…".into()));
    (format!("{kind} on {}", cx.view.axis_name(unusual.axis)), indices.join(", "))
}

/// Fills the space that hits would take.
pub fn draw_unusual_channels(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let mut y = 1 + usize::from(area.height > 6);
    for unusual in cx.measures.unusual_channels().unwrap_or_default() {
        let (title, indices) = describe_channels(unusual, LISTED_CHANNELS, cx);
        put(screen, area, [y, 0], &title, cx.theme.faint());
        for line in wrapped(&indices, area.width.into(), if area.height > 8 { 2 } else { 1 }) {
            y += 1;
            put(screen, area, [y, 0], &line, Style::new());
        }
        y += 1;
    }
}
