//! Deciding whether to stop.

mod rules;

use std::sync::Mutex;

use crate::condition::{Condition, Test, first_hit};
use crate::pause::Pause;
use crate::per_process::PerProcess;
use crate::protocol::{Hit, Resume};
use crate::settings::{Mode, settings};
use crate::site::{Named, Site, Visit};
use crate::switches::{CONDITIONAL, PLAIN};
use crate::{monitor, say, session, turns};
use rules::{Rules, Verdict, skips_all};

static RULES: PerProcess<Mutex<Rules>> = PerProcess::inherited();

impl Site {
    /// Counts the pass. `None` if it is already certain not to stop.
    pub fn visit(self, tag: &(impl AsRef<str> + ?Sized)) -> Option<Visit> {
        self.visit_after(0, tag.as_ref())
    }

    /// Counts as well the `untold` visits that a C program has passed by itself.
    pub(crate) fn visit_after(self, untold: u64, tag: &str) -> Option<Visit> {
        let tag = Some(tag).filter(|tag| settings().allows(tag))?;
        let number = {
            let mut rules = RULES.lock();
            rules.begin(settings().against.as_ref());
            rules.count_visits(tag, untold + 1)?
        };
        session::may_stop().then(|| Visit { site: self, tag: tag.into(), number, caller: None })
    }
}

/// Whether a conditional stop matters even if its own condition does not hit.
#[cfg(all(unix, feature = "helper"))]
pub fn wants_every_visit() -> bool {
    let mut rules = RULES.lock();
    rules.begin(settings().against.as_ref());
    // A viewer can find a program in the mode `attached` only once it has been to a stop.
    let is_unlisted = settings().mode == Mode::Attached && !rules.has_visits();
    settings().mode == Mode::Monitor || is_unlisted || rules.looks_at_every_visit()
}

/// Whether no later visit to the tag can stop.
#[cfg(all(unix, feature = "helper"))]
pub fn is_skipped(tag: &str) -> bool {
    !settings().allows(tag) || RULES.lock().is_skipped(tag)
}

impl Visit {
    /// For `breakpoint!`.
    pub fn stop(self, tensors: &[Named<'_>]) {
        self.run(None, tensors);
    }

    /// For `break_if!`.
    pub fn stop_if<M>(self, condition: &impl Condition<M>, tensors: &[Named<'_>]) {
        self.stop_on(condition.test(), tensors);
    }

    pub(crate) fn stop_on(self, test: crate::Result<Test<'_>>, tensors: &[Named<'_>]) {
        match test {
            Ok(test) => self.run(Some(&test), tensors),
            Err(error) => self.complain(&error),
        }
    }

    fn run(&self, test: Option<&Test<'_>>, tensors: &[Named<'_>]) {
        if settings().mode == Mode::Monitor {
            return monitor::append(&self.tag, self.number, tensors, |error| self.complain(error));
        }
        let verdict = || {
            let is_on = if test.is_some() { &CONDITIONAL } else { &PLAIN }.is_on();
            if is_on {
                RULES.lock().verdict(&self.tag, self.number, test.is_some())
            } else {
                Verdict::Pass
            }
        };
        let before = verdict();
        let Some(mut hit) = self.reason_to_stop(&before, test, tensors) else { return };

        let _turn = turns::take(session::announce_waiting);
        // The user may have changed the rules while this thread waited.
        let now = verdict();
        if now != before {
            let Some(still) = self.reason_to_stop(&now, test, tensors) else { return };
            hit = still;
        }

        let mut pause = Pause::new(self, tensors, test, hit);
        pause.against = RULES.lock().against().cloned();
        if now == Verdict::StopOnDivergence && pause.hit.is_none() {
            let stops = diverges(&mut pause).unwrap_or(test.is_none());
            if !stops {
                return;
            }
        }

        let how = session::hold(&pause);
        for (switch, is_conditional) in [(&PLAIN, false), (&CONDITIONAL, true)] {
            if skips_all(&how, is_conditional) {
                switch.turn_off();
            }
        }
        if let Resume::UntilDivergence { .. } = how {
            session::dismiss_judge();
        }
        RULES.lock().resume(&self.tag, how);
    }

    /// `Some` to stop or to ask the judge, with the hit that is the reason if there is one.
    fn reason_to_stop(
        &self,
        verdict: &Verdict,
        test: Option<&Test<'_>>,
        tensors: &[Named<'_>],
    ) -> Option<Option<Hit>> {
        let search = |test: &Test<'_>| {
            first_hit(test, tensors).unwrap_or_else(|error| {
                self.complain(&error);
                None
            })
        };
        match (verdict, test) {
            (Verdict::Pass, _) => None,
            (Verdict::Stop, None) => Some(None),
            (Verdict::Stop, Some(test)) => search(test).map(Some),
            (Verdict::StopOnDivergence, _) => Some(test.and_then(search)),
            (Verdict::StopOnHit(check), _) => {
                test.and_then(search).or_else(|| search(&Test::Check(check.clone()))).map(Some)
            }
        }
    }

    /// Each different complaint once, since it may be in a loop.
    fn complain(&self, error: &crate::Error) {
        let Site { file, line, .. } = self.site;
        let complaint = format!("{:?} at {file}:{line} cannot be checked: {error}", self.tag);
        if RULES.lock().is_first_complaint(&complaint) {
            say(complaint);
        }
    }
}

/// Adds the judge's ruling to the pause. `None` if there is no judge, now or later.
fn diverges(pause: &mut Pause<'_>) -> Option<bool> {
    let ruling = session::judge(pause);
    let mut rules = RULES.lock();
    match ruling {
        Ok(ruling) => {
            rules.against()?.history = ruling.history;
            pause.against = rules.against().cloned();
            pause.divergence = ruling.divergence;
            Some(pause.divergence.is_some())
        }
        Err(why) => {
            say(format!("stops are not compared with the reference: {why}"));
            rules.forget_reference();
            pause.against = None;
            None
        }
    }
}
