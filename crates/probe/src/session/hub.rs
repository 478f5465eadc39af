//! The process's socket, and the one viewer that is attached through it.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use super::viewer::Viewer;
use crate::protocol::{FromProgram, Program, sockets};
use crate::settings::settings;
use crate::stop::{Pause, waiting};
use crate::{lock, say};

struct Hub {
    /// With the id of the process that listens, since a fork has no listening thread.
    socket: Option<(u32, Result<PathBuf, ()>)>,
    viewer: Option<Arc<Viewer>>,
    paused_at: Option<(String, u64)>,
}

static HUB: Mutex<Hub> = Mutex::new(Hub { socket: None, viewer: None, paused_at: None });
static VIEWER_CAME: Condvar = Condvar::new();

/// Starts listening on first use. A failure is reported once.
pub fn socket() -> Result<PathBuf, ()> {
    let mut hub = lock(&HUB);
    if let Some((_, socket)) = hub.socket.as_ref().filter(|(pid, _)| *pid == process::id()) {
        return socket.clone();
    }
    let started = sockets::listen().and_then(|(path, listener)| {
        thread::Builder::new()
            .name("tensor-tui-listen".into())
            .spawn(|| accept(listener))
            .map(|_| path)
    });
    let socket = started.map_err(|error| say(format!("no viewer can attach: {error}")));
    (hub.socket, hub.viewer) = (Some((process::id(), socket.clone())), None);
    socket
}

fn accept(listener: UnixListener) {
    for stream in listener.incoming() {
        match stream {
            Ok(stream) if sockets::is_own_user(&stream) => {
                let _ = thread::Builder::new()
                    .name("tensor-tui-viewer".into())
                    .spawn(|| converse(stream));
            }
            Ok(_) => {}
            // Out of descriptors, most likely. Do not spin.
            Err(_) => thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn converse(stream: UnixStream) {
    let Some((viewer, messages)) = Viewer::greet(stream, describe()) else { return };
    match admit(&viewer) {
        Ok(()) => messages.forward(),
        Err(reason) => viewer.send(&FromProgram::Refused { reason }, &[]),
    }
}

/// Makes this the viewer that stops are shown to.
pub fn admit(viewer: &Arc<Viewer>) -> Result<(), String> {
    let mut hub = lock(&HUB);
    if hub.current_viewer().is_some() {
        return Err("another viewer is attached to it".into());
    }
    viewer.send(&FromProgram::Attached, &[]);
    hub.viewer = Some(viewer.clone());
    VIEWER_CAME.notify_all();
    Ok(())
}

pub fn describe() -> Program {
    let (tag, visit) = lock(&HUB).paused_at.clone().unzip();
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Program { pid: process::id(), name, rank: settings().rank, paused: tag.is_some(), tag, visit }
}

impl Hub {
    fn current_viewer(&self) -> Option<Arc<Viewer>> {
        self.viewer.clone().filter(|viewer| viewer.is_connected())
    }
}

pub fn viewer() -> Option<Arc<Viewer>> {
    lock(&HUB).current_viewer()
}

pub fn wait_for_viewer(timeout: Option<Duration>) -> Option<Arc<Viewer>> {
    // A viewer that has come and already gone releases the program too.
    lock(&HUB).viewer.take_if(|viewer| !viewer.is_connected());
    let is_absent = |hub: &mut Hub| hub.viewer.is_none();
    let waited =
        VIEWER_CAME.wait_timeout_while(lock(&HUB), timeout.unwrap_or(Duration::MAX), is_absent);
    waited.unwrap_or_else(PoisonError::into_inner).0.viewer.clone()
}

pub fn announce_waiting() {
    let viewer = {
        Some(lock(&HUB)).filter(|hub| hub.paused_at.is_some()).and_then(|hub| hub.current_viewer())
    };
    if let Some(viewer) = viewer {
        viewer.send(&FromProgram::Waiting { count: waiting() }, &[]);
    }
}

/// Greetings say that the program is paused here, until the result is dropped.
pub fn list_as_paused(pause: &Pause<'_>) -> impl Sized + use<> {
    struct Listed;
    impl Drop for Listed {
        fn drop(&mut self) {
            lock(&HUB).paused_at = None;
        }
    }
    lock(&HUB).paused_at = Some((pause.visit.tag.clone(), pause.visit.number));
    Listed
}
