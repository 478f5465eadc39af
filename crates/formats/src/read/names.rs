//! The names of tensors: how they are joined, and how they sort.

use super::Entry;

pub(super) fn joined(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.into() } else { format!("{outer}.{inner}") }
}

pub(super) fn sort_by_name(entries: &mut [Entry]) {
    entries.sort_by_cached_key(|entry| natural_key(entry.name()));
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
