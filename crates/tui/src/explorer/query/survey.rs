use tensor_tui_core::{Check, Error, Result};

use super::{Lane, Query, Reporter, Shared, proceed};
use crate::explorer::lens::{Item, Lens};
use crate::origin::first_unmasked;

/// The number of hits in each tensor, in order. One that cannot be read has none.
#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
    /// `None` counts where the masks are true.
    pub check: Option<Check>,
}

impl Query for Survey {
    type Answer = Vec<usize>;

    fn lane(&self) -> Lane {
        let len = |item: &Item| item.entry.tensor().map_or(0, |tensor| tensor.len().max(1 << 12));
        Lane::for_scan_of(self.items.iter().take(100).map(len).fold(0, usize::saturating_add))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Vec<usize>> {
        let mut counts = Vec::new();
        for item in self.items.iter() {
            let tested = self.lens.apply_to_item(item).ok().and_then(|item| match &self.check {
                Some(check) => Some((item.entry.tensor().ok()?.clone(), check.clone())),
                None => Some((item.mask?, Check::Positive)),
            });
            let hits = tested.map(|(tensor, check)| {
                tensor.check_in_steps(&check, |_| proceed(reporter.is_wanted()))
            });
            counts.push(hits.and_then(Result::ok).map_or(0, |hits| hits.count()));
            if !reporter.is_wanted() || reporter.partial(|| counts.clone()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(counts)
    }
}

/// The first tensor with a hit that is no deliberate mask, and that hit's index.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin(pub Survey);

impl Query for Origin {
    type Answer = Option<(usize, Vec<usize>)>;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let Survey { items, lens, check } = &self.0;
        let check = check.clone().unwrap_or_default();
        let origin_in = |item: &Item| {
            let entry = lens.apply(&item.entry).ok()?;
            let tensor = entry.tensor().ok()?;
            let hits = tensor.check_in_steps(&check, |_| proceed(reporter.is_wanted())).ok()?;
            first_unmasked(tensor, &check, &hits, || proceed(reporter.is_wanted())).ok()?
        };
        let mut items = items.iter().enumerate().take_while(|_| reporter.is_wanted());
        Ok(items.find_map(|(place, item)| Some((place, origin_in(item)?))))
    }
}
