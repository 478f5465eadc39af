use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{io, thread};

use tensor_tui_formats::internal::Watch;

use super::mailbox::{Mailbox, Message};
use crate::explorer::document::contents::Reloaded;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Files to open again whenever they change.
pub struct Reload {
    pub watch: Watch,
    pub open: Box<dyn Fn() -> Reloaded + Send>,
}

impl Reload {
    pub(super) fn start(mut self, mailbox: Mailbox) -> io::Result<Sender<()>> {
        repeatedly(move || {
            if self.watch.changed() {
                mailbox.send(Message::Reloaded((self.open)().into()));
            }
        })
    }
}

/// Watches a reference that was chosen inside the explorer.
#[derive(Default)]
pub(super) struct ReferenceWatch {
    /// The reference that is opened with the files, and so reloads with them.
    pub given: Option<PathBuf>,
    watching: Option<(PathBuf, Sender<()>)>,
}

impl ReferenceWatch {
    /// Call it before `path` is opened, to miss no change.
    pub fn follow(&mut self, path: Option<&Path>, mailbox: &Mailbox) -> io::Result<()> {
        let path = path.filter(|path| Some(*path) != self.given.as_deref());
        if path == self.watching.as_ref().map(|watching| watching.0.as_path()) {
            return Ok(());
        }
        self.watching = None;
        if let Some(path) = path {
            let mut watch = Watch::new(&[path]);
            let mailbox = mailbox.clone();
            let running = repeatedly(move || {
                if watch.changed() {
                    mailbox.send(Message::ReferenceChanged);
                }
            })?;
            self.watching = Some((path.into(), running));
        }
        Ok(())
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
