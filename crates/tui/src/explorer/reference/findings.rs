//! What is known so far of how the tensors compare with the reference.

use tensor_tui_core::internal::compare::{Cause, Comparison, Explanation, Judge, Setting};
use tensor_tui_probe::protocol::Against;

use super::Comparing;
use super::action::ReferenceAction;
use super::queries::{Explain, Judged, Rearrangement, SelectedMeasurement, Verdicts};
use crate::diff::{Step, account};
use crate::explorer::document::Document;
use crate::explorer::keymap::Keymap;
use crate::explorer::query::{Answers, Status, Wanted};
use crate::explorer::search::action::SearchAction;
use crate::explorer::session::Session;
use crate::live::{history_of, judge_in, path_of};

#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub comparing: &'a Comparing,
    pub document: &'a Document,
    pub session: &'a Session,
    pub answers: &'a Answers,
}

impl<'a> Findings<'a> {
    pub fn want(&self, wanted: &mut Wanted) {
        wanted.add(self.explain_query());
        wanted.add(self.rearrangement_query());
        wanted.add(self.verdicts_query());
    }

    /// On all the tensors.
    pub fn verdicts(&self) -> Status<'a, Judged> {
        self.answers.get_if(self.verdicts_query())
    }

    /// Of the selected tensor.
    pub fn comparison(&self) -> Status<'a, (Comparison, Explanation)> {
        self.answers.get_if(self.explain_query())
    }

    /// Why the selected tensor differs, if that is known.
    pub fn cause(&self) -> Option<String> {
        let judged = self.verdicts().so_far()?;
        let step = |position: usize| {
            let item = self.document.items().get(position)?;
            Some(Step {
                result: &item.entry,
                reference: &item.counterpart.as_ref()?.entry,
                outcome: judged.outcomes.get(position)?,
                diverges: judged.verdicts[position].diverges(),
            })
        };
        let selected = self.document.selected();
        let start = if self.knows_first() { 0 } else { selected };
        account(step(selected)?, (start..selected).rev().filter_map(step), self.own_cause()).text
    }

    fn own_cause(&self) -> Option<&'a Cause> {
        match self.rearrangement_query() {
            Some(query) => self.answers.get(&query).done()?.as_ref(),
            None => self.comparison().done()?.1.cause.as_ref(),
        }
    }

    /// Whether the culprit is the first divergent tensor, and not only the worst.
    pub fn knows_first(&self) -> bool {
        self.comparing.is_run(self.document) && self.document.count() > 1
    }

    /// What a program is to hold its later stops to, starting from the errors of this one.
    pub fn against_for_later_stops(&self, keys: &Keymap) -> Result<Against, String> {
        let (path, _) = self.comparing.path().ok_or_else(|| {
            let (check, open) = (keys.hint(SearchAction::TypeCheck), keys.hint(ReferenceAction::Against));
            format!("only a check or a reference's file can be left with the program; use {check} or {open}")
        })?;
        let judge = self.judge_of_stop().unwrap_or_else(|| {
            let mut judge = Judge::new(Setting::Run);
            let outcomes = self.verdicts().so_far().into_iter().flat_map(|judged| &judged.outcomes);
            outcomes.flatten().for_each(|pair| judge.join_at(pair));
            judge
        });
        Ok(Against {
            reference: std::path::absolute(&path).unwrap_or(path).display().to_string(),
            flags: self.comparing.standard().flag_line(),
            history: history_of(&judge),
            ..Against::default()
        })
    }

    /// If the earlier stops were judged against this same reference.
    fn judge_of_stop(&self) -> Option<Judge> {
        let against = self.session.paused_at()?.against.as_ref()?;
        let path = std::path::absolute(self.comparing.path()?.0).ok()?;
        if path == path_of(against) { judge_in(against) } else { None }
    }

    pub fn require_reference(&self, keys: &Keymap) -> Result<(), String> {
        if self.comparing.has_reference() {
            return Ok(());
        }
        let (mark, open) = (keys.hint(ReferenceAction::Mark), keys.hint(ReferenceAction::Against));
        Err(format!("there is no reference; {mark} marks one, and {open} opens one"))
    }

    /// Fails with the reason why the selected tensor is compared with nothing.
    pub fn require_pair(&self, keys: &Keymap) -> Result<(), String> {
        self.require_reference(keys)?;
        if self.comparing.is_aligning() {
            return Ok(());
        }
        match self.document.sides().map(|sides| &sides.compared) {
            Some(Err(unfit)) => Err(unfit.to_string()),
            _ => Ok(()),
        }
    }

    fn verdicts_query(&self) -> Option<Verdicts> {
        (self.comparing.has_reference() && !self.comparing.is_aligning()).then(|| Verdicts {
            items: self.document.items().clone(),
            lens: self.document.lens().clone(),
            tolerance: self.comparing.tolerance(),
            is_run: self.comparing.is_run(self.document),
            judge: self.judge_of_stop(),
            selected: SelectedMeasurement(
                self.document
                    .compared()
                    .map(|compared| (self.document.selected(), compared.measurement.clone())),
            ),
        })
    }

    fn explain_query(&self) -> Option<Explain> {
        self.document.compared().map(|compared| Explain {
            measurement: compared.measurement.clone(),
            earlier: compared.earlier.clone(),
        })
    }

    fn rearrangement_query(&self) -> Option<Rearrangement> {
        self.document.sides()?.unequal.clone().map(Rearrangement)
    }
}
