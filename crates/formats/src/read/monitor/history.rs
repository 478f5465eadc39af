//! A monitor's figures, by series.

use std::path::PathBuf;

use crate::monitor::Record;

/// What a series measures, in the order in which a step computes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    Input,
    Weight,
    Activation,
    Breakpoint,
    Logged,
    Gradient,
}

impl Kind {
    /// One that a later version adds is shown as a breakpoint's tensor is.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "input" => Self::Input,
            "weight" => Self::Weight,
            "activation" => Self::Activation,
            "logged" => Self::Logged,
            "gradient" => Self::Gradient,
            _ => Self::Breakpoint,
        }
    }
}

/// One tensor or number, over the steps.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Series {
    pub kind: Kind,
    pub name: String,
    /// In the order of their steps, with one for each.
    pub records: Vec<Record>,
}

impl Series {
    pub(super) fn new(kind: Kind, name: String) -> Self {
        Self { kind, name, records: Vec::new() }
    }

    /// Whether its name says that it is a loss.
    pub fn is_loss(&self) -> bool {
        matches!(self.kind, Kind::Logged | Kind::Breakpoint)
            && self.name.to_lowercase().contains("loss")
    }
}

/// All that a monitor wrote and that still counts.
#[derive(Debug, Default)]
pub struct History {
    /// In the order in which they were first measured. None is empty.
    pub series: Vec<Series>,
    /// The first step of each job that wrote to it, in rising order.
    pub starts: Vec<u32>,
    /// The step, the input's name and the file of each tensor that was kept.
    pub batches: Vec<(u32, String, PathBuf)>,
}

impl History {
    /// A job that goes back to a checkpoint replaces the steps after it.
    pub(super) fn start_at(&mut self, step: u32) {
        for series in &mut self.series {
            let kept = series.records.iter().rposition(|record| record.step < step);
            series.records.truncate(kept.map_or(0, |last| last + 1));
        }
        self.starts.retain(|earlier| *earlier < step);
        self.starts.push(step);
    }

    pub(super) fn add(&mut self, record: Record) -> Option<()> {
        self.series.get_mut(record.series as usize).map(|series| series.records.push(record))
    }

    pub(super) fn finish(&mut self) {
        self.series.retain(|series| !series.records.is_empty());
        for Series { records, .. } in &mut self.series {
            // Threads may have written their visits out of order.
            if !records.is_sorted_by(|a, b| a.step < b.step) {
                records.sort_by_key(|record| record.step);
                records.dedup_by_key(|record| record.step);
            }
        }
    }

    /// The series named `loss`, or else the first whose name says that it is one.
    pub fn loss(&self) -> Option<&Series> {
        self.series
            .iter()
            .filter(|series| series.is_loss())
            .min_by_key(|series| series.name != "loss")
    }
}
