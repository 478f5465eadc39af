//! `c-header`: the header for C and C++, and the helper process that it starts.

use anyhow::Result;

use super::args::HeaderCommand;
use super::output::Output;
use super::status::Status;

/// The one file that users get, in the order in which its parts need each other.
const PARTS: [&str; 6] = [
    include_str!("../../c/tensors.h"),
    include_str!("../../c/memory.h"),
    include_str!("../../c/helper.h"),
    include_str!("../../c/calls.h"),
    include_str!("../../c/cpp.h"),
    include_str!("../../c/macros.h"),
];

pub fn run(command: &HeaderCommand, output: &Output) -> Result<Status> {
    match command.help_program {
        #[cfg(unix)]
        Some(pid) if command.detached => tensor_tui_probe::helper::serve(pid)?,
        // It is then no child of the program, but stays in its job, and so may use its terminal.
        Some(pid) => {
            let arguments = ["c-header", &format!("--help-program={pid}"), "--detached"];
            std::process::Command::new(std::env::current_exe()?).args(arguments).spawn()?;
        }
        None => output.write(|out| out.write_all(PARTS.join("\n").as_bytes()))?,
    }
    Ok(Status::Clean)
}
