//! The side panel: statistics above, hits below.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::{Extreme, Scalar, Stats};
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use super::footer::{hit_summary, scanned_share};
use super::widgets::{frame, padded, put, row, two_ends};
use crate::explorer::colour::Class;
use crate::explorer::geometry::Regions;
use crate::explorer::query::Status;
use crate::explorer::state::{Focus, State};
use crate::text::{brief, clip_end, clip_start, digits_to_tell_apart, fit, grouped, percent};

pub fn draw(state: &State, cells: &Cells<'_>, regions: &Regions, screen: &mut Buffer) {
    let (area, theme) = (regions.panel, &state.theme);
    if area.width < 8 {
        return;
    }
    let whole = if state.tensors.lens().slice.is_some() { "whole slice" } else { "whole tensor" };
    let title = match state.stats() {
        Status::Done(_) => whole.into(),
        Status::Partial(stats) => format!("first {}…", scanned_share(state, stats.scanned)),
        Status::Pending => "measuring…".into(),
        Status::Failed(_) => "could not be measured".into(),
    };
    frame(theme).title(Span::styled(format!(" {title} "), theme.faint())).render(area, screen);
    if let Some(stats) = state.stats().so_far() {
        draw_stats(state, stats, area.inner(Margin::new(2, 1)), screen);
    }

    let divider = Rect { y: regions.hit_list.y - 1, height: 1, ..area };
    let inner_width = usize::from(area.width) - 2;
    put(screen, divider, [0, 0], &format!("├{}┤", "─".repeat(inner_width)), theme.border());
    let style = if state.focus == Focus::Hits { theme.accent() } else { theme.faint() };
    let check = clip_end(&state.check_name(), inner_width - 2);
    let count = state.hits().so_far().map(|hits| grouped(hits.count()));
    let more = if state.hits().done().is_some() { "" } else { "…" };
    let counted = count
        .map(|count| format!(" {check}: {count}{more} "))
        .filter(|title| title.width() <= inner_width);
    put(screen, divider, [0, 1], &counted.unwrap_or(format!(" {check} ")), style);
    draw_hits(state, cells, regions.hit_list, screen);
}

fn draw_stats(state: &State, stats: &Stats, area: Rect, screen: &mut Buffer) {
    let theme = &state.theme;
    let count = |count: usize, class| match count {
        0 => Span::styled("0", theme.faint()),
        _ => Span::styled(grouped(count), theme.ink(class)),
    };
    let room = usize::from(area.width).saturating_sub(4);
    let ends = stats.min.as_ref().zip(stats.max.as_ref());
    let digits = ends.map_or(6, |(min, max)| digits_to_tell_apart(&min.value, &max.value, 6));
    let measure = |value: Option<&Scalar>| {
        let text = |digits| value.map_or("-".into(), |value| brief(value, digits));
        Span::raw(
            [digits, 6, 3]
                .map(text)
                .into_iter()
                .find(|text| text.len() <= room)
                .unwrap_or("…".into()),
        )
    };
    let extreme =
        |extreme: &Option<Extreme>| measure(extreme.as_ref().map(|extreme| &extreme.value));
    let zeros = match stats.zero {
        0 => "zero".into(),
        zeros => format!("zero {}", percent(zeros, stats.scanned)),
    };
    let lines = [
        ("NaN", count(stats.nan, Class::Nan)),
        ("+Inf", count(stats.pos_inf, Class::PosInf)),
        ("-Inf", count(stats.neg_inf, Class::NegInf)),
        (&zeros, count(stats.zero, Class::Plain)),
        ("min", extreme(&stats.min)),
        ("max", extreme(&stats.max)),
        ("mean", measure(stats.mean.as_ref())),
        ("std", Span::raw(stats.std.map_or("-".into(), |std| brief(&std.into(), 6)))),
    ];
    for (y, (label, value)) in lines.into_iter().enumerate() {
        let label = if label.len() + value.width() < area.width.into() {
            label
        } else {
            &label[..label.len().min(4)]
        };
        two_ends(screen, row(area, y), Line::styled(label, theme.faint()), value.into());
    }
}

fn draw_hits(state: &State, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let theme = &state.theme;
    if state.listed_hits().is_empty() {
        return Line::styled(hit_summary(state), theme.faint()).render(padded(area), screen);
    }
    let room = usize::from(area.width) - 2;
    for (y, number) in state.listed_hits().enumerate() {
        let Some((index, value)) = state.hit(number) else { continue };
        let is_current = *index == state.view.cursor;
        let style = match (is_current, state.focus) {
            (false, _) => Style::new(),
            (true, Focus::Cells) => theme.accent(),
            (true, Focus::Hits) => theme.accent().reversed(),
        };
        put(screen, area, [y, 0], if is_current { "▸" } else { " " }, theme.accent());
        let place = Span::styled(clip_start(&format!("{index:?}"), room), style);
        let text = Span::styled(fit(value, 4), theme.ink(cells.class(value, true)));
        two_ends(screen, row(padded(area), y), place.into(), text.into());
    }
}
