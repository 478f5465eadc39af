mod entry;
mod file;
mod identify;
mod npy;
mod watch;

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

pub use entry::{Entry, Unreadable};
pub use file::map_files;
pub use watch::Watch;

use file::FileStorage;

/// Why a file could not be opened at all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct OpenError {
    path: PathBuf,
    cause: String,
}

/// Lists the tensors in some files, reading only their headers.
///
/// A tensor is named after its file's path below the files' common folder, less the extension.
/// One that cannot be read is listed with its reason.
pub fn open(paths: &[impl AsRef<Path>]) -> Result<Vec<Entry>, OpenError> {
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    let mut entries = Vec::new();
    for (path, stem) in paths.iter().zip(stems(&paths)) {
        let opened = open_file(path, &stem);
        entries.extend(opened.map_err(|cause| OpenError { path: path.into(), cause })?);
    }
    Ok(entries)
}

fn open_file(path: &Path, stem: &str) -> Result<Vec<Entry>, String> {
    let file = Arc::new(FileStorage::open(path)?);
    let start = file.read_up_to(0, 64)?;
    if npy::starts_here(&start) {
        npy::read(&file, path, stem)
    } else {
        Err(identify::refusal(&start))
    }
}

fn stems(paths: &[&Path]) -> Vec<String> {
    let absolute = paths.iter().map(|path| path::absolute(path).unwrap_or_else(|_| path.into()));
    let absolute: Vec<_> = absolute.collect();
    let mut folders = absolute.first().into_iter().flat_map(|path| path.ancestors().skip(1));
    let common = folders.find(|folder| absolute.iter().all(|path| path.starts_with(folder)));
    let relative =
        absolute.iter().map(|path| common.and_then(|c| path.strip_prefix(c).ok()).unwrap_or(path));
    relative.map(|path| path.with_extension("").to_string_lossy().into_owned()).collect()
}
