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
                // A panic here is ours or a closure's, and must not take the program down.
                let answer = catch_unwind(AssertUnwindSafe(|| answer(pause, buffer, ask)));
                match answer.unwrap_or(Err(Error::Panicked)) {
                    Ok(Some(bytes)) => viewer.send(&FromProgram::Reply { id }, &bytes),
                    Ok(None) => viewer.send(&FromProgram::Unsupported { id }, &[]),
                    Err(error) => {
                        viewer.send(&FromProgram::Failure { id, reason: error.to_string() }, &[])
                    }
                }
            }
            FromViewer::Resume { .. } | FromViewer::Judged { .. } | FromViewer::Attach { .. } => {}
        }
    }
    None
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

fn answer(pause: &Pause<'_>, buffer: Option<&Exposed<'_>>, ask: Ask) -> Result<Option<Vec<u8>>> {
    let Exposed(place, storage) =
        buffer.ok_or(Error::Read("there is no such stop or buffer".into()))?;
    match ask {
        Ask::Read { layout } => {
            let len = layout.shape().iter().product::<usize>() * layout.item_size();
            if len > MAX_READ_BYTES || layout.span().end > storage.size() {
                return Err(Error::Read("the read is out of bounds".into()));
            }
            let mut bytes = vec![0; len];
            storage.gather(&layout, &mut bytes).map(|()| Some(bytes))
        }
        Ask::Task(request) => request.serve(storage.clone()),
        Ask::Dump { tag } => match pause.dump(*place, &tag) {
            Ok(path) => Ok(Some(path.display().to_string().into())),
            Err(error) => Err(Error::failed_write(error)),
        },
        Ask::Unknown => Ok(None),
    }
}
