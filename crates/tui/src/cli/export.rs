use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use tensor_tui_core::Tensor;
use tensor_tui_formats::{Entry, Existing, Unreadable, write_atomically};

use super::args::ExportCommand;
use super::interruption::Interruption;
use super::output::Output;
use super::progress::Progress;
use super::select::{only, place_of, tensor_of};
use super::status::Status;
use super::survey::warn_of_note;
use crate::export::{Format, Look, refuse_input};
use crate::text::warn;

const MOST_WARNINGS: usize = 8;

pub fn run(command: &ExportCommand, output: &Output) -> Result<Status> {
    let path = &command.output;
    let (entries, unread) = command.input.open()?;
    unread.warn();
    let files = entries.iter().filter_map(|entry| entry.file().map(PathBuf::from));
    let mut inputs: Vec<_> = command.input.paths.iter().cloned().chain(files).collect();
    inputs.dedup();
    if path.as_os_str() == "-" {
        return write_to_stdout(&entries, command.format.unwrap_or(Format::Npy), output);
    }
    let format = match command.format {
        Some(format) => refuse_input(path, inputs.iter().map(PathBuf::as_path)).map(|()| format)?,
        None => Format::for_output(path, &inputs)?,
    };
    let is_csv = format == Format::Csv;
    let tensors = chosen(&entries, format)?;
    let size =
        |(_, tensor): &(_, &Tensor<'_>)| if is_csv { tensor.len() } else { tensor.size_in_bytes() };

    let interruption = Interruption::hold_off()?;
    let existing = if command.force { Existing::Replace } else { Existing::Keep };
    let written = write_atomically(path, existing, |out| {
        let progress = Progress::new(tensors.iter().map(size).fold(0, usize::saturating_add));
        let mut out =
            Metered { out, is_csv, done: 0, unchecked: 0, progress, interruption: &interruption };
        interruption.cancelling(|| format.write(&tensors, &Look::default(), &mut out))?;
        out.flush()
    });
    interruption.let_through();
    if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        bail!("{}: the file exists; add --force to replace it", path.display());
    }
    written.with_context(|| format!("{}: could not be written", path.display()))?;
    warn_of_lost_dtypes(&tensors, format, &path.display().to_string());
    Ok(Status::Clean)
}

fn write_to_stdout(entries: &[Entry], format: Format, output: &Output) -> Result<Status> {
    if format != Format::Csv && io::stdout().is_terminal() {
        bail!(
            "binary data would garble the terminal; send it to a pipe or a file, or add --format csv"
        );
    }
    let tensors = chosen(entries, format)?;
    output.write(|out| format.write(&tensors, &Look::default(), out))?;
    warn_of_lost_dtypes(&tensors, format, "it");
    Ok(Status::Clean)
}

fn warn_of_lost_dtypes(tensors: &[(&str, &Tensor<'_>)], format: Format, file: &str) {
    let is_for_numpy = matches!(format, Format::Npy | Format::Npz);
    let unnamed = tensors.iter().filter(|(_, tensor)| is_for_numpy && loses_its_name(tensor));
    for (name, tensor) in unnamed.take(MOST_WARNINGS) {
        let dtype = tensor.dtype();
        let which = if tensors.len() > 1 { format!("-t {name} ") } else { String::new() };
        warn(&format!("NumPy has no {dtype}: open {file} with {which}--dtype {dtype}"));
    }
}

/// An archive leaves out what holds no values, but never numbers that could not be read.
fn chosen(entries: &[Entry], format: Format) -> Result<Vec<(&str, &Tensor<'static>)>> {
    if format != Format::Npz {
        only(entries).map_err(|error| anyhow!("{error}; an .npz holds several"))?;
    }
    let mut tensors = Vec::new();
    for entry in entries {
        match entry.tensor() {
            Err(why @ Unreadable::NotNumbers(_)) if entries.len() > 1 => {
                warn(&format!("skipped {}: {why}", place_of(entry)))
            }
            _ => tensors.push((entry.name(), tensor_of(entry)?)),
        }
        warn_of_note(entry);
    }
    Ok(tensors)
}

fn loses_its_name(tensor: &Tensor<'_>) -> bool {
    tensor.dtype().is_float() && tensor.dtype().size() == 1
}

/// Shows progress, and fails once a signal has asked the process to end.
struct Metered<'a> {
    out: &'a mut dyn Write,
    is_csv: bool,
    /// In values for CSV, and otherwise in bytes.
    done: usize,
    unchecked: usize,
    progress: Progress,
    interruption: &'a Interruption,
}

impl Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        let separators = || bytes.iter().filter(|byte| b",\n".contains(byte)).count();
        self.done += if self.is_csv { separators() } else { bytes.len() };
        self.unchecked += bytes.len();
        if self.unchecked > 1 << 20 {
            self.unchecked = 0;
            self.progress.set(self.done);
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.interruption.has_come() {
            Err(io::Error::other("interrupted"))
        } else {
            self.out.flush()
        }
    }
}
