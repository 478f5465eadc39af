//! One tensor in a few figures, for the list of tensors and the search for the origin.

use std::sync::{Arc, Mutex, PoisonError};

use tensor_tui_formats::Entry;

use crate::explorer::query::{Reporter, proceed};
use crate::lens::Lens;

/// From this share of its dtype's maximum on, one doubling overflows a value.
pub const NEAR_OVERFLOW: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Health {
    Measured {
        nan: usize,
        /// The infinities that are no part of a mask.
        inf: usize,
        is_masked: bool,
        /// The largest ordinary magnitude.
        largest: f64,
        /// `largest` as a share of a float dtype's maximum.
        nearness: f64,
        /// The value itself, if there is just one.
        only_value: Option<f64>,
    },
    NotNumbers,
    Unreadable,
}

/// Orders tensors from the least alarming to the most: by the first field that differs.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Alarm {
    pub nan: usize,
    pub inf: usize,
    nearness: f64,
}

impl Health {
    pub fn alarm(&self) -> Alarm {
        match *self {
            Self::Measured { nan, inf, nearness, .. } => Alarm { nan, inf, nearness },
            Self::Unreadable => Alarm { nearness: f64::INFINITY, ..Alarm::default() },
            Self::NotNumbers => Alarm::default(),
        }
    }

    pub fn largest(&self) -> Option<f64> {
        if let Self::Measured { largest, .. } = self { Some(*largest) } else { None }
    }
}

/// A tensor's last measured health, and the lens that it was measured through. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct HealthRecord(Arc<Mutex<Option<(Lens, Health)>>>);

impl HealthRecord {
    pub fn known(&self, lens: &Lens) -> Option<Health> {
        let record = self.0.lock().ok()?;
        let (measured_through, health) = record.as_ref()?;
        (measured_through == lens).then_some(*health)
    }

    /// Scans the entry, unless its health is known.
    pub fn measure(&self, entry: &Entry, lens: &Lens, reporter: &Reporter<'_>) -> Health {
        if let Some(health) = self.known(lens) {
            return health;
        }
        let Some(health) = scan(entry, lens, reporter) else { return Health::Unreadable };
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((lens.clone(), health));
        health
    }
}

fn scan(entry: &Entry, lens: &Lens, reporter: &Reporter<'_>) -> Option<Health> {
    let entry = lens.apply(entry).ok()?;
    let tensor = entry.tensor().ok()?;
    let dtype = tensor.dtype();
    if !dtype.is_numeric() {
        return Some(Health::NotNumbers);
    }
    let go_on = || proceed(reporter.is_wanted());
    let stats = tensor.stats_in_steps(|_| go_on()).ok()?;
    let mut ends: Vec<_> =
        stats.min.iter().chain(&stats.max).filter_map(|end| end.value.to_f64()).collect();
    let only_value = if tensor.len() == 1 { ends.first().copied() } else { None };
    if ends.first().copied() == dtype.mask_value() {
        let index = tensor.largest(1, |_| go_on()).ok()?.pop();
        ends = Vec::from_iter(index.and_then(|index| tensor.get(&index).ok()?.to_f64()));
    }
    let largest = ends.into_iter().map(f64::abs).fold(0.0, f64::max);
    let strays = if stats.neg_inf > 0 { tensor.strays_beside_mask(go_on).ok()? } else { None };
    let inf = stats.pos_inf + strays.as_ref().map_or(stats.neg_inf, |strays| strays.count);
    let nearness = dtype.max_finite().map_or(0.0, |max| largest / max);
    Some(Health::Measured {
        nan: stats.nan,
        inf,
        is_masked: strays.is_some(),
        largest,
        nearness,
        only_value,
    })
}
