//! Reading the values of datasets, from any number of threads and files.
//!
//! The library's only way to the stored bytes of a box, whatever their type, needs a reader for
//! each thread, and each reader holds its file open. So a few are kept for the whole process.

use std::io::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rust_hdf5::format::messages::filter as ids;
use rust_hdf5::swmr::SwmrFileReader;
use rust_hdf5::{FileLocking, Filter, H5File};
use tensor_tui_core::internal::chunks::{Bounds, Chunks};
use tensor_tui_core::{Error, Result, Storage};

use crate::read::bytes::Bytes;
use crate::read::fault::Fault;
use crate::read::stamp::Stamp;

/// Two files that are compared by eight threads.
const MOST_IDLE: usize = 16;
/// The library keeps up to 1 MiB of chunks for each dataset that a reader has read, for good.
const KEPT_FOR_A_DATASET: usize = 1 << 20;
const MOST_KEPT_BY_A_READER: usize = 8 << 20;

const KNOWN_FILTERS: [u16; 15] = [
    ids::FILTER_DEFLATE,
    ids::FILTER_SHUFFLE,
    ids::FILTER_FLETCHER32,
    ids::FILTER_SZIP,
    ids::FILTER_NBIT,
    ids::FILTER_SCALEOFFSET,
    ids::FILTER_BZIP2,
    ids::FILTER_LZF,
    ids::FILTER_BLOSC,
    ids::FILTER_BLOSC2,
    ids::FILTER_LZ4,
    ids::FILTER_BSHUF,
    ids::FILTER_ZSTD,
    ids::FILTER_BITGROOM,
    ids::FILTER_BITROUND,
];

pub(super) fn require_known(filter: &Filter) -> Result<(), Fault> {
    if KNOWN_FILTERS.contains(&filter.id) {
        return Ok(());
    }
    let name = filter.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    Err(Fault::Unsupported(format!("its filter {}{name} is not supported", filter.id)))
}

struct Reader {
    library: SwmrFileReader,
    /// The [`Readers::number`] of its file.
    file: u64,
    last_dataset: String,
    /// At most so much is in the library's cache.
    kept_bytes: usize,
}

static IDLE: Mutex<Vec<Reader>> = Mutex::new(Vec::new());

fn idle() -> std::sync::MutexGuard<'static, Vec<Reader>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The way to one file's readers.
pub(super) struct Readers {
    number: u64,
    origin: Origin,
}

enum Origin {
    File(PathBuf, Option<Stamp>),
    /// A temporary copy that has lost its name, so that no other reader can be opened.
    Copy(Box<Mutex<Reader>>),
}

fn open_reader(path: &Path, file: u64) -> Result<Reader, Fault> {
    let mut library = SwmrFileReader::open_with_locking(path, FileLocking::Disabled)?;
    // It would otherwise wait for a writer to mend a wrong checksum.
    library.set_metadata_read_attempts(NonZeroU32::MIN);
    Ok(Reader { library, file, last_dataset: String::new(), kept_bytes: 0 })
}

impl Readers {
    /// Also gives the file to be listed. A lock would make its writer fail, so none is taken.
    pub fn open(bytes: &Bytes, path: Option<&Path>) -> Result<(H5File, Self), Fault> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let to_list = |path: &Path| H5File::options().no_locking().open(path);
        if let Some(path) = path {
            let origin = Origin::File(std::path::absolute(path)?, Stamp::at(path));
            return Ok((to_list(path)?, Self { number, origin }));
        }
        let copy = copy_to_a_file(bytes)?;
        let origin = Origin::Copy(Box::new(Mutex::new(open_reader(copy.path(), number)?)));
        Ok((to_list(copy.path())?, Self { number, origin }))
    }

    /// Each group but the root, once, however many links lead to it.
    pub fn groups(&self) -> Result<Vec<String>, Fault> {
        let paths = self.with(|reader| Ok(reader.library.group_paths()?))?;
        let rooted =
            paths.iter().map(|path| path.trim_matches('/')).filter(|path| !path.is_empty());
        Ok(rooted.map(|path| format!("/{path}")).collect())
    }

    fn with<T>(&self, work: impl FnOnce(&mut Reader) -> Result<T, Fault>) -> Result<T, Fault> {
        let path = match &self.origin {
            Origin::File(path, _) => path,
            Origin::Copy(reader) => {
                return work(&mut reader.lock().unwrap_or_else(PoisonError::into_inner));
            }
        };
        let found = {
            let mut idle = idle();
            idle.iter().rposition(|reader| reader.file == self.number).map(|at| idle.remove(at))
        };
        let mut reader = match found {
            Some(reader) => reader,
            None => {
                self.confirm().map_err(Fault::from).and_then(|()| open_reader(path, self.number))?
            }
        };
        let result = work(&mut reader);
        if reader.kept_bytes <= MOST_KEPT_BY_A_READER {
            let mut idle = idle();
            if idle.len() == MOST_IDLE {
                idle.remove(0);
            }
            idle.push(reader);
        }
        result
    }

    fn confirm(&self) -> Result<()> {
        match &self.origin {
            Origin::File(path, stamp) if Stamp::at(path) != *stamp => Err(Error::Changed),
            _ => Ok(()),
        }
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        idle().retain(|reader| reader.file != self.number);
    }
}

/// The library opens only paths.
fn copy_to_a_file(bytes: &Bytes) -> Result<tempfile::NamedTempFile, Fault> {
    const STEP: usize = 1 << 20;
    let failed = Fault::of_temporary_copy;
    let mut copy = tempfile::NamedTempFile::new().map_err(failed)?;
    for start in (0..bytes.size()).step_by(STEP) {
        copy.write_all(&bytes.read_up_to(start, STEP)?).map_err(failed)?;
    }
    Ok(copy)
}

pub(super) struct Dataset {
    pub readers: Arc<Readers>,
    pub path: String,
    /// `None` if it is in one piece.
    pub chunk_bytes: Option<usize>,
}

impl Chunks for Dataset {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        let starts: Vec<_> = bounds.iter().map(|range| range.start as u64).collect();
        let counts: Vec<_> = bounds.iter().map(|range| range.len() as u64).collect();
        let read = self.readers.with(|reader| {
            if reader.last_dataset != self.path {
                reader.last_dataset.clone_from(&self.path);
                // It takes more than one chunk to fill that cache, but there may be that many.
                reader.kept_bytes +=
                    self.chunk_bytes.map_or(0, |n| (4 * n).min(KEPT_FOR_A_DATASET));
            }
            let read = match bounds {
                [] => reader.library.read_dataset_raw(&self.path),
                _ => reader.library.read_slice_raw(&self.path, &starts, &counts),
            };
            read.map_err(|error| {
                let part = if self.chunk_bytes.is_some() { "chunk" } else { "data" };
                Fault::Damaged(format!("its {part} at {starts:?} is damaged: {error}"))
            })
        });
        read.or_else(|fault| self.confirm().and(Err(fault.into())))
    }

    fn confirm(&self) -> Result<()> {
        self.readers.confirm()
    }
}
