//! A program over broadcast tensors, as a storage.

use std::ops::Range;

use super::lazy::{Formula, Lazy, Sources};
use super::program::{Program, Stack};
use crate::{DType, Result, Tensor};

/// The inputs of one read, together, stay in the second-level cache.
const READ_BYTES: usize = 256 << 10;

pub(super) struct Pointwise<'a> {
    program: Program,
    inputs: Vec<Input<'a>>,
    dtype: DType,
    /// Stands wherever an input has no data.
    fill: f64,
}

/// An input whose row-major order is that of the result's positions.
struct Input<'a> {
    /// Without the last axes, if it is only broadcast along those.
    tensor: Tensor<'a>,
    /// How many positions in a row have the same element.
    repeats: usize,
}

impl<'a> Pointwise<'a> {
    /// The result lies in the same order as an input of its size, so that one is read straight through.
    pub fn tensor(
        program: Program,
        inputs: &[Tensor<'a>],
        shape: &[usize],
        dtype: DType,
        fill: f64,
        sources: Sources<'a>,
    ) -> Result<Tensor<'a>> {
        let order = match inputs.iter().find(|input| input.shape() == shape) {
            Some(whole) => whole.layout().axes_by_stride(),
            None => (0..shape.len()).collect(),
        };
        let inputs =
            inputs.iter().map(|input| Input::new(input.broadcast(shape)?.permute(&order)?));
        let formula = Self { program, inputs: inputs.collect::<Result<_>>()?, dtype, fill };
        Lazy::tensor(formula, dtype, shape, &order, sources)
    }
}

impl Formula for Pointwise<'_> {
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let sizes: Vec<_> = self.inputs.iter().map(|input| input.tensor.dtype().size()).collect();
        let step = (READ_BYTES / sizes.iter().sum::<usize>().max(1)).max(1);
        let mut buffers = vec![Vec::new(); self.inputs.len()];
        let mut stack = Stack::default();
        for start in positions.clone().step_by(step) {
            let read = start..positions.end.min(start + step);
            let mut absent = Vec::new();
            for (input, bytes) in self.inputs.iter().zip(&mut buffers) {
                input.read(read.clone(), bytes)?;
                if let Some(missing) = input.tensor.missing() {
                    absent.resize(read.len(), 0);
                    missing.flag(bytes, &mut absent);
                }
            }
            for batch in Program::batches(read.len()) {
                let input =
                    |nth: usize| &buffers[nth][batch.start * sizes[nth]..batch.end * sizes[nth]];
                let absent = absent.get(batch.clone()).unwrap_or_default();
                let result = self.program.run(&input, batch.len(), absent, &mut stack)?;
                result.fill(absent, self.fill);
                result.append_to(out, self.dtype)?;
            }
        }
        Ok(())
    }
}

impl<'a> Input<'a> {
    fn new(tensor: Tensor<'a>) -> Result<Self> {
        let strides = tensor.layout().strides();
        let moving = strides.iter().rposition(|stride| *stride != 0).map_or(0, |last| last + 1);
        let repeats = tensor.shape()[moving..].iter().product();
        if tensor.is_empty() {
            return Ok(Self { tensor, repeats: 1 });
        }
        let first_only =
            |axis| if axis < moving { (..).into() } else { crate::SliceItem::Index(0) };
        Ok(Self { tensor: tensor.slice(&(0..strides.len()).map(first_only).collect())?, repeats })
    }

    /// Replaces `bytes` with one native element for each position.
    fn read(&self, positions: Range<usize>, bytes: &mut Vec<u8>) -> Result<()> {
        if self.repeats == 1 {
            return self.tensor.copy_native(positions, bytes);
        }
        let mut distinct = Vec::new();
        let wanted = positions.start / self.repeats..positions.end.div_ceil(self.repeats);
        self.tensor.copy_native(wanted, &mut distinct)?;
        let size = self.tensor.dtype().size();
        bytes.resize(positions.len() * size, 0);
        let first_run = self.repeats - positions.start % self.repeats;
        // A constant size turns each copy into one store.
        match size {
            4 => repeat_each(&distinct, 4, [first_run, self.repeats], bytes),
            8 => repeat_each(&distinct, 8, [first_run, self.repeats], bytes),
            _ => repeat_each(&distinct, size, [first_run, self.repeats], bytes),
        }
        Ok(())
    }
}

/// Fills `out` with runs of the elements. The first run has a length of its own.
#[inline(always)]
fn repeat_each(
    elements: &[u8],
    size: usize,
    [mut run, later_runs]: [usize; 2],
    mut out: &mut [u8],
) {
    for element in elements.chunks_exact(size) {
        let filled;
        (filled, out) = out.split_at_mut(out.len().min(run.saturating_mul(size)));
        filled.chunks_exact_mut(size).for_each(|slot| slot.copy_from_slice(element));
        run = later_runs;
    }
}
