//! The numbers behind the rules of an onset, each with its evidence.
//!
//! "The healthy runs" are those of `crates/tui/benches/onsets.py`, which prints their verdicts.

/// A spike is this many times the median of the steps just before it. Batches of real data differ
/// by up to 3 times in RMS, and a forgotten division by 255 is far beyond that.
pub const SPIKE_OVER_USUAL: f32 = 10.0;
/// It is also this many times as large as at any earlier step, so that heavy tails raise no alarm.
pub const SPIKE_OVER_EARLIER: f32 = 5.0;
/// A loss starts at its highest, so for a spike it need only pass that.
pub const LOSS_SPIKE_OVER_EARLIER: f32 = 1.5;
/// The records that give the usual size, and the fewest that do.
pub const USUAL_RECORDS: usize = 50;
pub const FEWEST_USUAL_RECORDS: usize = 20;
/// Before there is a usual size, a loss has blown up at this many times its first value. Too high
/// a learning rate gives millions within a few steps.
pub const EARLY_BLOW_UP: f32 = 1000.0;
/// A spike that is followed by this many steps with no NaN did not cause a later one.
pub const SPIKE_REACH: u32 = 200;

/// Healthy growth follows a power of time, also from zero and through a warm-up, so each doubling
/// of a run's age brings about the same factor. Growth runs away once the last doubling brings this
/// many times the factor of the one before.
pub const RUNAWAY: f32 = 6.0;
/// The same where the run is known to have gone wrong, and only the place is in question.
pub const RUNAWAY_IN_FAILED_RUN: f32 = 3.0;
/// Three of the healthy runs do grow so, by 8 to 75 times, as they leave a plateau. Their loss
/// falls to under this share meanwhile.
pub const LEARNING: f32 = 0.9;
/// Growth that runs away by this factor is trouble whatever the loss does, since an optimizer can
/// hide a drifting weight from the loss for 150 steps.
pub const VAST: f32 = 100.0;
/// An optimizer adds a bounded amount to a weight, whereas activations multiply from layer to layer.
/// No weight of the healthy runs reaches this.
pub const VAST_IN_WEIGHT: f32 = 16.0;
/// Growth in the second half of a run that is mentioned though it is no onset. Linear growth gives 2.
pub const NOTABLE_GROWTH: f32 = 3.0;
/// Before this age in steps, a quarter of it holds too few records for a median.
pub const YOUNGEST_RUNAWAY: u32 = 32;
/// Sizes are medians of this many records, so that one or two odd batches are no growth.
pub const SMOOTHED_RECORDS: usize = 5;

/// A loss has relapsed if it ends at this many times its best, and has lost half of its progress.
pub const RELAPSE: f32 = 2.0;
/// Its levels are medians of this many records, since the loss of one small batch varies severalfold.
pub const LOSS_RECORDS: usize = 25;

/// Troubles that begin within this many steps are one, and the earliest layer among them is
/// blamed. Weights are sampled this far apart.
pub const SIMULTANEOUS: u32 = 10;
/// A cause may be proven this many such margins after its effect. A loss that is a square grows
/// twice as fast as the layer that drives it.
pub const MOST_AMPLIFICATION: u32 = 3;
/// -Inf that is there within this many records from the start is a mask.
pub const MASK_WITHIN_RECORDS: usize = 50;
