//! Showing a stop on the program's own terminal.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::{env, thread};

use rustix::termios::{OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};

use super::borrow::Borrow;
use super::viewer::Viewer;
use super::{hub, prompt, serve};
use crate::pause::Pause;
use crate::protocol::{Resume, sockets};
use crate::say;
use crate::site::Duty;

pub struct OwnTerminal {
    pub tty: File,
    /// A lock by which processes that share the terminal take turns.
    turn: Option<File>,
}

impl Drop for OwnTerminal {
    /// Closing is not enough, since a process that was forked meanwhile shares the lock.
    fn drop(&mut self) {
        if let Some(turn) = &self.turn {
            let _ = turn.unlock();
        }
    }
}

impl OwnTerminal {
    /// `None` with no terminal, or where no key would arrive: in the background, or a notebook.
    pub fn claim() -> Option<Self> {
        let tty = File::options().read(true).write(true).open("/dev/tty").ok()?;
        if tcgetpgrp(&tty).ok()? != rustix::process::getpgrp()
            || crate::protocol::is_in_notebook_cell()
        {
            return None;
        }
        // `/dev/tty` is one file for all terminals, so the lock is named after the session.
        let name =
            format!("terminal-{}.lock", rustix::process::getsid(None).ok()?.as_raw_nonzero());
        let turn = sockets::folder()
            .and_then(|folder| File::create(folder.join(name)))
            .ok()
            .filter(|file| file.lock().is_ok());
        Some(Self { tty, turn })
    }

    /// In the explorer if there is one, and otherwise at the line prompt.
    pub fn show(&self, pause: &Pause<'_>) -> Option<Resume> {
        if env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return prompt::run(pause, Some(&self.tty));
        }
        self.explore(pause).unwrap_or_else(|error| {
            match error.kind() {
                io::ErrorKind::NotFound => {
                    say("`tensor-tui` is not installed, so this is the line prompt")
                }
                _ => say(format!("the explorer failed, so this is the line prompt: {error}")),
            }
            prompt::run(pause, Some(&self.tty))
        })
    }

    /// Returns only when the explorer has given the terminal back.
    fn explore(&self, pause: &Pause<'_>) -> io::Result<Option<Resume>> {
        let _borrow = Borrow::begin(pause.visit.caller.as_deref(), &self.tty);
        let (ours, theirs) = UnixStream::pair()?;
        if let Some(explorer) = pause.visit.site.explorer {
            let running = thread::Builder::new()
                .name("tensor-tui".into())
                .spawn(move || explorer(theirs, Duty::Show))?;
            let how = serve_one(ours, pause);
            return running.join().unwrap_or(Ok(())).map_err(io::Error::other).and(how);
        }

        let settings = tcgetattr(&self.tty)?;
        let mut child = Command::new("tensor-tui")
            .args(["attach", "--stdio"])
            .stdin(OwnedFd::from(theirs))
            .stdout(self.tty.try_clone()?)
            .stderr(Stdio::from(self.tty.try_clone()?))
            .spawn()?;
        let how = serve_one(ours, pause);
        if child.wait().is_ok_and(|status| status.code().is_none()) {
            let _ = (&self.tty).write_all(crate::protocol::LEAVE_SCREEN);
            let _ = tcsetattr(&self.tty, OptionalActions::Now, &settings);
        }
        how
    }
}

fn serve_one(stream: UnixStream, pause: &Pause<'_>) -> io::Result<Option<Resume>> {
    let (viewer, messages) = Viewer::greet(stream, hub::describe())
        .ok_or_else(|| io::Error::other("it did not attach"))?;
    let how = hub::admit(&viewer).map_err(io::Error::other).and_then(|()| {
        thread::Builder::new().name("tensor-tui-viewer".into()).spawn(|| messages.forward())?;
        Ok(serve::serve(&viewer, pause))
    });
    viewer.disconnect();
    how
}
