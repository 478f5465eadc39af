mod findings;
mod json;
mod layers;
mod logits;
mod measure;
mod remarks;
mod text;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tensor_tui_formats::{Existing, write_atomically};

use super::args::DiffCommand;
use super::output::Output;
use super::passed_over::Unread;
use super::select::{place_of, some_names};
use super::sides::Sides;
use super::status::Status;
use super::survey::warn_of_note;
use crate::diff::{self, Label, Side, Standard, Unfit, counterparts, would_align, write_map};
use crate::export::refuse_input;
use crate::text::warn;
use findings::{Conclusion, Findings, Row};

pub fn run(command: &DiffCommand, output: &Output) -> Result<Status> {
    let DiffCommand { reference, result, judging, choice, .. } = command;
    let standard = judging.standard()?;
    let sides = Sides::open(std::slice::from_ref(result), reference, choice, &standard)?;
    choice.warn_of_order(&[&sides.results, &sides.reference])?;
    let results = Side::of(&sides.results);
    let wanted = Side::of(&sides.reference);
    let links = sides.links(&standard)?;
    let could_align =
        !standard.aligns && choice.shape.is_none() && would_align(&results, &wanted, &links);
    let counterparts = counterparts(&results, &wanted, links, &standard);
    let unread = Unread::of([&sides.reference, &sides.results]);
    if choice.tensors.is_empty() {
        unused_lines(&standard, &results, &wanted).into_iter().for_each(|line| warn(&line));
    }
    if counterparts.iter().all(Option::is_none) {
        unread.warn();
        bail!(
            "no names pair up: {} has {}, and {} has {}; use {}--rename FROM=TO or --map FILE, or \
             choose two with -t",
            reference.display(),
            some_names(&wanted.entries),
            result.display(),
            some_names(&results.entries),
            if could_align { "--align to pair them by their values, " } else { "" },
        );
    }

    let pairs = results.entries.iter().zip(&counterparts).filter_map(|(result, counterpart)| {
        let counterpart = counterpart.as_ref()?;
        Some((result, &wanted.entries[counterpart.link.place], counterpart))
    });
    let pairs: Vec<_> = pairs.collect();
    let lens = choice.lens_for_sides();
    let fits_mask = pairs.iter().any(|(result, _, paired)| paired.fits_mask(result, &lens));
    require_mask_to_fit(&standard, fits_mask)?;
    let masked = pairs.iter().filter_map(|(result, _, paired)| paired.mask(result, &lens)).count();
    let task = measure::Task {
        lens,
        tolerance: standard.tolerance,
        is_run: results.is_run,
        explains_all: output.json,
        checks_bits: command.all,
    };
    let mut rows = task.rows(&pairs);
    let is_complete = warn_of_omissions(&rows)?;
    let parting = logits::examine(&mut rows, &task);

    let mut is_paired = vec![false; wanted.entries.len()];
    rows.iter().for_each(|row| is_paired[row.counterpart.link.place] = true);
    let only_got = results.comparable().filter(|at| counterparts[*at].is_none());
    let only_ref = wanted.comparable().filter(|at| !is_paired[*at]);
    let findings = Findings {
        rows,
        order: Some(sides.results.order).filter(|order| diff::is_known(Some(*order))),
        only_got: only_got.map(|at| results.entries[at].name()).collect(),
        only_ref: only_ref.map(|at| wanted.entries[at].name()).collect(),
        results: &results.entries,
        unread,
        could_align,
        masked,
        parting,
        standard: &standard,
    };
    if let Some(path) = &command.save_map {
        save_map(path, &findings.rows, &sides, &standard)
            .with_context(|| format!("--save-map {}", path.display()))?;
    }
    if output.json {
        output.write_json(&json::Report::of(&findings, command.all))
    } else {
        output.write(|out| text::write(command, &findings, output, out))
    }?;
    Ok(match findings.conclusion() {
        _ if !is_complete || (command.require_all && findings.unpaired() > 0) => Status::Incomplete,
        Conclusion::Diverged => Status::Found,
        _ => Status::Clean,
    })
}

/// A mask that is left unused would let padding decide the verdict after all.
fn require_mask_to_fit(standard: &Standard, fits_a_pair: bool) -> Result<()> {
    match &standard.valid {
        Some(valid) if !fits_a_pair => bail!(
            "--valid {}: no tensor's shape starts with the mask's, {:?}",
            valid.path.display(),
            valid.mask.shape()
        ),
        _ => Ok(()),
    }
}

/// Warnings about the first few lines of the map that name a tensor that neither side has.
fn unused_lines(standard: &Standard, results: &Side<'_>, reference: &Side<'_>) -> Vec<String> {
    const MOST_WARNINGS: usize = 5;
    let Some(map) = &standard.map else { return Vec::new() };
    let labels = results.entries.iter().chain(reference.entries.iter()).map(Label::of);
    let known: HashSet<_> = labels.flat_map(|label| [label.name, label.stem]).collect();
    let unknown = map.lines.iter().filter_map(|line| {
        let name =
            [&line.reference, &line.result].into_iter().find(|name| !known.contains(*name))?;
        Some(format!("--map {}: line {}: there is no {name:?}", map.path.display(), line.number))
    });
    unknown.take(MOST_WARNINGS).collect()
}

/// It replaces only a map that was saved before.
fn save_map(path: &Path, rows: &[Row<'_>], sides: &Sides, standard: &Standard) -> Result<()> {
    let entries = sides.results.entries.iter().chain(&sides.reference.entries);
    let inputs = entries.filter_map(|entry| entry.file());
    refuse_input(path, inputs.chain(standard.map.as_ref().map(|map| &*map.path)))?;
    if path.is_file() && !diff::is_saved_map(path) {
        bail!("a file that is no saved map is there already; remove it, or choose another name");
    }
    let pairs = rows.iter().map(|row| {
        (row.reference.name(), row.result.name(), row.counterpart.link.arrangement.as_ref())
    });
    Ok(write_atomically(path, Existing::Replace, |out| write_map(pairs, out))?)
}

/// Whether all the numbers were read. It fails if none were.
fn warn_of_omissions(rows: &[Row<'_>]) -> Result<bool> {
    let message = |row: &Row<'_>| match &row.outcome {
        Err(Unfit::NotNumbers(why)) => Some(format!("skipped {}: {why}", place_of(row.result))),
        Err(Unfit::Unreadable(why)) => Some(format!(
            "{} against {}: {why}",
            place_of(row.result),
            place_of(&row.counterpart.entry)
        )),
        _ => None,
    };
    let messages: Vec<_> = rows.iter().filter_map(message).collect();
    messages.iter().for_each(|message| warn(message));
    if messages.len() == rows.len() {
        bail!("no numbers could be compared");
    }
    // One note speaks for a run of tensors that were all saved alike.
    let mut noted = rows
        .iter()
        .flat_map(|row| [row.result, &row.counterpart.entry])
        .filter(|entry| entry.note().is_some());
    noted.next().into_iter().for_each(warn_of_note);
    Ok(!rows.iter().any(|row| matches!(row.outcome, Err(Unfit::Unreadable(_)))))
}
