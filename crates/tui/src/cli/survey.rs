//! Running one scan over many tensors, and accounting for those that it could not read.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::Serialize;
use tensor_tui_core::{Error, Tensor};
use tensor_tui_formats::{Entry, Unreadable};

use super::passed_over::Unread;
use super::schedule::{OnProgress, scan_each};
use super::select::place_of;
use super::status::Status;
use crate::text::warn;

pub struct Survey<'a, T> {
    pub results: Vec<(&'a Entry, T)>,
    pub left_out: LeftOut<'a>,
}

#[derive(Serialize)]
pub struct LeftOut<'a> {
    /// Numbers that were asked for and not read.
    pub unreadable: Vec<Omission<'a>>,
    /// What is not numbers.
    pub skipped: Vec<Omission<'a>>,
    pub passed_over: &'a Unread,
}

#[derive(Serialize)]
pub struct Omission<'a> {
    name: &'a str,
    reason: String,
    #[serde(skip)]
    entry: &'a Entry,
}

impl Omission<'_> {
    fn message(&self) -> String {
        format!("{}: {}", place_of(self.entry), self.reason)
    }
}

impl<'a, T> Survey<'a, T> {
    /// Warns of each tensor that is left out, and fails if all are.
    pub fn run(
        entries: &'a [Entry],
        passed_over: &'a Unread,
        scan: impl Fn(usize, &Tensor<'static>, OnProgress<'_>) -> Result<T, Error> + Sync,
    ) -> Result<Self>
    where
        T: Send,
    {
        let sizes: Vec<_> =
            entries.iter().map(|entry| entry.tensor().map_or(0, Tensor::len)).collect();
        let scanned = scan_each(&sizes, |place, progress| {
            entries[place].tensor().map(|tensor| scan(place, tensor, progress))
        });
        let mut results = Vec::new();
        let mut left_out = LeftOut { unreadable: Vec::new(), skipped: Vec::new(), passed_over };
        for (entry, scanned) in entries.iter().zip(scanned) {
            let omit = |reason: String| Omission { name: entry.name(), reason, entry };
            match scanned {
                Ok(Ok(result)) => results.push((entry, result)),
                Ok(Err(why @ Error::NotNumeric(_))) => left_out.skipped.push(omit(why.to_string())),
                Err(Unreadable::NotNumbers(why)) => left_out.skipped.push(omit(why)),
                Ok(Err(why)) => left_out.unreadable.push(omit(why.to_string())),
                Err(why) => left_out.unreadable.push(omit(why.to_string())),
            }
        }

        let mut messages: Vec<_> = left_out.skipped.iter().map(Omission::message).collect();
        if !results.is_empty() {
            messages.iter_mut().for_each(|message| message.insert_str(0, "skipped "));
        }
        // A missing shard is one cause, however many tensors it held.
        for alike in left_out
            .unreadable
            .chunk_by(|a, b| (a.entry.file(), &a.reason) == (b.entry.file(), &b.reason))
        {
            let others = Some(alike.len() - 1)
                .filter(|others| *others > 0)
                .map(|others| format!(" (and {others} more)"));
            messages.push(alike[0].message() + &others.unwrap_or_default());
        }
        let fatal = results.is_empty().then(|| messages.pop());
        messages.iter().for_each(|message| warn(message));
        if let Some(last) = fatal {
            passed_over.warn();
            bail!(last.unwrap_or_else(|| "there is no tensor to read".into()));
        }
        results.iter().for_each(|(entry, _)| warn_of_note(entry));
        offer_fill_values(results.iter().map(|(entry, _)| *entry));
        Ok(Self { results, left_out })
    }

    /// Whether something was skipped that may have numbers inside, as a pickled object may.
    pub fn has_unopened_objects(&self) -> bool {
        self.left_out.skipped.iter().any(|skipped| skipped.entry.tensor().is_err())
    }

    pub fn status(&self, if_complete: Status) -> Status {
        if self.left_out.unreadable.is_empty() { if_complete } else { Status::Incomplete }
    }
}

pub fn warn_of_note(entry: &Entry) {
    if let Some(note) = entry.note() {
        warn(&format!("{}: {note}", place_of(entry)));
    }
}

/// In one line, since every variable of a netCDF file may declare one.
fn offer_fill_values<'a>(entries: impl Iterator<Item = &'a Entry>) {
    const MOST_OFFERED: usize = 4;
    let mut declared: Vec<_> =
        entries.filter_map(|entry| Some((entry, entry.unused_fill_value()?))).collect();
    // xarray declares NaN for every coordinate. Offered with the rest, it would hide a real NaN.
    let is_number = |(_, value): &(&Entry, &str)| !value.eq_ignore_ascii_case("nan");
    if declared.iter().any(is_number) {
        declared.retain(is_number);
    }
    let Some((first, _)) = declared.first() else { return };
    let values: BTreeSet<_> = declared.iter().map(|(_, value)| *value).collect();
    let values = values.into_iter().take(MOST_OFFERED).collect::<Vec<_>>().join(",");
    let who = match declared.len() - 1 {
        0 => format!("{} declares", place_of(first)),
        others => format!("{} and {others} more declare", place_of(first)),
    };
    warn(&format!("{who} a fill value; --missing={values} treats it as no data"));
}
