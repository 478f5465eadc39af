use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;

use super::CHUNK;
use crate::{Error, Result, Tensor};

const PIECE_BYTES: usize = 8 << 20;
/// Memory bandwidth runs out before this many threads, and each keeps one piece resident.
const MAX_THREADS: usize = 8;

/// Runs `work` on each piece of the tensor's positions, and hands the results to `merge` in order
/// on the calling thread, so that the outcome does not depend on the number of threads.
///
/// The threads are its own. A shared pool would deadlock when called from inside that pool's work.
pub(super) fn for_each_piece<T: Send>(
    tensor: &Tensor<'_>,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
    mut merge: impl FnMut(Range<usize>, T) -> ControlFlow<()>,
) -> Result<()> {
    let len = tensor.len();
    let piece_len = (PIECE_BYTES / tensor.dtype().size()).next_multiple_of(CHUNK);
    let count = len.div_ceil(piece_len);
    let positions = |piece: usize| piece * piece_len..len.min((piece + 1) * piece_len);
    let next = AtomicUsize::new(0);
    let work_on_next = || {
        let piece = next.fetch_add(1, Ordering::Relaxed);
        // A change explains a failed read better than the failure does.
        let confirmed = |result: Result<T>| tensor.confirm().and(result);
        (piece < count).then(|| (piece, confirmed(work(positions(piece)))))
    };

    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 1..if count > 1 { count.min(thread_count()) } else { 1 } {
            let sender = sender.clone();
            let help =
                move || while work_on_next().is_some_and(|done| sender.send(done).is_ok()) {};
            // If no thread can be had, this one does all the work.
            let _ = thread::Builder::new().name("tensor-tui-scan".into()).spawn_scoped(scope, help);
        }
        drop(sender);

        let mut early = BTreeMap::new();
        for piece in 0..count {
            let result = loop {
                early.extend(receiver.try_iter());
                if let Some(result) = early.remove(&piece) {
                    break result;
                }
                // The senders vanish only by a panic, which the scope passes on.
                let done = work_on_next().or_else(|| receiver.recv().ok());
                early.extend([done.ok_or(Error::Cancelled)?]);
            };
            if merge(positions(piece), result?).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(())
    })
}

fn thread_count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS))
}
