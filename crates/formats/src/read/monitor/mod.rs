//! A monitor's files. They grow while they are read, so they are copied, up to their last whole record.

mod history;
mod tensors;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::Contents;
use super::budget::require_short;
use super::fault::Fault;
use super::paths::is_plain_name;
use super::text::read_text;
use crate::monitor::{INDEX, RECORDS, Record, VERSION_KEY};
pub use history::{History, Kind, Series};

const MAX_INDEX_BYTES: usize = 64 << 20;
/// A million steps of a model with 150 modules. They take about as much memory.
const MAX_RECORD_BYTES: u64 = 4 << 30;

pub(super) fn is_index(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == INDEX)
}

/// Whether it is one of the two files. Another program's log may have the index's name.
pub(super) fn is_part(path: &Path) -> bool {
    let starts_as_ours = || {
        let mut start = Vec::new();
        let index = path.with_file_name(INDEX);
        let is_read = index.is_file()
            && File::open(index).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok();
        is_read && String::from_utf8_lossy(&start).contains(VERSION_KEY)
    };
    (is_index(path) || path.file_name().is_some_and(|name| name == RECORDS)) && starts_as_ours()
}

/// A later version may add other lines.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Series { series: usize, kind: String, name: String },
    Start { start: u32, record: u64 },
    Batch { batch: u32, name: String, file: String },
    Other(serde::de::IgnoredAny),
}

pub(super) fn read(path: &Path) -> Result<Contents, Fault> {
    let [index, records] = [INDEX, RECORDS].map(|name| path.with_file_name(name));
    // First, since a series is listed before its first record is written.
    let file = File::open(&records).map_err(|error| Fault::from(error).within(RECORDS))?;
    let len = file.metadata()?.len();
    if len > MAX_RECORD_BYTES {
        return Err(Fault::OverLimit(format!(
            "{RECORDS} is larger than {MAX_RECORD_BYTES} bytes, the limit"
        )));
    }
    let (mut history, starts) = read_index(&index)?;
    let mut starts = starts.into_iter().peekable();
    let mut reader = BufReader::with_capacity(1 << 18, file);
    let mut bytes = [0; Record::BYTES];
    for number in 0..len / Record::BYTES as u64 {
        while let Some((step, _)) = starts.next_if(|(_, record)| *record <= number) {
            history.start_at(step);
        }
        reader.read_exact(&mut bytes)?;
        history.add(Record::from_bytes(&bytes)).ok_or_else(|| {
            Fault::Damaged(format!("record {number} of {RECORDS} belongs to no series of {INDEX}"))
        })?;
    }
    history.finish();
    let history = Arc::new(history);
    let mut entries = tensors::entries(&history)?;
    entries.iter_mut().for_each(|entry| entry.set_file(&records));
    Ok(Contents {
        entries,
        is_in_order: true,
        shards: vec![index, records],
        history: Some(history),
        ..Contents::default()
    })
}

/// Also gives the first step of each job, and the number of its first record.
fn read_index(path: &Path) -> Result<(History, Vec<(u32, u64)>), Fault> {
    let text = read_text(path, MAX_INDEX_BYTES)?;
    // Its writer may not have finished the last line.
    let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let mut history = History::default();
    let mut starts = Vec::new();
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
        let invalid = |why: &dyn ToString| {
            Fault::Damaged(format!("line {number} of {INDEX} is not valid: {}", why.to_string()))
        };
        if number == 1 {
            let header: Value = serde_json::from_str(line).map_err(|error| invalid(&error))?;
            if header[VERSION_KEY] != 1 {
                return Err(Fault::Unsupported(format!(
                    "{INDEX} gives version {}, and only 1 is read; update tensor-tui",
                    header[VERSION_KEY]
                )));
            }
        }
        match serde_json::from_str(line).map_err(|error| invalid(&error))? {
            Line::Series { series, .. } if series != history.series.len() => {
                return Err(invalid(&"its series is out of turn"));
            }
            Line::Series { kind, name, .. } => {
                require_short(&name)?;
                history.series.push(Series::new(Kind::named(&kind), name));
            }
            Line::Start { start, record } => starts.push((start, record)),
            // The file can be edited, so only a plain name in this folder is trusted.
            Line::Batch { batch, name, file } if is_plain_name(&file) => {
                history.batches.push((batch, name, path.with_file_name(file)));
            }
            Line::Batch { .. } | Line::Other(_) => {}
        }
    }
    Ok((history, starts))
}
