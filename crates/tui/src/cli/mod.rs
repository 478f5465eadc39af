//! The command line.

mod args;
mod attach;
mod check;
mod debugger;
mod diff;
mod explore;
mod export;
mod histogram;
mod info;
mod manual;
mod output;
mod print;
mod progress;
mod relay;
mod schedule;
mod select;
mod sides;
mod stats;
mod survey;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use args::{Cli, Command};
use debugger::Debugger;
use output::Output;

/// How a command that ran to its end came out. The number is the exit status.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Outcome {
    Clean = 0,
    Found = 1,
    Incomplete = 2,
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    tensor_tui_formats::map_files();
    allow_many_open_files();
    let outcome = run(cli).unwrap_or_else(|error| {
        output::warn(&format!("{error:#}"));
        Outcome::Incomplete
    });
    ExitCode::from(outcome as u8)
}

/// Each file of a folder stays open.
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

fn run(cli: Cli) -> Result<Outcome> {
    let output = Output::new(cli.json, cli.color);
    let Some(command) = cli.command else {
        return explore::files(cli.input, cli.opening, cli.against, &output);
    };
    if !cli.input.paths.is_empty()
        || cli.input.choice != Default::default()
        || cli.against != Default::default()
        || cli.opening != Default::default()
    {
        bail!("put the command first, as in `tensor-tui check FILE --check nan`");
    }
    match command {
        Command::Demo(opening) => explore::demo(opening, &output),
        Command::Attach(command) => attach::run(&command, &output),
        Command::Info(input) => info::run(&input, &output),
        Command::Stats(command) => stats::run(&command.input.open()?, command.histogram, &output),
        Command::Check(command) => check::run(&command, &output),
        Command::Diff(command) => diff::run(&command, &output),
        Command::Gdb(passed) => debugger::launch(Debugger::Gdb, &passed.arguments),
        Command::Lldb(passed) => debugger::launch(Debugger::Lldb, &passed.arguments),
        Command::DebuggerSetup => debugger::print_setup(&output),
        Command::Completions { shell } => manual::completions(shell, &output),
        Command::Man => manual::man_page(&output),
        Command::Print(command) => print::run(&command, &output),
        Command::Export(command) => export::run(&command),
    }
}
