//! A colour scale for each row.

use std::collections::HashMap;

use tensor_tui_core::internal::unravel;

use super::reduction::{Painted, Reduction};
use crate::colour::Scale;

pub struct RowScales {
    reduction: Reduction,
    /// The axis that a row runs along.
    along: usize,
    /// By the index of the row's first bin.
    scales: HashMap<Vec<usize>, Scale>,
}

impl RowScales {
    pub fn new(reduction: &Reduction, painted: &Painted, along: usize, shared: &Scale) -> Self {
        let shape = painted.bins.shape();
        let mut ranges: HashMap<Vec<usize>, (f64, f64)> = HashMap::new();
        for (position, bin) in painted.bins.bins().enumerate() {
            let Some((min, max)) = bin.extremes() else { continue };
            let mut row = unravel(position, shape);
            row[along] = 0;
            let range = ranges.entry(row).or_insert((min, max));
            *range = (range.0.min(min), range.1.max(max));
        }
        let scales = ranges.into_iter().map(|(row, (min, max))| (row, shared.for_range(min, max)));
        Self { reduction: reduction.clone(), along, scales: scales.collect() }
    }

    /// Of the row that holds the element at `index`.
    pub fn at(&self, index: &[usize]) -> Option<Scale> {
        let mut row = self.reduction.bin_of(index)?;
        row[self.along] = 0;
        self.scales.get(&row).copied()
    }
}
