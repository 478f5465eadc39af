//! Finding a chunk: in a file of its own, or within a shard by that shard's index.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use tensor_tui_core::internal::chunks::{Bounds, Chunks};
use tensor_tui_core::{ByteOrder, Error, Result};

use super::codec::{Codecs, Named, byte_order_in, largest_stored};
use super::description::{Description, lengths};
use super::fill;
use crate::read::bytes::Bytes;
use crate::read::chunked::chunk_bytes;
use crate::read::fault::Fault;
use crate::read::file::FileStorage;
use crate::read::stamp::Stamp;

/// The chunk's start and its length, in 8 bytes each.
const INDEX_ENTRY_BYTES: usize = 16;
const MAX_INDEX_BYTES: usize = 64 << 20;
/// A scan goes back and forth between the shards that lie side by side.
const KEPT_INDEX_BYTES: usize = 16 << 20;
const MOST_KEPT_INDEXES: usize = 32;

/// A shard's file and version, and where in it a nested shard starts.
type IndexKey = (PathBuf, Stamp, usize);

/// Those of all arrays, with the latest last.
static INDEXES: Mutex<Vec<(IndexKey, Arc<Vec<u8>>)>> = Mutex::new(Vec::new());

/// Its shapes are in the order of the array's own axes.
pub(super) struct Array {
    folder: PathBuf,
    document: (PathBuf, Option<Stamp>),
    /// What a file's name starts with, and what may lie between the numbers in it.
    key_prefix: Option<&'static str>,
    separators: Vec<String>,
    /// The part of the array that one file holds.
    file_shape: Vec<usize>,
    /// From the outermost.
    shards: Vec<Sharding>,
    /// The array's axes, in the order in which a chunk stores them.
    order: Vec<usize>,
    codecs: Codecs,
    item_size: usize,
    /// What an item of a missing chunk is.
    fill: Result<Vec<u8>, Fault>,
}

struct Sharding {
    inner_shape: Vec<usize>,
    /// How many of those lie along each axis, and the order of the axes in the index.
    counts: Vec<usize>,
    order: Vec<usize>,
    index_codecs: Codecs,
    index_order: ByteOrder,
    is_index_first: bool,
}

impl Array {
    pub fn new(
        folder: &Path,
        stamped: (PathBuf, Option<Stamp>),
        document: &Value,
        description: &Description,
    ) -> Result<Self, Fault> {
        let mut array = Self {
            folder: std::path::absolute(folder)?,
            document: (std::path::absolute(stamped.0)?, stamped.1),
            key_prefix: None,
            separators: Vec::new(),
            file_shape: Vec::new(),
            shards: Vec::new(),
            order: (0..description.shape.len()).collect(),
            codecs: Codecs::default(),
            item_size: description.item_size,
            fill: fill::bytes(&document["fill_value"], description),
        };
        if description.is_version_2 {
            array.read_version_2(document)?
        } else {
            array.read_version_3(document)?
        }
        if !array.separators.iter().all(|separator| [".", "/"].contains(&separator.as_str())) {
            return Err("its chunks' names have an unknown separator".into());
        }
        Ok(array)
    }

    fn shape_from(&self, value: &Value) -> Result<Vec<usize>, Fault> {
        let shape = lengths(value, "chunk shape")?;
        let fits = shape.len() == self.order.len() && !shape.contains(&0);
        fits.then_some(shape).ok_or("its chunk shape does not fit its shape".into())
    }

    fn read_version_2(&mut self, document: &Value) -> Result<(), Fault> {
        self.file_shape = self.shape_from(&document["chunks"])?;
        self.separators = match document["dimension_separator"].as_str() {
            Some(separator) => vec![separator.into()],
            // Older writers nested their chunks in folders without saying so.
            None => vec![".".into(), "/".into()],
        };
        match document["order"].as_str() {
            Some("C") => {}
            Some("F") => self.order.reverse(),
            _ => return Err("its order is neither C nor F".into()),
        }
        let compressor = Some(&document["compressor"]).filter(|codec| !codec.is_null());
        Named::each(&document["filters"])
            .chain(compressor.map(Named::of))
            .try_for_each(|codec| self.codecs.push(&codec))
    }

    fn read_version_3(&mut self, document: &Value) -> Result<(), Fault> {
        if let Some(transformer) = Named::each(&document["storage_transformers"]).next() {
            return Err(transformer.unsupported("storage transformer"));
        }
        let grid = Named::of(&document["chunk_grid"]);
        if grid.name != "regular" {
            return Err(grid.unsupported("chunk grid"));
        }
        self.file_shape = self.shape_from(&grid.settings["chunk_shape"])?;
        let keys = Named::of(&document["chunk_key_encoding"]);
        let separator;
        (self.key_prefix, separator) = match keys.name {
            "default" => (Some("c"), "/"),
            "v2" => (None, "."),
            _ => return Err(keys.unsupported("way of naming chunks")),
        };
        self.separators = vec![keys.settings["separator"].as_str().unwrap_or(separator).into()];
        self.read_codecs(&document["codecs"])
    }

    /// JSON's own limit on nesting bounds the recursion.
    fn read_codecs(&mut self, list: &Value) -> Result<(), Fault> {
        let mut codecs = Named::each(list);
        while let Some(codec) = codecs.next() {
            let is_first = self.codecs.is_empty();
            match codec.name {
                "bytes" | "endian" => {}
                "transpose" if is_first => self.transpose(&codec.settings["order"])?,
                "sharding_indexed" if is_first => {
                    // A shard that is compressed as a whole could be read only as a whole.
                    if let Some(after) = codecs.next() {
                        return Err(after.unsupported("codec around its shards,"));
                    }
                    self.add_sharding(codec.settings)?;
                    self.read_codecs(&codec.settings["codecs"])?;
                }
                _ => self.codecs.push(&codec)?,
            }
        }
        Ok(())
    }

    fn transpose(&mut self, order: &Value) -> Result<(), Fault> {
        let rank = self.order.len();
        let axes = match order.as_str() {
            Some("C") => (0..rank).collect(),
            Some("F") => (0..rank).rev().collect(),
            _ => lengths(order, "order")?,
        };
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            return Err("its order does not name each axis once".into());
        }
        self.order = axes.iter().map(|axis| self.order[*axis]).collect();
        Ok(())
    }

    fn add_sharding(&mut self, settings: &Value) -> Result<(), Fault> {
        let inner_shape = self.in_array_order(&self.shape_from(&settings["chunk_shape"])?);
        let pairs = || self.chunk_shape().iter().zip(&inner_shape);
        if !pairs().all(|(outer, inner)| outer.is_multiple_of(*inner)) {
            return Err("its shards are not whole numbers of chunks".into());
        }
        let counts: Vec<_> = pairs().map(|(outer, inner)| outer / inner).collect();
        if !chunk_bytes(&counts, INDEX_ENTRY_BYTES).is_ok_and(|size| size <= MAX_INDEX_BYTES) {
            let most = MAX_INDEX_BYTES / INDEX_ENTRY_BYTES;
            return Err(Fault::OverLimit(format!("a shard has over {most} chunks, the limit")));
        }
        let mut index_codecs = Codecs::default();
        Named::each(&settings["index_codecs"])
            .filter(|codec| codec.name != "bytes")
            .try_for_each(|codec| index_codecs.push(&codec))?;
        self.shards.push(Sharding {
            inner_shape,
            counts,
            order: self.order.clone(),
            index_codecs,
            index_order: byte_order_in(&settings["index_codecs"]),
            is_index_first: settings["index_location"] == "start",
        });
        Ok(())
    }

    /// The part of the array that is decoded at once.
    pub fn chunk_shape(&self) -> &[usize] {
        self.shards.last().map_or(&self.file_shape, |shard| &shard.inner_shape)
    }

    pub fn in_stored_order<T: Copy>(&self, per_axis: &[T]) -> Vec<T> {
        self.order.iter().map(|axis| per_axis[*axis]).collect()
    }

    pub fn in_array_order<T: Copy>(&self, stored: &[T]) -> Vec<T> {
        let mut all = stored.to_vec();
        self.order.iter().zip(stored).for_each(|(axis, value)| all[*axis] = *value);
        all
    }

    fn key(&self, first: &[usize], separator: &str) -> String {
        let places = first.iter().zip(&self.file_shape).map(|(at, len)| (at / len).to_string());
        let parts: Vec<_> = self.key_prefix.map(String::from).into_iter().chain(places).collect();
        if parts.is_empty() { "0".into() } else { parts.join(separator) }
    }

    /// The chunk that starts at this index, or `None` if it was never written.
    fn read(&self, path: PathBuf, first: &[usize]) -> Result<Option<Vec<u8>>, Fault> {
        let file = FileStorage::open(&path)?;
        let mut key = (path, file.stamp, 0);
        let mut stored = Bytes::all(Arc::new(file));
        for shard in &self.shards {
            let Some((start, len)) = shard.find(&stored, &key, first)? else { return Ok(None) };
            stored = stored.part(start, len)?;
            key.2 += start + 1;
        }
        let len = chunk_bytes(self.chunk_shape(), self.item_size)?;
        if stored.len() > largest_stored(len) {
            return Err(Fault::Damaged(format!("it is far larger than its {len} bytes of values")));
        }
        self.codecs.decode(stored.to_vec()?, len).map(Some)
    }
}

impl Sharding {
    /// Where in the shard the chunk lies that starts at this index of the array.
    fn find(
        &self,
        shard: &Bytes,
        key: &IndexKey,
        first: &[usize],
    ) -> Result<Option<(usize, usize)>, Fault> {
        let place = |axis: usize| first[axis] / self.inner_shape[axis] % self.counts[axis];
        let number =
            self.order.iter().fold(0, |number, axis| number * self.counts[*axis] + place(*axis));
        let index = self.index(shard, key).map_err(|why| why.within("the index of its shard"))?;
        let words = index.as_chunks().0.get(2 * number..2 * number + 2).ok_or(Error::Changed)?;
        let word = if self.index_order == ByteOrder::Big {
            u64::from_be_bytes
        } else {
            u64::from_le_bytes
        };
        let [start, len] = [words[0], words[1]].map(word);
        Ok(([start, len] != [u64::MAX; 2]).then_some((start as usize, len as usize)))
    }

    fn index(&self, shard: &Bytes, key: &IndexKey) -> Result<Arc<Vec<u8>>, Fault> {
        let kept = || INDEXES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, index)) = kept().iter().find(|(known, _)| known == key) {
            return Ok(index.clone());
        }
        let len = self.counts.iter().product::<usize>() * INDEX_ENTRY_BYTES;
        let stored_len = self.index_codecs.fixed_size(len).ok_or("it is compressed")?;
        let start = if self.is_index_first { 0 } else { shard.len().saturating_sub(stored_len) };
        let index =
            Arc::new(self.index_codecs.decode(shard.part(start, stored_len)?.to_vec()?, len)?);
        let mut kept = kept();
        while kept.len() >= MOST_KEPT_INDEXES
            || kept.iter().map(|(_, index)| index.len()).sum::<usize>() > KEPT_INDEX_BYTES
        {
            kept.remove(0);
        }
        kept.push((key.clone(), index.clone()));
        Ok(index)
    }
}

impl Chunks for Array {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        let first =
            self.in_array_order(&bounds.iter().map(|range| range.start).collect::<Vec<_>>());
        let mut keys = self.separators.iter().map(|separator| self.key(&first, separator));
        // A link that leads nowhere is a lost chunk, and no unwritten one.
        let is_absent = |key: &String| {
            let found = self.folder.join(key).symlink_metadata();
            found.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        if let Some(key) = keys.find(|key| !is_absent(key))
            && let Some(values) = self.read(self.folder.join(&key), &first).map_err(|why| {
                why.within(format!("its chunk at {first:?}, in {key}, cannot be read"))
            })?
        {
            return Ok(values);
        }
        self.confirm()?;
        Ok(self.fill.clone()?.repeat(bounds.iter().map(ExactSizeIterator::len).product()))
    }

    fn confirm(&self) -> Result<()> {
        let (path, stamp) = &self.document;
        (Stamp::at(path) == *stamp).then_some(()).ok_or(Error::Changed)
    }
}
