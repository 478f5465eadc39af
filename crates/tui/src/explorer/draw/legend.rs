use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Widget;
use tensor_tui_core::Check;

use super::cells::Cells;
use super::heatmap::glyph;
use super::widgets::{groups_that_fit, padded};
use crate::explorer::colour::{Class, Depth};
use crate::explorer::state::{Mode, State};
use crate::text::{brief, digits_to_tell_apart};

/// The scale, and a key to the special classes that this tensor has.
pub fn draw(state: &State, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let (area, theme) = (padded(area), &state.theme);
    let Some((spread, [(low, bottom), (high, top)])) = cells.scale.0.zip(cells.scale.ends()) else {
        return;
    };
    let swatch = |class, symbol| match (theme.depth, state.mode) {
        (Depth::None, _) => Span::raw(glyph(class)),
        (_, Mode::Numbers) => Span::styled(
            symbol,
            Style::new().fg(theme.cell(class).bg.unwrap_or(theme.pixel(class))),
        ),
        (_, Mode::Heatmap) => Span::styled(symbol, Style::new().fg(theme.pixel(class))),
    };
    if theme.depth == Depth::None && state.mode == Mode::Numbers {
        return;
    }

    let digits = digits_to_tell_apart(&low.into(), &high.into(), 3);
    let steps = (area.width / 6).clamp(5, 20) | 1;
    let level = |step| bottom + (top - bottom) * f64::from(step) / f64::from(steps - 1);
    let mut ramp = vec![Span::styled(format!("{} ", brief(&low.into(), digits)), theme.faint())];
    ramp.extend((0..steps).map(|step| swatch(Class::Level(level(step)), "█")));
    ramp.push(Span::styled(format!(" {}", brief(&high.into(), digits)), theme.faint()));

    let stats = state.stats().so_far();
    let has =
        |count: fn(&tensor_tui_core::Stats) -> usize| stats.is_some_and(|stats| count(stats) > 0);
    let neg_inf_stands_out = cells.scale.class(f64::NEG_INFINITY) == Class::NegInf;
    let classes = [
        (Class::Hit, "hit", state.uses_masks || state.check != Check::Abnormal),
        (Class::Nan, "NaN", has(|stats| stats.nan)),
        (Class::PosInf, "+Inf", has(|stats| stats.pos_inf)),
        (Class::NegInf, "-Inf", has(|stats| stats.neg_inf) && neg_inf_stands_out),
        (Class::Mask, "mask", spread.has_mask && state.mode == Mode::Heatmap),
    ];
    let keys = classes.into_iter().filter(|class| class.2).map(|(class, name, _)| {
        vec![swatch(class, "■"), Span::styled(format!(" {name}"), theme.faint())]
    });
    groups_that_fit([ramp].into_iter().chain(keys), "  ", area.width.into()).render(area, screen);
}
