use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{io, thread};

use tensor_tui_formats::internal::Watch;

use super::Contents;

use super::runtime::{Mailbox, Message};

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub type Reloaded = Result<Contents, String>;

/// Files to open again whenever they change.
pub struct Reload {
    pub watch: Watch,
    pub open: Box<dyn Fn() -> Reloaded + Send>,
}

impl Reload {
    pub(super) fn start(mut self, mailbox: Mailbox) -> io::Result<Sender<()>> {
        repeatedly(move || {
            if self.watch.changed() {
                mailbox.send(Message::Reloaded((self.open)()));
            }
        })
    }
}

/// Calls `look` on a thread, a few times a second, until the result is dropped.
pub(super) fn repeatedly(mut look: impl FnMut() + Send + 'static) -> io::Result<Sender<()>> {
    let (running, stopped) = mpsc::channel();
    thread::Builder::new().name("tensor-tui-watch".into()).spawn(move || {
        while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            look();
        }
    })?;
    Ok(running)
}
