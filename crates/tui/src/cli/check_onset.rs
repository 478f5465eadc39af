//! What `check` says of a monitored run.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;
use tensor_tui_formats::internal::monitor::History;

use super::output::{ALARM, Output};
use crate::onset::{FEWEST_USUAL_RECORDS, Onset, largest_growth};
use crate::opened::Opened;
use crate::text::{counted, printable};

#[derive(Serialize)]
pub struct OnsetReport {
    tensor: String,
    step: u32,
    rule: &'static str,
    sentence: String,
    batch: Option<String>,
}

impl From<&Onset> for OnsetReport {
    fn from(onset: &Onset) -> Self {
        Self {
            tensor: format!("{}{}", onset.prefix, onset.tensor),
            step: onset.step,
            rule: onset.rule.name(),
            sentence: onset.to_string(),
            batch: onset.batch.as_ref().map(|file| file.display().to_string()),
        }
    }
}

/// `opened` is how the run was opened.
pub fn write(
    onset: Option<&Onset>,
    histories: &[(String, Arc<History>)],
    opened: &Opened,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(onset) = onset else {
        let series = || histories.iter().flat_map(|(_, history)| &history.series);
        let last =
            series().filter_map(|series| series.records.last()).map(|record| record.step).max();
        let Some(last) = last else { return writeln!(out, "The monitor has written no step yet.") };
        writeln!(
            out,
            "No onset: no spike or runaway growth in {} up to step {last}. A spike in the first {FEWEST_USUAL_RECORDS} steps would not be seen.",
            counted(series().count(), "monitored tensor")
        )?;
        return largest_growth(histories)
            .map_or(Ok(()), |growth| writeln!(out, "  {}.", printable(&growth)));
    };
    writeln!(out, "Onset: {}.", output.paint(ALARM, &onset.to_string()))?;
    let of_batch = onset.batch.iter().map(|file| {
        (
            Opened { paths: vec![file.clone()], flags: Vec::new(), ..opened.clone() },
            "that step's batch",
        )
    });
    for (opened, what) in of_batch.chain([(opened.clone(), "every layer, over the steps")]) {
        if let Ok(command) = opened.command(&[], &[]) {
            writeln!(out, "  {command}   # {what}")?;
        }
    }
    Ok(())
}
