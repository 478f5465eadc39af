//! One bar for each tensor, or for each few, in the order of the run, on a log scale.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::census::healths;
use crate::colour::Class;
use crate::explorer::context::Context;
use crate::explorer::document::health::{Alarm, Health};
use crate::explorer::widgets::put;
use crate::text::{bar_part, brief, clip_end};

/// A tensor's height, the class of any NaN or Inf in it, and whether it diverges.
type Point = (f64, Class, bool);

const FEWEST_BARS: usize = 3;
/// The height stands for this ratio at least, so that nearly equal values look alike.
const LEAST_RATIO: f64 = 10.0;

/// Takes the positions of the tensors to show.
pub fn draw(shown: &[usize], cx: &Context<'_>, screen: &mut Buffer) {
    let theme = cx.theme;
    let area = cx.regions.run_strip;
    let count = shown.len();
    if area.is_empty() || count < FEWEST_BARS {
        return;
    }
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let positions =
        |x: usize| &shown[x * count / width..((x + 1) * count / width).max(x * count / width + 1)];
    let louder = |a: Point, b: Point| {
        (a.0.max(b.0), if b.1.loudness() > a.1.loudness() { b.1 } else { a.1 }, a.2 || b.2)
    };
    let healths = healths(cx);
    let judged = cx.findings.verdicts().so_far();
    let point = |position: usize| match judged {
        _ if !cx.comparing.has_reference() => magnitude(healths.get(position)?),
        Some(judged) => judged.outcomes.get(position)?.as_ref().ok().map(|pair| {
            (
                if pair.rel_l2.is_finite() { pair.rel_l2 } else { 1.0 },
                if pair.non_finite > 0 { Class::Nan } else { Class::Plain },
                judged.verdicts[position].diverges(),
            )
        }),
        None => None,
    };
    let bars: Vec<_> =
        (0..width).map(|x| positions(x).iter().copied().filter_map(point).reduce(louder)).collect();
    let sizes = || bars.iter().flatten().map(|bar| bar.0).filter(|size| *size > 0.0);
    let high = sizes().fold(0.0, f64::max);
    let low = sizes().fold(high, f64::min);

    let divider = Rect { y: area.y - 1, height: 1, ..cx.regions.catalogue };
    put(screen, divider, [0, 0], &format!("├{}┤", "─".repeat(width + 2)), theme.border());
    let range = if high > 0.0 {
        format!(" {} to {}", brief(&low.into(), 2), brief(&high.into(), 3))
    } else {
        String::new()
    };
    put(
        screen,
        divider,
        [0, 1],
        &format!(
            " {} ",
            clip_end(
                &format!(
                    "{}{range}",
                    if cx.comparing.has_reference() { "error" } else { "max |x|" }
                ),
                width
            )
        ),
        theme.faint(),
    );

    if let Ok(nth) = shown.binary_search(&cx.document.selected()) {
        let x = (2 * nth + 1) * width / (2 * count);
        put(screen, Rect { y: area.bottom(), height: 1, ..area }, [0, x], "▲", theme.accent());
    }
    for (x, bar) in bars.iter().enumerate() {
        let is_selected = positions(x).contains(&cx.document.selected());
        let Some((size, class, diverges)) = *bar else { continue };
        let share = share_of_height(size, low, high);
        let (eighths, style) = match class {
            Class::Plain => (
                1 + (share * (8 * height - 1) as f64).round() as usize,
                if is_selected {
                    theme.accent()
                } else if diverges {
                    theme.warning()
                } else {
                    theme.faint()
                },
            ),
            _ => (8 * height, theme.ink(class)),
        };
        for y in 0..height {
            let symbol =
                if class == Class::Plain { bar_part(eighths, height - 1 - y) } else { "▒" };
            put(screen, area, [y, x], symbol, style);
        }
    }
}

fn share_of_height(size: f64, low: f64, high: f64) -> f64 {
    // In logarithms, since the ratio of the ends can overflow.
    let range = high.ln() - low.ln();
    let above_middle = size.ln() - low.ln() - range / 2.0;
    (0.5 + above_middle / range.max(LEAST_RATIO.ln())).max(0.0)
}

fn magnitude(health: &Health) -> Option<Point> {
    let class = match health.alarm() {
        Alarm { nan: 1.., .. } => Class::Nan,
        Alarm { inf: 1.., .. } => Class::PosInf,
        _ => Class::Plain,
    };
    Some((health.largest()?, class, false))
}

#[cfg(test)]
mod tests {
    use super::share_of_height;

    #[test]
    fn only_a_wide_range_takes_the_whole_height() {
        let percent = |size, low, high| (100.0 * share_of_height(size, low, high)).round();
        assert_eq!([1e-7, 1e-4, 0.1].map(|size| percent(size, 1e-7, 0.1)), [0.0, 50.0, 100.0]);
        assert_eq!([1.0, 1.1].map(|size| percent(size, 1.0, 1.1)), [48.0, 52.0]);
        assert_eq!([0.0, 3.0].map(|size| percent(size, 3.0, 3.0)), [0.0, 50.0]);
        assert_eq!(percent(0.0, 0.0, 0.0), 0.0);
    }
}
