//! Arrays that are stored in pieces, each of which must be decoded whole.
//!
//! A format supplies [`Chunks`]. This module shows them as the bytes of one array in row-major
//! order, and tells scans where the chunks lie, so that they finish with one before the next.

mod bands;
mod grid;
mod uncut;

use std::ops::Range;
use std::sync::Arc;

use super::cache::{Block, BlockCache, Budget};
use super::gather::through_loans;
use super::{Hints, Storage};
use crate::layout::{Bounds, lengths, unravel};
use crate::scan::thread_count;
use crate::{Error, Layout, Result};
pub use grid::paste;
use grid::{Grid, Progression, Selection, boxes_of};

/// With the buffers of a comparison, this keeps a command under 150 MiB.
const CACHED_BYTES: usize = 72 << 20;
/// How many threads decode large chunks at once. Each takes a chunk's worth of memory.
const MOST_DECODERS: usize = 4;

/// What a format knows: how to get the values of a chunk.
pub trait Chunks: Send + Sync {
    /// The items within the bounds, packed in row-major order. A chunk at a far edge of the array
    /// may come at its full shape instead, as most formats store it.
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>>;

    /// For a stream: the chunks that it would have to pass through to reach this one.
    fn chunks_before(&self, number: usize) -> Range<usize> {
        number..number
    }

    /// As [`Storage::confirm`].
    fn confirm(&self) -> Result<()>;
}

/// The bytes of an array with a row-major `layout`. It reads nothing.
///
/// With no `chunk` shape, `source` can give any box at no more cost than its size, and nothing
/// is cached.
pub fn chunked_storage(
    layout: Layout,
    chunk: Option<&[usize]>,
    source: Box<dyn Chunks>,
) -> Result<Arc<dyn Storage>> {
    let Some(chunk) = chunk.filter(|_| layout.len() > 0) else {
        return Ok(Arc::new(uncut::Uncut { layout, source }));
    };
    let chunked = Chunked { grid: Grid::new(layout, chunk)?, source, cache: new_cache() };
    Ok(bands::where_needed(chunked))
}

fn decoders() -> usize {
    thread_count().min(MOST_DECODERS)
}

/// Each decoder of a comparison works on two tensors.
fn new_cache() -> BlockCache {
    BlockCache::within(Budget { bytes: CACHED_BYTES, fewest_blocks: 2 * decoders().max(2) })
}

/// A thread that would wait for another's block computes a later one meanwhile, since a scan is
/// about to want that too.
fn cached_block(
    cache: &BlockCache,
    number: usize,
    count: usize,
    compute: impl Fn(usize) -> Result<Vec<u8>>,
) -> Result<Block> {
    let get = |number| cache.get_or_compute(number, || Ok(()), || compute(number));
    if cache.is_being_computed(number)
        && let Some(later) = (number..count).take(decoders()).find(|later| cache.lacks(*later))
    {
        // If it fails, whoever asks for that block hears of it.
        let _ = get(later);
    }
    get(number)
}

fn wrong_size(given: usize, needed: usize) -> Error {
    Error::Read(format!("a chunk is damaged: it holds {given} bytes, and not {needed}"))
}

/// The storage that [`chunked_storage`] makes.
pub struct Chunked {
    pub(crate) grid: Grid,
    source: Box<dyn Chunks>,
    cache: BlockCache,
}

impl Chunked {
    fn decode(&self, number: usize) -> Result<Vec<u8>> {
        for earlier in self.source.chunks_before(number) {
            self.cache.get_or_compute(earlier, || Ok(()), || self.decode(earlier))?;
        }
        let bounds = self.grid.bounds_of(number);
        let bytes = self.source.decode(&bounds)?;
        let cut = lengths(&bounds).iter().product::<usize>() * self.grid.layout.item_size();
        if bytes.len() != cut && bytes.len() != self.grid.chunk_bytes() {
            return Err(wrong_size(bytes.len(), self.grid.chunk_bytes()));
        }
        Ok(bytes)
    }

    fn cached_chunk(&self, number: usize) -> Result<Block> {
        let count = self.grid.counts().iter().product();
        cached_block(&self.cache, number, count, |number| self.decode(number))
    }

    /// Fills `out` with a packed copy of the selection, and asks `chunk` once for each chunk.
    fn copy_selection(
        &self,
        selection: &Selection,
        out: &mut [u8],
        chunk: &dyn Fn(usize) -> Result<Block>,
    ) -> Result<()> {
        let along = selection.axes.iter().zip(&self.grid.chunk);
        let places: Vec<_> = along.map(|(axis, extent)| axis.chunks_reached(*extent)).collect();
        let reached: Vec<_> = places.iter().map(Vec::len).collect();
        let counts = self.grid.counts();
        for nth in 0..reached.iter().product() {
            let axes = unravel(nth, &reached).into_iter().zip(&places).zip(&counts);
            let number =
                axes.fold(0, |number, ((nth, places), count)| number * count + places[nth]);
            let bytes = chunk(number)?;
            let bounds = self.grid.bounds_of(number);
            let is_full = bytes.len() == self.grid.chunk_bytes();
            let shape = if is_full { self.grid.chunk.clone() } else { lengths(&bounds) };
            let stored = Layout::packed(&shape, self.grid.layout.item_size());
            let [from, to] = layouts_of_part(selection, &bounds, &stored)?;
            from.copy_to(&to, out, |offset, len| &bytes[offset..][..len]);
        }
        Ok(())
    }

    /// For a grid of one axis, such as a compressed stream, whose chunks are ranges of bytes.
    fn gather_from_line(&self, layout: &Layout, mut out: &mut [u8]) -> Result<()> {
        let (size, extent) = (layout.item_size(), self.grid.chunk_bytes());
        let mut held = (usize::MAX, Block::default());
        let mut copy = |mut start: usize, len: usize| {
            let end = start + len;
            while start < end {
                if held.0 != start / extent {
                    held = (start / extent, self.cached_chunk(start / extent)?);
                }
                let bytes = &held.1[start % extent..];
                let part = out.split_off_mut(..bytes.len().min(end - start)).unwrap_or_default();
                part.copy_from_slice(&bytes[..part.len()]);
                start += part.len().max(1);
            }
            Ok(())
        };
        let mut copied = Ok(());
        layout.coalesced().for_each_run(|start, stride, len| {
            let (count, bytes) =
                if stride == size as isize { (1, len * size) } else { (len, size) };
            if copied.is_ok() {
                copied = (0..count as isize)
                    .try_for_each(|nth| copy(start.wrapping_add_signed(nth * stride), bytes));
            }
        });
        copied
    }

    fn copy_range(
        &self,
        start: usize,
        out: &mut [u8],
        chunk: &dyn Fn(usize) -> Result<Block>,
    ) -> Result<()> {
        let (layout, size) = (&self.grid.layout, self.grid.layout.item_size());
        let end = start + out.len();
        let cuts_an_item = !start.is_multiple_of(size) || !end.is_multiple_of(size);
        if cuts_an_item && !out.is_empty() {
            let mut items = vec![0; end.next_multiple_of(size) - start / size * size];
            self.copy_range(start / size * size, &mut items, chunk)?;
            out.copy_from_slice(&items[start % size..][..out.len()]);
            return Ok(());
        }
        for bounds in boxes_of(layout, &(start..end)) {
            let part = layout.within(&bounds);
            let selection = self.grid.select(&part).ok_or(Error::Panicked)?;
            self.copy_selection(&selection, &mut out[part.offset() - start..], chunk)?;
        }
        Ok(())
    }
}

/// Where the selection's part within one chunk lies: in that chunk, and in the packed copy.
fn layouts_of_part(selection: &Selection, bounds: &Bounds, stored: &Layout) -> Result<[Layout; 2]> {
    let mut offsets = [selection.field_offset, 0];
    // The length of each axis, and its strides in the two layouts.
    let mut axes: Vec<(usize, [usize; 2])> = Vec::new();
    let mut add = |len: usize, strides: [usize; 2]| match axes.last_mut() {
        _ if len == 1 => {}
        // Joined where both are gapless, so that a short last axis still makes long copies.
        Some(outer) if outer.1 == strides.map(|stride| stride * len) => {
            *outer = (outer.0 * len, strides);
        }
        _ => axes.push((len, strides)),
    };
    for ((along, range), stride) in selection.axes.iter().zip(bounds).zip(stored.strides()) {
        let Progression { first, step, packed_stride, .. } = *along;
        let members = along.members_in(range);
        offsets[0] += (first + members.start * step - range.start) * stride.unsigned_abs();
        offsets[1] += members.start * packed_stride;
        add(members.len(), [step * stride.unsigned_abs(), packed_stride]);
    }
    for inner in &selection.within_item {
        add(inner.len, [inner.step, inner.packed_stride]);
    }
    let shape: Vec<_> = axes.iter().map(|axis| axis.0).collect();
    let layout = |side: usize| {
        let strides: Vec<_> = axes.iter().map(|axis| axis.1[side] as isize).collect();
        Layout::new(&shape, &strides, offsets[side], selection.field_size)
    };
    Ok([layout(0)?, layout(1)?])
}

impl Storage for Chunked {
    fn size(&self) -> usize {
        self.grid.layout.span().end
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        super::lend_a_copy(self, range, visit)
    }

    fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        self.copy_range(start, out, &|number| self.cached_chunk(number))
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        if layout.is_row_major() {
            return self.copy(layout.offset(), out);
        }
        match self.grid.select(layout) {
            Some(selection) => {
                self.copy_selection(&selection, out, &|number| self.cached_chunk(number))
            }
            None if self.grid.chunk.len() == 1 => self.gather_from_line(layout, out),
            None => through_loans(self, layout, out),
        }
    }

    fn hints(&self) -> Hints<'_> {
        Hints { prefers_copies: true, chunks: Some(self), ..Hints::default() }
    }

    fn confirm(&self) -> Result<()> {
        self.source.confirm()
    }
}
