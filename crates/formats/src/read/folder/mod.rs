//! The files that some paths stand for, and their order.

mod run_index;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Order;
pub(super) use run_index::{INDEX, Listing};

pub(super) const MAX_FILES: usize = 500_000;

pub(super) struct Found {
    pub path: PathBuf,
    /// Whether the user named this very file.
    pub is_named: bool,
    pub listing: Option<Listing>,
}

/// A run's subfolders hold other runs, so only a folder with no index is searched in depth.
pub(super) fn expand(path: &Path) -> Result<Vec<Found>, String> {
    let (mut found, mut folders) = (Vec::new(), vec![path.to_owned()]);
    if path.file_name().is_some_and(|name| name == INDEX) && path.is_file() {
        folders = vec![path.with_file_name(".")];
    } else if !path.is_dir() {
        return Ok(vec![Found { path: path.into(), is_named: true, listing: None }]);
    }
    while let Some(folder) = folders.pop() {
        let listed = run_index::read(&folder)?;
        let is_run = !listed.is_empty();
        let mut listed: HashMap<_, _> =
            listed.into_iter().map(|listing| (folder.join(&listing.file), listing)).collect();
        let children = match fs::read_dir(&folder) {
            Ok(children) => children,
            Err(error) if folder == path => return Err(error.to_string()),
            // Opening it fails too, so it is listed as unreadable.
            Err(_) => {
                found.push(Found { path: folder, is_named: false, listing: None });
                continue;
            }
        };
        for child in children {
            if found.len() > MAX_FILES {
                break;
            }
            let child = child.map_err(|error| error.to_string())?;
            let path = child.path();
            if child.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            let kind = child.file_type().map_err(|error| error.to_string())?;
            if kind.is_dir() {
                folders.extend((!is_run).then_some(path));
            } else if kind.is_file() || path.is_file() || !path.exists() {
                found.push(Found { listing: listed.remove(&path), path, is_named: false });
            }
        }
        found.extend(listed.into_iter().map(|(path, listing)| Found {
            path,
            is_named: false,
            listing: Some(listing),
        }));
        if found.len() > MAX_FILES {
            return Err(format!("it holds more than {MAX_FILES} files, the limit"));
        }
    }
    Ok(found)
}

/// By the run index where there is one, then by modification time, then by name.
pub(super) fn sort(found: &mut [Found], root: &Path, only_by_time: bool) -> Order {
    // Files named one by one, as by a shell's `run/*.npy`, are in their folder's index too.
    if found.iter().any(|file| file.is_named) {
        let listed = run_index::read(root).unwrap_or_default().into_iter();
        let mut listed: HashMap<_, _> =
            listed.map(|listing| (root.join(&listing.file), listing)).collect();
        for file in found.iter_mut().filter(|file| file.is_named) {
            file.listing =
                std::path::absolute(&file.path).ok().and_then(|path| listed.remove(&path));
        }
    }
    let is_indexed = !only_by_time && found.iter().any(|file| file.listing.is_some());
    found.sort_by_cached_key(|file| {
        let listed = file.listing.as_ref().filter(|_| is_indexed);
        let place = listed.map(|listing| {
            (natural_key(&file.path.with_file_name("").to_string_lossy()), listing.place)
        });
        let modified = if listed.is_some() {
            None
        } else {
            file.path.metadata().and_then(|m| m.modified()).ok()
        };
        (place.is_none(), place, modified, natural_key(&file.path.to_string_lossy()))
    });
    if is_indexed { Order::RunIndex } else { Order::Time }
}

/// A key that sorts `layer2` before `layer10`.
pub fn natural_key(name: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(name.len() + 12);
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
            key.extend(
                [b'0', digits.len().min(255) as u8].iter().chain(digits).chain(&[run.len() as u8]),
            );
        } else {
            key.extend(run);
        }
    }
    key
}
