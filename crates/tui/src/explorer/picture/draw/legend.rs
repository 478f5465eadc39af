use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Widget;

use super::heatmap::glyph;
use crate::colour::{Class, Depth, Scaling};
use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::picture::cells::Cells;
use crate::explorer::picture::{MEASURES, Mode};
use crate::explorer::plane::volume;
use crate::explorer::query::Status;
use crate::explorer::widgets::{groups_that_fit, padded};
use crate::text::{brief, digits_to_tell_apart, grouped, percent};

/// The scale, a key to the special classes on screen, and what a pixel stands for.
pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let area = padded(area);
    let theme = cx.theme;
    let faint = |text: String| Span::styled(text, theme.faint());
    let swatch = |class, symbol| match (theme.depth, theme.cell(class).bg) {
        (Depth::None, _) => Span::raw(glyph(class)),
        (_, Some(tint)) if cx.picture.mode == Mode::Numbers => {
            Span::styled(symbol, Style::new().fg(tint))
        }
        _ => Span::styled(symbol, Style::new().fg(theme.pixel(class))),
    };
    let has_colours = cx.picture.mode == Mode::Heatmap
        || (cx.picture.mode == Mode::Numbers && theme.depth != Depth::None);
    let mut groups = Vec::new();

    if let Some(reduction) = &cells.reduction
        && cells.painted.done().is_none()
    {
        let scanned =
            if let Status::Partial(painted) = cells.painted { painted.bins.scanned() } else { 0 };
        groups.push(vec![Span::styled(
            format!("drawing {}", percent(scanned, volume(&reduction.window))),
            theme.warning(),
        )]);
    }
    if let Some(mosaic) =
        cx.body.mosaic().filter(|mosaic| mosaic.indices.len() < cx.view.shape()[mosaic.axis])
    {
        groups.push(vec![Span::styled(
            format!("only {}:{}", mosaic.indices.start, mosaic.indices.end),
            theme.warning(),
        )]);
    }
    if let Some(scale) = cells.scale
        && has_colours
        && cx.body.rgb_axis().is_none()
    {
        let digits = digits_to_tell_apart(&scale.low.into(), &scale.high.into(), 3);
        let steps = (area.width / 7).clamp(5, 20) | 1;
        let clipped = |high| Some(Class::Clipped { high }).filter(|class| cells.has_drawn(*class));
        let mut ramp = vec![faint(format!("{} ", brief(&scale.low.into(), digits)))];
        ramp.extend(clipped(false).map(|class| swatch(class, "◀")));
        ramp.extend((0..steps).map(|step| {
            swatch(Class::Level(scale.level_at(f64::from(step) / f64::from(steps - 1))), "▆")
        }));
        ramp.extend(clipped(true).map(|class| swatch(class, "▶")));
        ramp.push(faint(format!(" {}", brief(&scale.high.into(), digits))));
        ramp.extend(scale.is_log().then(|| faint(" log".into())));
        ramp.extend(
            matches!(cx.picture.scaling, Scaling::Locked(_)).then(|| faint(" locked".into())),
        );
        groups.push(ramp);
    }

    let classes = [
        (Class::Hit, "hit"),
        (Class::Mismatch, "mismatch"),
        (Class::Nan, "NaN"),
        (Class::PosInf, "+Inf"),
        (Class::NegInf, "-Inf"),
        (Class::Mask, cells.name_of_grey()),
    ];
    let is_keyed = |class: Class| {
        cells.has_drawn(class)
            && (cx.picture.mode == Mode::Heatmap
                || (class != Class::Mask && theme.depth != Depth::None))
    };
    let keys = classes.into_iter().filter(|class| is_keyed(class.0));
    groups.extend(keys.map(|(class, name)| vec![swatch(class, "■"), faint(format!(" {name}"))]));

    if let Some(reduction) = &cells.reduction
        && cx.body.shows_reduction()
        && (cx.body.rgb_axis().is_none() || reduction.block.iter().any(|len| *len > 1))
    {
        let is_span = cx.picture.mode == Mode::Plot && reduction.measure == Default::default();
        let measure = if is_span { "range" } else { name_of(&MEASURES, &reduction.measure) };
        groups.push(vec![faint(format!(
            "{measure} of {}",
            grouped(reduction.block.iter().product())
        ))]);
    }
    groups_that_fit(groups, "  ", area.width.into()).render(area, screen);
}
