//! What a comparison of two sets of tensors found.

use tensor_tui_core::Pattern;
use tensor_tui_core::internal::compare::{Agreement, Comparison};
use tensor_tui_formats::{Entry, Order};

use crate::cli::passed_over::Unread;
use crate::diff::{Account, Counterpart, Outcome, Standard, Step, Verdict};

/// One pair of tensors.
pub struct Row<'a> {
    pub result: &'a Entry,
    /// As it is stored.
    pub reference: &'a Entry,
    pub counterpart: &'a Counterpart,
    pub outcome: Outcome,
    pub verdict: Verdict,
    pub detail: Detail,
}

/// What takes further reading, and so is there only for the rows whose report needs it.
#[derive(Default)]
pub struct Detail {
    pub pattern: Option<Pattern>,
    pub cause: Account,
    pub lines: Vec<(&'static str, String)>,
    pub has_same_bits: Option<bool>,
    pub logits: Option<Agreement>,
}

pub struct Findings<'a> {
    /// In the order of execution if that is known, and otherwise the worst first.
    pub rows: Vec<Row<'a>>,
    /// `None` if it is unknown.
    pub order: Option<Order>,
    /// Those with no partner too.
    pub results: &'a [Entry],
    pub only_got: Vec<&'a str>,
    pub only_ref: Vec<&'a str>,
    pub unread: Unread,
    /// Whether `--align`, which was not given, would have had something to work on.
    pub could_align: bool,
    /// The number of pairs that were compared only where `--valid` marks.
    pub masked: usize,
    pub parting: Option<Parting>,
    pub standard: &'a Standard,
}

/// The verdict on all the tensors together.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    Identical,
    Close,
    Noise,
    Diverged,
}

impl Row<'_> {
    pub fn step(&self) -> Step<'_> {
        let Self { result, reference, outcome, verdict, .. } = self;
        Step { result, reference, outcome, diverges: verdict.diverges() }
    }
}

impl Findings<'_> {
    pub fn compared(&self) -> impl Iterator<Item = &Comparison> {
        self.rows.iter().filter_map(|row| row.outcome.as_ref().ok())
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.culprit().is_some() {
            Conclusion::Diverged
        } else if self.compared().any(|pair| pair.tolerance.is_some()) {
            Conclusion::Close
        } else if self.compared().all(|pair| pair.is_identical) {
            Conclusion::Identical
        } else {
            Conclusion::Noise
        }
    }

    pub fn unpaired(&self) -> usize {
        self.only_got.len() + self.only_ref.len()
    }

    /// The last results of a run, if they have no partner. A fault before the end would show in
    /// a later tensor, but one in these shows nowhere.
    pub fn unpaired_at_end(&self) -> &[&str] {
        let from_end = self.results.iter().rev().zip(self.only_got.iter().rev());
        let count = from_end.take_while(|(result, name)| result.name() == **name).count();
        if self.order.is_some() { &self.only_got[self.only_got.len() - count..] } else { &[] }
    }

    /// The first divergent row, or with no order the worst.
    pub fn culprit(&self) -> Option<usize> {
        self.rows.iter().position(|row| row.verdict.diverges())
    }
}

/// Where two runs of a generating model chose different tokens.
#[derive(serde::Serialize)]
pub struct Parting {
    /// The name of the result's logits that the choice was made from.
    pub logits: String,
    /// Which token of those that were generated, from 1.
    pub step: usize,
    /// In the batch.
    pub sequence: usize,
    pub ref_token: usize,
    pub got_token: usize,
    /// By how much each side's logits put its own token above the other's.
    pub ref_margin: f64,
    pub got_margin: f64,
    /// The row after these logits that first shows the other token, if it is the first to diverge.
    #[serde(skip)]
    pub explains: Option<usize>,
}
