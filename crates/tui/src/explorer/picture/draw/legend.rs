use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Widget;
use tensor_tui_core::internal::Measure;

use super::heatmap::glyph;
use crate::colour::{Class, Depth, Scaling};
use crate::explorer::context::Context;
use crate::explorer::picture::cells::Cells;
use crate::explorer::picture::marking::{Marking, Marks};
use crate::explorer::picture::{Mode, fine};
use crate::explorer::plane::volume;
use crate::explorer::query::Status;
use crate::explorer::widgets::{groups_that_fit, padded};
use crate::text::{brief, counted, digits_to_tell_apart, percent};

const GAP: &str = "  ";

/// The scale, a key to the special classes on screen, and what a pixel stands for.
pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, area: Rect, screen: &mut Buffer) {
    let area = padded(area);
    let theme = cx.theme;
    let faint = |text: String| Span::styled(text, theme.faint());
    let swatch = |class, symbol| match (theme.depth, theme.cell(class).bg.or(theme.cell(class).fg))
    {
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
            format!("only {} to {} fit", mosaic.indices.start, mosaic.indices.end - 1),
            theme.warning(),
        )]);
    }
    if let Some(scale) = cells.scale_at(cx.view.cursor())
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
        ramp.extend(cells.colouring.scales_rows_along.map(|_| faint(" in this row".into())));
        groups.push(ramp);
    }
    if let Marking::Dots(class) = cells.colouring.marking {
        let name = if class == Class::Mismatch { " mismatch" } else { " hit" };
        groups.push(vec![Span::raw("•"), faint(name.into())]);
    } else if cx.picture.marks == Marks::Off && cx.hits.has_any_so_far() {
        groups.push(vec![Span::styled("marks off", theme.warning())]);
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

    let taken: usize =
        groups.iter().map(|group| group.iter().map(Span::width).sum::<usize>() + GAP.len()).sum();
    let fits = |text: &String| taken + text.len() <= area.width.into();
    groups.extend(
        meaning_of_spot(cx, cells).into_iter().flatten().find(fits).map(|text| vec![faint(text)]),
    );
    groups_that_fit(groups, GAP, area.width.into()).render(area, screen);
}

/// What one pixel, number or column stands for, unless that is one value: in full, and in short.
fn meaning_of_spot(cx: &Context<'_>, cells: &Cells<'_>) -> Option<[String; 2]> {
    let finer = fine::finished_reduction(cx, cells).map(|(reduction, _)| reduction);
    let reduction = finer.as_ref().or(cells.reduction.as_ref())?;
    let count: usize = reduction.block.iter().product();
    let is_value_itself = matches!(reduction.measure, Measure::Largest | Measure::Mean);
    if count == 1 && is_value_itself {
        return None;
    }
    let spot = match cx.picture.mode {
        Mode::Numbers => "cell",
        Mode::Heatmap => "pixel",
        Mode::Plot => "column",
    };
    let measure = match reduction.measure {
        Measure::Largest if cx.picture.mode == Mode::Plot => "range of",
        Measure::Largest if reduction.takes_highest => "highest of",
        Measure::Rms => "RMS of",
        Measure::Mean => "mean of",
        Measure::Zeros => "share of zeros in",
        _ => "largest |x| of",
    };
    let values = counted(count, "value");
    Some([format!("1 {spot} = {measure} {values}"), format!("1 {spot} = {values}")])
}
