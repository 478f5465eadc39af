use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use tensor_tui_formats::Watch;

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
    /// Watches until the result is dropped.
    pub(super) fn start(mut self, mailbox: Mailbox) -> io::Result<impl Sized> {
        let (running, stopped) = mpsc::channel::<()>();
        thread::Builder::new().name("tensor-tui-watch".into()).spawn(move || {
            while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                if self.watch.changed() {
                    mailbox.send(Message::Reloaded((self.open)()));
                }
            }
        })?;
        Ok(running)
    }
}
