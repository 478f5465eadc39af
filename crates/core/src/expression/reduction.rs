//! A sum, minimum or maximum along axes, as a storage.
//!
//! The results are computed a block at a time, when they are read, and stay in the shared cache
//! while it has room. How the values are grouped depends only on the shape, never on the threads.

use std::ops::{ControlFlow, Range};

use super::kernels::Total;
use super::lanes::{Lane, dtype_of_total};
use super::lazy::{Formula, Lazy, Progress, STEP_OF_WORK, Sources, around, lengths};
use crate::scan::{in_parallel, on_this_thread};
use crate::storage::BlockCache;
use crate::{DType, Result, Tensor};

/// The most results in a block. Rows of this many are long enough to read one by one.
const WIDEST_BLOCK: usize = 4096;
/// A block takes no further rows once it reads this many elements, so that one screen is quick.
const BLOCK_INPUT: usize = 1 << 16;
const DECODED_AT_ONCE: usize = 2048;

pub(super) struct Reduction<'a> {
    total: Total,
    /// Of shape `[rows, len, columns]`. The middle axis is reduced.
    input: Tensor<'a>,
    /// The rows and columns of results in a block. With several rows it has all the columns, so
    /// its results are always neighbours.
    block: [usize; 2],
    cache: BlockCache,
    progress: Progress,
}

impl<'a> Reduction<'a> {
    /// The result keeps the axes, with length 1.
    pub fn tensor(
        total: Total,
        input: Tensor<'a>,
        axes: &[usize],
        sources: &Sources<'a>,
    ) -> Result<Tensor<'a>> {
        let order = input.layout().axes_by_stride();
        // Axes that are neighbours in storage are reduced together, the innermost first.
        let is_reduced = |axis: &usize| axes.contains(axis);
        let end = order.iter().rposition(is_reduced).map_or(0, |last| last + 1);
        let start =
            order[..end].iter().rposition(|axis| !is_reduced(axis)).map_or(0, |kept| kept + 1);
        let mut shape = input.shape().to_vec();
        order[start..end].iter().for_each(|axis| shape[*axis] = 1);

        let dtype = dtype_of_total(input.dtype());
        let input = around(&input.permute(&order)?, start..end)?;
        let [_, len, columns] = lengths(&input);
        let rows = (BLOCK_INPUT / (len * columns).max(1)).min(WIDEST_BLOCK / columns.max(1));
        let block = [rows.max(1), columns.clamp(1, WIDEST_BLOCK)];
        let progress = Progress::new(input.len());
        let formula = Self { total, input, block, cache: BlockCache::new(), progress };
        let reduced = Lazy::tensor(formula, dtype, &shape, &order, sources.clone())?;

        let others: Vec<_> = order[..start].iter().copied().filter(is_reduced).collect();
        if others.is_empty() { Ok(reduced) } else { Self::tensor(total, reduced, &others, sources) }
    }

    fn blocks_in_a_row(&self) -> usize {
        lengths(&self.input)[2].div_ceil(self.block[1])
    }

    fn block_at(&self, position: usize) -> usize {
        let columns = lengths(&self.input)[2];
        position / columns / self.block[0] * self.blocks_in_a_row()
            + position % columns / self.block[1]
    }

    /// The rows and the columns of a block's results.
    fn cells_of(&self, block: usize) -> [Range<usize>; 2] {
        let [rows, _, columns] = lengths(&self.input);
        let nth = |nth: usize, step: usize, len: usize| nth * step..len.min((nth + 1) * step);
        let across = self.blocks_in_a_row();
        [nth(block / across, self.block[0], rows), nth(block % across, self.block[1], columns)]
    }

    /// Appends those of the block's results that lie at `positions`.
    fn append_block(
        &self,
        block: usize,
        positions: &Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let compute = || match dtype_of_total(self.input.dtype()) {
            DType::Float64 => self.compute_block::<f64>(block),
            _ => self.compute_block::<i128>(block),
        };
        let bytes = self.cache.get_or_compute(block, || self.progress.report(), compute)?;
        let results = bytes.as_chunks::<8>().0;
        let [rows, columns] = self.cells_of(block);
        let first = rows.start * lengths(&self.input)[2] + columns.start;
        let wanted =
            positions.start.saturating_sub(first)..results.len().min(positions.end - first);
        out.extend_from_slice(results[wanted].as_flattened());
        Ok(())
    }

    fn compute_block<T: Lane>(&self, block: usize) -> Result<Vec<u8>> {
        let [rows, columns] = self.cells_of(block);
        let len = lengths(&self.input)[1];
        let mut totals = vec![T::identity(self.total); rows.len() * columns.len()];
        let step = (STEP_OF_WORK / totals.len()).max(1);
        let part = |along: Range<usize>| {
            let window = [rows.clone(), along, columns.clone()].into_iter().collect();
            self.totals_of::<T>(&self.input.slice(&window)?)
        };
        self.in_steps(0..len, step, part, |part| T::fold_each(self.total, &mut totals, &part))?;
        let mut bytes = Vec::new();
        T::encode(&totals, dtype_of_total(self.input.dtype()), &mut bytes).map(|()| bytes)
    }

    fn totals_of<T: Lane>(&self, window: &Tensor<'_>) -> Result<Vec<T>> {
        let [rows, len, width] = lengths(window);
        let mut totals = vec![T::identity(self.total); rows * width];
        let mut values = Vec::new();
        window.stream(0..window.len(), DECODED_AT_ONCE, |start, bytes| {
            let mut row = start / (len * width);
            if width == 1 && start % len + bytes.len() / window.dtype().size() <= len {
                totals[row] =
                    T::fold_bytes(self.total, totals[row], window.dtype(), bytes, &mut values);
                return;
            }
            T::decode(window.dtype(), bytes, &mut values);
            let mut along = start / width % len;
            let mut column = start % width;
            let mut rest = &values[..];
            while !rest.is_empty() {
                let run;
                if width == 1 {
                    (run, rest) = rest.split_at(rest.len().min(len - along));
                    totals[row] = T::fold(self.total, totals[row], run);
                    along = len;
                } else {
                    (run, rest) = rest.split_at(rest.len().min(width - column));
                    T::fold_each(self.total, &mut totals[row * width + column..], run);
                    along += 1;
                    column = 0;
                }
                if along == len {
                    row += 1;
                    along = 0;
                }
            }
        })?;
        self.progress.add(window.len());
        Ok(totals)
    }

    /// More than one step is long work: it is shared among threads, and it reports its progress.
    fn in_steps<T: Send>(
        &self,
        all: Range<usize>,
        step: usize,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        // The first step is taken alone. Any reduction that it needs, as `sum(x - mean(x))` needs
        // the mean, can then use every thread.
        let rest = all.end.min(all.start + step)..all.end;
        take(work(all.start..rest.start)?);
        if rest.is_empty() {
            return Ok(());
        }
        let work = |part| self.progress.report().and_then(|()| on_this_thread(|| work(part)));
        in_parallel(rest, step, work, |_, part| {
            take(part);
            ControlFlow::Continue(())
        })
    }
}

impl Formula for Reduction<'_> {
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let blocks = self.block_at(positions.start)..self.block_at(positions.end - 1) + 1;
        let block_input = (self.block[0] * self.block[1] * lengths(&self.input)[1]).max(1);
        let is_long = blocks.len().saturating_mul(block_input) > STEP_OF_WORK;
        let some = |blocks: Range<usize>| {
            let mut bytes = Vec::new();
            blocks
                .into_iter()
                .try_for_each(|block| self.append_block(block, &positions, &mut bytes))?;
            Ok(bytes)
        };
        // Large blocks share their own work among the threads.
        let step =
            if block_input > STEP_OF_WORK { blocks.len() } else { STEP_OF_WORK / block_input };
        self.in_steps(blocks, step, some, |bytes| out.extend(bytes))?;
        if is_long { self.progress.finish() } else { Ok(()) }
    }
}
