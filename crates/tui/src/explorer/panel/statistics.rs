//! The card of statistics, and the unusual channels under it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::{Extreme, Scalar};

use crate::colour::Class;
use crate::explorer::context::Context;
use crate::explorer::plane::volume;
use crate::explorer::query::Status;
use crate::explorer::widgets::{put, row, two_ends};
use crate::text::{brief, chart_row, digits_to_tell_apart, grouped, percent, wrapped};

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
    let theme = cx.theme;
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
        match stats.missing {
            missing @ 1.. if stats.nan == 0 => ("no data", count(missing, Class::Plain)),
            _ => ("NaN", count(stats.nan, Class::Nan)),
        },
        ("+Inf", count(stats.pos_inf, Class::PosInf)),
        ("-Inf", count(stats.neg_inf, Class::NegInf)),
        (&zeros, count(stats.zero, Class::Plain)),
        ("min", extreme(&stats.min)),
        ("max", extreme(&stats.max)),
        ("mean", measure(stats.mean.as_ref())),
        ("std", Span::raw(stats.std.map_or("-".into(), |std| brief(&std.into(), 6)))),
    ];
    if let Some(bars) = cx
        .measures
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

/// Fills the space that hits would take.
pub fn draw_unusual_channels(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let mut y = 1 + usize::from(area.height > 6);
    for unusual in cx.measures.unusual_channels().unwrap_or_default() {
        let kind = if unusual.is_dead { "near-dead" } else { "outliers" };
        put(
            screen,
            area,
            [y, 0],
            &format!("{kind} on {}", cx.view.axis_name(unusual.axis)),
            cx.theme.faint(),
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
