//! The command line.

mod args;
#[cfg(unix)]
mod attach;
mod c_header;
mod check;
mod check_onset;
#[cfg(unix)]
mod connect;
#[cfg(unix)]
mod debugger;
mod diff;
#[cfg(unix)]
mod explore;
mod export;
mod expression;
mod histogram;
mod info;
mod input;
mod interruption;
mod manual;
mod order;
mod output;
mod passed_over;
mod print;
mod progress;
#[cfg(unix)]
mod relay;
mod schedule;
mod select;
mod sides;
mod stats;
mod status;
mod survey;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::text::{warn, with_causes};
use args::{Cli, Command};
#[cfg(unix)]
use debugger::Debugger;
use output::Output;
use status::Status;

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    #[cfg(unix)]
    prepare_process();
    let status = progress::showing_computations(|| run(cli)).unwrap_or_else(|error| {
        match error.downcast_ref::<expression::PointedOut>() {
            Some(lines) => drop(writeln!(io::stderr(), "tensor-tui: {lines}")),
            None => warn(&with_causes(&error)),
        }
        Status::Incomplete
    });
    ExitCode::from(status as u8)
}

#[cfg(unix)]
fn prepare_process() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    tensor_tui_formats::internal::map_files();
    tensor_tui_core::internal::task::allow_moving_threads();
    crate::signals::survive_file_size_limit();
    // glibc keeps freed blocks up to the size of the largest that it has seen freed. Otherwise it
    // would return a scan's buffers to the system after each piece, which can double a scan's time.
    const LARGEST_BUFFER: usize = 8 << 20;
    drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGEST_BUFFER)));
    // Files that can stay open are read sooner.
    let limit = getrlimit(Resource::Nofile);
    // macOS refuses a limit above `OPEN_MAX`, even where its hard limit is none.
    const OPEN_MAX: u64 = 10_240;
    if setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).is_err() {
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit { current: limit.current.max(Some(OPEN_MAX)), ..limit },
        );
    }
}

fn run(cli: Cli) -> Result<Status> {
    let output = Output::new(cli.json, cli.color);
    let Some(command) = cli.command else {
        #[cfg(unix)]
        return explore::files(cli.input, cli.opening, cli.against, &output);
        #[cfg(not(unix))]
        bail!("the explorer needs Unix; here, try the commands `check`, `stats` and `diff`");
    };
    if !cli.input.paths.is_empty()
        || cli.input.choice != Default::default()
        || cli.against != Default::default()
        || cli.opening != Default::default()
    {
        bail!("put the command first, as in `tensor-tui check FILE --check nan`");
    }
    match command {
        #[cfg(unix)]
        Command::Demo(opening) => explore::demo(opening, &output),
        #[cfg(unix)]
        Command::Attach(command) => attach::run(&command, &output),
        Command::Info(input) => info::run(&input, &output),
        Command::Stats(command) => {
            let (entries, unread) = command.input.open()?;
            stats::run(&entries, &unread, command.histogram, &output)
        }
        Command::Check(command) => check::run(&command, &output),
        Command::Diff(command) => diff::run(&command, &output),
        #[cfg(unix)]
        Command::Gdb(passed) => debugger::launch(Debugger::Gdb, &passed.arguments),
        #[cfg(unix)]
        Command::Lldb(passed) => debugger::launch(Debugger::Lldb, &passed.arguments),
        #[cfg(unix)]
        Command::DebuggerSetup => debugger::print_setup(&output),
        Command::CHeader(command) => c_header::run(&command, &output),
        Command::Completions { shell } => manual::completions(shell, &output),
        Command::Man => manual::man_page(&output),
        Command::Print(command) => print::run(&command, &output),
        Command::Export(command) => export::run(&command, &output),
        #[cfg(not(unix))]
        _ => bail!("this command needs Unix"),
    }
}
