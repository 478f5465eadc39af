use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Notices when files are rewritten, replaced or removed.
///
/// It asks the file system each time, which also works where change events do not, as on NFS.
#[derive(Debug)]
pub struct Watch(Vec<(PathBuf, Option<Stamp>)>);

impl Watch {
    /// Starts from the files' present state. Make it before opening them, to miss no change.
    pub fn new(paths: &[impl AsRef<Path>]) -> Self {
        Self(paths.iter().map(|path| (path.as_ref().into(), Stamp::at(path.as_ref()))).collect())
    }

    /// Whether any file changed since the last call.
    pub fn changed(&mut self) -> bool {
        let mut changed = false;
        for (path, stamp) in &mut self.0 {
            changed |= std::mem::replace(stamp, Stamp::at(path)) != *stamp;
        }
        changed
    }
}

/// What tells one version of a file from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self { len: metadata.len(), modified: metadata.modified().ok(), inode }
    }

    fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }
}
