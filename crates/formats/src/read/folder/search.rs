//! Finding the files below some paths, and accounting for all that is left out.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use super::run_index::{self, INDEX, Index, Listing};
use super::{FoundFile, MAX_FILES, PassedOver, has_tensor_extension};
use crate::read::fault::Fault;
use crate::read::stores;
use crate::read::zarr_node::{describes_zarr, zarr_node};
use crate::write::is_part;

/// Folders that belong to tools, and hold no tensors of the user's.
const TOOL_FOLDERS: [&str; 12] = [
    ".git",
    ".hg",
    ".svn",
    "__pycache__",
    ".github",
    ".idea",
    ".vscode",
    ".venv",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
];

#[derive(Default)]
pub(in crate::read) struct Search {
    pub found: Vec<FoundFile>,
    pub passed_over: Vec<PassedOver>,
    /// Those that plainly hold no tensors.
    pub other_files: usize,
    /// With their links resolved, so that none is searched twice.
    searched: HashSet<PathBuf>,
    /// Folders to search. Links wait at the back, so that a folder goes by its own name if it can.
    pending: VecDeque<PathBuf>,
    /// The lines of indexes whose files have not been met yet.
    listed: HashMap<PathBuf, Listing>,
}

impl Search {
    /// Adds a file, or what a folder holds at any depth.
    pub fn add(&mut self, path: &Path) -> Result<(), Fault> {
        let is_index = path.file_name().is_some_and(|name| name == INDEX) && path.is_file();
        if let Some(store) = stores::holding(path) {
            self.found.push(FoundFile { is_named: true, ..FoundFile::at(store, None) });
            return Ok(());
        }
        if !is_index && !path.is_dir() {
            self.found.push(FoundFile { is_named: true, ..FoundFile::at(path.into(), None) });
            return Ok(());
        }
        let top = if is_index { path.with_file_name(".") } else { path.into() };
        fs::read_dir(&top)?;
        let real_top = top.canonicalize()?;
        self.pending.push_back(top.clone());
        while let Some(folder) = self.pending.pop_front() {
            self.search(&folder, &real_top).map_err(|fault| match folder.strip_prefix(&top) {
                Ok(inner) if folder != top => fault.within(inner.display()),
                _ => fault,
            })?;
        }
        let missing = self.listed.drain().map(|(path, listing)| FoundFile::at(path, Some(listing)));
        self.found.extend(missing);
        self.require_room()
    }

    /// Files named one by one, as by a shell's `run/*.npy`, are in their folder's index too.
    pub fn list_named_files(&mut self, folder: &Path) {
        if !self.found.iter().any(|file| file.is_named) {
            return;
        }
        let unusable =
            |fault: Fault| Index { problem: Some(fault.to_string()), ..Index::default() };
        let index = run_index::read(folder).unwrap_or_else(unusable);
        // The order of one file does not depend on it.
        if let Some(problem) = index.problem
            && self.found.len() > 1
        {
            self.pass_over(&folder.join(INDEX), problem);
        }
        let mut listed: HashMap<_, _> = index
            .listings
            .into_iter()
            .map(|listing| (folder.join(&listing.file), listing))
            .collect();
        for file in self.found.iter_mut().filter(|file| file.is_named) {
            file.listing =
                std::path::absolute(&file.path).ok().and_then(|path| listed.remove(&path));
        }
    }

    /// Keeps the most telling of the paths that lead to one file. What an index lists always stays.
    pub fn drop_repeats(&mut self) {
        self.found.sort_by_cached_key(|file| {
            let is_link = file.real.file_name() != file.path.file_name();
            (
                file.listing.is_none(),
                !file.is_named,
                file.path.extension().is_none(),
                is_link,
                file.path.clone(),
            )
        });
        let mut files = HashSet::new();
        let mut paths = HashSet::new();
        self.found.retain(|file| {
            let is_new = files.insert(file.real.clone());
            let is_new_step = file
                .listing
                .as_ref()
                .is_some_and(|listing| paths.insert((file.real.clone(), listing.name.clone())));
            is_new || is_new_step
        });
    }

    pub fn pass_over(&mut self, path: &Path, reason: impl Into<String>) {
        self.passed_over.push(PassedOver { path: path.into(), reason: reason.into() });
    }

    fn require_room(&self) -> Result<(), Fault> {
        let met = self.found.len() + self.passed_over.len() + self.other_files;
        if met.max(self.searched.len() + self.pending.len()) > MAX_FILES {
            return Err(Fault::OverLimit(format!(
                "it holds more than {MAX_FILES} files, the limit"
            )));
        }
        Ok(())
    }

    fn search(&mut self, folder: &Path, real_top: &Path) -> Result<(), Fault> {
        let (Ok(real), Ok(children)) = (folder.canonicalize(), fs::read_dir(folder)) else {
            // Opening it fails too, so it is listed as unreadable.
            self.found.push(FoundFile::at(folder.into(), None));
            return Ok(());
        };
        if !self.searched.insert(real.clone()) {
            return Ok(());
        }
        if real != real_top && real_top.starts_with(&real) {
            self.pass_over(folder, "it links to a folder above the one that was opened");
            return Ok(());
        }
        let zarr = zarr_node(folder);
        // A Zarr group lists the nodes below it.
        let is_in_group = || real != real_top && folder.parent().and_then(zarr_node).is_some();
        if (zarr.is_some() && !is_in_group()) || stores::is_checkpoint(folder) {
            self.found.push(FoundFile::at(folder.into(), None));
        }
        if zarr.is_some_and(|node| node.is_array) {
            return Ok(());
        }
        let mut index = run_index::read(folder)?;
        if let Some(problem) = index.problem.take() {
            self.pass_over(&folder.join(INDEX), problem);
        }
        let mut listed_folders = HashSet::new();
        for listing in index.listings.drain(..) {
            let path = folder.join(&listing.file);
            listed_folders.extend(
                listing
                    .file
                    .parent()
                    .and_then(|parent| parent.iter().find(|part| *part != "."))
                    .map(|part| folder.join(part)),
            );
            self.listed.insert(path, listing);
        }
        for child in children {
            let child = child?;
            let kind = child.file_type()?;
            let path = child.path();
            if !(kind.is_dir() || (kind.is_symlink() && path.is_dir())) {
                self.meet_file(&child, &real);
            } else if listed_folders.contains(&path) || self.admits_folder(&path, &index) {
                if kind.is_symlink() {
                    self.pending.push_back(path);
                } else {
                    self.pending.push_front(path);
                }
            }
            self.require_room()?;
        }
        Ok(())
    }

    /// Accounts for a subfolder that is not to be searched. Those of a run hold other runs.
    fn admits_folder(&mut self, path: &Path, parent: &Index) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_own_rank = || {
            name.starts_with("rank-")
                && parent.run_id.is_some()
                && run_index::read(path).is_ok_and(|index| index.run_id == parent.run_id)
        };
        if TOOL_FOLDERS.contains(&&*name) || is_download_cache(path) {
            self.other_files += 1;
        } else if name.starts_with('.') {
            self.pass_over(path, "it is hidden; name it to open it");
        } else if !parent.is_run || is_own_rank() {
            return true;
        } else if name.starts_with("previous-") {
            self.pass_over(path, "it holds an earlier run; name it to open it");
        } else {
            self.pass_over(
                path,
                format!(
                    "{INDEX} does not list it, so it is no part of this run; name it to open it"
                ),
            );
        }
        false
    }

    fn meet_file(&mut self, child: &DirEntry, real_folder: &Path) {
        let path = child.path();
        let name = child.file_name();
        let text = name.to_string_lossy();
        let listing = self.listed.remove(&path);
        if listing.is_none() && describes_zarr(&text) && path.is_file() {
            return;
        }
        if listing.is_none() && text.starts_with('.') {
            // macOS keeps a file's attributes in a twin that starts with `._`.
            if has_tensor_extension(&path) && !text.starts_with("._") {
                self.pass_over(&path, "it is hidden; name it to open it");
            } else if is_part(&text) {
                self.pass_over(&path, "it is a file whose writing has not finished");
            } else {
                self.other_files += 1;
            }
        } else if child.file_type().is_ok_and(|kind| kind.is_file()) {
            if name != INDEX {
                self.found.push(FoundFile {
                    path,
                    real: real_folder.join(&name),
                    is_named: false,
                    listing,
                });
            }
        } else if listing.is_none() && !path.is_file() && path.exists() {
            self.pass_over(&path, "it is a pipe, a socket or a device");
        } else if name != INDEX {
            self.found.push(FoundFile::at(path, listing));
        }
    }
}

/// Hugging Face leaves a `.cache` beside each download. Any other may hold a program's own tensors.
fn is_download_cache(folder: &Path) -> bool {
    let is_theirs = |child: std::io::Result<DirEntry>| {
        child.is_ok_and(|child| child.file_name() == "huggingface")
    };
    folder.ends_with(".cache")
        && fs::read_dir(folder).is_ok_and(|mut children| children.all(is_theirs))
}
