//! Labels for a histogram.

use tensor_tui_core::internal::{Bar, Histogram};

use super::{brief, digits_to_tell_apart};

pub const PERCENTILES: [f64; 7] = [0.1, 1.0, 25.0, 50.0, 75.0, 99.0, 99.9];

/// Each bar's two edges. An open end has no text.
pub fn edge_labels(bars: &[Bar]) -> Vec<[String; 2]> {
    let closed = bars.iter().filter_map(|bar| bar.from.zip(bar.to));
    let digits = closed
        .map(|(from, to)| digits_to_tell_apart(&from.into(), &to.into(), 3) + 1)
        .max()
        .unwrap_or(4);
    let label =
        |edge: Option<f64>| edge.map(|edge| brief(&edge.into(), digits)).unwrap_or_default();
    bars.iter().map(|bar| [bar.from, bar.to].map(label)).collect()
}

pub fn percentile_labels(histogram: &Histogram) -> Vec<(String, String)> {
    let at = |percent: f64| histogram.percentile(percent / 100.0).map(Into::into);
    let digits =
        at(25.0).zip(at(75.0)).map_or(3, |(low, high)| digits_to_tell_apart(&low, &high, 2) + 1);
    PERCENTILES
        .into_iter()
        .filter_map(|percent| Some((format!("p{percent}"), brief(&at(percent)?, digits))))
        .collect()
}

/// Row `row` from the top of a bar chart that is `height` rows tall. Any count at all shows.
pub fn chart_row(bars: &[Bar], bar_width: usize, row: usize, height: usize) -> String {
    let tallest = bars.iter().map(|bar| bar.count).max().unwrap_or(0).max(1);
    let draw = |bar: &Bar| {
        let eighths = (bar.count as f64 / tallest as f64 * (8 * height) as f64).ceil() as usize;
        bar_part(eighths, height - 1 - row).repeat(bar_width)
    };
    bars.iter().map(draw).collect()
}

/// The character at `level` above the foot of a bar that is `eighths` tall.
pub fn bar_part(eighths: usize, level: usize) -> &'static str {
    [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][eighths.saturating_sub(8 * level).min(8)]
}
