use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use tensor_tui_core::internal::{Bar, Histogram};

use super::output::{FAINT, Output, PLAIN};
use crate::text::{PERCENTILES, counted, edge_labels, grouped, percentile_labels};

const BARS: usize = 28;
const BAR_WIDTH: usize = 40;

#[derive(Serialize)]
pub struct Report {
    bars: Vec<Bar>,
    percentiles: BTreeMap<String, Option<f64>>,
    masked: usize,
}

impl Report {
    pub fn of(histogram: &Histogram) -> Self {
        let percentiles =
            PERCENTILES.map(|percent| (percent.to_string(), histogram.percentile(percent / 100.0)));
        Self {
            bars: histogram.bars(BARS),
            percentiles: percentiles.into(),
            masked: histogram.masked(),
        }
    }
}

pub fn write(histogram: &Histogram, output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let bars = histogram.bars(BARS);
    let tallest = bars.iter().map(|bar| bar.count).max().unwrap_or(1);
    let row = |(bar, [from, to]): (&Bar, [String; 2])| {
        let eighths = (bar.count as f64 / tallest as f64 * (8 * BAR_WIDTH) as f64).ceil() as usize;
        let drawn = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let range = match (bar.from, bar.to) {
            (None, _) => [String::new(), format!("below {to}")],
            (_, None) => [String::new(), format!("from {from}")],
            _ => [format!("  {from} to"), to],
        };
        let cells = [(PLAIN, grouped(bar.count)), (PLAIN, format!("{drawn:BAR_WIDTH$}"))];
        range.map(|text| (FAINT, text)).into_iter().chain(cells).collect()
    };
    writeln!(out)?;
    output.table(out, 0, &bars.iter().zip(edge_labels(&bars)).map(row).collect::<Vec<_>>())?;
    if histogram.masked() > 0 {
        writeln!(
            out,
            "  leaving out {} at the dtype's lowest",
            counted(histogram.masked(), "mask value")
        )?;
    }
    let percentiles = percentile_labels(histogram).into_iter();
    let percentiles =
        percentiles.map(|(name, value)| format!("  {} {value}", output.paint(FAINT, &name)));
    writeln!(out, "\n{}\n", percentiles.collect::<String>())
}
