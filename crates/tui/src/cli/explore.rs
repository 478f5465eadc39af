use std::path::Path;

use anyhow::{Result, bail};
use clap::CommandFactory;
use tensor_tui_formats::{Entry, Watch};

use super::args::{Cli, Input, Opening};
use super::output::{Output, has_screen};
use super::select::tensor_of;
use super::{Outcome, stats};
use crate::explorer::{self, Reload, Source, Start};

pub fn files(input: Input, opening: Opening, output: &Output) -> Result<Outcome> {
    suggest_command(&input.paths[0])?;
    let watch = Watch::new(&input.paths);
    let entries = input.open_stored()?;
    let viewed = input.view(&entries)?;
    if wants_summary(output) {
        return stats::run(&viewed, false, output);
    }
    if !viewed.iter().any(|entry| entry.tensor().is_ok()) {
        viewed.first().map(tensor_of).transpose()?;
        bail!("{}: there is no tensor in it", input.paths[0].display());
    }
    let start =
        Start { paths: input.paths.clone(), lens: input.lens(), ..start(entries, opening, output) };
    let open = Box::new(move || input.open_stored().map_err(|error| format!("{error:#}")));
    explorer::run(start, Source::Files(Reload { watch, open })).map(|_| Outcome::Clean)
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

pub fn demo(opening: Opening, output: &Output) -> Result<Outcome> {
    let entries = crate::demo::entries()?;
    if wants_summary(output) {
        return stats::run(&entries, false, output);
    }
    // Finding the overflow is left to the user.
    let mut start = start(entries, opening, output);
    start.commands.insert(0, "tensor scores".into());
    explorer::run(start, Source::Nowhere).map(|_| Outcome::Clean)
}

fn wants_summary(output: &Output) -> bool {
    output.json || !has_screen()
}

fn start(entries: Vec<Entry>, opening: Opening, output: &Output) -> Start {
    let commands = opening.commands.into_iter().chain(opening.at).collect();
    Start { entries, check: opening.check.check, commands, ..Start::live(output.colour) }
}
