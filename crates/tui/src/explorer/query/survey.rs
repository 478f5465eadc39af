use tensor_tui_core::{Check, Error, Result};

use super::{Lane, Query, Reporter, Shared, Standing, proceed};
use crate::explorer::{Item, Lens};
use crate::origin::first_unmasked;

/// Looks for hits in each tensor, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
    /// `None` counts where the masks are true.
    pub check: Option<Check>,
}

#[derive(Debug, Clone, Default)]
pub struct Surveyed {
    /// For the tensors so far. One that cannot be read has no hits.
    pub has_hits: Vec<bool>,
    /// The first tensor with a hit that is no deliberate mask, and that hit's index.
    pub origin: Option<(usize, Vec<usize>)>,
    pub before_origin: Option<Standing>,
}

impl Query for Survey {
    type Answer = Surveyed;

    fn lane(&self) -> Lane {
        let len = |item: &Item| item.entry.tensor().map_or(0, |tensor| tensor.len().max(1 << 12));
        Lane::for_scan_of(self.items.iter().take(100).map(len).fold(0, usize::saturating_add))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Surveyed> {
        let mut surveyed = Surveyed::default();
        for (place, item) in self.items.iter().enumerate() {
            let (has_hits, origin) =
                self.look_at(item, surveyed.origin.is_none(), reporter).unwrap_or_default();
            surveyed.has_hits.push(has_hits);
            if let Some(index) = origin {
                surveyed.origin = Some((place, index));
                surveyed.before_origin = self.items[..place].last().map(|item| {
                    item.known_standing(&self.lens)
                        .unwrap_or_else(|| item.measure(&self.lens, reporter))
                });
                reporter.hurry();
            }
            if !reporter.is_wanted() || reporter.partial(|| surveyed.clone()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(surveyed)
    }
}

impl Survey {
    fn look_at(
        &self,
        item: &Item,
        wants_origin: bool,
        reporter: &Reporter<'_>,
    ) -> Option<(bool, Option<Vec<usize>>)> {
        let is_clean = matches!(
            item.known_standing(&self.lens),
            Some(Standing::Measured { nan: 0, inf: 0, is_masked: false, .. })
        );
        if is_clean && self.check == Some(Check::Abnormal) {
            return None;
        }
        let item = item.through(&self.lens).ok()?;
        let (tensor, check) = match &self.check {
            Some(check) => (item.entry.tensor().ok()?, check),
            None => (item.mask.as_ref()?, &Check::Positive),
        };
        let go_on = || proceed(reporter.is_wanted());
        let hits = tensor.check_in_steps(check, |_| go_on()).ok()?;
        let origin =
            wants_origin.then(|| first_unmasked(tensor, check, &hits, go_on).ok().flatten());
        Some((hits.count() > 0, origin.flatten()))
    }
}
