use std::path::Path;

use anyhow::{Result, bail};
use clap::CommandFactory;
use tensor_tui_core::Check;
use tensor_tui_formats::{Entry, Watch};

use super::args::{Cli, Input};
use super::output::{Output, has_screen};
use super::select::tensor_of;
use super::{Outcome, stats};
use crate::explorer::{self, Lens, Reload, Source, Start};

pub fn files(input: Input, check: Check, output: &Output) -> Result<Outcome> {
    suggest_command(&input.paths[0])?;
    let watch = Watch::new(&input.paths);
    let entries = input.open_stored()?;
    let viewed = input.view(&entries)?;
    if wants_summary(output) {
        return stats::run(&viewed, output);
    }
    if !viewed.iter().any(|entry| entry.tensor().is_ok()) {
        viewed.first().map(tensor_of).transpose()?;
        bail!("{}: there is no tensor in it", input.paths[0].display());
    }
    let lens = input.lens();
    let open = Box::new(move || input.open_stored().map_err(|error| format!("{error:#}")));
    explore(entries, lens, check, Source::Files(Reload { watch, open }), output)
}

/// A mistyped command looks like a path.
fn suggest_command(path: &Path) -> Result<()> {
    let (word, cli) = (path.to_string_lossy(), Cli::command());
    let mut names = cli.get_subcommands().map(|command| command.get_name());
    match names.find(|name| strsim::osa_distance(name, &word) <= 1).filter(|_| !path.exists()) {
        Some(name) => bail!("{word}: no such file; did you mean the command `{name}`?"),
        None => Ok(()),
    }
}

pub fn demo(check: Check, output: &Output) -> Result<Outcome> {
    let entries = crate::demo::entries()?;
    if wants_summary(output) {
        return stats::run(&entries, output);
    }
    explore(entries, Lens::default(), check, Source::Nowhere, output)
}

fn wants_summary(output: &Output) -> bool {
    output.json || !has_screen()
}

fn explore(
    entries: Vec<Entry>,
    lens: Lens,
    check: Check,
    source: Source,
    output: &Output,
) -> Result<Outcome> {
    explorer::run(Start { entries, lens, check, colour: output.colour }, source)?;
    Ok(Outcome::Clean)
}
