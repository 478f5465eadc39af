//! Statistics from a storage's own sums, so that most batches need not be decoded.

use std::ops::Range;

use super::Ordered;
use super::moments::Moments;
use super::reals::BATCH;
use super::summary::{Record, Summary};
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

impl Summary {
    /// Adds the next batch, unless it may hold a new extreme or its values are too alike.
    pub(super) fn add_outline(&mut self, outline: Outline) -> bool {
        let value = |record: &Option<Record>| record.as_ref()?.value(DType::Float32).to_f64();
        let is_within = value(&self.min).is_some_and(|min| min <= outline.lower_bound.into())
            && value(&self.max).is_some_and(|max| max >= outline.upper_bound.into());
        let moments = Moments::from_sums(BATCH, 0.0, 1.0, outline.sum, outline.squares);
        let is_spread_out = moments.std.powi(2) >= LEAST_VARIANCE * outline.squares / BATCH as f64;
        if !is_within || !is_spread_out {
            return false;
        }
        self.counts.zero += outline.zeros;
        self.real.merge(moments);
        true
    }
}
