//! `cumsum`, as a storage.
//!
//! Each value is the one before it plus an element, so it is rounded as NumPy rounds it. The sums
//! at regular steps stay in the shared cache, and a read starts from the last of them that it finds.

use std::ops::Range;

use super::kernels::Total;
use super::lanes::{Lane, dtype_of_total};
use super::lazy::{Formula, Lazy, Progress, STEP_OF_WORK, Sources, around, lengths};
use crate::layout::unravel;
use crate::storage::BlockCache;
use crate::{DType, Layout, Result, Tensor};

/// Columns are summed in bands of this many.
const BAND: usize = 1 << 14;
/// Sums are kept at least this far apart, so that those of a scan's pieces all fit the cache.
const CLOSEST_MARKS: usize = 8;
/// In a narrow band, they are this many elements apart.
const ELEMENTS_BETWEEN_MARKS: usize = 1 << 14;

pub(super) struct RunningSum<'a> {
    /// Of shape `[rows, len, columns]`. The sum runs along the middle axis.
    input: Tensor<'a>,
    /// The steps along the axis from one mark to the next.
    spacing: usize,
    /// For each row, band and mark, the sums of all that lies before the mark.
    marks: BlockCache,
    progress: Progress,
}

impl<'a> RunningSum<'a> {
    pub fn tensor(input: Tensor<'a>, axis: usize, sources: &Sources<'a>) -> Result<Tensor<'a>> {
        let order = input.layout().axes_by_stride();
        let place = order.iter().take_while(|other| **other != axis).count();
        let arranged = around(&input.permute(&order)?, place..place + 1)?;
        let spacing = (ELEMENTS_BETWEEN_MARKS / lengths(&arranged)[2].max(1)).max(CLOSEST_MARKS);
        let progress = Progress::new(input.len());
        let formula = Self { input: arranged, spacing, marks: BlockCache::new(), progress };
        Lazy::tensor(formula, dtype_of_total(input.dtype()), input.shape(), &order, sources.clone())
    }

    fn read<T: Lane>(&self, window: [Range<usize>; 3]) -> Result<Vec<T>> {
        let window = self.input.slice(&window.into_iter().collect())?;
        let mut bytes = Vec::new();
        window.copy_native(0..window.len(), &mut bytes)?;
        let mut values = Vec::new();
        T::decode(window.dtype(), &bytes, &mut values);
        Ok(values)
    }

    /// For each column of a band, the sum of all that lies before `end` on the axis.
    fn sums_before<T: Lane>(&self, row: usize, end: usize, band: usize) -> Result<Vec<T>> {
        let [_, len, width] = lengths(&self.input);
        let columns = band * BAND..width.min((band + 1) * BAND);
        let first_key = (row * width.div_ceil(BAND) + band) * len.div_ceil(self.spacing);
        let mut kept = (1..=end / self.spacing).rev();
        let found = kept.find_map(|mark| Some((mark, self.marks.get(first_key + mark)?)));
        let mut sums = vec![T::identity(Total::Sum); columns.len()];
        let mut start = 0;
        if let Some((mark, bytes)) = found {
            bytemuck::cast_slice_mut(&mut sums).copy_from_slice(&bytes);
            start = mark * self.spacing;
        }
        let is_long = (end - start) * columns.len() > STEP_OF_WORK;
        while start < end {
            let stop = end.min(start + self.spacing);
            let mut values = self.read::<T>([row..row + 1, start..stop, columns.clone()])?;
            accumulate(&mut sums, &mut values);
            if stop.is_multiple_of(self.spacing) {
                self.marks.insert(
                    first_key + stop / self.spacing,
                    bytemuck::cast_slice(&sums).to_vec().into(),
                );
                self.progress.add(values.len());
            }
            if is_long {
                self.progress.report()?;
            }
            start = stop;
        }
        if is_long {
            self.progress.finish()?;
        }
        Ok(sums)
    }

    /// The window holds whole rows, or lies within one.
    fn append<T: Lane>(&self, window: [Range<usize>; 3], out: &mut Vec<u8>) -> Result<()> {
        let [rows, along, columns] = window.clone();
        let mut values = self.read::<T>(window)?;
        let mut sums = Vec::new();
        for (row, values) in rows.zip(values.chunks_mut(along.len() * columns.len())) {
            sums.clear();
            if along.start == 0 {
                sums.resize(columns.len(), T::identity(Total::Sum));
            } else {
                for band in columns.start / BAND..columns.end.div_ceil(BAND) {
                    sums.extend(self.sums_before::<T>(row, along.start, band)?);
                }
                sums.drain(..columns.start % BAND);
                sums.truncate(columns.len());
            }
            accumulate(&mut sums, values);
        }
        T::encode(&values, dtype_of_total(self.input.dtype()), out)
    }
}

/// Turns lines of values into running sums, which start from `sums` and end there.
fn accumulate<T: Lane>(sums: &mut [T], values: &mut [T]) {
    for line in values.chunks_exact_mut(sums.len()) {
        for (sum, value) in sums.iter_mut().zip(line) {
            *sum = *sum + *value;
            *value = *sum;
        }
    }
}

impl Formula for RunningSum<'_> {
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let shape = self.input.shape();
        Layout::packed(shape, 1).blocks(positions).try_for_each(|block| {
            let corner = unravel(block.offset(), shape);
            let window = [0, 1, 2].map(|axis| corner[axis]..corner[axis] + block.shape()[axis]);
            match dtype_of_total(self.input.dtype()) {
                DType::Float64 => self.append::<f64>(window, out),
                _ => self.append::<i128>(window, out),
            }
        })
    }

    /// Each read starts with up to one spacing of sums that it only needs in order to go on.
    fn preferred_len(&self) -> usize {
        CLOSEST_MARKS * BAND
    }
}
