//! Writing a tensor to a file, for the `export` command and the explorer alike.

mod picture;
mod sheet;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tensor_tui_core::Tensor;
use tensor_tui_formats::{write_csv, write_npy, write_npz};

pub use picture::{LONGEST_PICTURE, Look};

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Npy,
    Npz,
    Csv,
    Png,
}

pub fn refuse_input<'a>(path: &Path, mut inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    if let Ok(out) = path.canonicalize()
        && inputs.any(|input| input.canonicalize().is_ok_and(|input| input == out))
    {
        bail!("{}: this is an input, and inputs are never modified", path.display());
    }
    Ok(())
}

impl Format {
    /// By the extension. It also refuses a path that is one of the `inputs`.
    pub fn for_output(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        refuse_input(path, inputs.iter().map(PathBuf::as_path))?;
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Self::Npy,
            Some("npz") => Self::Npz,
            Some("csv") => Self::Csv,
            Some("png") => Self::Png,
            _ => bail!(
                "{}: end the name in .npy, .npz, .csv or .png to choose a format",
                path.display()
            ),
        })
    }

    /// Only `.npz` has room for more than the first tensor.
    pub fn write(
        self,
        tensors: &[(&str, &Tensor<'_>)],
        look: &Look,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match (self, tensors) {
            (Self::Npz, _) | (_, []) => write_npz(tensors, out),
            (Self::Npy, [(_, tensor), ..]) => write_npy(tensor, out),
            (Self::Csv, [(_, tensor), ..]) => write_csv(tensor, out),
            (Self::Png, [(_, tensor), ..]) => picture::write(tensor, look, out),
        }
    }
}
