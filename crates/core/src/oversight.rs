//! Showing and stopping long work that a single read sets off, as reading `mean(x)` does.
//!
//! A storage's `lend` takes no callback, so the overseer belongs to the thread, and a scan hands
//! it on to its helpers.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{Error, Result};

/// Takes the share of the work that is done, which is 1 only when it ends. Breaking cancels it.
pub type Overseer = Arc<dyn Fn(f64) -> ControlFlow<()> + Send + Sync>;

thread_local!(static OVERSEER: RefCell<Option<Overseer>> = const { RefCell::new(None) });

/// Runs `work`, and lets `overseer` hear of any long computation that its reads set off.
pub fn overseen<T>(overseer: Option<Overseer>, work: impl FnOnce() -> T) -> T {
    let outer = OVERSEER.replace(overseer);
    let result = work();
    OVERSEER.set(outer);
    result
}

/// For a thread that is about to start others.
pub fn overseer() -> Option<Overseer> {
    OVERSEER.with_borrow(Clone::clone)
}

pub(crate) fn report(share: f64) -> Result<()> {
    let flow = overseer().map_or(ControlFlow::Continue(()), |overseer| overseer(share));
    flow.continue_value().ok_or(Error::Cancelled)
}
