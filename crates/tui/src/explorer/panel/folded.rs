//! The panel as a line or two, for when it has no hits to list and the screen no room to spare.

use ratatui::buffer::Buffer;
use ratatui::text::Span;
use ratatui::widgets::Widget;

use super::figures::{self, Figure};
use super::measures::Measures;
use super::statistics;
use crate::explorer::context::Context;
use crate::explorer::document::health::NEAR_OVERFLOW;
use crate::explorer::search::hit_list::HitList;
use crate::explorer::widgets::{groups_that_fit, padded, row};

const LISTED_CHANNELS: usize = 4;
const GAP: &str = "   ";

/// Zero if the panel has more to say than lines can.
pub fn height(hits: &HitList<'_>, measures: &Measures<'_>) -> u16 {
    let Some(subject) = measures.document.numbers() else { return 0 };
    if (hits.has_any_so_far() && subject.len() > 1) || measures.document.shows_growth() {
        return 0;
    }
    1 + u16::from(measures.unusual_channels().is_some_and(|found| !found.is_empty()))
}

pub fn draw(shows_errors: bool, cx: &Context<'_>, screen: &mut Buffer) {
    let area = padded(cx.regions.figures);
    let faint = |text: String| Span::styled(text, cx.theme.faint());
    let group = |(label, value): Figure| vec![faint(format!("{label} ")), value];
    let mut groups = Vec::new();
    if shows_errors {
        let pair = cx.findings.comparison().done().map(|(pair, _)| pair);
        groups.extend(pair.into_iter().flat_map(figures::errors).map(group));
    } else if !cx.body.is_lone_number() {
        let is_whole = cx.measures.window() == cx.view.whole_window();
        if !is_whole || cx.measures.stats().done().is_none() {
            groups.push(vec![faint(statistics::title(cx))]);
        }
        if let Some(stats) = cx.measures.stats().so_far() {
            groups.extend(figures::counts(stats, cx).into_iter().map(group));
            groups.extend(figures::measures(stats, 4, area.width.into()).into_iter().map(group));
            if let Some((NEAR_OVERFLOW.., text)) = cx.measures.nearness_to_maximum() {
                groups.insert(0, vec![Span::styled(text, cx.theme.warning())]);
            }
            groups.extend(figures::zeros(stats).map(group));
        }
    }
    groups_that_fit(groups, GAP, area.width.into()).render(row(area, 0), screen);

    let channels = cx.measures.unusual_channels().unwrap_or_default().iter().map(|unusual| {
        let (title, indices) = statistics::describe_channels(unusual, LISTED_CHANNELS, cx);
        vec![faint(title + " at "), indices.into()]
    });
    groups_that_fit(channels, GAP, area.width.into()).render(row(area, 1), screen);
}
