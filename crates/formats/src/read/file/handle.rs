//! Access to more files than a process may hold open.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tensor_tui_core::{Error, Result};

use crate::read::stamp::Stamp;

static KEPT_OPEN: AtomicUsize = AtomicUsize::new(0);

pub(super) enum Handle {
    Open(File),
    /// Opened again for each use. The path is absolute.
    Closed(PathBuf),
}

impl Handle {
    /// A file with no path stays open in any case.
    pub fn new(file: File, path: Option<&Path>) -> Self {
        let is_one_too_many = KEPT_OPEN.load(Relaxed) >= most_kept_open();
        let to_reopen = if is_one_too_many { path } else { None };
        match to_reopen.and_then(|path| std::path::absolute(path).ok()) {
            Some(path) => Self::Closed(path),
            None => {
                KEPT_OPEN.fetch_add(1, Relaxed);
                Self::Open(file)
            }
        }
    }

    /// `stamp` tells the file from another that has taken its path.
    pub fn with<T>(&self, stamp: Stamp, work: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        match self {
            Self::Open(file) => work(file),
            Self::Closed(path) => {
                let file = open(path).map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => Error::Changed,
                    _ => Error::Read(error.to_string()),
                })?;
                confirm(&file, stamp).and_then(|()| work(&file))
            }
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Self::Open(_) = self {
            KEPT_OPEN.fetch_sub(1, Relaxed);
        }
    }
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // Opening a named pipe would wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    options.read(true).open(path)
}

pub(super) fn confirm(file: &File, stamp: Stamp) -> Result<()> {
    let metadata = file.metadata().map_err(|error| Error::Read(error.to_string()))?;
    (Stamp::of(&metadata) == stamp).then_some(()).ok_or(Error::Changed)
}

#[cfg(unix)]
fn most_kept_open() -> usize {
    use rustix::process::{Resource, getrlimit};
    static MOST: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        share_of_limit(getrlimit(Resource::Nofile).current, cfg!(target_vendor = "apple"))
    });
    *MOST
}

/// Half of the process's limit, which leaves the rest to everything else. `None` is no limit.
#[cfg(unix)]
fn share_of_limit(limit: Option<u64>, is_macos: bool) -> usize {
    // macOS also enforces `kern.maxfilesperproc`, whatever the limit says. This is its least default.
    const MOST_ON_MACOS: u64 = 10_240;
    let limit = limit.unwrap_or(u64::MAX).min(if is_macos { MOST_ON_MACOS } else { u64::MAX });
    usize::try_from(limit / 2).unwrap_or(usize::MAX)
}

#[cfg(not(unix))]
fn most_kept_open() -> usize {
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn macos_has_a_limit_even_where_it_reports_none() {
        assert_eq!(
            [None, Some(1 << 20), Some(256)].map(|limit| share_of_limit(limit, true)),
            [5120, 5120, 128]
        );
        assert_eq!(share_of_limit(Some(1 << 20), false), 1 << 19);
    }

    #[test]
    fn a_closed_file_that_was_replaced_or_removed_has_changed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let stamp = Stamp::of(&file.as_file().metadata().unwrap());
        let handle = Handle::Closed(file.path().into());
        assert_eq!(handle.with(stamp, |_| Ok(())), Ok(()));
        std::fs::write(&file, "other").unwrap();
        assert_eq!(handle.with(stamp, |_| Ok(())), Err(Error::Changed));
        drop(file);
        assert_eq!(handle.with(stamp, |_| Ok(())), Err(Error::Changed));
    }
}
