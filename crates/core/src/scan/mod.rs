//! Passes over a whole tensor, in storage order and on every core.

mod first;
mod hits;
mod locate;
mod moments;
mod pieces;
mod stats;
mod summary;
mod tally;

pub use hits::Hits;
pub(crate) use locate::{Count, Find};
pub(crate) use pieces::{Fold, Ordered, Span};
pub use stats::{Extreme, Stats};
pub(crate) use summary::Summarise;

/// Hits are counted per chunk of this many positions, and found again by rescanning one chunk.
const CHUNK: usize = 1 << 16;
