use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::CommandFactory;
use tensor_tui_formats::Entry;
use tensor_tui_formats::internal::Watch;

use super::args::{Against, Choice, Cli, DiffCommand, Input, Opening};
use super::output::{Output, has_screen};
use super::passed_over::Unread;
use super::select::{matching, tensor_of};
use super::sides::Sides;
use super::status::Status;
use super::{diff, stats};
use crate::diff::Judging;
use crate::explorer::{self, Contents, Reference, Reload, Source, Start};
use crate::text::with_causes;

pub fn files(
    mut input: Input,
    opening: Opening,
    against: Against,
    output: &Output,
) -> Result<Status> {
    suggest_command(&input.paths[0])?;
    match against.against {
        Some(reference) => return compare(input, opening, reference, against.judging, output),
        None if against.judging != Judging::default() => {
            bail!("the flags of a comparison, such as --rtol and --align, need --against REF")
        }
        None => {}
    }
    let watch = Watch::new(&input.paths);
    if wants_summary(output) {
        let (entries, unread) = input.open()?;
        return stats::run(&entries, &unread, false, output);
    }
    let asked = leave_expression_to_explorer(&mut input.choice);
    let keeps_label_tensors = keep_label_tensors(&mut input.choice, &opening);
    let catalogue = input.catalogue()?;
    let entries = &catalogue.entries;
    let mut opening = with_expression(&asked, entries, opening);
    if keeps_label_tensors && asked.expression.is_none() {
        opening.commands.splice(..0, selecting_first(&asked, entries));
    }
    let lens = input.choice.lens();
    // A folder may be waiting for a run's first dump.
    let waits = entries.is_empty() && input.paths.iter().all(|path| path.is_dir());
    if !waits
        && !entries.iter().any(|entry| lens.apply(entry).is_ok_and(|entry| entry.tensor().is_ok()))
    {
        Unread::of([&catalogue]).warn();
        input.view(catalogue.entries)?.first().map(tensor_of).transpose()?;
        bail!("{}: there is no tensor in it", input.paths[0].display());
    }
    let start = Start {
        opened: input.choice.opened(&input.paths),
        lens,
        ..start(catalogue.into(), opening, output)
    };
    let open = Box::new(move || {
        input.catalogue().map(Contents::from).map_err(|error| with_causes(&error))
    });
    explorer::run(start, Source::Files(Reload { watch, open })).map(|_| Status::Clean)
}

fn compare(
    input: Input,
    opening: Opening,
    reference: PathBuf,
    judging: Judging,
    output: &Output,
) -> Result<Status> {
    let Input { paths, mut choice } = input;
    if let ([result], true) = (&paths[..], wants_summary(output)) {
        return diff::run(
            &DiffCommand {
                reference,
                result: result.clone(),
                judging,
                choice,
                ..DiffCommand::default()
            },
            output,
        );
    }
    let watch = Watch::new(&[&paths[..], std::slice::from_ref(&reference)].concat());
    let asked = leave_expression_to_explorer(&mut choice);
    let opened = choice.opened(&paths);
    let lens = choice.lens_for_sides();
    let standard = judging.standard()?;
    let contents = |sides: Sides, reference: &Path| Contents {
        reference: Some(Reference::of(sides.reference, reference)),
        ..sides.results.into()
    };
    let first = Sides::open(&paths, &reference, &choice, &standard)?;
    let opening = with_expression(&asked, &first.results.entries, opening);
    let first = contents(first, &reference);
    let start = Start { opened, lens, standard: standard.clone(), ..start(first, opening, output) };
    let open = Box::new(move || match Sides::open(&paths, &reference, &choice, &standard) {
        Ok(sides) => Ok(contents(sides, &reference)),
        Err(lost) => match Sides::open_results(&paths, &choice) {
            Ok(results) => Ok(Contents {
                reference: Some(Reference::lost(&reference, with_causes(&lost))),
                ..results.into()
            }),
            Err(_) => Err(with_causes(&lost)),
        },
    });
    explorer::run(start, Source::Files(Reload { watch, open })).map(|_| Status::Clean)
}

/// The explorer computes an expression itself, beside the tensors that it names. Returns the choice as it was.
fn leave_expression_to_explorer(choice: &mut Choice) -> Choice {
    let asked = choice.clone();
    if let Some(expression) = choice.expression.take() {
        choice.slice = None;
        if !choice.tensors.is_empty() {
            choice.tensors.extend(expression.names().into_iter().map(|(name, _)| name));
        }
    }
    asked
}

/// `-t` must not leave out a tensor that `--labels` names. Returns whether there is one.
fn keep_label_tensors(choice: &mut Choice, opening: &Opening) -> bool {
    let count = choice.tensors.len();
    let without_axis =
        |source: &String| source.split([':', ' ']).next().unwrap_or_default().to_owned();
    let names = opening
        .labels
        .iter()
        .filter(|source| count > 0 && !Path::new(source).exists())
        .map(without_axis);
    choice.tensors.extend(names.filter(|name| !Path::new(name).exists()));
    choice.tensors.len() > count
}

/// The command that goes to the first tensor that was chosen.
fn selecting_first(asked: &Choice, entries: &[Entry]) -> Option<String> {
    let selected = match asked.tensors.first() {
        Some(pattern) => matching(entries, pattern).first().map(|place| &entries[*place]),
        None => entries.iter().find(|entry| entry.name() == "x"),
    };
    selected.map(|entry| format!("tensor {}", entry.name()))
}

/// Starts with the commands that add the expression, for the first tensor that was chosen.
fn with_expression(asked: &Choice, entries: &[Entry], mut opening: Opening) -> Opening {
    let Some(expression) = &asked.expression else { return opening };
    let mut commands = Vec::from_iter(selecting_first(asked, entries));
    commands.push(format!("= {expression}"));
    commands.extend(asked.slice.as_ref().map(|slice| format!("slice {slice}")));
    opening.commands.splice(..0, commands);
    opening
}

/// A mistyped command looks like a path.
fn suggest_command(path: &Path) -> Result<()> {
    let word = path.to_string_lossy();
    let cli = Cli::command();
    let mut names = cli.get_subcommands().map(|command| command.get_name());
    match names.find(|name| strsim::osa_distance(name, &word) <= 1) {
        Some(name) if !path.exists() => {
            bail!("{word}: no such file; did you mean the command `{name}`?")
        }
        _ => Ok(()),
    }
}

pub fn demo(opening: Opening, output: &Output) -> Result<Status> {
    let entries = crate::demo::entries()?;
    if wants_summary(output) {
        return stats::run(&entries, &Unread::default(), false, output);
    }
    // Finding the overflow is left to the user.
    let start = Start { goes_to_origin: false, ..start(entries.into(), opening, output) };
    explorer::run(start, Source::Nowhere).map(|_| Status::Clean)
}

fn wants_summary(output: &Output) -> bool {
    output.json || !has_screen()
}

fn start(contents: Contents, opening: Opening, output: &Output) -> Start {
    let mut commands: Vec<_> = opening.commands.into_iter().chain(opening.at).collect();
    let check = opening.check.check;
    let goes_to_origin = commands.is_empty();
    // Last, since a label's axis is one of the tensor that the commands choose.
    commands.extend(opening.labels.iter().map(|source| format!("labels {source}")));
    Start { contents, check, goes_to_origin, commands, ..Start::live(output.colour) }
}
