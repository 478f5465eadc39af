//! One bar on standard error, if that is a terminal.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tensor_tui_core::internal::task::overseen;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const STEPS: u64 = 10_000;

/// A scan and the computations that it sets off take turns at it.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn show(share: f64) {
    let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    let bar = bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left ");
        ProgressBar::new(STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    });
    bar.set_position((share * STEPS as f64) as u64);
}

fn clear() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

/// Runs `work`, and shows the bar while one read of an expression takes long.
pub fn showing_computations<T>(work: impl FnOnce() -> T) -> T {
    let progress = Progress::new(1);
    let started = progress.started;
    let overseer = move |share: f64| {
        if share == 1.0 {
            clear();
        } else if started.elapsed() > PATIENCE {
            show(share);
        }
        ControlFlow::Continue(())
    };
    overseen(Some(Arc::new(overseer)), work)
}

/// The bar goes when this does.
pub struct Progress {
    started: Instant,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { started: Instant::now(), total }
    }

    pub fn set(&self, done: usize) {
        if self.started.elapsed() > PATIENCE {
            show(done as f64 / self.total.max(1) as f64);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}
