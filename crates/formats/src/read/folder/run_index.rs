use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use serde_json::Value;
use tensor_tui_core::DType;

pub(in crate::read) const INDEX: &str = "run.jsonl";
const MAX_INDEX_BYTES: u64 = 256 << 20;

/// One line of a run's index.
pub(in crate::read) struct Listing {
    pub place: usize,
    pub name: String,
    pub file: String,
    pub dtype: Option<DType>,
}

/// Nothing if the folder has no index of ours.
pub(super) fn read(folder: &Path) -> Result<Vec<Listing>, String> {
    let (path, mut bytes) = (folder.join(INDEX), Vec::new());
    if path.is_file() {
        let read =
            File::open(&path).and_then(|file| file.take(MAX_INDEX_BYTES).read_to_end(&mut bytes));
        if read.map_err(|error| format!("{INDEX}: {error}"))? as u64 == MAX_INDEX_BYTES {
            return Err(format!("{INDEX} is larger than {MAX_INDEX_BYTES} bytes"));
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = (1..)
        .zip(text.trim_start_matches('\u{feff}').split_inclusive('\n'))
        .filter(|line| !line.1.trim().is_empty());
    let header: Option<Value> = lines.next().and_then(|line| serde_json::from_str(line.1).ok());
    match header.as_ref().and_then(|header| header.get("tensor_tui_run")) {
        None => return Ok(Vec::new()),
        Some(version) if version != 1 => {
            return Err(format!("{INDEX} has version {version}; update tensor-tui"));
        }
        Some(_) => {}
    }
    let mut listings = Vec::new();
    for (place, line) in lines {
        match parse(place, line) {
            Some(listing) => listings.push(listing),
            // Its writer has not finished it yet.
            None if !line.ends_with('\n') => {}
            None => {
                return Err(format!(
                    "line {place} of {INDEX} needs a \"name\", and a \"file\" within the folder"
                ));
            }
        }
    }
    Ok(listings)
}

fn parse(place: usize, line: &str) -> Option<Listing> {
    let line: Value = serde_json::from_str(line).ok()?;
    let is_inside = |file: &&str| {
        Path::new(file)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    let (name, file) =
        (line["name"].as_str()?.into(), line["file"].as_str().filter(is_inside)?.into());
    Some(Listing {
        place,
        name,
        file,
        dtype: line["dtype"].as_str().and_then(|name| name.parse().ok()),
    })
}
