//! Keeping the rest of the program off the terminal while an explorer is on it.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use rustix::stdio::{dup2_stderr, dup2_stdout};

use super::hub;
use crate::per_process::PerProcess;
use crate::site::Caller;

/// Whether this process is showing an explorer.
static IS_SHOWING: PerProcess<Mutex<bool>> = PerProcess::fresh();
static GIVEN_BACK: PerProcess<Condvar> = PerProcess::fresh();
/// Copies of the standard output and standard error while they are redirected, or else -1.
static ORIGINALS: [AtomicI32; 2] = [const { AtomicI32::new(-1) }; 2];

/// While it lives, what other threads print to the terminal is held back, and an exit waits for
/// the terminal to be restored.
pub struct Borrow<'a> {
    held: Option<File>,
    /// The program whose output is held too, if this process is its helper.
    caller: Option<&'a dyn Caller>,
    terminal: &'a File,
    /// The standard output and standard error that were redirected.
    originals: [Option<OwnedFd>; 2],
}

fn redirect(stream: usize, to: &dyn AsFd) -> rustix::io::Result<()> {
    if stream == 0 { dup2_stdout(to) } else { dup2_stderr(to) }
}

impl<'a> Borrow<'a> {
    pub fn begin(caller: Option<&'a dyn Caller>, terminal: &'a File) -> Self {
        static IS_HOOKED: AtomicBool = AtomicBool::new(false);
        if !IS_HOOKED.swap(true, SeqCst) {
            crate::at_exit::run(give_back_before_exit);
            // SAFETY: the function takes nothing and cannot unwind.
            unsafe { libc::pthread_atfork(None, None, Some(stop_holding_in_child)) };
        }
        *IS_SHOWING.lock() = true;

        // A file, because a full pipe would block the threads that write.
        let held = tempfile::tempfile().ok();
        let streams: [&dyn AsFd; 2] = [&io::stdout(), &io::stderr()];
        let originals = [0, 1].map(|stream| {
            let original =
                streams[stream].as_fd().try_clone_to_owned().ok().filter(OwnedFd::is_terminal)?;
            let held = held.as_ref()?;
            ORIGINALS[stream].store(original.as_raw_fd(), SeqCst);
            let _ = redirect(stream, held);
            Some(original)
        });
        if let Some((caller, held)) = caller.zip(held.as_ref()) {
            caller.hold_output(Some(held));
        }
        Self { held, caller, terminal, originals }
    }
}

impl Drop for Borrow<'_> {
    fn drop(&mut self) {
        let mut terminal = None;
        if let Some(caller) = self.caller {
            caller.hold_output(None);
            terminal = self.terminal.try_clone().ok();
        }
        for (stream, original) in self.originals.iter_mut().enumerate() {
            if let Some(original) = original.take() {
                let _ = redirect(stream, &original);
                ORIGINALS[stream].store(-1, SeqCst);
                terminal = Some(File::from(original));
            }
        }
        if let Some((mut held, mut terminal)) = self.held.take().zip(terminal) {
            let _ = held.rewind().and_then(|()| io::copy(&mut held, &mut terminal));
        }
        *IS_SHOWING.lock() = false;
        GIVEN_BACK.get().notify_all();
    }
}

/// Another thread is ending the process.
extern "C" fn give_back_before_exit() {
    crate::switches::turn_all_off();
    let _ = crate::protocol::sockets::snapshot_path(crate::program::id())
        .and_then(std::fs::remove_file);
    for _ in 0..40 {
        if !*IS_SHOWING.lock() {
            return;
        }
        // Asked again each time, since the explorer may still be starting.
        if let Some(viewer) = hub::viewer() {
            viewer.disconnect();
        }
        let patience = Duration::from_millis(50);
        drop(
            GIVEN_BACK
                .get()
                .wait_timeout_while(IS_SHOWING.lock(), patience, |is_showing| *is_showing),
        );
    }
}

/// A process that another thread forks would otherwise print to the held file for as long as it lives.
extern "C" fn stop_holding_in_child() {
    for (stream, original) in [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter().zip(&ORIGINALS)
    {
        let original = original.swap(-1, SeqCst);
        if original >= 0 {
            // SAFETY: `dup2` touches no memory, and the copy is open for as long as it is listed.
            unsafe { libc::dup2(original, stream) };
        }
    }
}
