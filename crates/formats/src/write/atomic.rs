use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const PART_PREFIX: &str = ".tensor-tui-";
const PART_SUFFIX: &str = ".part";

/// What to do when the file to be written exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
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
    let fill = |file: &File| {
        // It tells `remove_stale_parts` that the writer is alive.
        let _ = file.try_lock();
        let mut out = BufWriter::with_capacity(64 << 10, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let mut hidden = tempfile::Builder::new();
    hidden.prefix(PART_PREFIX).suffix(PART_SUFFIX);
    let (file, whole) = match nameless::create(folder) {
        Some(file) => {
            fill(&file)?;
            let linked = hidden.make_in(folder, |path| nameless::link(&file, path))?;
            (file, linked.into_temp_path())
        }
        None => {
            // Made by `File` so that it gets the usual permissions, and its errors name no temporary path.
            let partial = hidden.make_in(folder, |path| File::create_new(path))?;
            fill(partial.as_file())?;
            partial.into_parts()
        }
    };
    match existing {
        Existing::Keep => whole.persist_noclobber(path)?,
        Existing::Replace => whole.persist(path)?,
    }
    // A fork may have kept the descriptor, and with it the lock.
    let _ = file.unlock();
    Ok(())
}

/// Whether a file of this name is one whose writing has not finished.
pub(crate) fn is_part(name: &str) -> bool {
    name.starts_with(PART_PREFIX) && name.ends_with(PART_SUFFIX)
}

/// Removes the unfinished files of writers that were killed.
pub fn remove_stale_parts(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_part)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// A file with no name leaves nothing behind even if the process is killed. Only some file systems have them.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
