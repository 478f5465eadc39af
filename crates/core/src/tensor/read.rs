use std::ops::Range;

use super::Tensor;
use crate::sampling::scattered;
use crate::storage::{CACHED_BYTES, TURNED_BYTES, gather_turning};
use crate::task::Task;
use crate::value::{Values, decode_elements, decode_scalar, require_lossless};
use crate::wire::arguments::ReadRuns;
use crate::{ByteOrder, Element, Error, Result, Scalar};

/// The most that one step of a stream copies.
const COPY_BYTES: usize = 1 << 20;
/// A short stream would spend an eighth of its time on clearing room that it fills only once.
const SHORT_STREAM_COPY_BYTES: usize = CACHED_BYTES / 4;

impl Task for ReadRuns {
    const NAME: &'static str = "read_runs";
    type Reply = Vec<u8>;

    fn allows(&self, tensor: &Tensor<'_>, bytes: &Vec<u8>) -> bool {
        bytes.len() == self.runs.iter().map(Range::len).sum::<usize>() * tensor.dtype.size()
    }

    fn run(&self, tensor: &Tensor<'_>) -> Result<Vec<u8>> {
        let len = self.runs.iter().map(Range::len).fold(0, usize::saturating_add);
        if len > COPY_BYTES / tensor.dtype.size() {
            return Err(Error::Index(format!("{len} values are too many for one request")));
        }
        let runs = self.runs.iter().map(|run| tensor.read_bytes(run.clone()));
        Ok(runs.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Tensor<'_> {
    /// One element.
    pub fn get(&self, index: &[usize]) -> Result<Scalar> {
        let start = self.layout.offset_of(index)?;
        let mut bytes = Vec::new();
        self.storage.lend(start..start + self.dtype.size(), &mut |lent| bytes.extend(lent))?;
        self.confirm()?;
        self.make_native(&mut bytes);
        Ok(decode_scalar(self.dtype, &bytes))
    }

    /// The only element of a tensor that has one, whatever its rank.
    ///
    /// ```
    /// # use tensor_tui_core::Tensor;
    /// assert_eq!(Tensor::from_slice(&[0.5_f32], &[1, 1])?.to_scalar::<f64>()?, 0.5);
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    pub fn to_scalar<T: Element>(&self) -> Result<T> {
        match self.len() {
            1 => Ok(self.to_vec()?[0]),
            len => Err(Error::Shape(format!("shape {:?} holds {len} values, not 1", self.shape()))),
        }
    }

    /// Copies every element, in row-major order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        require_lossless::<T>(self.dtype)?;
        let mut all = reserve(self.len(), 1)?;
        let mut batch = Vec::new();
        self.stream(0..self.len(), 4096, |_, bytes| {
            decode_elements(self.dtype, bytes, &mut batch);
            all.append(&mut batch);
        })?;
        self.confirm().map(|()| all)
    }

    /// Copies the elements at a range of row-major positions, whatever their dtype.
    #[doc(hidden)]
    pub fn read(&self, positions: Range<usize>) -> Result<Values> {
        self.read_bytes(positions).map(|bytes| Values::new(self.dtype, bytes))
    }

    /// Copies the elements at a range of row-major positions, packed in this machine's byte order.
    pub fn read_bytes(&self, positions: Range<usize>) -> Result<Vec<u8>> {
        if positions.end > self.len() {
            let len = self.len();
            return Err(Error::Index(format!("positions {positions:?} are outside 0..{len}")));
        }
        let mut bytes = reserve(positions.len(), self.dtype.size())?;
        self.gather_raw(positions, &mut bytes)?;
        self.make_native(&mut bytes);
        self.confirm().map(|()| bytes)
    }

    /// Copies several short ranges of row-major positions, up to 1 MiB in all, in one request.
    #[doc(hidden)]
    pub fn read_runs(&self, runs: Vec<Range<usize>>) -> Result<Values> {
        self.perform(&ReadRuns { runs }).map(|bytes| Values::new(self.dtype, bytes))
    }

    /// Copies `runs` runs of `run_len` neighbours in storage, spread through the tensor, or all of
    /// a tensor that has no more than that. Missing values are left out.
    #[doc(hidden)]
    pub fn sample(&self, runs: usize, run_len: usize) -> Result<Values> {
        let len = self.len();
        let run = |run: usize| {
            let [start, end] = [run, run + 1].map(|run| len.min(len.div_ceil(runs) * run));
            let slack = (end - start).saturating_sub(run_len);
            let start = start + scattered(run, slack);
            start..end.min(start + run_len)
        };
        let runs = (0..runs).map(run).collect();
        let bytes = self.in_scan_order().tensor.perform(&ReadRuns { runs })?;
        Ok(Values::new(self.dtype, self.present(&bytes).into()))
    }

    /// Every element in row-major order, read a batch at a time. It ends after an error.
    pub fn values(&self) -> impl Iterator<Item = Result<Scalar>> + '_ {
        let step = (COPY_BYTES / self.dtype.size()).max(1);
        let mut position = 0;
        let mut batch = Values::new(self.dtype, Vec::new());
        std::iter::from_fn(move || {
            if position < self.len() && position % step == 0 {
                match self.read(position..self.len().min(position + step)) {
                    Ok(values) => batch = values,
                    Err(error) => {
                        position = self.len();
                        return Some(Err(error));
                    }
                }
            }
            if position >= self.len() {
                return None;
            }
            let value = batch.get(position % step)?;
            position += 1;
            Some(Ok(value))
        })
    }

    pub(crate) fn confirm(&self) -> Result<()> {
        self.storage.confirm()
    }

    /// Replaces `out` with the native bytes of these row-major positions. The caller confirms them.
    pub(crate) fn copy_native(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let size = self.dtype.size();
        if self.layout.is_row_major() {
            out.resize(positions.len() * size, 0);
            self.storage.copy(self.layout.offset() + positions.start * size, out)?;
        } else {
            self.gather_raw(positions, out)?;
        }
        self.make_native(out);
        Ok(())
    }

    /// Replaces `out` with the bytes of these row-major positions, as they are stored.
    pub(crate) fn gather_raw(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        out.resize(positions.len() * self.dtype.size(), 0);
        let mut filled = 0;
        self.layout.coalesced().blocks(positions).try_for_each(|block| {
            let start = filled;
            filled += block.len() * block.item_size();
            gather_turning(&*self.storage, &block, &mut out[start..filled])
        })
    }

    /// Calls `visit` with the first position and the native bytes of each batch, in order.
    ///
    /// A batch never crosses a multiple of `batch_len`. The caller confirms the result.
    pub(crate) fn stream(
        &self,
        positions: Range<usize>,
        batch_len: usize,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let size = self.dtype.size();
        let mut in_batches = |mut position: usize, mut bytes: &[u8]| {
            while !bytes.is_empty() {
                let len = (batch_len - position % batch_len).min(bytes.len() / size);
                visit(position, &bytes[..len * size]);
                position += len;
                bytes = &bytes[len * size..];
            }
        };
        let is_one_run = self.layout.is_row_major();
        let copies = is_one_run && self.storage.hints().prefers_copies;
        let lends = is_one_run && !copies && !self.needs_swap();
        let step_bytes = match (lends, copies) {
            (true, _) => self.storage.preferred_loan(),
            (_, true) if positions.len() <= CACHED_BYTES / size => SHORT_STREAM_COPY_BYTES,
            (_, true) => CACHED_BYTES,
            _ if self.layout.is_turned() => TURNED_BYTES,
            _ => COPY_BYTES,
        };
        let step = (step_bytes / size).clamp(1, positions.len().max(1));
        let mut copy = Vec::new();
        positions.clone().step_by(step).try_for_each(|start| {
            let end = positions.end.min(start + step);
            let run = || self.layout.offset() + start * size..self.layout.offset() + end * size;
            let bytes = if lends {
                return self.storage.lend(run(), &mut |bytes| in_batches(start, bytes));
            } else if copies {
                let room = aligned_room(&mut copy, run().len());
                self.storage.copy(run().start, room)?;
                room
            } else {
                self.gather_raw(start..end, &mut copy)?;
                &mut copy
            };
            self.make_native(bytes);
            in_batches(start, bytes);
            Ok(())
        })
    }

    /// Calls `visit` with all the elements, packed in row-major order. The caller confirms the result.
    /// `spare` is room for copies, which is worth keeping from one call to the next.
    pub(crate) fn with_bytes<T>(
        &self,
        spare: &mut Vec<u8>,
        visit: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        if self.layout.is_row_major()
            && !self.needs_swap()
            && self.size_in_bytes() <= self.storage.preferred_loan()
        {
            let mut visit = Some(visit);
            let mut result = None;
            self.storage.lend(self.layout.span(), &mut |bytes| {
                result = visit.take().map(|visit| visit(bytes))
            })?;
            return result.ok_or_else(|| Error::Read("the storage lent nothing".into()));
        }
        self.gather_raw(0..self.len(), spare)?;
        self.make_native(spare);
        Ok(visit(spare))
    }

    fn needs_swap(&self) -> bool {
        self.byte_order != ByteOrder::NATIVE && self.dtype.word_size() > 1
    }

    fn make_native(&self, bytes: &mut [u8]) {
        if self.needs_swap() {
            swap_bytes(bytes, self.dtype.word_size());
        }
    }
}

/// `len` bytes of `buffer` that start on a cache line. Otherwise each load of 64 bytes would touch two lines.
fn aligned_room(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    const CACHE_LINE: usize = 64;
    buffer.resize(len + CACHE_LINE, 0);
    let skipped = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE;
    &mut buffer[skipped..skipped + len]
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn swap_bytes(bytes: &mut [u8], word_size: usize) {
    macro_rules! swap {
        ($word:ty) => {
            for word in bytes.as_chunks_mut().0 {
                *word = <$word>::from_le_bytes(*word).to_be_bytes();
            }
        };
    }
    match word_size {
        2 => swap!(u16),
        4 => swap!(u32),
        8 => swap!(u64),
        _ => bytes.chunks_exact_mut(word_size).for_each(<[u8]>::reverse),
    }
}

/// A tensor may be far larger than memory, and running out must not abort the program.
fn reserve<T>(len: usize, items_each: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let too_large = |source| Error::OutOfMemory { values: len, source };
    values.try_reserve_exact(len * items_each).map(|()| values).map_err(too_large)
}
