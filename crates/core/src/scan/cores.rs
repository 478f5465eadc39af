//! Getting a new thread onto a core of its own.
//!
//! Linux may queue a thread behind its parent, and take 2 to 10 ms to move it. That is as long as
//! a scan of 100 MiB.

use std::sync::atomic::{AtomicBool, Ordering};

static MAY_SET_AFFINITY: AtomicBool = AtomicBool::new(false);

/// Lets each scanning thread change its affinity for a moment, to leave its parent's core at once.
///
/// Call it only from a program's `main`. A host's sandbox may kill a process that makes that system call.
pub fn allow_moving_threads() {
    MAY_SET_AFFINITY.store(true, Ordering::Relaxed);
}

/// The core of a thread that is about to start others, if they may move themselves off it.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux needs the core"))]
pub(super) struct ParentCore(Option<usize>);

#[cfg(target_os = "linux")]
impl ParentCore {
    pub fn current() -> Self {
        Self(MAY_SET_AFFINITY.load(Ordering::Relaxed).then(rustix::thread::sched_getcpu))
    }

    /// For the parent. A thread that is queued behind it cannot leave until it gets a turn.
    pub fn give_way(self) {
        if self.0.is_some() {
            std::thread::yield_now();
        }
    }

    /// For a new thread. A failure only costs time.
    pub fn leave(self) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
        let Some(core) = self.0 else {
            // A thread that wakes from sleep is put on an idle core, though not always in a virtual machine.
            return std::thread::sleep(std::time::Duration::from_micros(1));
        };
        if sched_getcpu() == core
            && core < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(core);
            let _ = sched_setaffinity(None, &others);
            let _ = sched_setaffinity(None, &allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl ParentCore {
    pub fn current() -> Self {
        Self(None)
    }

    pub fn give_way(self) {}

    pub fn leave(self) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::{sched_getaffinity, sched_getcpu};

    use super::*;

    #[test]
    fn a_thread_that_has_left_may_run_wherever_it_could_before() {
        let before = sched_getaffinity(None).unwrap();
        ParentCore(Some(sched_getcpu())).leave();
        assert!(sched_getaffinity(None).unwrap() == before);
    }
}
