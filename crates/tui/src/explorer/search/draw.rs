//! The lower part of the side panel: what counts as a hit, their pattern, and their list.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::Check;
use unicode_width::UnicodeWidthStr;

use super::hit_list::HitSource;
use crate::explorer::context::Context;
use crate::explorer::layout::Focus;
use crate::explorer::picture::cells::Cells;
use crate::explorer::widgets::{padded, put, row, two_ends};
use crate::text::{clip_end, clip_start, fit, grouped};

pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, screen: &mut Buffer) {
    let regions = &cx.regions;
    draw_heading(cx, Rect { y: regions.pattern.y - 1, height: 1, ..regions.panel }, screen);
    for (y, line) in cx.hits.pattern_lines(regions.panel.width).iter().enumerate() {
        let style = if are_all_masks(cx) { Style::new() } else { cx.theme.warning() };
        put(screen, padded(regions.pattern), [y, 0], line, style);
    }
    draw_list(cx, cells, regions.hit_list, screen);
}

fn are_all_masks(cx: &Context<'_>) -> bool {
    let counts = cx.hits.counts().done().zip(cx.measures.stats().done());
    *cx.search.check() == Check::Abnormal
        && cx.hits.source() == HitSource::Check
        && cx.body.strays().is_some_and(|strays| strays.is_empty())
        && counts.is_some_and(|(hits, stats)| hits.count() == stats.neg_inf)
}

fn draw_heading(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let inner_width = usize::from(area.width) - 2;
    put(screen, area, [0, 0], &format!("├{}┤", "─".repeat(inner_width)), cx.theme.border());
    let style = if cx.focus == Focus::Hits { cx.theme.accent() } else { cx.theme.faint() };
    let name = if are_all_masks(cx) {
        "-Inf mask".into()
    } else {
        clip_end(&cx.hits.name(), inner_width - 2)
    };
    let counts = cx.hits.counts();
    let more = if counts.done().is_some() { "" } else { "…" };
    let with_count = counts
        .so_far()
        .map(|hits| format!(" {name}: {}{more} ", grouped(hits.count())))
        .filter(|title| title.width() <= inner_width);
    put(screen, area, [0, 1], &with_count.unwrap_or(format!(" {name} ")), style);
}

fn draw_list(cx: &Context<'_>, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let theme = cx.theme;
    let listed = cx.hits.listed(area.height);
    if listed.is_empty() {
        Line::styled(cx.hits.summary(), theme.faint()).render(row(padded(area), 0), screen);
    }
    let room = usize::from(area.width) - 2;
    for (y, number) in listed.enumerate() {
        let Some((index, value)) = cx.hits.hit(number) else { continue };
        let is_current = index == cx.view.cursor();
        let style = match (is_current, cx.focus) {
            (false, _) => Style::new(),
            (true, Focus::Hits) => theme.accent().reversed(),
            (true, _) => theme.accent(),
        };
        put(screen, area, [y, 0], if is_current { "▸" } else { " " }, theme.accent());
        let class = cells.class(value, true, index);
        let value = Span::styled(fit(value, 4), theme.ink(class));
        let mut place = Line::from(Span::styled(clip_start(&format!("{index:?}"), room), style));
        let labels: String =
            cx.labels.of_element(index).iter().map(|label| format!(" {label}")).collect();
        let spare = room.saturating_sub(place.width() + value.width() + 1);
        place.push_span(Span::styled(clip_end(&labels, spare), theme.faint()));
        two_ends(screen, row(padded(area), y), place, value.into());
    }
}
