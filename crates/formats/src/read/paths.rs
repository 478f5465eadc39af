//! What a path says by itself.

use std::path::{Component, Path, PathBuf};

pub(super) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// Upper and lower case count as the same.
pub(super) fn has_extension(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|end| endings.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether it names a file directly inside a folder.
pub(super) fn is_plain_name(name: &str) -> bool {
    Path::new(name).file_name() == Some(name.as_ref())
}

/// Whether it stays inside the folder that it is relative to, unless a link leads out.
pub(super) fn stays_within(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
