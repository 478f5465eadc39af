//! Stops that nobody looks at.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::pause::Pause;
use crate::protocol::Resume;
use crate::say;

/// A loop could say any of these without end. Each has its own count, so that one cannot silence another.
pub static PASSED: Sparing = Sparing::new("later stops are not reported");
pub static NOT_COMPARED: Sparing =
    Sparing::new("later tensors that are not compared are only counted");
static RECORDED: Sparing = Sparing::new("later stops are recorded without a word");
static NOT_RECORDED: Sparing = Sparing::new("later failures to record are not reported");

pub fn record(pause: &Pause<'_>) -> Option<Resume> {
    let mut folder = None;
    for (place, given) in pause.tensors.iter().enumerate() {
        match pause.dump(place, "") {
            Ok(path) => folder = path.parent().map(Path::to_owned),
            Err(error) => NOT_RECORDED.say(|| format!("{} was not recorded: {error}", given.name)),
        }
    }
    if let Some(folder) = folder {
        RECORDED.say(|| format!("recorded in {}: {}", folder.display(), pause.summary()));
    }
    None
}

/// Says the first few lines of a kind, and then that there are more.
pub struct Sparing {
    said: AtomicUsize,
    last_words: &'static str,
}

impl Sparing {
    pub const fn new(last_words: &'static str) -> Self {
        Self { said: AtomicUsize::new(0), last_words }
    }

    pub fn say(&self, message: impl FnOnce() -> String) {
        const MOST_LINES: usize = 20;
        match self.said.fetch_add(1, Relaxed) {
            ..MOST_LINES => say(message()),
            MOST_LINES => say(self.last_words),
            _ => {}
        }
    }
}
