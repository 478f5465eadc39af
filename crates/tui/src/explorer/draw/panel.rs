//! The side panel: statistics above, hits below.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::{Extreme, Scalar, Stats};
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use super::footer::hit_summary;
use super::widgets::{frame, padded, put, row, two_ends};
use super::{comparison, inspector};
use crate::colour::Class;
use crate::explorer::geometry::Regions;
use crate::explorer::query::{Status, volume};
use crate::explorer::state::{Focus, State};
use crate::text::{
    brief, chart_row, clip_end, clip_start, digits_to_tell_apart, fit, grouped, nearness, percent,
    wrapped,
};

pub fn draw(state: &State, cells: &Cells<'_>, regions: &Regions, screen: &mut Buffer) {
    let (area, theme) = (regions.panel, &state.theme);
    if area.width < 8 {
        return;
    }
    let (inside, name) = (area.inner(Margin::new(2, 1)), state.measured_name());
    let title = match state.stats() {
        _ if state.inspects => "cell".into(),
        _ if state.panel_compares() => "errors".into(),
        Status::Done(_) => name,
        Status::Partial(stats) => {
            format!("first {}…", percent(stats.scanned, volume(&state.measured_window())))
        }
        Status::Pending => "measuring…".into(),
        Status::Failed(_) => "could not be measured".into(),
    };
    let nearness = nearness_to_maximum(state).filter(|nearness| nearness.0 >= 0.1);
    let nearness = nearness.map(|(share, text)| {
        Span::styled(
            format!(" {text} "),
            if share >= 0.5 { theme.warning() } else { theme.faint() },
        )
    });
    frame(theme)
        .title(Span::styled(format!(" {title} "), theme.faint()))
        .title_bottom(nearness.unwrap_or_default())
        .render(area, screen);
    let above_hits = Rect { height: regions.pattern.y - 1 - inside.y, ..inside };
    if state.inspects && state.tensors.compared().is_some() {
        comparison::draw_both_values(state, above_hits, screen);
    } else if state.inspects {
        draw_bits(state, cells, above_hits, screen);
    } else if state.panel_compares() {
        comparison::draw_figures(state, above_hits, screen);
    } else if let Some(stats) = state.stats().so_far() {
        draw_stats(state, stats, inside, screen);
    }
    for (y, line) in state.pattern_lines(area.width).iter().enumerate() {
        put(screen, padded(regions.pattern), [y, 0], line, theme.warning());
    }

    let divider = Rect { y: regions.pattern.y - 1, height: 1, ..area };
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

/// The largest ordinary magnitude as a share of the dtype's maximum, and that in words.
pub fn nearness_to_maximum(state: &State) -> Option<(f64, String)> {
    let (dtype, stats, histogram) =
        (state.numbers()?.dtype(), state.stats().done()?, state.histogram()?);
    let [min, max] = [&stats.min, &stats.max].map(|end| end.as_ref()?.value.to_f64());
    let min = if histogram.masked() > 0 { histogram.percentile(0.0) } else { min };
    let share = min?.abs().max(max?.abs()) / dtype.max_finite()?;
    Some((share, format!("{} of {dtype}'s max", nearness(share))))
}

fn draw_bits(state: &State, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let Some((bytes, subject)) = cells.tiles.bytes(state.view.cell()).zip(state.numbers()) else {
        return;
    };
    let width = usize::from(area.width).saturating_sub("exponent ".len());
    let mut lines = inspector::lines(bytes, subject.dtype(), width);
    if let Some((entry, (block, nth, len))) =
        state.tensors.current().and_then(|entry| Some((entry, entry.block_of(&state.view.cursor)?)))
    {
        let stored = [
            ("stored", entry.dtype_name()),
            ("block", grouped(block)),
            ("value", format!("{nth} of {len}")),
        ];
        lines.splice(0..0, stored);
    }
    for (y, (label, text)) in lines.into_iter().enumerate() {
        put(screen, area, [y, 0], label, state.theme.faint());
        put(screen, area, [y, usize::from(area.width) - width], &text, Style::new());
    }
}

/// Fills the space that hits would take.
fn draw_unusual_channels(state: &State, area: Rect, screen: &mut Buffer) {
    let mut y = 1 + usize::from(area.height > 6);
    for unusual in state.unusual_channels().unwrap_or_default() {
        let kind = if unusual.is_dead { "near-dead" } else { "outliers" };
        put(
            screen,
            area,
            [y, 0],
            &format!("{kind} on {}", state.view.axis_name(unusual.axis)),
            state.theme.faint(),
        );
        let indices: Vec<_> =
            unusual.indices.iter().take(30).map(|index| index.0.to_string()).collect();
        for line in
            wrapped(&indices.join(", "), area.width.into(), if area.height > 8 { 2 } else { 1 })
        {
            y += 1;
            put(screen, area, [y, 0], &line, Style::new());
        }
        y += 1;
    }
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
    if let Some(bars) = state
        .histogram()
        .map(|histogram| histogram.bars(area.width.into()))
        .filter(|bars| bars.len() > 1)
    {
        let chart = chart_row(&bars, (usize::from(area.width) / bars.len()).max(1), 0, 1);
        Line::styled(chart, theme.faint()).centered().render(row(area, lines.len()), screen);
    }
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
        draw_unusual_channels(state, padded(area), screen);
        return Line::styled(hit_summary(state), theme.faint())
            .render(row(padded(area), 0), screen);
    }
    let room = usize::from(area.width) - 2;
    for (y, number) in state.listed_hits().enumerate() {
        let Some((index, value)) = state.hit(number) else { continue };
        let is_current = *index == state.view.cursor;
        let style = match (is_current, state.focus) {
            (false, _) => Style::new(),
            (true, Focus::Hits) => theme.accent().reversed(),
            (true, _) => theme.accent(),
        };
        put(screen, area, [y, 0], if is_current { "▸" } else { " " }, theme.accent());
        let place = Span::styled(clip_start(&format!("{index:?}"), room), style);
        let text =
            Span::styled(fit(value, 4), theme.ink(cells.class(value, true, || index.clone())));
        two_ends(screen, row(padded(area), y), place.into(), text.into());
    }
}
