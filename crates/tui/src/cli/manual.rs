//! Shell completions and the man page, both made from the flags' own descriptions.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use super::output::Output;
use super::status::Status;

const FILES: &str = "\
.SH FILES
The explorer reads its settings from ~/.config/tensor\\-tui/settings.toml, or from under $XDG_CONFIG_HOME.";

pub fn completions(shell: Shell, output: &Output) -> Result<Status> {
    // The generator panics if a write fails, so it never sees the pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tensor-tui", &mut script);
    output.write(|out| out.write_all(&script))?;
    Ok(Status::Clean)
}

pub fn man_page(output: &Output) -> Result<Status> {
    let mut page = Vec::new();
    write_page(Cli::command().disable_help_subcommand(true), &mut page)?;
    output.write(|out| out.write_all(&page))?;
    Ok(Status::Clean)
}

/// One page for all the commands, since nothing installs a page for each.
fn write_page(mut root: Command, out: &mut Vec<u8>) -> io::Result<()> {
    root.build();
    let man = Man::new(root.clone());
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    man.render_options_section(out)?;
    for command in root.get_subcommands() {
        let man = Man::new(command.clone());
        let mut section = Vec::new();
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        writeln!(out, ".SH {}", command.get_name().to_uppercase())?;
        for line in String::from_utf8_lossy(&section).lines() {
            writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    let closing = root.get_after_help().map(ToString::to_string).unwrap_or_default();
    let closing = closing.trim_start_matches("Examples:\n").replace('-', "\\-");
    let (examples, status) = closing.split_once("\n\nExit status: ").unwrap_or((&closing, ""));
    writeln!(out, ".SH EXAMPLES\n.nf\n{examples}\n.fi\n.SH EXIT STATUS\n{status}\n{FILES}")
}
