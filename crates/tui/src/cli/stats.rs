use std::io::{self, Write};

use anyhow::Result;
use clap::builder::styling::Style;
use serde::Serialize;
use tensor_tui_core::internal::Histogram;
use tensor_tui_core::{Extreme, Scalar, Stats, Tensor};
use tensor_tui_formats::Entry;

use super::histogram;
use super::output::{ALARM, Exact, FAINT, Output, PLAIN, STRONG};
use super::passed_over::Unread;
use super::status::Status;
use super::survey::{LeftOut, Survey};
use crate::text::{brief, counted, grouped, percent};

#[derive(Serialize)]
struct Report<'a> {
    tensors: Vec<Measured<'a>>,
    #[serde(flatten)]
    left_out: &'a LeftOut<'a>,
}

#[derive(Serialize)]
struct Measured<'a> {
    name: &'a str,
    dtype: String,
    shape: &'a [usize],
    nan: usize,
    pos_inf: usize,
    neg_inf: usize,
    zero: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<usize>,
    min: Option<Exact>,
    max: Option<Exact>,
    argmin: Option<&'a [usize]>,
    argmax: Option<&'a [usize]>,
    mean: Option<Exact>,
    std: Option<Exact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    histogram: Option<histogram::Report>,
}

type Measures = (Stats, Option<Histogram>);

pub fn run(
    entries: &[Entry],
    unread: &Unread,
    with_histogram: bool,
    output: &Output,
) -> Result<Status> {
    let survey = Survey::run(entries, unread, |_, tensor, progress| {
        let progress = |so_far: &Stats| progress(so_far.scanned);
        if with_histogram {
            tensor.stats_with_histogram(progress).map(|(stats, histogram)| (stats, Some(histogram)))
        } else {
            tensor.stats_in_steps(progress).map(|stats| (stats, None))
        }
    })?;
    let results = &survey.results;
    if output.json {
        let tensors = results.iter().map(|(entry, measures)| measured(entry, measures)).collect();
        output.write_json(&Report { tensors, left_out: &survey.left_out })?;
    } else if results.len() == 1 || with_histogram {
        output.write(|out| {
            results.iter().try_for_each(|(entry, (stats, histogram))| {
                write_one(entry, stats, output, out)?;
                histogram.iter().try_for_each(|histogram| histogram::write(histogram, output, out))
            })
        })?;
    } else {
        output.write(|out| write_table(results, output, out))?;
    }
    if !output.json {
        output.write(|out| unread.write(output, out))?;
    }
    Ok(survey.status(Status::Clean))
}

fn measured<'a>(entry: &'a Entry, (stats, histogram): &'a Measures) -> Measured<'a> {
    let value = |extreme: &Extreme| Exact(extreme.value.clone());
    Measured {
        name: entry.name(),
        dtype: entry.dtype_name(),
        shape: entry.shape(),
        nan: stats.nan,
        pos_inf: stats.pos_inf,
        neg_inf: stats.neg_inf,
        zero: stats.zero,
        missing: missing(entry, stats),
        min: stats.min.as_ref().map(value),
        max: stats.max.as_ref().map(value),
        argmin: stats.min.as_ref().map(|extreme| &extreme.index[..]),
        argmax: stats.max.as_ref().map(|extreme| &extreme.index[..]),
        mean: stats.mean.clone().map(Exact),
        std: stats.std.map(|std| Exact(Scalar::from(std))),
        histogram: histogram.as_ref().map(histogram::Report::of),
    }
}

/// `None` unless some values were declared to mean "no data".
fn missing(entry: &Entry, stats: &Stats) -> Option<usize> {
    entry.tensor().is_ok_and(Tensor::has_missing).then_some(stats.missing)
}

/// Each count's label, value and style.
fn counts(stats: &Stats) -> [(&'static str, usize, Style); 4] {
    let bad = |label, count| (label, count, if count > 0 { ALARM } else { PLAIN });
    let Stats { nan, pos_inf, neg_inf, zero, .. } = *stats;
    [bad("NaN", nan), bad("+Inf", pos_inf), bad("-Inf", neg_inf), ("zero", zero, PLAIN)]
}

fn write_one(entry: &Entry, stats: &Stats, output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let name = output.paint(STRONG, entry.name());
    let values = counted(stats.scanned, "value");
    writeln!(out, "{name}  {} {:?}  {values}", entry.dtype_name(), entry.shape())?;
    let mut rows = Vec::new();
    let mut add = |label: &str, style, value, remark| {
        rows.push(vec![(FAINT, format!("  {label}")), (style, value), (FAINT, remark)]);
    };
    let no_data = missing(entry, stats).map(|count| ("no data", count, PLAIN));
    for (label, count, style) in no_data.into_iter().chain(counts(stats)) {
        let share = if count > 0 { percent(count, stats.scanned) } else { String::new() };
        add(label, style, grouped(count), share);
    }
    for (label, extreme) in [("min", &stats.min), ("max", &stats.max)] {
        if let Some(Extreme { value, index, .. }) = extreme {
            add(label, PLAIN, value.to_string(), format!("at {index:?}"));
        }
    }
    if let Some((mean, std)) = stats.mean.as_ref().zip(stats.std) {
        let mask = entry.tensor().ok().and_then(|tensor| tensor.dtype().mask_value());
        let has_mask =
            mask.is_some() && stats.min.as_ref().and_then(|min| min.value.to_f64()) == mask;
        add(
            "mean",
            PLAIN,
            brief(mean, 9),
            if has_mask { "with the mask at the dtype's lowest" } else { "" }.into(),
        );
        add("std", PLAIN, brief(&std.into(), 9), String::new());
    }
    output.table(out, usize::MAX, &rows)
}

fn write_table(
    results: &[(&Entry, Measures)],
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let titles = "tensor dtype shape NaN +Inf -Inf zero min max mean std".split(' ');
    let has_missing = results.iter().any(|(entry, (stats, _))| missing(entry, stats).is_some());
    let titles = titles.chain(has_missing.then_some("no data"));
    let mut rows = vec![titles.map(|title| (FAINT, title.into())).collect()];
    for (entry, (stats, _)) in results {
        let shape = format!("{:?}", entry.shape());
        let mut row =
            vec![(STRONG, entry.name().into()), (PLAIN, entry.dtype_name()), (PLAIN, shape)];
        row.extend(counts(stats).map(|(_, count, style)| (style, grouped(count))));
        let [min, max] =
            [&stats.min, &stats.max].map(|end| end.as_ref().map(|end| end.value.clone()));
        let std = stats.std.map(Scalar::from);
        let measures = [min, max, stats.mean.clone(), std];
        row.extend(
            measures.map(|value| (PLAIN, value.map_or("-".into(), |value| brief(&value, 4)))),
        );
        row.extend(has_missing.then(|| (PLAIN, grouped(stats.missing))));
        rows.push(row);
    }
    output.table(out, 3, &rows)
}
