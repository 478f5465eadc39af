use std::io::{self, Write};
use std::ops::ControlFlow::Continue;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail};
use serde::Serialize;
use tensor_tui_core::{Check, DType, Pattern, Scalar};
use tensor_tui_formats::{Catalogue, Entry, Order};
use wildmatch::WildMatch;

use super::args::CheckCommand;
use super::check_onset::{self, OnsetReport};
use super::output::{ALARM, FAINT, Output, PLAIN, STRONG};
use super::passed_over::Unread;
use super::status::Status;
use super::survey::{LeftOut, Survey};
use crate::onset::Onset;
use crate::origin::first_unmasked;
use crate::text::{counted, grouped, warn};

const USUAL_LIMIT: usize = 10;

struct TensorHits {
    count: usize,
    /// The first hits in row-major order: at least one if there is any, whatever the limit.
    first: Vec<Vec<usize>>,
    /// The values of those that are listed as text.
    values: Vec<Scalar>,
    pattern: Option<Pattern>,
    /// Not looked for once an earlier tensor is known to have one.
    origin: Option<(Vec<usize>, Scalar)>,
}

impl TensorHits {
    fn coverage(&self) -> Option<(f64, usize)> {
        match self.pattern {
            Some(Pattern::Slices { fill, outside, .. }) => Some((fill, outside)),
            _ => None,
        }
    }
}

#[derive(Serialize)]
struct Report<'a> {
    check: String,
    count: usize,
    first: Option<Place<'a>>,
    origin: Option<Place<'a>>,
    onset: Option<OnsetReport>,
    tensors: Vec<Checked<'a>>,
    #[serde(flatten)]
    left_out: &'a LeftOut<'a>,
}

#[derive(Serialize)]
struct Place<'a> {
    tensor: &'a str,
    index: &'a [usize],
}

#[derive(Serialize)]
struct Checked<'a> {
    name: &'a str,
    count: usize,
    hits: &'a [Vec<usize>],
    truncated: bool,
    r#where: Option<String>,
    pattern: Option<String>,
    fill: Option<f64>,
    outside: Option<usize>,
}

fn limit_of(command: &CheckCommand) -> usize {
    command.limit.unwrap_or(USUAL_LIMIT)
}

pub fn run(command: &CheckCommand, output: &Output) -> Result<Status> {
    let catalogue = command.input.catalogue()?;
    command.input.choice.warn_of_order(&[&catalogue])?;
    let mut unread = Unread::of([&catalogue]);
    warn_of_abnormal_metadata(&catalogue);
    let Catalogue { mut entries, order, histories, .. } = catalogue;
    let onset = Onset::earliest(&histories);
    for pattern in &command.ignore {
        let glob = WildMatch::new(pattern);
        let before = entries.len();
        entries.retain(|entry| !glob.matches(entry.name()));
        if !unread.ignore(&glob) && entries.len() == before {
            warn(&format!("--ignore {pattern:?} leaves nothing out"));
        }
    }
    let entries = command.input.view(entries)?;

    require_answerable(command, &entries)?;

    let earliest_origin = AtomicUsize::new(usize::MAX);
    let survey = Survey::run(&entries, &unread, |place, tensor, progress| {
        let hits =
            tensor.check_in_steps(&command.check.check, |so_far| progress(so_far.scanned()))?;
        let first = hits.first(limit_of(command).max(1))?;
        let listed = first.iter().take(if output.json { 0 } else { limit_of(command) });
        let values = listed.map(|index| tensor.get(index)).collect::<Result<_, _>>()?;
        let origin = if earliest_origin.load(Relaxed) < place {
            None
        } else {
            first_unmasked(tensor, &command.check.check, &hits, || Continue(()))?
        };
        let origin =
            origin.map(|index| tensor.get(&index).map(|value| (index, value))).transpose()?;
        earliest_origin.fetch_min(if origin.is_some() { place } else { usize::MAX }, Relaxed);
        Ok(TensorHits { origin, count: hits.count(), first, values, pattern: hits.pattern()? })
    })?;
    let report = Report { onset: onset.as_ref().map(Into::into), ..report(command, &survey) };
    // The onset is the answer to no check in particular, and concerns the whole run.
    let choice = &command.input.choice;
    let is_about_run = !histories.is_empty()
        && command.check.check == Check::default()
        && choice.tensors.is_empty()
        && choice.expression.is_none();
    if output.json {
        output.write_json(&report)?;
    } else {
        output.write(|out| {
            write_text(command, &report, &survey, is_about_run, output, out)?;
            if !is_about_run || onset.is_none() {
                write_origin(command, &survey, order, output, out)?;
            }
            if is_about_run {
                check_onset::write(
                    onset.as_ref(),
                    &histories,
                    &choice.opened(&command.input.paths),
                    output,
                    out,
                )?;
            }
            unread.write(output, out)
        })?;
    }
    if command.require_all && (!unread.is_empty() || survey.has_unopened_objects()) {
        return Ok(Status::Incomplete);
    }
    Ok(survey.status(if report.count > 0 || (is_about_run && onset.is_some()) {
        Status::Found
    } else {
        Status::Clean
    }))
}

/// `--expr 'x > 5'` may ask for the true values or for the false ones, and neither is NaN or Inf.
fn require_answerable(command: &CheckCommand, entries: &[Entry]) -> Result<()> {
    let is_truths =
        |entry: &Entry| entry.tensor().is_ok_and(|tensor| tensor.dtype() == DType::Bool);
    let is_default = command.check.check == Check::default();
    if command.input.choice.expression.is_some()
        && is_default
        && !entries.is_empty()
        && entries.iter().all(is_truths)
    {
        bail!(
            "--expr gives true or false, and never NaN or Inf; to find what is true, add --check 'x == 1'"
        );
    }
    Ok(())
}

/// A checkpoint's lone numbers, such as its loss, are no tensors, and no check covers them.
fn warn_of_abnormal_metadata(catalogue: &Catalogue) {
    const MOST_NAMED: usize = 5;
    let is_abnormal = |value: &str| value.parse::<f64>().is_ok_and(|number| !number.is_finite());
    let is_declared = |key: &str| key.ends_with("_FillValue") || key.ends_with("missing_value");
    let mut abnormal =
        catalogue.metadata.iter().filter(|(key, value)| is_abnormal(value) && !is_declared(key));
    for (key, value) in abnormal.by_ref().take(MOST_NAMED) {
        warn(&format!("{key} is {value}; it is metadata and no tensor, so it counts as no hit"));
    }
    if abnormal.next().is_some() {
        warn("more of the metadata is NaN or Inf; `info` lists it");
    }
}

fn report<'a>(command: &CheckCommand, survey: &'a Survey<'a, TensorHits>) -> Report<'a> {
    let results = || survey.results.iter();
    let checked = |(entry, found): &'a (&Entry, TensorHits)| Checked {
        name: entry.name(),
        count: found.count,
        hits: &found.first[..found.first.len().min(limit_of(command))],
        truncated: found.count > limit_of(command),
        r#where: found.pattern.as_ref().and_then(Pattern::slices),
        pattern: found.pattern.as_ref().map(Pattern::to_string),
        fill: found.coverage().map(|coverage| coverage.0),
        outside: found.coverage().map(|coverage| coverage.1),
    };
    Report {
        check: command.check.check.to_string(),
        count: results().map(|(_, found)| found.count).sum(),
        first: results().find_map(|(entry, found)| {
            Some(Place { tensor: entry.name(), index: found.first.first()? })
        }),
        origin: results().find_map(|(entry, found)| {
            Some(Place { tensor: entry.name(), index: &found.origin.as_ref()?.0 })
        }),
        onset: None,
        tensors: results().map(checked).collect(),
        left_out: &survey.left_out,
    }
}

fn write_text(
    command: &CheckCommand,
    report: &Report<'_>,
    survey: &Survey<'_, TensorHits>,
    is_about_run: bool,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let slice = command.input.choice.slice.as_ref().map(ToString::to_string).unwrap_or_default();
    let with_hits: Vec<_> = survey.results.iter().filter(|(_, found)| found.count > 0).collect();
    // Where all hits are masks there is no origin, and the first tensor stands in for it.
    let origin = with_hits.iter().position(|(_, found)| found.origin.is_some()).unwrap_or(0);
    let detailed = match command.limit {
        Some(_) => 0..with_hits.len(),
        None if is_about_run => 0..0,
        None => origin..with_hits.len().min(origin + 1),
    };
    let (before, in_detail, after) =
        (&with_hits[..detailed.start], &with_hits[detailed.clone()], &with_hits[detailed.end..]);
    write_lines(before, &slice, output, out)?;
    for (entry, found) in in_detail {
        let name = output.paint(STRONG, &format!("{}{slice}", entry.name()));
        let hits = output.paint(ALARM, &counted(found.count, "hit"));
        writeln!(out, "{name}  {} {:?}  {hits}", entry.dtype_name(), entry.shape())?;
        let is_plain_from_list = found.count <= limit_of(command).min(2);
        if !is_plain_from_list && let Some(pattern) = &found.pattern {
            writeln!(out, "  where: {}", output.paint(STRONG, &pattern.to_string()))?;
        }
        let row = |(index, value): (&Vec<usize>, &Scalar)| {
            let step = entry
                .steps()
                .map(|(axis, steps)| (FAINT, format!("at step {}", steps[index[axis]])));
            [(PLAIN, format!("  {index:?}")), (PLAIN, value.to_string())]
                .into_iter()
                .chain(step)
                .collect()
        };
        output.table(
            out,
            1,
            &found.first.iter().zip(&found.values).map(row).collect::<Vec<_>>(),
        )?;
        if found.count > limit_of(command) && limit_of(command) > 0 {
            let more = format!(
                "and {} more; --limit lists them",
                grouped(found.count - limit_of(command))
            );
            writeln!(out, "  {}", output.paint(FAINT, &more))?;
        }
    }
    write_lines(after, &slice, output, out)?;
    let values = survey.results.iter().map(|(entry, _)| entry.shape().iter().product::<usize>());
    let mut scope = counted(values.sum(), "value");
    match (with_hits.len(), survey.results.len()) {
        (_, 1) => {}
        (0, all) => scope += &format!(", in {all} tensors"),
        (some, all) => scope += &format!(", in {some} of {all} tensors"),
    }
    if !survey.left_out.unreadable.is_empty() {
        scope +=
            &format!("; {} could not be read", counted(survey.left_out.unreadable.len(), "tensor"));
    }
    if let Some(missing) = &command.input.choice.missing {
        scope += &format!("; {missing} taken as no data");
    }
    scope += &survey.left_out.passed_over.caveat();
    let hits = if report.count == 0 { "no hits".into() } else { counted(report.count, "hit") };
    writeln!(out, "{}: {hits} among {scope}", report.check)
}

/// One line for each tensor.
fn write_lines(
    tensors: &[&(&Entry, TensorHits)],
    slice: &str,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let line = |(entry, found): &&(&Entry, TensorHits)| {
        let place = match (&found.pattern, found.first.first(), found.values.first()) {
            (_, Some(index), Some(value)) if found.count == 1 => format!("{index:?} = {value}"),
            (Some(pattern), ..) => pattern.to_string(),
            _ => String::new(),
        };
        vec![
            (STRONG, format!("{}{slice}", entry.name())),
            (PLAIN, format!("{} {:?}", entry.dtype_name(), entry.shape())),
            (ALARM, counted(found.count, "hit")),
            (PLAIN, place),
        ]
    };
    output.table(out, 4, &tensors.iter().map(line).collect::<Vec<_>>())
}

/// Where the trouble starts, unless the list of hits has said it, and how to open it.
fn write_origin(
    command: &CheckCommand,
    survey: &Survey<'_, TensorHits>,
    order: Order,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let results = &survey.results;
    let mut origins = results
        .iter()
        .enumerate()
        .filter_map(|(place, (entry, found))| Some((place, entry, found.origin.as_ref()?)));
    let Some((place, entry, (index, value))) = origins.next() else {
        let has_hits = results.iter().any(|(_, found)| found.count > 0);
        return if has_hits { writeln!(out, "Every hit is part of a mask.") } else { Ok(()) };
    };
    if results.len() == 1 && results[0].1.first.first() == Some(index) {
        return Ok(());
    }
    // An overflow of a whole channel has a mask's shape too.
    let mut masked = results[..place].iter().rev().filter(|(_, found)| found.count > 0);
    if let Some((last, _)) = masked.next() {
        let others = Some(masked.count()).filter(|count| *count > 0);
        let others = others.map(|count| format!(" and {}", counted(count, "earlier tensor")));
        let name = output.paint(STRONG, last.name());
        let others = others.unwrap_or_default();
        writeln!(out, "The -Inf in {name}{others} is taken as a mask.")?;
    }
    let origin = output.paint(ALARM, &format!("{}{index:?} = {value}", entry.name()));
    let before = place
        .checked_sub(1)
        .map(|before| format!(", after {}", output.paint(STRONG, results[before].0.name())));
    let before = before.unwrap_or_default();
    match order {
        _ if results.len() == 1 => writeln!(out, "The first hit outside the mask is {origin}."),
        Order::Unknown => {
            writeln!(out, "The first listed is {origin}; the order of execution is unknown.")
        }
        Order::Time => {
            writeln!(out, "Going by modification times, the origin is {origin}{before}.")
        }
        _ => writeln!(out, "The origin is {origin}{before}."),
    }?;

    let mut opened = command.input.choice.opened_in_view(&command.input.paths);
    let check = &command.check.check;
    opened.flags.extend((*check != Default::default()).then(|| ("--check", check.to_string())));
    let mut commands = Vec::new();
    match &command.input.choice.expression {
        None => commands.push(format!("tensor {}", entry.name())),
        Some(expression) if expression.uses_selected() => {
            opened.flags.retain(|(flag, _)| *flag != "-t");
            opened.flags.push(("-t", entry.name().into()));
        }
        Some(_) => {}
    }
    let line = opened.command(&commands, index);
    writeln!(
        out,
        "  {}",
        line.unwrap_or_else(|why| output.paint(FAINT, &format!("no command is given: {why}")))
    )
}
