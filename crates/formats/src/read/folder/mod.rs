//! The files that some paths stand for, and their order.

mod run_index;
mod search;

use std::path::{Path, PathBuf};

use super::Order;
use super::names::natural_key;
use super::paths::{has_extension, resolved};
pub(super) use run_index::{INDEX, Listing};
pub(super) use search::Search;

pub(super) const MAX_FILES: usize = 500_000;

/// A file or a subfolder that may hold tensors, and was not read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// It starts with the path that was opened.
    pub path: PathBuf,
    /// A sentence for people.
    pub reason: String,
}

pub(super) struct FoundFile {
    pub path: PathBuf,
    /// With its links resolved.
    pub real: PathBuf,
    /// Whether the user named this very file.
    pub is_named: bool,
    pub listing: Option<Listing>,
}

impl FoundFile {
    fn at(path: PathBuf, listing: Option<Listing>) -> Self {
        Self { real: resolved(&path), path, is_named: false, listing }
    }
}

/// Such a file counts as unreadable if it is in no format that is read.
pub(super) fn has_tensor_extension(path: &Path) -> bool {
    const EXTENSIONS: [&str; 7] = ["npy", "npz", "safetensors", "gguf", "pt", "pth", "ckpt"];
    has_extension(path, &EXTENSIONS)
}

/// By the run index where there is one, then by modification time, then by name.
pub(super) fn sort(found: &mut [FoundFile], only_by_time: bool) -> Order {
    let is_indexed = !only_by_time && found.iter().any(|file| file.listing.is_some());
    found.sort_by_cached_key(|file| {
        let listed = if is_indexed { file.listing.as_ref() } else { None };
        let place = listed
            .map(|listing| (natural_key(&listing.folder.join("").to_string_lossy()), listing.line));
        let modified = if listed.is_some() {
            None
        } else {
            file.path.metadata().and_then(|m| m.modified()).ok()
        };
        (place.is_none(), place, modified, natural_key(&file.path.to_string_lossy()))
    });
    if is_indexed { Order::RunIndex } else { Order::Time }
}
