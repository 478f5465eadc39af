//! The overlay on a tensor's values: their distribution, their reach, and remarkable places.

use ratatui::buffer::Buffer;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::panel::nearness_to_maximum;
use super::widgets::{backdrop, groups_that_fit, popup, put, row, two_ends};
use crate::explorer::state::State;
use crate::text::{chart_row, edge_labels, grouped, percentile_labels};

const WIDTH: usize = 74;

pub fn draw(state: &State, selected: usize, screen: &mut Buffer) {
    let (theme, targets, bounds) = (&state.theme, state.targets(), backdrop(state, screen));
    let chart_height = usize::from(bounds.height / 6).clamp(1, 6);
    let faint = |text: String| Span::styled(text, theme.faint());
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut edges = None;
    if let Some(histogram) = state.histogram().filter(|histogram| histogram.total() > 0) {
        let bars = histogram.bars(WIDTH);
        let bar_width = (WIDTH / bars.len()).min(6);
        lines.extend((0..chart_height).map(|y| {
            Span::styled(chart_row(&bars, bar_width, y, chart_height), theme.accent()).into()
        }));
        let labels = edge_labels(&bars);
        let ([from, to], [last_from, last_to]) = (&labels[0], &labels[labels.len() - 1]);
        let left = if from.is_empty() { format!("< {to}") } else { from.clone() };
        edges = Some((
            lines.len(),
            bars.len() * bar_width,
            left,
            if last_to.is_empty() { format!("> {last_from}") } else { last_to.clone() },
        ));
        lines.push(Line::default());
        let percentiles = percentile_labels(histogram)
            .into_iter()
            .map(|(name, value)| vec![faint(name + " "), value.into()]);
        lines.push(groups_that_fit(percentiles, "  ", WIDTH));
        lines.extend(
            nearness_to_maximum(state)
                .map(|(_, text)| Line::from(faint(format!("the largest is {text}")))),
        );
        lines.push(Line::default());
    }
    if let Some(reach) = state.reach().filter(|reach| !reach.narrowed.is_empty()) {
        let table_row = |label: &str, cells: Vec<String>| {
            format!(
                "{label:14}{}",
                cells.iter().map(|cell| format!("{cell:>15}")).collect::<String>()
            )
        };
        lines.push(
            faint(table_row("tensor as", reach.narrowed.iter().map(|row| row.0.into()).collect()))
                .into(),
        );
        for (nth, label) in ["overflow", "flush to zero"].into_iter().enumerate() {
            lines.push(
                table_row(label, reach.narrowed.iter().map(|row| grouped(row.1[nth])).collect())
                    .into(),
            );
        }
        lines.push(Line::default());
    }
    let is_pending = state.reach().is_none()
        || state.unusual_channels().is_none()
        || state.histogram().is_none();
    let title = format!(
        "values: {}{}",
        state.measured_name(),
        if is_pending { ", measuring…" } else { "" }
    );
    let inside = popup(screen, theme, bounds, &title, [lines.len() + targets.len(), WIDTH]);

    let top = lines.len();
    lines.into_iter().enumerate().for_each(|(y, line)| line.render(row(inside, y), screen));
    if let Some((y, width, left, right)) = edges {
        let width = (width.max(left.len() + right.len() + 1) as u16).min(inside.width);
        two_ends(
            screen,
            row(ratatui::layout::Rect { width, ..inside }, y),
            faint(left).into(),
            faint(right).into(),
        );
    }
    let first =
        (selected + 1).saturating_sub(usize::from(inside.height).saturating_sub(top).max(1));
    for (y, (nth, target)) in (top..).zip(targets.iter().enumerate().skip(first)) {
        let text = format!("{:14}{:28}{:32}", target.kind, target.place, target.remark);
        put(
            screen,
            inside,
            [y, 0],
            &text,
            if nth == selected { theme.accent().reversed() } else { Style::new() },
        );
    }
}
