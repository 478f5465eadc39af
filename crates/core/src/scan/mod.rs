//! Passes over a whole tensor, in storage order and on every core.

mod bin;
mod bin_axes;
mod cores;
mod device;
mod diagonals;
mod envelope;
mod filling;
mod first;
mod histogram;
mod hits;
mod largest;
mod locate;
mod mask_plane;
mod masking;
mod moments;
mod outlined;
mod pieces;
mod reals;
mod reduce;
mod reduced;
mod segments;
mod slabs;
mod stats;
mod summary;
mod tally;

pub use bin::{Bin, Brief, Measure};
pub use cores::allow_moving_threads;
pub use device::LONGEST_RUN;
pub use histogram::{Bar, Histogram};
pub use hits::Hits;
pub use masking::Strays;
pub(crate) use pieces::{Fold, Ordered};
pub use pieces::{in_parallel, on_this_thread, thread_count};
pub(crate) use segments::sum_in_lanes;

pub(crate) use reals::{Decoder, Reals};
pub use reduced::Reduced;
pub use stats::{Extreme, Stats};
pub(crate) use tally::{Float, is_finite};

/// Hits are counted per chunk of this many positions, and found again by rescanning one chunk.
pub const CHUNK: usize = 1 << 16;
