//! Keeping every core busy over many tensors, under one progress bar.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use tensor_tui_core::internal::task::{on_this_thread, thread_count};

use super::progress::Progress;

/// Takes the number of elements scanned so far.
pub type OnProgress<'a> = &'a mut dyn FnMut(usize) -> ControlFlow<()>;

/// Calls `scan` with the place of each of `sizes`, and returns the results in order.
/// Each thread takes whole tensors, except that all share those that would leave the others idle.
pub fn scan_each<T: Send>(
    sizes: &[usize],
    scan: impl Fn(usize, OnProgress<'_>) -> T + Sync,
) -> Vec<T> {
    let total = sizes.iter().copied().fold(0, usize::saturating_add);
    let progress = Mutex::new((Progress::new(total), 0_usize));
    let scan_one = |place: usize| {
        let mut reported = 0;
        let mut report = |scanned: usize| {
            let (bar, done) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
            *done = done
                .saturating_add(scanned.saturating_sub(std::mem::replace(&mut reported, scanned)));
            bar.set(*done);
            ControlFlow::Continue(())
        };
        (place, scan(place, &mut report))
    };
    let (small, large): (Vec<_>, Vec<_>) =
        (0..sizes.len()).partition(|place| sizes[*place] <= total / (8 * thread_count()));
    let next = AtomicUsize::new(0);
    let places = || std::iter::from_fn(|| small.get(next.fetch_add(1, Relaxed)).copied());
    let work = || on_this_thread(|| places().map(scan_one).collect::<Vec<_>>());
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..thread_count().min(small.len())).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.extend(large.into_iter().map(scan_one));
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
