//! Lone mismatches, weighed against a typical row.
//!
//! In a row that is nearly all zeros, as after a ReLU, plain rounding can be many times the row's size.

use std::collections::BTreeMap;

/// A size's logarithm is the leading bits of its float, with this many steps to each doubling.
const STEPS: u64 = 16;
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - STEPS.ilog2();

#[derive(Clone, Default)]
pub(super) struct Spikes {
    /// The worst spike for each logarithm of a row's size.
    by_size: BTreeMap<u64, f64>,
    sum_of_logarithms: u64,
    rows: u64,
}

impl Spikes {
    /// `spike` is relative to the row itself.
    #[inline]
    pub fn add(&mut self, rms: f64, spike: f64) {
        let logarithm = rms.to_bits() >> DROPPED_BITS;
        self.sum_of_logarithms += logarithm;
        self.rows += u64::from(logarithm > 0);
        if spike > 0.0 {
            self.note(logarithm, spike);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.sum_of_logarithms += other.sum_of_logarithms;
        self.rows += other.rows;
        other.by_size.into_iter().for_each(|(logarithm, spike)| self.note(logarithm, spike));
    }

    fn note(&mut self, logarithm: u64, spike: f64) {
        let worst = self.by_size.entry(logarithm).or_default();
        *worst = worst.max(spike);
    }

    /// About the geometric mean of the rows' sizes.
    pub fn typical_size(&self) -> f64 {
        f64::from_bits((self.sum_of_logarithms / self.rows.max(1)) << DROPPED_BITS)
    }

    /// A spike counts for less in a row that is smaller than the geometric mean of all.
    pub fn worst(&self) -> f64 {
        let typical = self.sum_of_logarithms as f64 / self.rows.max(1) as f64;
        let weight = |logarithm: u64| ((logarithm as f64 - typical) / STEPS as f64).exp2().min(1.0);
        self.by_size.iter().map(|(logarithm, spike)| spike * weight(*logarithm)).fold(0.0, f64::max)
    }
}
