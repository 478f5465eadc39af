//! The arrays in a zip archive.

use super::budget::Budget;
use super::fault::Fault;
use super::zip::Members;
use super::{Contents, Entry, Unreadable, foreign, npy};

pub(super) fn read(members: &Members) -> Result<Contents, Fault> {
    let mut entries = Vec::new();
    let mut metadata = Vec::new();
    let mut budget = Budget::default();
    // Members that are not arrays, and may hold numbers all the same.
    let mut others = Vec::new();
    for (name, member) in members {
        let stem = name.strip_suffix(".npy");
        let read = member.clone().and_then(|member| {
            if npy::starts_here(&member.read_up_to(0, 6)?) {
                let inside = npy::read(&member, &mut budget)?;
                let stem = stem.unwrap_or(name);
                budget.spend(stem.len() * inside.metadata.len())?;
                metadata.extend(
                    inside
                        .metadata
                        .into_iter()
                        .map(|(key, value)| (format!("{stem}.{key}"), value)),
                );
                Ok(inside.entries)
            } else {
                Err(Fault::Unsupported("it is not an .npy array".into()))
            }
        });
        budget.spend(name.len() * read.as_ref().map_or(1, Vec::len))?;
        let arrays = read.unwrap_or_else(|why| {
            if stem.is_some() {
                return vec![Entry::unreadable("", why.into())];
            }
            let start = member.as_ref().ok().and_then(|member| member.read_up_to(0, 256).ok());
            let fault = start.map(|start| foreign::describe(name.as_ref(), &start));
            let is_plain = name.ends_with('/')
                || name.starts_with("__MACOSX/")
                || matches!(fault, Some(Fault::NoTensors(_)));
            if !is_plain {
                others.push(Entry::unreadable(name, Unreadable::NotNumbers(why.to_string())));
            }
            Vec::new()
        });
        entries.extend(arrays.into_iter().map(|entry| entry.nested_in(stem.unwrap_or(name))));
    }
    if entries.is_empty() && !members.is_empty() {
        return Err(foreign::describe_archive(members.iter().map(|member| member.0.as_str())));
    }
    entries.extend(others);
    Ok(Contents { entries, metadata, is_in_order: true, ..Contents::default() })
}
