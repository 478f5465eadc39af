//! A file as a storage.

mod handle;
#[cfg(unix)]
mod mapped;

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use tensor_tui_core::internal::Hints;
use tensor_tui_core::{Error, Result, Storage};

use self::handle::Handle;
use super::stamp::Stamp;
use crate::read::fault::Fault;

/// Lets comparisons and strided reads use memory maps, which are faster for them than copying.
///
/// A mapped file that is cut short raises `SIGBUS`, so this installs a handler for the whole
/// process that turns the fault into [`Error::Changed`]. Call it only from a program's `main`.
/// Without it, and on systems other than Unix, files are read by copying.
pub fn map_files() {
    #[cfg(unix)]
    mapped::enable();
}

const HEAD_BYTES: usize = 256;

pub(super) struct FileStorage {
    file: Handle,
    size: usize,
    pub stamp: Stamp,
    /// The first bytes, in which a small header is found with one read.
    head: Vec<u8>,
}

impl FileStorage {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let is_stdin = path == Path::new("-");
        let file = if is_stdin { copy_of_stdin()? } else { handle::open(path)? };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(Fault::Unsupported("not a regular file; pipe it to `tensor-tui -`".into()));
        }
        let too_large = |_| Fault::OverLimit("too large for this machine".into());
        let size = metadata.len().try_into().map_err(too_large)?;
        let mut head = vec![0; HEAD_BYTES.min(size)];
        copy(&file, 0, &mut head)?;
        let file = Handle::new(file, (!is_stdin).then_some(path));
        Ok(Self { file, size, stamp: Stamp::of(&metadata), head })
    }

    fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.copy(range.start, &mut bytes).map(|()| bytes)
    }
}

impl Storage for FileStorage {
    fn size(&self) -> usize {
        self.size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        if let Some(bytes) = self.head.get(if range.is_empty() { 0..0 } else { range.clone() }) {
            visit(bytes);
            return Ok(());
        }
        #[cfg(unix)]
        if let Some(lent) =
            self.file.with(self.stamp, |file| Ok(mapped::lend(file, range.clone(), visit)))?
        {
            return lent.or_else(|error| self.confirm().and(Err(error)));
        }
        self.read(range).map(|bytes| visit(&bytes))
    }

    fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        self.file.with(self.stamp, |file| copy(file, start, out))
    }

    #[cfg(unix)]
    fn preferred_loan(&self) -> usize {
        if mapped::is_enabled() { 8 << 20 } else { 256 << 10 }
    }

    /// Mapping a page in and out costs more than copying it into the cache.
    fn hints(&self) -> Hints<'_> {
        Hints { prefers_copies: true, ..Hints::default() }
    }

    fn confirm(&self) -> Result<()> {
        self.file.with(self.stamp, |file| handle::confirm(file, self.stamp))
    }
}

/// Reading needs random access, and memory must stay bounded.
fn copy_of_stdin() -> Result<File, Fault> {
    let fill = |mut file: File| io::copy(&mut io::stdin().lock(), &mut file).map(|_| file);
    tempfile::tempfile().and_then(fill).map_err(Fault::of_temporary_copy)
}

fn copy(file: &File, start: usize, out: &mut [u8]) -> Result<()> {
    read_exact_at(file, out, start as u64).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::Changed,
        _ => Error::Read(error.to_string()),
    })
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut bytes: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, bytes, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => (bytes, offset) = (&mut bytes[read..], offset + read as u64),
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_cut_short_under_a_map_is_an_error_and_no_crash() {
        const SIZE: usize = 1 << 20;
        map_files();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, vec![1; SIZE]).unwrap();
        let storage = FileStorage::open(file.path()).unwrap();
        let mut last = None;
        let lent = storage.lend(0..SIZE, &mut |bytes| {
            file.as_file().set_len(0).unwrap();
            last = std::hint::black_box(bytes).last().copied();
        });
        // A copy would still hold the 1.
        assert_eq!((lent, last), (Err(Error::Changed), Some(0)));
    }
}
