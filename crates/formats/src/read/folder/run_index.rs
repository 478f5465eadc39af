use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use serde::Deserialize;
use tensor_tui_core::DType;

use super::MAX_FILES;
use crate::read::budget::require_short;

pub(in crate::read) const INDEX: &str = "run.jsonl";
const MAX_INDEX_BYTES: u64 = 256 << 20;

/// One line of a run's index.
pub(in crate::read) struct Listing {
    pub place: usize,
    pub name: String,
    pub file: String,
    pub dtype: Option<DType>,
}

#[derive(Deserialize)]
struct Header {
    tensor_tui_run: u64,
}

#[derive(Deserialize)]
struct Line {
    name: String,
    file: String,
    dtype: Option<String>,
}

/// Nothing if the folder has no index, or one of some other program's.
pub(super) fn read(folder: &Path) -> Result<Vec<Listing>, String> {
    let (path, mut bytes) = (folder.join(INDEX), Vec::new());
    if path.is_file() {
        let read = File::open(&path)
            .and_then(|file| file.take(MAX_INDEX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| format!("{INDEX}: {error}"))? as u64 > MAX_INDEX_BYTES {
            return Err(format!("{INDEX} is larger than {MAX_INDEX_BYTES} bytes, the limit"));
        }
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let numbered = (1..).zip(text.split_inclusive(|byte| *byte == b'\n'));
    let mut lines = numbered.filter(|line| !line.1.trim_ascii().is_empty()).peekable();
    let first = lines.peek().map_or(&[][..], |line| line.1);
    match serde_json::from_slice(first) {
        Ok(Header { tensor_tui_run: 1 }) => drop(lines.next()),
        Ok(Header { tensor_tui_run: version }) => {
            return Err(format!("{INDEX} has version {version}; update tensor-tui"));
        }
        // Whoever writes one by hand may leave the header out.
        Err(_) if parse(1, first).is_ok_and(|listing| folder.join(listing.file).is_file()) => {}
        Err(_) => return Ok(Vec::new()),
    }
    if lines.clone().nth(MAX_FILES).is_some() {
        return Err(format!("{INDEX} lists more than {MAX_FILES} files, the limit"));
    }
    let mut listings = Vec::new();
    for (place, line) in lines {
        match parse(place, line) {
            Ok(listing) => listings.push(listing),
            // Its writer has not finished it yet.
            Err(_) if !line.ends_with(b"\n") => {}
            Err(why) => return Err(format!("line {place} of {INDEX} is not valid: {why}")),
        }
    }
    Ok(listings)
}

fn parse(place: usize, line: &[u8]) -> Result<Listing, String> {
    let explain = |error: serde_json::Error| error.to_string().replace("line 1 ", "");
    let Line { name, file, dtype } =
        serde_json::from_slice(line.trim_ascii_end()).map_err(explain)?;
    require_short(&name).and(require_short(&file))?;
    if !Path::new(&file)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    {
        return Err("its \"file\" must lie within the folder".into());
    }
    Ok(Listing { place, name, file, dtype: dtype.and_then(|name| name.parse().ok()) })
}
