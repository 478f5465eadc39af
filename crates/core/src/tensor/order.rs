//! The orders in which a scan can take a tensor's elements.

use std::sync::Arc;

use super::Tensor;
use crate::Layout;
use crate::layout::{Cuts, Tiles, Walk, grow_evenly};
use crate::scan::Ordered;
use crate::storage::{InTiles, TURNED_BYTES};

impl<'a> Tensor<'a> {
    pub(crate) fn in_storage_order(&self) -> Ordered<'a> {
        let walk = Walk::new(&self.layout);
        Ordered { source: self.clone(), tensor: self.view(walk.bytes.clone()), walk }
    }

    /// The order in which the elements are read soonest.
    pub(crate) fn in_scan_order(&self) -> Ordered<'a> {
        self.in_order_before_reshape().unwrap_or_else(|| self.in_order_of_neighbours())
    }

    /// An order in which row-major neighbours come in long runs: storage order, except that a
    /// chunked tensor goes chunk by chunk, and a reshaped Fortran array tile by tile.
    pub(crate) fn in_order_of_neighbours(&self) -> Ordered<'a> {
        let tiled = self.in_tiles().or_else(|| self.in_tiles_before_reshape());
        tiled.unwrap_or_else(|| self.in_storage_order())
    }

    /// The tensor that this is the whole of, after a reshape that strides cannot express.
    pub(crate) fn before_reshape(&self) -> Option<Self> {
        let from = self.packed_from.as_deref()?;
        let is_whole =
            from.len() == self.len() && from.dtype == self.dtype && self.layout.is_row_major();
        is_whole.then(|| Self { missing: self.missing.clone(), ..from.clone() })
    }

    /// A reshape keeps each element's rank, so the whole of its result can go as its source does.
    fn in_order_before_reshape(&self) -> Option<Ordered<'a>> {
        let Ordered { tensor, walk, .. } = self.before_reshape()?.in_scan_order();
        Some(Ordered { source: self.clone(), tensor, walk: walk.reshaped(self.shape()) })
    }

    fn in_tiles_before_reshape(&self) -> Option<Ordered<'a>> {
        let from = self.before_reshape().filter(|from| from.layout.is_turned())?;
        let from = from.view(from.layout.coalesced());
        let row_major = Layout::packed(from.shape(), self.dtype.size());
        let mut extents = vec![1; from.shape().len()];
        grow_evenly(&mut extents, [&from.layout, &row_major], TURNED_BYTES / self.dtype.size());
        let cuts = |(&len, extent)| Cuts { len, extent, skipped: 0 };
        let tiles = Tiles(from.shape().iter().zip(extents).map(cuts).collect());
        let walk = Walk::in_tiles(&row_major, tiles.clone()).reshaped(self.shape());
        Some(self.walked_in_tiles(InTiles { tensor: from, tiles }, walk))
    }

    fn in_tiles(&self) -> Option<Ordered<'a>> {
        let hints = self.storage.hints();
        let grid = &hints.chunks?.grid;
        let by_stride = self.permute(&self.layout.axes_by_stride()).ok()?;
        let tiles = grid.tiles_of(&by_stride.layout.shifted(hints.start).ok()?)?;
        let walk = Walk::in_tiles(&self.layout, tiles.clone());
        Some(self.walked_in_tiles(InTiles { tensor: by_stride, tiles }, walk))
    }

    fn walked_in_tiles(&self, storage: InTiles<'a>, walk: Walk) -> Ordered<'a> {
        let tensor = Self {
            storage: Arc::new(storage),
            layout: Layout::packed(&[self.len()], self.dtype.size()),
            packed_from: None,
            ..self.clone()
        };
        Ordered { source: self.clone(), tensor, walk }
    }

    /// How far a chunk reaches along each axis, if the order of reading matters for that.
    pub(crate) fn chunk_extents(&self) -> Option<Vec<usize>> {
        let hints = self.storage.hints();
        let grid = Some(&hints.chunks?.grid).filter(|grid| grid.chunks_in_a_slab() > 1)?;
        let cuts = grid.cuts_of(&self.layout.shifted(hints.start).ok()?)?;
        Some(cuts.iter().map(|cuts| cuts.extent.min(cuts.len)).collect())
    }
}
