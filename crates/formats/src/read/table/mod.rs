//! Numbers as text: tables, and nested lists.

mod body;
mod cells;
mod commas;
mod nested;
mod number;
mod parsed;
mod rows;

use tensor_tui_core::Tensor;

use super::bytes::Bytes;
use super::fault::Fault;
use super::text::decode;
use super::{Axis, AxisLabels, Contents, Entry};

/// Text is parsed whole as it is opened, and its values stay in memory.
const MAX_TEXT_BYTES: usize = 256 << 20;

pub(super) fn read(bytes: &Bytes) -> Result<Contents, Fault> {
    if bytes.len() > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(Fault::OverLimit(format!(
            "it is text of over {limit} MiB, the limit; write raw binary or .npy"
        )));
    }
    let text = decode(&bytes.to_vec()?);
    // Other systems end their lines with CR LF or with CR, and DOS ends a file with Ctrl-Z.
    let lines = || {
        (1..).zip(
            text.trim_end_matches('\x1a')
                .lines()
                .flat_map(|line| line.trim_end_matches('\r').split('\r')),
        )
    };
    let mut content =
        lines().filter(|(_, line)| !line.trim().is_empty() && !cells::is_comment(line));
    let parsed = match content.next() {
        Some((_, first)) if nested::starts_here(first) => nested::parse(lines())?,
        _ => rows::parse(lines())?,
    };
    let mut entry = Entry::new("", Tensor::from_vec(parsed.values, &parsed.shape)?);
    parsed.notes.iter().for_each(|note| entry.add_note(note));
    if !parsed.labels.is_empty() {
        let columns = Axis { name: None, labels: Some(AxisLabels::Names(parsed.labels.into())) };
        entry = entry.with_axes(vec![Axis::default(), columns]);
    }
    let title = Some(parsed.title.join("\n")).filter(|title| !title.is_empty());
    let metadata = title.map(|title| ("title".into(), title)).into_iter().collect();
    Ok(Contents { entries: vec![entry], metadata, is_in_order: true, ..Contents::default() })
}
