//! What a comparison says about a language model's next token.

use std::fmt;

use tensor_tui_core::Tensor;
use tensor_tui_core::internal::compare::{Agreement, Role, figure, floats};

use super::findings::{Parting, Row};
use super::measure::Task;
use crate::diff::{Account, Label, is_input, role_of};

/// About a second's work. The logits after that are compared only as tensors.
const MOST_CELLS: usize = 1 << 26;

/// Adds the agreement of the tensors that are called logits, and finds where generating parted.
pub fn examine(rows: &mut [Row<'_>], task: &Task) -> Option<Parting> {
    let logits: Vec<_> = (0..rows.len()).filter(|place| are_logits(&rows[*place])).collect();
    let differs =
        |place: &usize| rows[*place].outcome.as_ref().is_ok_and(|pair| !pair.is_identical);
    if logits.iter().any(differs) {
        let mut cells = 0;
        for &place in &logits {
            let Ok(pair) = task.pair(&rows[place]) else { continue };
            if cells < MOST_CELLS {
                rows[place].detail.logits = Agreement::of(&pair).ok().flatten();
            }
            cells += pair.got().len();
        }
    }
    let parting = if task.is_run { parting(rows, &logits, task) } else { None }?;
    if let Some(place) = parting.explains {
        let text = "the input already differs: the runs chose different tokens".into();
        rows[place].detail.cause = Account { text: Some(text), kind: None };
    }
    Some(parting)
}

fn are_logits(row: &Row<'_>) -> bool {
    let is_named = [row.result, row.reference].iter().any(|side| {
        let name = Label::of(side).stem.to_lowercase();
        name.contains("logits") || name.ends_with("lm_head")
    });
    is_named
        && !row.result.shape().is_empty()
        && !is_input(row.reference)
        && role_of(row.result, Some(row.reference)) == Role::Activation
        && row.outcome.as_ref().is_ok_and(|pair| pair.precision.noise() > 0.0)
}

/// The visits of the logits that a run gives last, since one model may give them under two names.
pub fn series<'a, 'b>(rows: &'a [Row<'b>]) -> Vec<&'a Row<'b>> {
    let stem = |row: &Row<'_>| Label::of(row.result).stem;
    let last = rows.iter().rev().find(|row| are_logits(row)).map(stem);
    rows.iter().filter(|row| last.is_some() && Some(stem(row)) == last).collect()
}

/// Tokens are read from the ids that were fed back. With none recorded, the choice is taken to be
/// greedy, which the very next tensor must bear out by being the first to diverge.
fn parting(rows: &[Row<'_>], logits: &[usize], task: &Task) -> Option<Parting> {
    // A choice from the last of several logits is fed to nothing, so no tensor diverges for it.
    let after_last = logits.last().filter(|_| series(rows).len() > 1).map(|place| place + 1);
    let diverges = rows.iter().position(|row| row.verdict.diverges());
    let culprit = diverges.or(after_last)?;
    let is_wrong_ids = |place: &usize| {
        let outcome = rows[*place].outcome.as_ref();
        outcome.is_ok_and(|pair| pair.precision.noise() == 0.0 && pair.mismatches > 0)
    };
    let ids = (*logits.first()?..rows.len()).find(is_wrong_ids);
    let shown_at = ids.unwrap_or(culprit);
    let chosen_at = *logits.iter().rev().find(|place| **place < shown_at)?;
    let pair = task.pair(&rows[chosen_at]).ok()?;
    let shape = pair.got().shape();
    let sequences = if shape.len() > 2 { shape[0] } else { 1 };

    let (sequence, [got_token, ref_token]) = match ids {
        Some(ids) => {
            let index = rows[ids].outcome.as_ref().ok()?.worst_index()?;
            let ids = task.pair(&rows[ids]).ok()?;
            let token = |side: &Tensor<'_>| Some(side.get(index).ok()?.to_f64()? as usize);
            let sequence = if index.len() > 1 { index[0] } else { 0 };
            (sequence, [token(ids.got())?, token(ids.want())?])
        }
        None if chosen_at + 1 < shown_at => return None,
        None => (0..sequences).find_map(|sequence| {
            let top = |side| Some(Agreement::top(&last_row(side, sequence, sequences)?));
            let tokens = [top(pair.got())?, top(pair.want())?];
            (tokens[0] != tokens[1]).then_some((sequence, tokens))
        })?,
    };
    // Logits of two axes have one row for each sequence, or else for each position.
    let sequences = if sequence >= sequences { *shape.first()? } else { sequences };
    let margin = |side, own: usize, other: usize| {
        let row = last_row(side, sequence, sequences)?;
        Some(row.get(own)? - row.get(other)?)
    };
    let stem = |place: usize| Label::of(rows[place].result).stem;
    Some(Parting {
        logits: rows[chosen_at].result.name().into(),
        step: logits.iter().filter(|at| **at <= chosen_at && stem(**at) == stem(chosen_at)).count(),
        sequence,
        ref_token,
        got_token,
        ref_margin: margin(pair.want(), ref_token, got_token)?,
        got_margin: margin(pair.got(), got_token, ref_token)?,
        explains: diverges.filter(|culprit| *culprit == shown_at),
    })
}

/// The logits of the last position of one sequence.
fn last_row(logits: &Tensor<'_>, sequence: usize, sequences: usize) -> Option<Vec<f64>> {
    let width = *logits.shape().last().filter(|width| **width > 0 && sequence < sequences)?;
    let end = logits.len() / sequences * (sequence + 1);
    floats(logits, end.checked_sub(width)?..end).ok()
}

impl fmt::Display for Parting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { logits, step, sequence, ref_token, got_token, .. } = self;
        let within = if *sequence > 0 { format!(" of sequence {sequence}") } else { String::new() };
        let margin = |margin: f64| match margin {
            0.0 => "in an exact tie".to_string(),
            ..0.0 => format!("against its own logits, by {}", figure(-margin)),
            _ => format!("by a margin of {}", figure(margin)),
        };
        write!(
            f,
            "At generated token {step}{within} ({logits}), the reference chose {ref_token} {}, and the \
             result {got_token} {}. Any later tensors have different inputs.",
            margin(self.ref_margin),
            margin(self.got_margin)
        )
    }
}
