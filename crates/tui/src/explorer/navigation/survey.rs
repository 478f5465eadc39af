use tensor_tui_core::{Check, Error, Result};

use crate::explorer::document::contents::Item;
use crate::explorer::document::health::Health;
use crate::explorer::query::{Lane, Query, Reporter, Shared, proceed};
use crate::lens::Lens;
use crate::origin::first_unmasked;
use crate::text::counted;

/// Looks for hits in each tensor, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct HitSurvey {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
    /// `None` counts the elements that a closure flagged.
    pub check: Option<Check>,
}

#[derive(Debug, Clone, Default)]
pub struct Surveyed {
    /// For the tensors so far. One that cannot be read has no hits.
    pub has_hits: Vec<bool>,
    /// The first tensor with a hit that is no deliberate mask, and that hit's index.
    pub origin: Option<(usize, Vec<usize>)>,
    /// Of the tensor before that one.
    pub before_origin: Option<Health>,
    /// How many tensors of numbers the lens did not fit, or failed while they were read.
    failures: usize,
}

impl Surveyed {
    /// To end an all-clear with.
    pub fn caveat(&self) -> String {
        match self.failures {
            0 => String::new(),
            count => format!("; {} could not be searched", counted(count, "tensor")),
        }
    }
}

impl Query for HitSurvey {
    type Answer = Surveyed;

    fn lane(&self) -> Lane {
        let len = |item: &Item| item.entry.tensor().map_or(0, |tensor| tensor.len().max(1 << 12));
        Lane::for_scan_of(self.items.iter().take(100).map(len).fold(0, usize::saturating_add))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Surveyed> {
        let mut surveyed = Surveyed::default();
        for (position, item) in self.items.iter().enumerate() {
            let found = self.look_at(item, surveyed.origin.is_none(), reporter);
            surveyed.failures += usize::from(found.is_none());
            let (has_hits, origin) = found.unwrap_or_default();
            surveyed.has_hits.push(has_hits);
            if let Some(index) = origin {
                surveyed.origin = Some((position, index));
                surveyed.before_origin = self.items[..position]
                    .last()
                    .map(|item| item.health.measure(&item.entry, &self.lens, reporter));
                reporter.hurry();
            }
            if !reporter.is_wanted() || reporter.partial(|| surveyed.clone()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(surveyed)
    }
}

impl HitSurvey {
    /// Whether it has hits, and its first outside a mask. `None` if the search failed.
    fn look_at(
        &self,
        item: &Item,
        wants_origin: bool,
        reporter: &Reporter<'_>,
    ) -> Option<(bool, Option<Vec<usize>>)> {
        let is_clean = matches!(
            item.health.known(&self.lens),
            Some(Health::Measured { nan: 0, inf: 0, is_masked: false, .. })
        );
        // A tensor that is listed as unreadable is no failure here: `unread_caveat` counts it.
        let has_numbers = item.entry.tensor().is_ok_and(|tensor| tensor.dtype().is_numeric());
        let needs_no_search = match &self.check {
            Some(check) => is_clean && *check == Check::Abnormal,
            None => item.flags.is_none(),
        };
        if needs_no_search || (!has_numbers && self.lens.dtype.is_none()) {
            return Some((false, None));
        }
        let item = item.through(&self.lens).ok()?;
        let (tensor, check) = match &self.check {
            Some(check) => (item.entry.tensor().ok()?, check),
            None => (item.flags.as_ref()?, &Check::Positive),
        };
        let go_on = || proceed(reporter.is_wanted());
        let hits = tensor.check_in_steps(check, |_| go_on()).ok()?;
        let origin =
            if wants_origin { first_unmasked(tensor, check, &hits, go_on).ok()? } else { None };
        Some((hits.count() > 0, origin))
    }
}
