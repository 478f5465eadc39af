//! `run.jsonl`, which lists a run's files in the order of execution.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tensor_tui_core::DType;

use super::MAX_FILES;
use crate::read::budget::require_short;
use crate::read::entry::{Entry, Visit};
use crate::read::fault::Fault;
use crate::read::paths::stays_within;
use crate::read::text::read_text;

pub(in crate::read) const INDEX: &str = "run.jsonl";
const MAX_INDEX_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Index {
    /// False if there is no index, or it is some other program's file.
    pub is_run: bool,
    /// What the program and its descendants have in common.
    pub run_id: Option<String>,
    pub listings: Vec<Listing>,
    /// Why it, or its last line, is not used.
    pub problem: Option<String>,
}

/// One line of a run's index.
pub(in crate::read) struct Listing {
    /// The index's.
    pub folder: Arc<Path>,
    pub line: usize,
    pub name: String,
    /// Relative to `folder`, unless it lies outside.
    pub file: PathBuf,
    dtype: Option<DType>,
    visit: Option<Visit>,
    note: Option<String>,
}

impl Listing {
    /// Adds what the file itself could not say.
    pub fn describe(&self, entry: &mut Entry) {
        if let Some(dtype) = self.dtype {
            entry.settle_dtype(dtype);
        }
        if let Some(visit) = &self.visit {
            entry.set_visit(visit.clone());
        }
        if let Some(note) = &self.note {
            entry.add_note(note);
        }
    }
}

/// The optional keys may hold anything, since other programs write these lines too.
#[derive(Deserialize)]
struct Line {
    name: String,
    file: String,
    #[serde(default)]
    dtype: Value,
    #[serde(default)]
    tag: Value,
    #[serde(default)]
    visit: Value,
    #[serde(default)]
    note: Value,
}

pub(super) fn read(folder: &Path) -> Result<Index, Fault> {
    let path = folder.join(INDEX);
    if !path.is_file() {
        return Ok(Index::default());
    }
    let text =
        read_text(&path, MAX_INDEX_BYTES).map_err(|error| Fault::from(error).within(INDEX))?;
    let numbered = (1..).zip(text.split_inclusive('\n'));
    let mut lines = numbered.filter(|(_, line)| !line.trim().is_empty()).peekable();
    let Some(&(first_number, first)) = lines.peek() else { return Ok(Index::default()) };
    let folder = Arc::from(folder);

    let mut index = Index { is_run: true, ..Index::default() };
    let header = Some(first)
        .filter(|line| line.len() < 4096)
        .and_then(|line| serde_json::from_str::<Value>(line).ok());
    let header = header.unwrap_or_default();
    if let Some(version) = header.get("tensor_tui_run") {
        if whole_number(version) != Some(1) {
            return Err(Fault::Damaged(format!(
                "line {first_number} of {INDEX} gives version {version}, and only 1 is read; update tensor-tui"
            )));
        }
        index.run_id = header["run"].as_str().map(String::from);
        lines.next();
    } else if let Err(why) = parse(&folder, first_number, first) {
        // Whoever writes one by hand may leave the header out, but this is no line of ours either.
        let problem = format!(
            "it is not used, so the order is a guess: line {first_number} is not valid: {why}"
        );
        return Ok(Index { problem: Some(problem), ..Index::default() });
    }
    if lines.clone().nth(MAX_FILES).is_some() {
        return Err(Fault::OverLimit(format!(
            "{INDEX} lists more than {MAX_FILES} files, the limit"
        )));
    }
    for (number, line) in lines {
        match parse(&folder, number, line) {
            Ok(listing) => index.listings.push(listing),
            // Its writer may not have finished it yet.
            Err(why) if !line.ends_with('\n') => {
                index.problem =
                    Some(format!("its last line, {number}, is unfinished and is not used: {why}"));
            }
            Err(why) => {
                return Err(Fault::Damaged(format!(
                    "line {number} of {INDEX} is not valid: {why}"
                )));
            }
        }
    }
    Ok(index)
}

/// Also takes `1.0` and `"1"`, as some writers of JSON give.
fn whole_number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

fn parse(folder: &Arc<Path>, line: usize, text: &str) -> Result<Listing, Fault> {
    let explain =
        |error: serde_json::Error| Fault::Damaged(error.to_string().replace("line 1 ", ""));
    let Line { name, file, dtype, tag, visit, note } =
        serde_json::from_str(text.trim_end()).map_err(explain)?;
    let (tag, note) = (tag.as_str(), note.as_str());
    [&name, &file, tag.unwrap_or(""), note.unwrap_or("")]
        .into_iter()
        .try_for_each(require_short)?;
    Ok(Listing {
        folder: folder.clone(),
        line,
        file: locate(folder, Path::new(&file))?,
        dtype: dtype.as_str().and_then(|name| name.parse().ok()),
        visit: whole_number(&visit)
            .map(|number| Visit { tag: tag.unwrap_or(&name).into(), number }),
        note: note.map(String::from),
        name,
    })
}

fn locate(folder: &Path, file: &Path) -> Result<PathBuf, Fault> {
    if file.is_absolute() {
        // The folder may have been copied or moved, so its own files come first.
        let tails = file.ancestors().filter_map(|head| file.strip_prefix(head).ok());
        let tails: Vec<_> = tails.take_while(|tail| !tail.starts_with("..")).collect();
        let within = tails.into_iter().rev().find(|tail| folder.join(tail).is_file());
        return Ok(within.unwrap_or(file).into());
    }
    if !stays_within(file) {
        return Err("its \"file\" must lie within the folder, or be an absolute path".into());
    }
    Ok(file.into())
}
