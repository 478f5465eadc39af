use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Notices when files are rewritten, replaced or removed.
///
/// It asks the file system each time, which also works where change events do not, as on NFS.
#[derive(Debug)]
pub struct Watch {
    paths: Vec<PathBuf>,
    stamps: Vec<Option<Stamp>>,
}

/// In a larger folder, only new and removed files and the run index are noticed.
const MOST_CHILDREN: usize = 256;

impl Watch {
    /// Starts from the present state of some files and folders. Make it before opening them, to miss no change.
    pub fn new(paths: &[impl AsRef<Path>]) -> Self {
        let mut watch = Self {
            paths: paths.iter().map(|path| path.as_ref().into()).collect(),
            stamps: Vec::new(),
        };
        watch.changed();
        watch
    }

    /// Whether anything changed since the last call.
    pub fn changed(&mut self) -> bool {
        let mut stamps = Vec::new();
        for path in &self.paths {
            stamps.push(Stamp::at(path));
            if let Ok(children) = path.read_dir() {
                let children = children.flatten().take(MOST_CHILDREN).map(|child| child.path());
                stamps.extend(
                    children
                        .chain([path.join(super::folder::INDEX)])
                        .map(|child| Stamp::at(&child)),
                );
            }
        }
        std::mem::replace(&mut self.stamps, stamps) != self.stamps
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
