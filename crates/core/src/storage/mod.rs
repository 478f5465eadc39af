//! Where a tensor's bytes come from.

mod cache;
mod chunked;
mod derived;
mod gather;
mod hints;
mod memory;
pub(crate) mod scanner;
mod stripes;
mod tiled;

use std::ops::Range;

pub(crate) use cache::BlockCache;
pub use chunked::{Chunks, chunked_storage, paste};
pub(crate) use derived::{Computed, Packed};
pub(crate) use gather::gather_turning;
pub use hints::{Finiteness, Hints, Outline, Outliner};
pub(crate) use memory::HostMemory;
#[cfg(feature = "ndarray")]
pub(crate) use memory::borrow_array;
pub use stripes::in_stripes;
pub(crate) use tiled::InTiles;

use crate::{Error, Layout, Result};

/// A copy of this size is still in the second-level cache when it is scanned.
pub(crate) const CACHED_BYTES: usize = 256 << 10;
/// Rows that run across the storage are read in runs as long as there are rows, so a copy takes more of them.
pub(crate) const TURNED_BYTES: usize = 4 << 20;

/// A source of bytes: memory, a file, another process or a device.
///
/// Only [`size`](Self::size) and [`lend`](Self::lend) are required. A [`Tensor`](crate::Tensor)
/// never asks for bytes past the size.
pub trait Storage: Send + Sync {
    /// The number of bytes.
    fn size(&self) -> usize;

    /// Calls `visit` once, with exactly the bytes in `range`.
    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()>;

    /// Fills `out` with the bytes from `start` on. Override it if that is cheaper than a loan.
    fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        self.lend(start..start + out.len(), &mut |bytes| out.copy_from_slice(bytes))
    }

    /// How many bytes to ask for at a time. The default suits a storage that copies, because the
    /// copy stays in the processor's cache.
    fn preferred_loan(&self) -> usize {
        CACHED_BYTES
    }

    /// Fills `out` with the elements of `layout` in row-major order.
    ///
    /// The default borrows ranges that include small gaps between elements. Override it if gaps
    /// must not be read, or if each loan is expensive.
    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        gather::through_loans(self, layout, out)
    }

    /// Fails with [`Error::Changed`] if bytes lent so far may not be the ones first opened.
    /// It is called before any result is reported.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }

    /// Where the bytes live, such as `cpu` or `cuda:0`.
    fn device(&self) -> &str {
        "cpu"
    }

    #[doc(hidden)]
    fn hints(&self) -> Hints<'_> {
        Hints::default()
    }
}

impl Storage for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.get(range.clone()).map(visit).ok_or_else(|| outside(range, self.len()))
    }
}

/// `lend`, for a storage that has a `copy` of its own.
pub(crate) fn lend_a_copy(
    storage: &impl Storage,
    range: Range<usize>,
    visit: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    let mut bytes = vec![0; range.len()];
    storage.copy(range.start, &mut bytes).map(|()| visit(&bytes))
}

fn outside(range: Range<usize>, size: usize) -> Error {
    Error::Read(format!("bytes {range:?} are outside a storage of {size} bytes"))
}
