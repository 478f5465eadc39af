//! The answers so far, and the reconciler that decides which queries run.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use tensor_tui_core::internal::task::Overseer;
use tensor_tui_core::{Error, Result};

use super::{Lane, Query, Status, proceed};

/// Finished answers that are no longer wanted are kept for a while, for going back.
const SPARE_ANSWERS: usize = 96;
const PARTIAL_EVERY: Duration = Duration::from_millis(50);

type Erased = Box<dyn Any + Send>;

trait AnyQuery: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn any_lane(&self) -> Lane;
    fn is_any_worth_keeping(&self) -> bool;
    fn run_erased(&self, reporter: &mut Reporter<'_>) -> Result<Erased>;
}

impl<Q: Query> AnyQuery for Q {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn any_lane(&self) -> Lane {
        self.lane()
    }

    fn is_any_worth_keeping(&self) -> bool {
        self.is_worth_keeping()
    }

    fn run_erased(&self, reporter: &mut Reporter<'_>) -> Result<Erased> {
        Ok(Box::new(self.run(reporter)?))
    }
}

/// The queries that the components need now, the most urgent first.
#[derive(Default)]
pub struct Wanted(Vec<Arc<dyn AnyQuery>>);

impl Wanted {
    pub fn add<Q: Query>(&mut self, queries: impl IntoIterator<Item = Q>) {
        self.0.extend(queries.into_iter().map(|query| Arc::new(query) as Arc<dyn AnyQuery>));
    }
}

enum Progress {
    Pending,
    /// One read takes long, as that of a mean does. This share of the work behind it is done.
    Computing(f64),
    Partial(Erased),
    Finished(Result<Erased>),
}

struct Slot {
    query: Arc<dyn AnyQuery>,
    progress: Progress,
    /// Dropping it cancels the job.
    ticket: Arc<()>,
}

/// The most recently wanted come first.
#[derive(Default)]
pub struct Answers(Vec<Slot>);

impl Answers {
    pub fn get<Q: Query>(&self, query: &Q) -> Status<'_, Q::Answer> {
        let slot = self.0.iter().find(|slot| slot.query.equals(query));
        let status = slot.and_then(|slot| match &slot.progress {
            Progress::Pending | Progress::Computing(_) => None,
            Progress::Partial(answer) => answer.downcast_ref().map(Status::Partial),
            Progress::Finished(Ok(answer)) => answer.downcast_ref().map(Status::Done),
            Progress::Finished(Err(error)) => Some(Status::Failed(error)),
        });
        status.unwrap_or(Status::Pending)
    }

    /// A query that cannot be asked yet is pending.
    pub fn get_if<Q: Query>(&self, query: Option<Q>) -> Status<'_, Q::Answer> {
        query.map_or(Status::Pending, |query| self.get(&query))
    }

    /// Cancels what is no longer wanted, and returns the jobs to start.
    pub fn reconcile(&mut self, wanted: Wanted) -> Vec<Job> {
        let mut others = std::mem::take(&mut self.0);
        let mut jobs = Vec::new();
        for query in wanted.0 {
            let is_same = |slot: &Slot| slot.query.equals(&*query as &dyn Any);
            if let Some(place) = others.iter().position(is_same) {
                self.0.push(others.remove(place));
            } else if !self.0.iter().any(is_same) {
                let ticket = Arc::new(());
                jobs.push(Job { query: query.clone(), ticket: Arc::downgrade(&ticket) });
                self.0.push(Slot { query, progress: Progress::Pending, ticket });
            }
        }
        others.retain(|slot| {
            matches!(slot.progress, Progress::Finished(Ok(_))) && slot.query.is_any_worth_keeping()
        });
        self.0.extend(others.into_iter().take(SPARE_ANSWERS));
        jobs
    }

    pub fn accept(&mut self, reply: Reply) {
        let is_for = |slot: &&mut Slot| Arc::as_ptr(&slot.ticket) == reply.ticket.as_ptr();
        let Some(slot) = self.0.iter_mut().find(is_for) else { return };
        let has_answer = matches!(slot.progress, Progress::Partial(_) | Progress::Finished(_));
        if !has_answer || !matches!(reply.progress, Progress::Computing(_)) {
            slot.progress = reply.progress;
        }
    }

    /// How far a long computation has got, if some answer waits for one.
    pub fn share_computed(&self) -> Option<f64> {
        self.0.iter().find_map(|slot| {
            if let Progress::Computing(share) = slot.progress { Some(share) } else { None }
        })
    }

    #[cfg(test)]
    pub fn has_crashed(&self) -> bool {
        self.0.iter().any(|slot| matches!(&slot.progress, Progress::Finished(Err(Error::Panicked))))
    }

    /// Whether an answer that should take only a moment is still to come.
    pub fn awaits_quick_answer(&self) -> bool {
        let unfinished =
            |slot: &&Slot| matches!(slot.progress, Progress::Pending | Progress::Partial(_));
        self.0.iter().filter(unfinished).any(|slot| slot.query.any_lane() != Lane::Scan)
    }
}

pub struct Job {
    query: Arc<dyn AnyQuery>,
    ticket: Weak<()>,
}

pub struct Reply {
    ticket: Weak<()>,
    progress: Progress,
}

impl Job {
    pub fn lane(&self) -> Lane {
        self.query.any_lane()
    }

    /// It reports on long computations, from any thread, and ends them once the job is cancelled.
    pub fn overseer(&self, send: impl Fn(Reply) + Send + Sync + 'static) -> Overseer {
        let ticket = self.ticket.clone();
        let last_report = Mutex::new(Instant::now());
        Arc::new(move |share| {
            let mut last_report = last_report.lock().unwrap_or_else(PoisonError::into_inner);
            if share < 1.0 && last_report.elapsed() >= PARTIAL_EVERY {
                send(Reply { ticket: ticket.clone(), progress: Progress::Computing(share) });
                *last_report = Instant::now();
            }
            proceed(ticket.strong_count() > 0)
        })
    }

    pub fn run(&self, send: &mut dyn FnMut(Reply)) {
        let mut reporter = Reporter { ticket: &self.ticket, send, last: None };
        if reporter.is_wanted() {
            let result = catch_unwind(AssertUnwindSafe(|| self.query.run_erased(&mut reporter)));
            reporter.send(Progress::Finished(result.unwrap_or(Err(Error::Panicked))));
        }
    }
}

/// A running query's line to the explorer.
pub struct Reporter<'a> {
    ticket: &'a Weak<()>,
    send: &'a mut dyn FnMut(Reply),
    last: Option<Instant>,
}

impl Reporter<'_> {
    pub fn is_wanted(&self) -> bool {
        self.ticket.strong_count() > 0
    }

    /// Offers the answer so far, which is built only if one is due. Breaks when cancelled.
    pub fn partial<T: Any + Send>(&mut self, answer: impl FnOnce() -> T) -> ControlFlow<()> {
        if self.last.is_none_or(|last| last.elapsed() >= PARTIAL_EVERY) {
            self.send(Progress::Partial(Box::new(answer())));
            self.last = Some(Instant::now());
        }
        proceed(self.is_wanted())
    }

    /// Makes the next partial answer due at once.
    pub fn hurry(&mut self) {
        self.last = None;
    }

    fn send(&mut self, progress: Progress) {
        (self.send)(Reply { ticket: self.ticket.clone(), progress });
    }
}
