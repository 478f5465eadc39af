use tensor_tui_core::{Error, Extreme, Result};

use super::{Lane, Query, Reporter, Shared, proceed};
use crate::explorer::lens::{Item, Lens};

/// How each tensor stands, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Census {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    /// `nearness` is the largest magnitude as a share of a float dtype's maximum.
    Measured {
        nan: usize,
        inf: usize,
        nearness: Option<f64>,
    },
    NotNumbers,
    Unreadable,
}

impl Query for Census {
    type Answer = Vec<Standing>;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Vec<Standing>> {
        let mut standings = Vec::new();
        for item in self.items.iter() {
            standings.push(self.standing_of(item, reporter).unwrap_or(Standing::Unreadable));
            if reporter.partial(|| standings.clone()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(standings)
    }
}

impl Census {
    fn standing_of(&self, item: &Item, reporter: &Reporter<'_>) -> Option<Standing> {
        let entry = self.lens.apply(&item.entry).ok()?;
        let (tensor, dtype) = entry.tensor().ok().map(|tensor| (tensor, tensor.dtype()))?;
        if !dtype.is_numeric() {
            return Some(Standing::NotNumbers);
        }
        let stats = tensor.stats_in_steps(|_| proceed(reporter.is_wanted())).ok()?;
        let unmasked =
            |end: &Extreme| end.value.to_f64().filter(|value| Some(*value) != dtype.mask_value());
        let largest =
            stats.min.iter().chain(&stats.max).filter_map(unmasked).map(f64::abs).reduce(f64::max);
        let nearness = largest.zip(dtype.max_finite()).map(|(largest, max)| largest / max);
        Some(Standing::Measured { nan: stats.nan, inf: stats.pos_inf + stats.neg_inf, nearness })
    }
}
