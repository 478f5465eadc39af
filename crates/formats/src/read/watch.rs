use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder::{INDEX, MAX_FILES};
use super::paths::resolved;
use super::stamp::Stamp;

/// Notices when files are rewritten, replaced or removed.
///
/// It asks the file system each time, which also works where change events do not, as on NFS.
#[derive(Debug)]
pub struct Watch {
    /// The paths that were given, and their run indexes. They are asked about at every look.
    roots: Vec<Stamped>,
    /// What the folders among them hold, at any depth. These take turns.
    children: Vec<Stamped>,
    next_child: usize,
}

type Stamped = (PathBuf, Option<Stamp>);

/// It keeps the cost of idling the same for a folder of any size.
const CHILDREN_PER_LOOK: usize = 256;

impl Watch {
    /// Starts from the present state of some files and folders. Make it before opening them, to miss no change.
    pub fn new(paths: &[impl AsRef<Path>]) -> Self {
        let with_index = |path: &Path| [Some(path.into()), path.is_dir().then(|| path.join(INDEX))];
        Self::of(paths.iter().flat_map(|path| with_index(path.as_ref())).flatten().collect())
    }

    fn of(roots: Vec<PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = Stamp::at(&path);
            (path, stamp)
        };
        let roots: Vec<_> = roots.into_iter().map(stamped).collect();
        let children = children_of(&roots).into_iter().map(stamped).collect();
        Self { roots, children, next_child: 0 }
    }

    /// Whether it has noticed a change. In a large folder that can take several calls.
    pub fn changed(&mut self) -> bool {
        let end = self.children.len().min(self.next_child + CHILDREN_PER_LOOK);
        let ends_round = end == self.children.len();
        let mut asked = self.roots.iter().chain(&self.children[self.next_child..end]);
        // A folder's time is too coarse to show every new file.
        let has_changed = asked.any(|(path, stamp)| Stamp::at(path) != *stamp)
            || (ends_round && children_of(&self.roots).len() != end);
        self.next_child = if ends_round { 0 } else { end };
        if has_changed {
            *self = Self::of(self.roots.drain(..).map(|root| root.0).collect());
        }
        has_changed
    }
}

/// Like opening, it passes over hidden files and the earlier runs of a run, and follows links.
fn children_of(roots: &[Stamped]) -> Vec<PathBuf> {
    let mut folders: Vec<_> = roots.iter().map(|root| root.0.clone()).collect();
    let tops: Vec<_> =
        folders.iter().filter(|root| root.is_dir()).map(|root| resolved(root)).collect();
    let mut children = Vec::new();
    let mut searched = HashSet::new();
    while let Some(folder) = folders.pop() {
        let Ok(listing) = folder.read_dir() else { continue };
        let real = resolved(&folder);
        let is_above = !tops.contains(&real) && tops.iter().any(|top| top.starts_with(&real));
        if is_above || !searched.insert(real) {
            continue;
        }
        let is_run = folder.join(INDEX).exists();
        for child in listing.flatten().take(MAX_FILES - children.len()) {
            let path = child.path();
            let name = child.file_name();
            let name = name.to_string_lossy();
            let is_folder = child
                .file_type()
                .is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && path.is_dir()));
            if name.starts_with('.') || (is_folder && is_run && name.starts_with("previous-")) {
                continue;
            }
            if is_folder {
                folders.push(path.clone());
            }
            children.push(path);
        }
    }
    children
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_file_of_a_large_folder_gets_its_turn() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("deep")).unwrap();
        let names = (0..2 * CHILDREN_PER_LOOK).map(|nth| nth.to_string()).chain(["deep/x".into()]);
        let files: Vec<_> = names.map(|name| folder.path().join(name)).collect();
        files.iter().for_each(|file| fs::write(file, "old").unwrap());
        let mut watch = Watch::new(&[folder.path()]);
        let mut changes_in_a_round = || (0..3).filter(|_| watch.changed()).count();
        assert_eq!(changes_in_a_round(), 0);
        for file in files.iter().rev().step_by(40) {
            fs::write(file, "longer").unwrap();
            assert_eq!(changes_in_a_round(), 1, "{}", file.display());
        }
        fs::write(folder.path().join("deep/new"), "").unwrap();
        assert_eq!(changes_in_a_round(), 1);
    }
}
