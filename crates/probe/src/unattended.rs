//! Stops that nobody looks at.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::protocol::Resume;
use crate::say;
use crate::stop::Pause;

pub fn record(pause: &Pause<'_>) -> Option<Resume> {
    for (place, shown) in pause.tensors.iter().enumerate() {
        if let Err(error) = pause.dump(place, "") {
            say_sparingly(format!("{} was not recorded: {error}", shown.name));
        }
    }
    None
}

/// For what a loop could say without end.
pub fn say_sparingly(message: String) {
    const MOST_LINES: usize = 20;
    static SAID: AtomicUsize = AtomicUsize::new(0);
    match SAID.fetch_add(1, Relaxed) {
        ..MOST_LINES => say(message),
        MOST_LINES => say("later stops are not reported"),
        _ => {}
    }
}
