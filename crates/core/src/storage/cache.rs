//! Blocks of bytes that were costly to compute, kept within one budget for the whole process.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Result;

/// With the buffers of eight scanning threads, this keeps a command under 100 MiB.
const BUDGET_FOR_RESULTS: Budget = Budget { bytes: 32 << 20, fewest_blocks: 1 };
/// What the two maps and the allocator spend on a block, beside its bytes.
const OVERHEAD_BYTES: usize = 160;
/// How often a thread that waits for another's block asks whether it is still wanted.
const WAIT_STEP: Duration = Duration::from_millis(20);

/// A storage's number, and the number of one of its blocks.
type Key = (u64, usize);
pub(crate) type Block = Arc<Vec<u8>>;

/// What the whole cache may hold once a storage has added a block.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub bytes: usize,
    /// So many are kept whatever their size.
    pub fewest_blocks: usize,
}

enum Slot {
    BeingComputed,
    Ready { block: Block, last_use: u64 },
}

struct Shelf {
    slots: BTreeMap<Key, Slot>,
    by_last_use: BTreeMap<u64, Key>,
    uses: u64,
    bytes: usize,
}

static SHELF: Mutex<Shelf> =
    Mutex::new(Shelf { slots: BTreeMap::new(), by_last_use: BTreeMap::new(), uses: 0, bytes: 0 });
static COMPUTED: Condvar = Condvar::new();

fn shelf() -> MutexGuard<'static, Shelf> {
    SHELF.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shelf {
    fn get(&mut self, key: Key) -> Option<Block> {
        let Slot::Ready { block, last_use } = self.slots.get_mut(&key)? else { return None };
        self.uses += 1;
        self.by_last_use.remove(&std::mem::replace(last_use, self.uses));
        self.by_last_use.insert(self.uses, key);
        Some(block.clone())
    }

    fn insert(&mut self, key: Key, block: Block, budget: Budget) {
        self.remove(key);
        self.bytes += block.len() + OVERHEAD_BYTES;
        while self.bytes > budget.bytes
            && self.by_last_use.len() >= budget.fewest_blocks
            && let Some((_, &oldest)) = self.by_last_use.first_key_value()
        {
            self.remove(oldest);
        }
        self.uses += 1;
        self.by_last_use.insert(self.uses, key);
        self.slots.insert(key, Slot::Ready { block, last_use: self.uses });
    }

    fn remove(&mut self, key: Key) {
        if let Some(Slot::Ready { block, last_use }) = self.slots.remove(&key) {
            self.by_last_use.remove(&last_use);
            self.bytes -= block.len() + OVERHEAD_BYTES;
        }
    }
}

/// One storage's share of the cache. The blocks that were used longest ago, by anyone, go first.
pub(crate) struct BlockCache {
    number: u64,
    budget: Budget,
}

impl BlockCache {
    pub fn new() -> Self {
        Self::within(BUDGET_FOR_RESULTS)
    }

    pub fn within(budget: Budget) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { number: NEXT.fetch_add(1, Ordering::Relaxed), budget }
    }

    pub fn get(&self, number: usize) -> Option<Block> {
        shelf().get((self.number, number))
    }

    pub fn insert(&self, number: usize, block: Block) {
        shelf().insert((self.number, number), block, self.budget);
    }

    pub fn is_being_computed(&self, number: usize) -> bool {
        matches!(shelf().slots.get(&(self.number, number)), Some(Slot::BeingComputed))
    }

    /// Whether it is neither kept nor being computed.
    pub fn lacks(&self, number: usize) -> bool {
        !shelf().slots.contains_key(&(self.number, number))
    }

    /// Only one thread computes a block. The others wait for as long as `still_wanted` allows.
    pub fn get_or_compute(
        &self,
        number: usize,
        still_wanted: impl Fn() -> Result<()>,
        compute: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Block> {
        let key = (self.number, number);
        let waiting_since = Instant::now();
        loop {
            let mut shelf = shelf();
            if let Some(block) = shelf.get(key) {
                return Ok(block);
            }
            if shelf.slots.insert(key, Slot::BeingComputed).is_none() {
                break;
            }
            drop(COMPUTED.wait_timeout(shelf, WAIT_STEP));
            if waiting_since.elapsed() >= WAIT_STEP {
                still_wanted()?;
            }
        }
        let _claim = Claim(key);
        let block = Block::from(compute()?);
        self.insert(number, block.clone());
        Ok(block)
    }
}

/// Wakes those who wait. After a failure or a panic, one of them takes the work over.
struct Claim(Key);

impl Drop for Claim {
    fn drop(&mut self) {
        let mut shelf = shelf();
        if let Some(Slot::BeingComputed) = shelf.slots.get(&self.0) {
            shelf.remove(self.0);
        }
        COMPUTED.notify_all();
    }
}
