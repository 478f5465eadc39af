//! Keeping the rest of the program off the terminal while an explorer is on it.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Condvar, Mutex, Once};
use std::time::Duration;

use rustix::stdio::{dup2_stderr, dup2_stdout};

use super::hub;
use crate::lock;

/// The process that is showing an explorer, if one is.
static SHOWING: Mutex<Option<u32>> = Mutex::new(None);
static GIVEN_BACK: Condvar = Condvar::new();

/// While it lives, what other threads print to the terminal is held back, and an exit waits for
/// the terminal to be restored.
pub struct Borrow {
    held: Option<File>,
    /// The standard output and standard error that were redirected.
    originals: [Option<OwnedFd>; 2],
}

fn redirect(stream: usize, to: &dyn AsFd) -> rustix::io::Result<()> {
    if stream == 0 { dup2_stdout(to) } else { dup2_stderr(to) }
}

impl Borrow {
    pub fn begin() -> Self {
        static HOOKED: Once = Once::new();
        // SAFETY: the function takes nothing and cannot unwind.
        HOOKED.call_once(|| _ = unsafe { libc::atexit(give_back_before_exit) });
        *lock(&SHOWING) = Some(std::process::id());

        // A file, because a full pipe would block the threads that write.
        let held = tempfile::tempfile().ok();
        let streams: [&dyn AsFd; 2] = [&io::stdout(), &io::stderr()];
        let originals = [0, 1].map(|stream| {
            let original =
                streams[stream].as_fd().try_clone_to_owned().ok().filter(OwnedFd::is_terminal)?;
            redirect(stream, held.as_ref()?).ok().map(|()| original)
        });
        Self { held, originals }
    }
}

impl Drop for Borrow {
    fn drop(&mut self) {
        let mut terminal = None;
        for (stream, original) in self.originals.iter_mut().enumerate() {
            if let Some(original) = original.take() {
                let _ = redirect(stream, &original);
                terminal = Some(File::from(original));
            }
        }
        if let Some((mut held, mut terminal)) = self.held.take().zip(terminal) {
            let _ = held.rewind().and_then(|()| io::copy(&mut held, &mut terminal));
        }
        *lock(&SHOWING) = None;
        GIVEN_BACK.notify_all();
    }
}

/// Another thread is ending the process.
extern "C" fn give_back_before_exit() {
    crate::stop::turn_all_off();
    let _ =
        crate::protocol::sockets::snapshot_path(std::process::id()).and_then(std::fs::remove_file);
    let is_ours = |showing: &mut Option<u32>| *showing == Some(std::process::id());
    for _ in 0..40 {
        if !is_ours(&mut lock(&SHOWING)) {
            return;
        }
        // Asked again each time, since the explorer may still be starting.
        hub::viewer().into_iter().for_each(|viewer| viewer.disconnect());
        drop(GIVEN_BACK.wait_timeout_while(lock(&SHOWING), Duration::from_millis(50), is_ours));
    }
}
