//! What the colours need to know of the values: how they are spread, and which are a mask.

use tensor_tui_core::Result;

use crate::colour::Spread;
use crate::explorer::plane::Plane;
use crate::explorer::query::{Lane, Query, Reporter, Shared, Subject, proceed};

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
pub struct Strays(pub Subject);

impl Query for Strays {
    type Answer = Option<Shared<Vec<Vec<usize>>>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.len())
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let strays = self.0.strays_beside_mask(|| proceed(reporter.is_wanted()))?;
        Ok(strays
            .filter(|strays| strays.first.len() == strays.count)
            .map(|strays| Shared::new(strays.first)))
    }
}
