//! The library's decoders, for the chunks of Zarr, which uses the same streams.

use rust_hdf5::format::messages::filter as ids;
use rust_hdf5::{Filter, FilterPipeline};

use crate::read::fault::Fault;

#[derive(Debug, Clone, Copy)]
pub(in crate::read) enum Stream {
    Blosc,
    Bzip2,
    Fletcher32,
    /// With the size of an item.
    Shuffle(u32),
    Zlib,
    Zstd,
}

impl Stream {
    /// It fails as soon as the result would pass `limit` bytes.
    pub fn decode(self, bytes: &[u8], limit: usize) -> Result<Vec<u8>, Fault> {
        let (id, cd_values) = match self {
            Self::Blosc => (ids::FILTER_BLOSC, Vec::new()),
            Self::Bzip2 => (ids::FILTER_BZIP2, Vec::new()),
            Self::Fletcher32 => (ids::FILTER_FLETCHER32, Vec::new()),
            Self::Shuffle(item_size) => (ids::FILTER_SHUFFLE, vec![item_size]),
            Self::Zlib => (ids::FILTER_DEFLATE, Vec::new()),
            Self::Zstd => (ids::FILTER_ZSTD, Vec::new()),
        };
        let pipeline =
            FilterPipeline { filters: vec![Filter { id, flags: 0, cd_values, name: None }] };
        ids::reverse_filters_masked_bounded(&pipeline, bytes, 0, limit)
            .map_err(|error| Fault::Damaged(error.to_string()))
    }
}
