use std::cell::Cell;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::CHUNK;
use super::cores::ParentCore;
use super::device::LONGEST_RUN;
use crate::layout::Walk;
use crate::oversight::{overseen, overseer};
use crate::task::Task;
use crate::wire::arguments::Span;
use crate::wire::garbled;
use crate::{Check, Error, Layout, Result, Tensor};

const PIECE_BYTES: usize = 8 << 20;
/// The other threads idle while the last piece is scanned, so a middling tensor gets smaller pieces.
const FEWEST_PIECES: usize = 48;
const SMALLEST_PIECE_BYTES: usize = 2 << 20;
/// Large enough to hide a round trip, and small enough not to hold up a request for cells.
const PIECES_PER_REMOTE_TASK: usize = 8;
/// Memory bandwidth runs out before this many threads, and each keeps one piece resident.
const MAX_THREADS: usize = 8;

/// A tensor, and a view of it whose row-major order is its storage order.
#[derive(Debug, Clone)]
pub(crate) struct Ordered<'a> {
    pub source: Tensor<'a>,
    pub tensor: Tensor<'a>,
    pub walk: Walk,
}

/// A scan whose results for neighbouring ranges of positions can be joined.
pub(crate) trait Fold: Clone + Sync + Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Part: Send + Serialize + DeserializeOwned;

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Self::Part>;

    /// The same as `part`, if the storage's own device can do it.
    fn part_on_device(&self, _: &Ordered<'_>, _: Range<usize>) -> Result<Option<Self::Part>> {
        Ok(None)
    }

    /// As [`Task::check`].
    fn check(&self) -> Option<&Check> {
        None
    }

    /// As [`Task::allows`].
    fn allows(positions: &Range<usize>, part: &Self::Part) -> bool;

    /// `next` starts where `part` ends, at a multiple of [`CHUNK`].
    fn join(&self, ordered: &Ordered<'_>, part: &mut Self::Part, next: Self::Part);
}

impl<F: Fold> Task for Span<F> {
    const NAME: &'static str = F::NAME;
    type Reply = F::Part;

    fn check(&self) -> Option<&Check> {
        self.fold.check()
    }

    fn allows(&self, _: &Tensor<'_>, part: &F::Part) -> bool {
        F::allows(&self.positions, part)
    }

    fn run(&self, tensor: &Tensor<'_>) -> Result<F::Part> {
        let ordered = tensor.in_scan_order();
        let Self { fold, positions } = self;
        let piece_len = ordered.piece_len();
        tensor.require_numeric()?;
        let is_within = positions.start <= positions.end && positions.end <= tensor.len();
        if !is_within || positions.len() > ordered.longest_remote_task() {
            return Err(garbled(format!("positions {positions:?} are out of bounds")));
        }
        if let Some(part) = fold.part_on_device(&ordered, positions.clone())? {
            return Ok(part);
        }
        let mut whole = None;
        let work = |positions| fold.part(&ordered, positions);
        in_parallel(positions.clone(), piece_len, work, |_, next| {
            match &mut whole {
                Some(whole) => fold.join(&ordered, whole, next),
                None => whole = Some(next),
            }
            ControlFlow::Continue(())
        })?;
        whole.map_or_else(|| fold.part(&ordered, 0..0), Ok)
    }
}

impl Ordered<'_> {
    fn piece_len(&self) -> usize {
        let size = self.tensor.len().saturating_mul(self.tensor.dtype().size());
        // One piece is scanned sooner than a thread starts, and a tile is best read by one thread.
        let keeps_large_pieces = size <= PIECE_BYTES || self.walk.is_tiled();
        let share = if keeps_large_pieces { PIECE_BYTES } else { size / FEWEST_PIECES };
        self.whole_chunks_in(share.clamp(SMALLEST_PIECE_BYTES, PIECE_BYTES))
    }

    fn longest_remote_task(&self) -> usize {
        PIECES_PER_REMOTE_TASK * self.whole_chunks_in(PIECE_BYTES)
    }

    /// In elements, rounded up.
    fn whole_chunks_in(&self, bytes: usize) -> usize {
        (bytes / self.tensor.dtype().size()).max(1).next_multiple_of(CHUNK)
    }

    /// For a fold that needs to know where its elements lie. `visit` gets batches of neighbours in
    /// the source's row-major order, and where in that order each starts.
    ///
    /// It must come from `in_order_of_neighbours`, with the source's axes ordered by stride.
    pub fn stream_neighbours(
        &self,
        positions: Range<usize>,
        batch_len: usize,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        if !self.walk.is_tiled() {
            return self.source.stream(positions, batch_len, visit);
        }
        let size = self.tensor.dtype().size();
        self.tensor.stream(positions, batch_len, |start, mut bytes| {
            for block in self.walk.rank_blocks(start..start + bytes.len() / size) {
                block.for_each_run(|rank, step, len| {
                    let run = bytes.split_off(..len * size).unwrap_or_default();
                    let neighbours = run.chunks(if step == 1 { run.len() } else { size });
                    (rank..)
                        .step_by(step.max(1) as usize)
                        .zip(neighbours)
                        .for_each(|(rank, bytes)| visit(rank, bytes));
                });
            }
        })
    }

    /// Blocks of the source whose "offsets" include each place where [`Self::stream_neighbours`] puts these positions.
    pub fn blocks_of_neighbours(&self, positions: Range<usize>) -> Vec<Layout> {
        let spans = if self.walk.is_tiled() {
            self.walk.rank_blocks(positions).iter().map(Layout::span).collect()
        } else {
            vec![positions]
        };
        let ranks = Layout::packed(self.source.shape(), 1);
        spans.into_iter().flat_map(|span| ranks.blocks(span)).collect()
    }

    /// Folds every piece of the tensor, wherever its bytes are, and hands `take` the parts in order.
    pub fn scan<F: Fold>(
        &self,
        fold: &F,
        mut take: impl FnMut(Range<usize>, F::Part) -> ControlFlow<()>,
    ) -> Result<()> {
        self.source.require_numeric()?;
        let mut done = 0;
        let len = self.source.len();
        while done < len && self.source.helpers().scanner.is_some() {
            let positions = done..len.min(done + LONGEST_RUN);
            let Some(part) = fold.part_on_device(self, positions.clone())? else { break };
            done = positions.end;
            take(positions, part).continue_value().ok_or(Error::Cancelled)?;
        }
        if self.source.is_remote() {
            let ask = |positions| self.source.perform(&Span { fold: fold.clone(), positions });
            self.scan_pieces(done, self.longest_remote_task(), ask, take)
        } else {
            self.scan_pieces(done, self.piece_len(), |positions| fold.part(self, positions), take)
        }
    }

    /// As [`Self::scan`], for work that only this process can do.
    pub fn scan_here<T: Send>(
        &self,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        take: impl FnMut(Range<usize>, T) -> ControlFlow<()>,
    ) -> Result<()> {
        self.source.require_numeric()?;
        self.scan_pieces(0, self.piece_len(), work, take)
    }

    fn scan_pieces<T: Send>(
        &self,
        first: usize,
        piece_len: usize,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        take: impl FnMut(Range<usize>, T) -> ControlFlow<()>,
    ) -> Result<()> {
        let confirmed = |positions| {
            let part = work(positions);
            // A change explains a failed read better than the failure does.
            self.source.confirm().and(part)
        };
        in_parallel(first..self.source.len(), piece_len, confirmed, take)
    }
}

/// Runs `work` on each piece, and hands the results to `take` in order on the calling thread, so
/// that the outcome does not depend on the number of threads.
///
/// The threads are its own. A shared pool would deadlock when called from inside that pool's work.
pub fn in_parallel<T: Send>(
    all: Range<usize>,
    piece_len: usize,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
    mut take: impl FnMut(Range<usize>, T) -> ControlFlow<()>,
) -> Result<()> {
    let count = all.len().div_ceil(piece_len);
    let positions = |piece: usize| {
        let start = all.start + piece * piece_len;
        start..all.end.min(start + piece_len)
    };
    let next = AtomicUsize::new(0);
    let work_on_next = || {
        let piece = next.fetch_add(1, Ordering::Relaxed);
        (piece < count).then(|| (piece, work(positions(piece))))
    };

    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let threads = if count > 1 && !IS_ALONE.get() { count.min(thread_count()) } else { 1 };
        let core = ParentCore::current();
        for _ in 1..threads {
            let sender = sender.clone();
            let overseer = overseer();
            let work =
                move || while work_on_next().is_some_and(|done| sender.send(done).is_ok()) {};
            let help = move || {
                core.leave();
                overseen(overseer, work)
            };
            // If no thread can be had, this one does all the work.
            let _ = thread::Builder::new().name("tensor-tui-scan".into()).spawn_scoped(scope, help);
        }
        drop(sender);
        if threads > 1 {
            core.give_way();
        }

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
            if take(positions(piece), result?).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(())
    })
}

thread_local!(static IS_ALONE: Cell<bool> = const { Cell::new(false) });

/// Keeps the scans that `work` starts on this thread, for a caller that has spread its work already.
pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    let was_alone = IS_ALONE.replace(true);
    let result = work();
    IS_ALONE.set(was_alone);
    result
}

/// How many threads a scan uses at most.
pub fn thread_count() -> usize {
    // No `OnceLock`: a fork during its first call would leave the child waiting for ever.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if COUNT.load(Ordering::Relaxed) == 0 {
        let count = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        COUNT.store(count, Ordering::Relaxed);
    }
    COUNT.load(Ordering::Relaxed)
}
