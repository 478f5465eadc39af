use std::sync::mpsc::{self, Sender};
use std::{io, thread};

use tensor_tui_core::internal::task::overseen;

use super::mailbox::{Mailbox, Message};
use crate::explorer::query::{Job, Lane};

/// The threads that run jobs. They end by themselves once this and the answers are dropped.
pub struct Workers {
    cells: Sender<Job>,
    lookups: Sender<Job>,
    mailbox: Mailbox,
    waiting_scans: Vec<Job>,
}

impl Workers {
    pub fn start(mailbox: &Mailbox) -> io::Result<Self> {
        let queue = |name: &str| {
            let (sender, jobs) = mpsc::channel();
            spawn(name, mailbox, jobs, || ()).map(|()| sender)
        };
        let (cells, lookups) = (queue("tensor-tui-cells")?, queue("tensor-tui-lookup")?);
        Ok(Self { cells, lookups, mailbox: mailbox.clone(), waiting_scans: Vec::new() })
    }

    pub fn submit(&mut self, job: Job) {
        // A queue's thread outlives its sender, so sending cannot fail.
        match job.lane() {
            Lane::Cells => drop(self.cells.send(job)),
            Lane::Lookup => drop(self.lookups.send(job)),
            Lane::Scan => self.waiting_scans.push(job),
        }
    }

    /// Called after a frame is drawn, so that scans never delay the frame that asked for them.
    pub fn start_scans(&mut self) -> io::Result<()> {
        let start = |job| spawn("tensor-tui-scan", &self.mailbox, [job], lower_priority);
        self.waiting_scans.drain(..).try_for_each(start)
    }
}

fn spawn(
    name: &str,
    mailbox: &Mailbox,
    jobs: impl IntoIterator<Item = Job> + Send + 'static,
    prepare: fn(),
) -> io::Result<()> {
    let mailbox = mailbox.clone();
    let work = move || {
        prepare();
        for job in jobs {
            let mailbox = mailbox.clone();
            let mut send = move |reply| mailbox.send(Message::Reply(reply));
            overseen(Some(job.overseer(send.clone())), || job.run(&mut send));
        }
    };
    thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

/// Only on Linux does this apply to one thread, and to those that it starts.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
