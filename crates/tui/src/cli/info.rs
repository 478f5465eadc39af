use anyhow::Result;
use serde::Serialize;
use tensor_tui_formats::Entry;

use super::Outcome;
use super::output::{ALARM, FAINT, Output, PLAIN, STRONG};
use crate::text::byte_size;

#[derive(Serialize)]
struct Report<'a> {
    tensors: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    dtype: String,
    shape: &'a [usize],
    file: Option<String>,
    unreadable: Option<String>,
    note: Option<&'a str>,
}

pub fn run(entries: &[Entry], output: &Output) -> Result<Outcome> {
    if output.json {
        output.write_json(&Report { tensors: entries.iter().map(listed).collect() })?;
        return Ok(Outcome::Clean);
    }
    let heading = ["tensor", "dtype", "shape", "size"].map(|title| (FAINT, title.into())).to_vec();
    let rows = entries.iter().map(|entry| {
        let (size, remark) = match entry.tensor() {
            Ok(tensor) => {
                (byte_size(tensor.size_in_bytes()), (FAINT, entry.note().unwrap_or("").into()))
            }
            Err(why) => ("-".into(), (ALARM, format!("unreadable: {why}"))),
        };
        let (name, shape) = (entry.name().into(), format!("{:?}", entry.shape()));
        vec![(STRONG, name), (PLAIN, entry.dtype_name()), (PLAIN, shape), (PLAIN, size), remark]
    });
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    output.write(|out| output.table(out, usize::MAX, &rows))?;
    Ok(Outcome::Clean)
}

fn listed(entry: &Entry) -> Listed<'_> {
    Listed {
        name: entry.name(),
        dtype: entry.dtype_name(),
        shape: entry.shape(),
        file: entry.file().map(|file| file.display().to_string()),
        unreadable: entry.tensor().err().map(|why| why.to_string()),
        note: entry.note(),
    }
}
