use std::io::{self, BufWriter, Write};
use std::path::Path;

/// What to do when the file to be written exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// Fail with [`io::ErrorKind::AlreadyExists`].
    Keep,
    /// Put the new file in its place.
    Replace,
}

/// Writes a file that appears whole or not at all.
pub fn write_atomically(
    path: &Path,
    existing: Existing,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if existing == Existing::Keep && path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Made by `File` so that it gets the usual permissions, and its errors name no temporary path.
    let mut partial = tempfile::Builder::new()
        .prefix(".tensor-tui-")
        .suffix(".part")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    let mut out = BufWriter::with_capacity(64 << 10, partial.as_file_mut());
    write(&mut out)?;
    out.into_inner()?;
    match existing {
        Existing::Keep => partial.persist_noclobber(path)?,
        Existing::Replace => partial.persist(path)?,
    };
    Ok(())
}
