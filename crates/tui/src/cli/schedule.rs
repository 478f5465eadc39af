//! Keeping every core busy over many tensors, under one progress bar.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::progress::Progress;

/// A scan of more elements than this keeps the cores busy by itself.
const LARGEST_SHARED: usize = 1 << 22;
const MAX_THREADS: usize = 8;

/// Takes the number of elements scanned so far.
pub type OnProgress<'a> = &'a mut dyn FnMut(usize) -> ControlFlow<()>;

/// Calls `scan` with the place of each of `sizes`, and returns the results in order.
/// Small tensors are scanned side by side, and large ones in turn, which bounds the memory.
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
        (0..sizes.len()).partition(|place| sizes[*place] <= LARGEST_SHARED);
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| small.get(next.fetch_add(1, Relaxed)).copied())
            .map(scan_one)
            .collect::<Vec<_>>()
    };
    let threads = || {
        thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS).min(small.len())
    };
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> =
            (1..if small.len() > 1 { threads() } else { 1 }).filter_map(spawn).collect();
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
