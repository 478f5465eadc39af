use std::sync::PoisonError;

use tensor_tui_core::{Error, Result};

use super::{Lane, Query, Reporter, Shared, proceed};
use crate::explorer::{Item, Lens};

/// How each tensor stands, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Census {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    Measured {
        nan: usize,
        /// Less those of a mask.
        inf: usize,
        is_masked: bool,
        /// The largest ordinary magnitude.
        largest: f64,
        /// That, as a share of a float dtype's maximum.
        nearness: f64,
    },
    NotNumbers,
    Unreadable,
}

impl Standing {
    /// Orders from the least alarming to the most.
    pub fn alarm(&self) -> (usize, usize, f64) {
        match *self {
            Self::Measured { nan, inf, nearness, .. } => (nan, inf, nearness),
            Self::Unreadable => (0, 0, f64::INFINITY),
            Self::NotNumbers => (0, 0, 0.0),
        }
    }

    pub fn largest(&self) -> Option<f64> {
        if let Self::Measured { largest, .. } = self { Some(*largest) } else { None }
    }
}

impl Query for Census {
    type Answer = Vec<Standing>;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Vec<Standing>> {
        let mut standings = Vec::new();
        for item in self.items.iter() {
            let known = item.known_standing(&self.lens);
            standings.push(known.unwrap_or_else(|| item.measure(&self.lens, reporter)));
            // Known ones take no time, and a list that starts over would flicker.
            if known.is_some() {
                continue;
            }
            if reporter.partial(|| standings.clone()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(standings)
    }
}

impl Item {
    pub(super) fn known_standing(&self, lens: &Lens) -> Option<Standing> {
        self.standing.lock().ok()?.as_ref().filter(|known| known.0 == *lens).map(|known| known.1)
    }

    pub(super) fn measure(&self, lens: &Lens, reporter: &Reporter<'_>) -> Standing {
        let Some(standing) = self.scan(lens, reporter) else { return Standing::Unreadable };
        *self.standing.lock().unwrap_or_else(PoisonError::into_inner) =
            Some((lens.clone(), standing));
        standing
    }

    fn scan(&self, lens: &Lens, reporter: &Reporter<'_>) -> Option<Standing> {
        let entry = lens.apply(&self.entry).ok()?;
        let (tensor, dtype) = entry.tensor().ok().map(|tensor| (tensor, tensor.dtype()))?;
        if !dtype.is_numeric() {
            return Some(Standing::NotNumbers);
        }
        let go_on = || proceed(reporter.is_wanted());
        let stats = tensor.stats_in_steps(|_| go_on()).ok()?;
        let mut ends: Vec<_> =
            stats.min.iter().chain(&stats.max).filter_map(|end| end.value.to_f64()).collect();
        if ends.first().copied() == dtype.mask_value() {
            let index = tensor.largest(1, |_| go_on()).ok()?.pop();
            ends = Vec::from_iter(index.and_then(|index| tensor.get(&index).ok()?.to_f64()));
        }
        let largest = ends.into_iter().map(f64::abs).fold(0.0, f64::max);
        let strays = if stats.neg_inf > 0 { tensor.strays_beside_mask(go_on).ok()? } else { None };
        let inf = stats.pos_inf + strays.as_ref().map_or(stats.neg_inf, |strays| strays.count);
        let nearness = dtype.max_finite().map_or(0.0, |max| largest / max);
        Some(Standing::Measured {
            nan: stats.nan,
            inf,
            is_masked: strays.is_some(),
            largest,
            nearness,
        })
    }
}
