//! A compressed member, as chunks of the stream that it inflates to.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush};
use tensor_tui_core::internal::chunks::{Bounds, Chunks, chunked_storage};
use tensor_tui_core::{Layout, Result, Storage};

use crate::read::bytes::Bytes;
use crate::read::fault::Fault;

/// The first is inflated to read an array's header, so a larger one would slow the listing.
const CHUNK_BYTES: usize = 64 << 10;
/// Each takes about 43 KiB.
const MOST_CHECKPOINTS: usize = 256;
const CLOSEST_CHECKPOINTS: usize = 4 << 20;
/// One for each thread that may be reading its own part.
const MOST_LATEST: usize = 16;
const READ_AT_ONCE: usize = 64 << 10;

pub(super) fn inflated(stored: Bytes, len: usize, checksum: u32) -> Result<Bytes, Fault> {
    let stream = Stream { stored, len, checksum, resumable: Mutex::default() };
    let layout = Layout::row_major(&[len], 1)?;
    Ok(Bytes::all(chunked_storage(layout, Some(&[CHUNK_BYTES]), Box::new(stream))?))
}

struct Stream {
    stored: Bytes,
    len: usize,
    checksum: u32,
    resumable: Mutex<Resumable>,
}

/// The places from which inflating can go on. Each is at the start of a chunk.
#[derive(Default)]
struct Resumable {
    /// In ascending order.
    checkpoints: Vec<Inflater>,
    /// Where the last chunks that were decoded end, from the oldest.
    latest: Vec<Inflater>,
}

impl Resumable {
    fn nearest(&self, byte: usize) -> Option<&Inflater> {
        let earlier = self.checkpoints.iter().chain(&self.latest).filter(|at| at.produced <= byte);
        earlier.max_by_key(|at| at.produced)
    }
}

#[derive(Clone)]
struct Inflater {
    state: Box<InflateState>,
    consumed: usize,
    produced: usize,
    checksum: crc32fast::Hasher,
}

impl Inflater {
    fn at_start() -> Self {
        let state = InflateState::new_boxed(DataFormat::Raw);
        Self { state, consumed: 0, produced: 0, checksum: crc32fast::Hasher::new() }
    }

    fn next_chunk(&mut self, stream: &Stream) -> Result<Vec<u8>, Fault> {
        let mut chunk = vec![0; CHUNK_BYTES.min(stream.len - self.produced)];
        let mut filled = 0;
        while filled < chunk.len() {
            let input = stream.stored.read_up_to(self.consumed, READ_AT_ONCE)?;
            let done = inflate(&mut self.state, &input, &mut chunk[filled..], MZFlush::None);
            if done.status.is_err() || done.bytes_consumed + done.bytes_written == 0 {
                return Err("its compressed data is damaged".into());
            }
            self.consumed += done.bytes_consumed;
            filled += done.bytes_written;
        }
        self.checksum.update(&chunk);
        self.produced += chunk.len();
        if self.produced == stream.len && self.checksum.clone().finalize() != stream.checksum {
            return Err("its checksum is wrong, so its data is damaged".into());
        }
        Ok(chunk)
    }
}

impl Stream {
    fn resumable(&self) -> MutexGuard<'_, Resumable> {
        self.resumable.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Chunks for Stream {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        let spacing = (self.len / MOST_CHECKPOINTS).max(CLOSEST_CHECKPOINTS);
        let nearest = self.resumable().nearest(bounds[0].start).cloned();
        let mut inflater = nearest.unwrap_or_else(Inflater::at_start);
        loop {
            let chunk = inflater.next_chunk(self)?;
            let mut resumable = self.resumable();
            if inflater.produced
                >= resumable.checkpoints.last().map_or(0, |at| at.produced) + spacing
            {
                resumable.checkpoints.push(inflater.clone());
            }
            if inflater.produced >= bounds[0].end {
                resumable.latest.retain(|at| at.produced != bounds[0].start);
                if resumable.latest.len() == MOST_LATEST {
                    resumable.latest.remove(0);
                }
                // An archive may have very many members, and most are never read past their header.
                if bounds[0].start > 0 && inflater.produced < self.len {
                    resumable.latest.push(inflater);
                }
                return Ok(chunk);
            }
        }
    }

    fn chunks_before(&self, number: usize) -> Range<usize> {
        self.resumable().nearest(number * CHUNK_BYTES).map_or(0, |at| at.produced / CHUNK_BYTES)
            ..number
    }

    fn confirm(&self) -> Result<()> {
        self.stored.confirm()
    }
}
