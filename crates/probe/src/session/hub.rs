//! The process's socket, and the one viewer that is attached through it.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::viewer::Viewer;
use crate::pause::Pause;
use crate::per_process::PerProcess;
use crate::protocol::{FromProgram, Program, sockets};
use crate::settings::settings;
use crate::turns::waiting;
use crate::{program, say};

/// A fork has no listening thread, and must not speak to its parent's viewer.
static HUB: PerProcess<Mutex<Hub>> = PerProcess::fresh();
static VIEWER_CAME: PerProcess<Condvar> = PerProcess::fresh();

#[derive(Default)]
struct Hub {
    socket: Option<Result<PathBuf, ()>>,
    viewer: Option<Arc<Viewer>>,
    paused_at: Option<(String, u64)>,
}

/// Starts listening on first use. A failure is reported once.
pub fn socket() -> Result<PathBuf, ()> {
    let mut hub = HUB.lock();
    if let Some(socket) = &hub.socket {
        return socket.clone();
    }
    let started = sockets::listen().and_then(|(path, listener)| {
        thread::Builder::new()
            .name("tensor-tui-listen".into())
            .spawn(|| accept(listener))
            .map(|_| path)
    });
    let socket = started.map_err(|error| say(format!("no viewer can attach: {error}")));
    hub.socket = Some(socket.clone());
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
    let mut hub = HUB.lock();
    if hub.current_viewer().is_some() {
        return Err("another viewer is attached to it".into());
    }
    viewer.send(&FromProgram::Attached, &[]);
    hub.viewer = Some(viewer.clone());
    VIEWER_CAME.get().notify_all();
    Ok(())
}

pub fn describe() -> Program {
    let (tag, visit) = HUB.lock().paused_at.clone().unzip();
    Program {
        pid: program::id(),
        name: program::name(),
        rank: settings().rank,
        paused: tag.is_some(),
        tag,
        visit,
    }
}

impl Hub {
    fn current_viewer(&self) -> Option<Arc<Viewer>> {
        self.viewer.clone().filter(|viewer| viewer.is_connected())
    }
}

pub fn viewer() -> Option<Arc<Viewer>> {
    HUB.lock().current_viewer()
}

pub fn wait_for_viewer(timeout: Option<Duration>) -> Option<Arc<Viewer>> {
    // A viewer that has come and already gone releases the program too.
    HUB.lock().viewer.take_if(|viewer| !viewer.is_connected());
    let is_absent = |hub: &mut Hub| hub.viewer.is_none();
    let waited = VIEWER_CAME.get().wait_timeout_while(
        HUB.lock(),
        timeout.unwrap_or(Duration::MAX),
        is_absent,
    );
    waited.unwrap_or_else(PoisonError::into_inner).0.viewer.clone()
}

pub fn announce_waiting() {
    let viewer = {
        Some(HUB.lock()).filter(|hub| hub.paused_at.is_some()).and_then(|hub| hub.current_viewer())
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
            HUB.lock().paused_at = None;
        }
    }
    HUB.lock().paused_at = Some((pause.visit.tag.clone(), pause.visit.number));
    Listed
}
