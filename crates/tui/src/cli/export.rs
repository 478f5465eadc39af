use std::ffi::c_int;
use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use tensor_tui_core::Tensor;
use tensor_tui_formats::{Existing, write_atomically};

use super::Outcome;
use super::args::ExportCommand;
use super::output::warn;
use super::progress::Progress;
use super::select::{only, tensor_of};
use super::survey::warn_of_note;
use crate::export::{Format, Look};
use crate::signals::{self, Caught};

pub fn run(command: &ExportCommand) -> Result<Outcome> {
    let path = &command.output;
    let format = Format::for_output(path, &command.input.paths)?;
    let is_csv = format == Format::Csv;
    let entries = command.input.open()?;
    let entry = only(&entries)?;
    let tensor = tensor_of(entry)?;
    warn_of_note(entry);

    // Held off until the partial file has been removed.
    let caught = Caught::new(&signals::FATAL)?;
    let mut signal = None;
    let existing = if command.force { Existing::Replace } else { Existing::Keep };
    let written = write_atomically(path, existing, |out| {
        let progress = Progress::new(if is_csv { tensor.len() } else { tensor.size_in_bytes() });
        let (caught, signal) = (&caught, &mut signal);
        let mut out = Metered { out, is_csv, done: 0, unchecked: 0, progress, caught, signal };
        format.write(tensor, &Look::default(), &mut out)
    });
    if let Some(signal) = signal {
        caught.pass_on(signal);
    }
    if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        bail!("{}: the file exists; add --force to replace it", path.display());
    }
    written.with_context(|| format!("{}: could not be written", path.display()))?;
    if format == Format::Npy && loses_its_name(tensor) {
        let dtype = tensor.dtype();
        warn(&format!("NumPy has no {dtype}: open {} with --dtype {dtype}", path.display()));
    }
    Ok(Outcome::Clean)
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
    caught: &'a Caught,
    signal: &'a mut Option<c_int>,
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
            *self.signal = self.caught.take().pop();
        }
        self.signal.map_or(Ok(bytes.len()), |_| Err(io::Error::other("interrupted")))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
