//! The softmax of rows that are stored whole and fit in the cache, with one exponential for each value.
//!
//! Built from reductions, a softmax takes each exponential twice, which is over half of its time.

use std::ops::{Range, RangeInclusive};

use super::kernels::{Total, Unary, fold_floats, map_floats};
use super::lanes::Lane;
use super::lazy::{Formula, Lazy, Sources};
use crate::storage::BlockCache;
use crate::{DType, Result, Tensor};

/// Shorter rows would spend their time on one read each. The longest is the largest vocabulary in use.
const ROW_LENGTHS: RangeInclusive<usize> = 512..=1 << 18;

pub(super) struct RowSoftmax<'a> {
    /// Its last axis is the row.
    input: Tensor<'a>,
    len: usize,
    /// The largest value and the sum of each row of which only a part was asked for.
    totals: BlockCache,
}

impl<'a> RowSoftmax<'a> {
    pub fn suits(input: &Tensor<'_>, axes: &[usize]) -> bool {
        let innermost = input.layout().axes_by_stride().pop();
        !input.has_missing()
            && innermost
                .is_some_and(|axis| axes == [axis] && ROW_LENGTHS.contains(&input.shape()[axis]))
    }

    pub fn tensor(input: &Tensor<'a>, sources: Sources<'a>) -> Result<Tensor<'a>> {
        let order = input.layout().axes_by_stride();
        let stored = input.permute(&order)?;
        let len = stored.shape().last().copied().unwrap_or(1);
        let formula = Self { input: stored, len, totals: BlockCache::new() };
        Lazy::tensor(formula, DType::Float64, input.shape(), &order, sources)
    }
}

impl Formula for RowSoftmax<'_> {
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let mut bytes = Vec::new();
        let mut values = Vec::new();
        for row in positions.start / self.len..positions.end.div_ceil(self.len) {
            let whole = row * self.len..(row + 1) * self.len;
            let wanted = whole.start.max(positions.start)..whole.end.min(positions.end);
            let is_part = wanted != whole;
            let known = if is_part { self.totals.get(row) } else { None };
            let known: Option<[f64; 2]> = known.map(|bytes| bytemuck::pod_read_unaligned(&bytes));
            let read = if known.is_some() { wanted.clone() } else { whole };
            self.input.copy_native(read.clone(), &mut bytes)?;
            f64::decode(self.input.dtype(), &bytes, &mut values);

            let total = |total: Total, values: &[f64]| fold_floats(total, total.identity(), values);
            let largest = known.map_or_else(|| total(Total::Max, &values), |[largest, _]| largest);
            values.iter_mut().for_each(|value| *value -= largest);
            map_floats(Unary::Exp, &mut values);
            let sum = known.map_or_else(|| total(Total::Sum, &values), |[_, sum]| sum);
            if is_part && known.is_none() {
                self.totals.insert(row, bytemuck::bytes_of(&[largest, sum]).to_vec().into());
            }
            let powers = &mut values[wanted.start - read.start..][..wanted.len()];
            powers.iter_mut().for_each(|power| *power /= sum);
            out.extend_from_slice(bytemuck::cast_slice(powers));
        }
        Ok(())
    }
}
