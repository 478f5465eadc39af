use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use tensor_tui_formats::Entry;

use super::args::Input;
use super::output::{ALARM, FAINT, Output, PLAIN, STRONG};
use super::passed_over::Unread;
use super::status::Status;
use crate::text::{byte_size, clip_end, printable};

#[derive(Serialize)]
struct Report<'a> {
    tensors: Vec<Listed<'a>>,
    metadata: BTreeMap<String, String>,
    passed_over: &'a Unread,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    dtype: String,
    shape: &'a [usize],
    file: Option<String>,
    unreadable: Option<String>,
    note: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fill_value: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    axes: Option<Vec<Option<&'a str>>>,
}

pub fn run(input: &Input, output: &Output) -> Result<Status> {
    let catalogue = input.catalogue()?;
    let unread = Unread::of([&catalogue]);
    let entries = input.view(catalogue.entries)?;
    let metadata = &catalogue.metadata;
    if output.json {
        output.write_json(&Report {
            tensors: entries.iter().map(listed).collect(),
            metadata: metadata.iter().cloned().collect(),
            passed_over: &unread,
        })?;
        return Ok(Status::Clean);
    }
    let heading = ["tensor", "dtype", "shape", "size"].map(|title| (FAINT, title.into())).to_vec();
    let rows = entries.iter().map(|entry| {
        let (size, remark) = match entry.tensor() {
            Ok(_) => (byte_size(entry.size_in_bytes().unwrap_or(0)), (FAINT, remarks(entry))),
            Err(why) => ("-".into(), (ALARM, format!("unreadable: {why}"))),
        };
        let name = entry.name().into();
        let shape = format!("{:?}", entry.shape());
        vec![(STRONG, name), (PLAIN, entry.dtype_name()), (PLAIN, shape), (PLAIN, size), remark]
    });
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let pair = |(key, value): &(String, String)| {
        vec![
            (FAINT, key.clone()),
            (PLAIN, clip_end(&printable(&value.chars().take(81).collect::<String>()), 80)),
        ]
    };
    output.write(|out| {
        output.table(out, usize::MAX, &rows)?;
        out.write_all(if metadata.is_empty() { b"" } else { b"\n" })?;
        output.table(out, usize::MAX, &metadata.iter().map(pair).collect::<Vec<_>>())?;
        unread.write(output, out)
    })?;
    Ok(Status::Clean)
}

fn listed(entry: &Entry) -> Listed<'_> {
    Listed {
        name: entry.name(),
        dtype: entry.dtype_name(),
        shape: entry.shape(),
        file: entry.file().map(|file| file.display().to_string()),
        unreadable: entry.tensor().err().map(|why| why.to_string()),
        note: entry.note(),
        fill_value: entry.unused_fill_value(),
        axes: axis_names(entry),
    }
}

/// `None` unless some axis has a name.
fn axis_names(entry: &Entry) -> Option<Vec<Option<&str>>> {
    let names: Vec<_> = entry.axes().iter().map(|axis| axis.name.as_deref()).collect();
    names.iter().any(Option::is_some).then_some(names)
}

fn remarks(entry: &Entry) -> String {
    let names = axis_names(entry)
        .map(|names| names.iter().map(|name| name.unwrap_or("-")).collect::<Vec<_>>());
    let columns =
        entry.axes().last().and_then(|axis| axis.names()).filter(|_| entry.steps().is_none());
    let remarks = [
        names.map(|names| format!("axes {}", names.join(", "))),
        columns.map(|names| clip_end(&printable(&format!("columns {}", names.join(", "))), 60)),
        entry.unused_fill_value().map(|value| format!("fill value {value}")),
        entry.note().map(String::from),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
