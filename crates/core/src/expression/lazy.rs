//! What the storages of computed tensors share.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::inverse;
use crate::oversight::report;
use crate::{ByteOrder, DType, Layout, Result, Storage, Tensor};

/// The elements of one step of long work: a few milliseconds' worth.
pub(super) const STEP_OF_WORK: usize = 1 << 21;

/// The tensors that an expression was given, each once.
///
/// A result asks these whether they changed. Asking its operands instead would take exponential
/// time, since a softmax uses its operand four times.
#[derive(Clone, Default)]
pub(super) struct Sources<'a>(Vec<Tensor<'a>>);

impl<'a> Sources<'a> {
    pub fn only(tensor: &Tensor<'a>) -> Self {
        Self(vec![tensor.clone()])
    }

    pub fn add(&mut self, others: Self) {
        for other in others.0 {
            if !self.0.iter().any(|known| known.is_same_view(&other)) {
                self.0.push(other);
            }
        }
    }
}

pub(super) trait Formula: Send + Sync {
    /// Appends the native bytes of the elements at these positions, of which there is at least one.
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()>;

    /// How many elements to ask for at a time.
    fn preferred_len(&self) -> usize {
        1 << 15
    }
}

/// A formula as a storage.
pub(super) struct Lazy<'a, F> {
    formula: F,
    len: usize,
    item_size: usize,
    sources: Sources<'a>,
}

impl<'a, F: Formula + 'a> Lazy<'a, F> {
    /// The formula's positions run through the axes of `shape` in this order, the last fastest.
    pub fn tensor(
        formula: F,
        dtype: DType,
        shape: &[usize],
        order: &[usize],
        sources: Sources<'a>,
    ) -> Result<Tensor<'a>> {
        let stored: Vec<_> = order.iter().map(|axis| shape[*axis]).collect();
        let layout = Layout::row_major(&stored, dtype.size())?;
        let storage = Self { formula, len: layout.len(), item_size: dtype.size(), sources };
        Tensor::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)?.permute(&inverse(order))
    }
}

impl<F: Formula> Storage for Lazy<'_, F> {
    fn size(&self) -> usize {
        self.len * self.item_size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        if range.is_empty() {
            visit(&[]);
            return Ok(());
        }
        let positions = range.start / self.item_size..range.end.div_ceil(self.item_size);
        let mut bytes = Vec::with_capacity(positions.len() * self.item_size);
        self.formula.compute(positions, &mut bytes)?;
        visit(&bytes[range.start % self.item_size..][..range.len()]);
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        self.formula.preferred_len() * self.item_size
    }

    fn confirm(&self) -> Result<()> {
        self.sources.0.iter().try_for_each(Tensor::confirm)
    }

    fn device(&self) -> &str {
        let mut devices = self.sources.0.iter().map(Tensor::device);
        devices.find(|device| *device != "cpu").unwrap_or("cpu")
    }
}

/// How much of its input a formula has read, over all the reads that were asked of it.
pub(super) struct Progress {
    done: AtomicUsize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { done: AtomicUsize::new(0), total }
    }

    pub fn add(&self, elements: usize) {
        self.done.fetch_add(elements, Relaxed);
    }

    /// Fails if the work is no longer wanted.
    pub fn report(&self) -> Result<()> {
        // What left the cache is read again, so the count can pass the total.
        report((self.done.load(Relaxed) as f64 / self.total.max(1) as f64).min(0.999))
    }

    /// Ends the work that was reported.
    pub fn finish(&self) -> Result<()> {
        report(1.0)
    }
}

/// A tensor as `[before, along, after]`, where the middle stands for some neighbouring axes.
pub(super) fn around<'a>(tensor: &Tensor<'a>, axes: Range<usize>) -> Result<Tensor<'a>> {
    let shape = tensor.shape();
    let parts = [&shape[..axes.start], &shape[axes.clone()], &shape[axes.end..]];
    tensor.reshape(&parts.map(|lengths| lengths.iter().product()))
}

/// The shape of such a tensor.
pub(super) fn lengths(tensor: &Tensor<'_>) -> [usize; 3] {
    [0, 1, 2].map(|axis| tensor.shape()[axis])
}
