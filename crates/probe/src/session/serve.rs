//! Answering a viewer from the paused thread, whose borrows keep the tensors alive.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tensor_tui_core::internal::task::expose;

use super::hub;
use super::viewer::Viewer;
use crate::pause::Pause;
use crate::per_process::PerProcess;
use crate::protocol::{Ask, Buffer, FromProgram, FromViewer, MAX_READ_BYTES, Named, Resume, Stop};
use crate::turns::waiting;
use crate::{Error, Result, Storage, Tensor};

static STOPS: AtomicU64 = AtomicU64::new(0);
/// The viewer's place, kept for it from one stop to the next.
static MEMORY: PerProcess<Mutex<Option<String>>> = PerProcess::inherited();

/// A tensor's place in the stop, and the gapless storage that is all a viewer can reach of it.
struct Exposed<'a>(usize, Arc<dyn Storage + 'a>);

/// `None` if the viewer went away without saying how to go on.
pub fn serve(viewer: &Viewer, pause: &Pause<'_>) -> Option<Resume> {
    let _listed = hub::list_as_paused(pause);
    let FromViewer::Resume { how, memory, .. } = lend(viewer, pause)? else { return None };
    *MEMORY.lock() = memory;
    Some(how)
}

/// Answers requests, and returns the message with which the viewer ends this stop.
pub fn lend(viewer: &Viewer, pause: &Pause<'_>) -> Option<FromViewer> {
    let (stop, exposed) = describe(pause);
    let current = stop.id;
    let told = stop.waiting;
    let inbox = viewer.open_inbox();
    viewer.send(&FromProgram::Stop(Box::new(stop)), &[]);
    if waiting() != told {
        hub::announce_waiting();
    }
    for message in inbox {
        match message {
            FromViewer::Resume { stop, .. } | FromViewer::Judged { stop, .. }
                if stop == current =>
            {
                return Some(message);
            }
            FromViewer::Request { id, stop, buffer, ask } => {
                let buffer = if stop == current { exposed.get(buffer) } else { None };
                respond(viewer, id, |reply| answer(pause, buffer, ask, reply));
            }
            FromViewer::Resume { .. } | FromViewer::Judged { .. } | FromViewer::Attach { .. } => {}
        }
    }
    None
}

/// `answer` hands its bytes to the function that it is given, unless it does not know the request.
fn respond(viewer: &Viewer, id: u64, answer: impl FnOnce(&mut dyn FnMut(&[u8])) -> Result<()>) {
    let mut has_replied = false;
    let mut reply = |bytes: &[u8]| {
        viewer.send(&FromProgram::Reply { id }, bytes);
        has_replied = true;
    };
    // A panic here is ours or a closure's, and must not take the program down.
    let outcome = catch_unwind(AssertUnwindSafe(|| answer(&mut reply)));
    match (outcome.unwrap_or(Err(Error::Panicked)), has_replied) {
        (Ok(()), true) => {}
        (Ok(()), false) => viewer.send(&FromProgram::Unsupported { id }, &[]),
        // The bytes cannot be called back, and the viewer must not go on trusting them.
        (Err(_), true) => viewer.disconnect(),
        (Err(error), false) => {
            viewer.send(&FromProgram::Failure { id, reason: error.to_string() }, &[])
        }
    }
}

fn describe<'a>(pause: &Pause<'a>) -> (Stop, Vec<Exposed<'a>>) {
    let mut exposed = Vec::new();
    let mut add = |place, tensor: &Tensor<'a>| {
        let (storage, layout) = expose(tensor)?;
        exposed.push(Exposed(place, storage));
        let dtype = tensor.dtype();
        let byte_order = tensor.byte_order();
        let device = tensor.device().into();
        Ok(Buffer { number: exposed.len() - 1, dtype, byte_order, layout, device })
    };
    let tensors = pause.tensors.iter().enumerate().map(|(place, given)| {
        let values = given.tensor.clone().and_then(|tensor| add(place, &tensor));
        let mask = given.mask.as_ref().and_then(|mask| add(place, mask).ok());
        let unreadable = values.as_ref().err().map(Error::to_string);
        Named { name: given.name.into(), values: values.ok(), mask, unreadable, note: None }
    });
    let visit = pause.visit;
    let thread = std::thread::current();
    let unnamed = || format!("{:?}", thread.id()).replace(|c: char| !c.is_ascii_digit(), "");
    let stop = Stop {
        id: STOPS.fetch_add(1, Relaxed) + 1,
        tag: visit.tag.clone(),
        visit: visit.number,
        file: visit.site.file.into(),
        line: visit.site.line,
        thread: match &visit.caller {
            Some(caller) => caller.thread_name(),
            None => thread.name().map_or_else(unnamed, String::from),
        },
        debugged_pid: None,
        waiting: waiting(),
        tensors: tensors.collect(),
        hit: pause.hit.clone(),
        memory: MEMORY.lock().clone(),
        against: pause.against.clone(),
        divergence: pause.divergence.clone(),
        diagnosis: None,
        check: None,
        slice: None,
    };
    (stop, exposed)
}

fn answer(
    pause: &Pause<'_>,
    buffer: Option<&Exposed<'_>>,
    ask: Ask,
    reply: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    let Exposed(place, storage) =
        buffer.ok_or(Error::Read("there is no such stop or buffer".into()))?;
    match ask {
        Ask::Read { layout } => {
            let len = layout.shape().iter().product::<usize>() * layout.item_size();
            if len > MAX_READ_BYTES || layout.span().end > storage.size() {
                return Err(Error::Read("the read is out of bounds".into()));
            }
            if len > 0 && layout.is_row_major() {
                return storage.lend(layout.span(), reply);
            }
            let mut bytes = vec![0; len];
            storage.gather(&layout, &mut bytes).map(|()| reply(&bytes))
        }
        Ask::Task(request) => {
            request.serve(storage.clone()).map(|known| known.as_deref().map_or((), reply))
        }
        Ask::Dump { tag } => match pause.dump(*place, &tag) {
            Ok(path) => {
                reply(path.display().to_string().as_bytes());
                Ok(())
            }
            Err(error) => Err(Error::failed_write(error)),
        },
        Ask::Unknown => Ok(()),
    }
}
