//! Statistics from a storage's own sums, so that most batches need not be decoded.

use std::ops::Range;

use super::Ordered;
use super::moments::Moments;
use super::reals::BATCH;
use crate::storage::Outline;
use crate::{ByteOrder, DType};

/// With a variance below this share of the mean square, the sums would lose over 3 of their 16 digits.
const LEAST_VARIANCE: f64 = 1e-3;

impl Ordered<'_> {
    /// For each batch of these positions, as far as the storage offers any.
    pub(super) fn outlines(&self, positions: Range<usize>) -> Vec<Option<Outline>> {
        let tensor = &self.tensor;
        let is_as_stored = tensor.dtype() == DType::Float32
            && tensor.byte_order() == ByteOrder::Little
            && tensor.layout().is_row_major()
            && !tensor.has_missing();
        // In another order, a later value that only equals an extreme might have to replace it.
        if !is_as_stored || !self.walk.is_row_major() {
            return Vec::new();
        }
        let byte = |position: usize| tensor.layout().offset() + position * size_of::<f32>();
        let bytes = byte(positions.start)..byte(positions.end);
        tensor.storage().hints().outlines(bytes, BATCH * size_of::<f32>())
    }
}

/// The sums of the batches of one piece that were not decoded.
#[derive(Default)]
pub(super) struct Outlined {
    /// The least and the greatest value of the batches that were decoded.
    pub extremes: Option<(f64, f64)>,
    pub zeros: usize,
    count: usize,
    sum: f64,
    squares: f64,
}

impl Outlined {
    /// Adds the next batch, unless it may hold a new extreme or its values are too alike.
    pub fn add(&mut self, outline: Outline) -> bool {
        let is_within = self.extremes.is_some_and(|(min, max)| {
            min <= outline.lower_bound.into() && max >= outline.upper_bound.into()
        });
        let deviations = outline.squares - outline.sum * outline.sum / BATCH as f64;
        if !is_within || deviations < LEAST_VARIANCE * outline.squares {
            return false;
        }
        self.count += BATCH;
        self.zeros += outline.zeros;
        self.sum += outline.sum;
        self.squares += outline.squares;
        true
    }

    pub fn moments(&self) -> Moments {
        Moments::from_sums(self.count, 0.0, 1.0, self.sum, self.squares)
    }
}
