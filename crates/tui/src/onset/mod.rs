//! When a monitored run began to go wrong, and in which tensor.

mod rules;
mod sentence;
#[cfg(test)]
mod tests;
mod thresholds;

use std::path::PathBuf;
use std::sync::Arc;

use tensor_tui_formats::internal::monitor::{History, Kind, Record, Series};

pub use rules::Rule;
use rules::{Circumstances, Sizes, Trouble};
pub use thresholds::FEWEST_USUAL_RECORDS;
use thresholds::*;

/// Its `Display` is a sentence with no full stop.
#[derive(Debug, Clone, PartialEq)]
pub struct Onset {
    /// What the names of its monitor's tensors start with, such as `rank-1/`.
    pub prefix: String,
    pub tensor: String,
    pub kind: Kind,
    pub step: u32,
    pub rule: Rule,
    /// The run's first NaN or Inf.
    pub failure: Option<Failure>,
    /// The input of that step, if it was kept.
    pub batch: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub tensor: String,
    pub kind: Kind,
    pub step: u32,
    /// `NaN`, `Inf` or `-Inf`.
    pub value: &'static str,
}

impl Onset {
    /// The earliest among the monitors of a job. One rank's trouble reaches the others only
    /// through the gradients, so at one step an input comes first.
    pub fn earliest(histories: &[(String, Arc<History>)]) -> Option<Self> {
        let onsets = histories.iter().filter_map(|(prefix, history)| Self::of(history, prefix));
        onsets.min_by_key(|onset| (onset.step, onset.kind))
    }

    /// Each job is judged by itself, since one may have started from new weights.
    fn of(history: &History, prefix: &str) -> Option<Self> {
        let starts = || [0].into_iter().chain(history.starts.iter().copied().skip(1));
        let jobs = starts().zip(starts().skip(1).chain([u32::MAX]));
        let (series, trouble, failure) =
            jobs.into_iter().find_map(|(start, end)| Job { history, start, end }.onset())?;
        let of_step = || history.batches.iter().rev().filter(|(step, ..)| *step == trouble.start);
        let batch =
            of_step().find(|(_, name, _)| *name == series.name).or_else(|| of_step().next_back());
        let is_sudden = matches!(trouble.rule, Rule::Spike { .. } | Rule::NonFinite);
        Some(Self {
            prefix: prefix.into(),
            tensor: series.name.clone(),
            kind: series.kind,
            step: trouble.start,
            rule: trouble.rule,
            failure,
            batch: batch
                .filter(|(.., file)| is_sudden && file.is_file())
                .map(|(.., file)| file.clone()),
        })
    }
}

/// A sentence on the tensor that grew most in the second half of a run, if it grew notably. It goes
/// with an all-clear, since a slow drift may stay under every threshold.
pub fn largest_growth(histories: &[(String, Arc<History>)]) -> Option<String> {
    let all = histories.iter().flat_map(|(prefix, history)| {
        let judged = history
            .series
            .iter()
            .filter(|each| !matches!(each.kind, Kind::Gradient | Kind::Logged));
        judged.filter_map(move |series| {
            Some((prefix, series, Sizes::of(&series.records).late_growth()?))
        })
    });
    let (prefix, series, times) = all.max_by(|a, b| a.2.total_cmp(&b.2))?;
    (times >= NOTABLE_GROWTH).then(|| {
        format!(
            "{} grew most in the second half of the run: {} times",
            sentence::subject(&format!("{prefix}{}", series.name), series.kind),
            sentence::rounded(times)
        )
    })
}

/// The steps that one job wrote.
struct Job<'a> {
    history: &'a History,
    start: u32,
    end: u32,
}

impl<'a> Job<'a> {
    fn records(&self, series: &'a Series) -> &'a [Record] {
        let before = |step: u32| series.records.partition_point(|record| record.step < step);
        &series.records[before(self.start)..before(self.end)]
    }

    /// In the order in which a step computes them. Gradients come from the last weight back.
    fn in_order(&self) -> Vec<&'a Series> {
        let mut all: Vec<_> = self.history.series.iter().collect();
        all.sort_by_key(|series| series.kind);
        let first_gradient = all.partition_point(|series| series.kind < Kind::Gradient);
        all[first_gradient..].reverse();
        // The norm of all gradients says less than any one of them.
        all.sort_by_key(|series| series.name == "gradient_norm");
        all
    }

    fn onset(&self) -> Option<(&'a Series, Trouble, Option<Failure>)> {
        let in_order = self.in_order();
        let failure_of = |series: &'a Series| {
            let (step, value) = rules::failure(self.records(series))?;
            Some((series, Failure { tensor: series.name.clone(), kind: series.kind, step, value }))
        };
        let first_failure =
            in_order.iter().copied().filter_map(failure_of).min_by_key(|(_, failure)| failure.step);
        let troubles =
            self.troubles(&in_order, first_failure.as_ref().map(|(_, failure)| failure.step));
        let Some((series, trouble)) = culprit(&troubles) else {
            let (series, failure) = first_failure?;
            let trouble =
                Trouble { rule: Rule::NonFinite, start: failure.step, proven: failure.step };
            return Some((series, trouble, Some(failure)));
        };
        // Its own is told, if that comes as early as any.
        let failure = first_failure.map(|(_, first)| {
            failure_of(series)
                .map(|(_, own)| own)
                .filter(|own| own.step == first.step)
                .unwrap_or(first)
        });
        Some((series, trouble, failure))
    }

    /// At most one of each series, in their order, from before the failure if there is one.
    fn troubles(
        &self,
        in_order: &[&'a Series],
        failed_at: Option<u32>,
    ) -> Vec<(&'a Series, Trouble)> {
        let sizes = |series: &'a Series| {
            let records = self.records(series);
            Sizes::of(
                &records[..records
                    .partition_point(|record| failed_at.is_none_or(|step| record.step <= step))],
            )
        };
        // Ratios say nothing of a loss that can be negative.
        let is_loss = |series: &Series| {
            series.is_loss()
                && series
                    .records
                    .iter()
                    .all(|record| record.largest.is_nan() || record.largest >= 0.0)
        };
        let loss = self.history.loss().filter(|loss| is_loss(loss));
        let relapse = loss.and_then(|loss| Some((loss, sizes(loss).relapse()?)));
        let wrong_at = relapse.map(|(_, relapse)| relapse.proven).or(failed_at);
        let run = Circumstances { loss: loss.map(sizes), wrong_at };
        let trouble_of = |series: &&'a Series| {
            let over_earlier = match series.kind {
                _ if is_loss(series) => LOSS_SPIKE_OVER_EARLIER,
                // Gradients spike in healthy runs, and what else is logged may mean anything.
                Kind::Gradient | Kind::Logged => return None,
                Kind::Input | Kind::Weight | Kind::Activation | Kind::Breakpoint => {
                    SPIKE_OVER_EARLIER
                }
            };
            let sizes = sizes(series);
            let is_near_failure =
                |spike: &Trouble| failed_at.is_none_or(|step| step - spike.start <= SPIKE_REACH);
            let spike = sizes.spike(over_earlier).filter(is_near_failure);
            let early = is_loss(series).then(|| sizes.early_blow_up()).flatten();
            let first =
                spike
                    .into_iter()
                    .chain(early)
                    .chain(sizes.growth(
                        if series.kind == Kind::Weight { VAST_IN_WEIGHT } else { VAST },
                        &run,
                    ))
                    .min_by_key(|trouble| trouble.proven)?;
            Some((*series, first))
        };
        in_order.iter().filter_map(trouble_of).chain(relapse).collect()
    }
}

/// Of the trouble that was first beyond doubt and those that came with it, the first in order.
/// Later layers may amplify a growth and so show it sooner, but earlier ones only answer it, slowly.
/// A layer's output is named before its weights, because it is measured at every step.
fn culprit<'a>(troubles: &[(&'a Series, Trouble)]) -> Option<(&'a Series, Trouble)> {
    let (_, clearest) = troubles.iter().min_by_key(|(_, trouble)| trouble.proven)?;
    let took = clearest.proven - clearest.start;
    let doubt = if took == 0 { 0 } else { SIMULTANEOUS.max(took / 2) };
    let came_with_it = |(_, trouble): &&(_, Trouble)| {
        trouble.start <= clearest.start.saturating_add(doubt)
            && trouble.proven <= clearest.proven.saturating_add(MOST_AMPLIFICATION * doubt)
    };
    troubles
        .iter()
        .filter(came_with_it)
        .min_by_key(|(series, _)| (series.is_loss(), series.kind == Kind::Weight))
        .copied()
}
