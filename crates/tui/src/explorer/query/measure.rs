use tensor_tui_core::internal::Histogram;
use tensor_tui_core::{Result, Stats};

use super::{Lane, Query, Reporter, Subject, Window, proceed, volume};
use crate::colour::Spread;
use crate::explorer::plane::Plane;

/// The statistics of a window. Its indices count from the window's corner.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistics {
    pub subject: Subject,
    pub window: Window,
    pub has_histogram: bool,
}

impl Query for Statistics {
    type Answer = (Stats, Option<Histogram>);

    fn lane(&self) -> Lane {
        Lane::for_scan_of(volume(&self.window))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let tensor = self.subject.slice(&self.window.iter().cloned().collect())?;
        if !self.has_histogram {
            let stats = tensor
                .stats_in_steps(|stats| reporter.partial(|| (stats.clone(), None::<Histogram>)));
            return stats.map(|stats| (stats, None));
        }
        let (stats, histogram) = tensor.stats_with_histogram(|stats| {
            reporter.partial(|| (stats.clone(), None::<Histogram>))
        })?;
        Ok((stats, Some(histogram)))
    }
}

/// How a plane's values are spread, from all of them or from runs spaced through it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    pub subject: Subject,
    pub plane: Plane,
}

impl Query for Sample {
    type Answer = Spread;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Spread> {
        let values = self.plane.of(&self.subject)?.sample(61, 128)?;
        Ok(Spread::of(
            values.iter().filter_map(|value| value.to_f64()).collect(),
            self.subject.dtype(),
        ))
    }
}

/// Every -Inf outside the tensor's mask. `None` if it has no mask, or too many to list: all its
/// -Inf values then stand out.
#[derive(Debug, Clone, PartialEq)]
pub struct Unmasked(pub Subject);

impl Query for Unmasked {
    type Answer = Option<Vec<Vec<usize>>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.len())
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let strays = self.0.strays_beside_mask(|| proceed(reporter.is_wanted()))?;
        Ok(strays.filter(|strays| strays.first.len() == strays.count).map(|strays| strays.first))
    }
}
