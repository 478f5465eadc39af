//! The tensors behind one item, as the lens and the reference make them.

use tensor_tui_core::internal::compare::Derived;
use tensor_tui_core::{Tensor, Tolerance};

use super::contents::Item;
use super::measurement::Measurement;
use crate::diff::{self, Unfit};
use crate::explorer::query::{Shared, Subject};
use crate::lens::Lens;

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Side {
    Reference,
    #[default]
    Result,
    Difference,
    Mismatch,
}

pub const SIDES: [(Side, &str); 4] = [
    (Side::Reference, "reference"),
    (Side::Result, "result"),
    (Side::Difference, "difference"),
    (Side::Mismatch, "mismatch"),
];

pub struct Sides {
    pub values: Subject,
    /// Truth values that mark its own hits: the mismatches, or else what a closure flagged.
    pub flags: Option<Subject>,
    pub compared: Result<Compared, Unfit>,
    /// The result and the reference, if their shapes differ.
    pub unequal: Option<[Subject; 2]>,
}

pub struct Compared {
    pub measurement: Shared<Measurement>,
    /// What the reference may have been computed from.
    pub earlier: Shared<Vec<(String, Tensor<'static>)>>,
    pub reference: Subject,
    pub difference: Subject,
    pub mismatch: Subject,
    pub severity: Subject,
}

impl Sides {
    /// `values` and `flags` are those of `item` through the lens.
    pub fn new(
        item: &Item,
        values: Tensor<'static>,
        flags: Option<Tensor<'static>>,
        lens: &Lens,
        tolerance: Option<Tolerance>,
    ) -> Self {
        let compared = diff::pair(&item.entry, item.counterpart.as_deref(), lens, tolerance)
            .and_then(|pair| {
                let derive = |kind| pair.derive(kind).map(Subject::new);
                let counterpart = item.counterpart.as_deref().ok_or(Unfit::Unpaired)?;
                // The pair has zeros outside a mask of valid cells, where the user sees the values.
                let whole = lens.apply(&counterpart.entry)?;
                Ok(Compared {
                    earlier: Shared::new(counterpart.earlier(lens)),
                    reference: Subject::new(whole.tensor().unwrap_or(pair.want()).clone()),
                    difference: derive(Derived::Difference)?,
                    mismatch: derive(Derived::Mismatch)?,
                    severity: derive(Derived::Severity)?,
                    measurement: Shared::new(Measurement::of(pair)),
                })
            });
        let unequal = if let Err(Unfit::Shapes(sides)) = &compared {
            Some(sides.clone().map(Subject::new))
        } else {
            None
        };
        let flags = match &compared {
            Ok(compared) => Some(compared.mismatch.clone()),
            Err(_) => flags.map(Subject::new),
        };
        // A float8 weight is compared as its product with its scale.
        let values = match &compared {
            Ok(compared) if item.entry.scaled().is_some() => {
                compared.measurement.pair.got().clone()
            }
            _ => values,
        };
        Self { values: Subject::new(values), flags, compared, unequal }
    }

    /// With no reference to fit it, every side is the result.
    pub fn side(&self, side: Side) -> &Subject {
        match (side, &self.compared) {
            (Side::Reference, Ok(compared)) => &compared.reference,
            (Side::Difference, Ok(compared)) => &compared.difference,
            (Side::Mismatch, Ok(compared)) => &compared.mismatch,
            _ => &self.values,
        }
    }
}
