//! Zip archives: `.npz`, and the container of a PyTorch checkpoint.

mod inflate;

use std::io;

use rawzip::{CompressionMethod, ReaderAt, ZipLocator};

use super::budget::{Budget, require_short};
use super::bytes::Bytes;
use crate::read::fault::Fault;
use inflate::inflated;

const MAX_MEMBERS: u64 = 400_000;
/// Deflate cannot do better.
const MAX_INFLATION: usize = 1040;

pub(super) type Members = Vec<(String, Result<Bytes, Fault>)>;

struct Reader<'a>(&'a Bytes);

impl ReaderAt for Reader<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let bytes = self.0.read_up_to(offset as usize, buffer.len()).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

pub(super) struct Archive {
    pub members: Members,
    /// The bytes before its first member, which it says nothing about.
    pub bytes_before: u64,
}

/// Sizes come from the central directory, since a streamed member's own header has none.
pub(super) fn open(bytes: &Bytes) -> Result<Archive, Fault> {
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let located =
        ZipLocator::new().locate_in_reader(Reader(bytes), &mut buffer, bytes.len() as u64);
    let damaged =
        |error| Fault::Damaged(format!("the zip archive is truncated or damaged: {error}"));
    let archive = located.map_err(|(_, error)| damaged(error))?;
    let too_many =
        || Fault::OverLimit(format!("it has more than {MAX_MEMBERS} members, the limit"));
    if archive.entries_hint() > MAX_MEMBERS {
        return Err(too_many());
    }
    let mut records = archive.entries(&mut buffer);
    let mut members = Members::new();
    let mut budget = Budget::default();
    let mut starts = Vec::new();
    loop {
        let record = match records.next_entry() {
            Ok(Some(record)) => record,
            Ok(None) => break,
            // The last archive's offsets lead to the directory of an earlier one of the same size.
            Err(_) if members.len() as u64 == archive.entries_hint() => {
                return Err("more follows the zip archive's directory, as from saving twice to one open file".into());
            }
            Err(error) => return Err(damaged(error)),
        };
        starts.push(record.local_header_offset());
        let member = archive
            .get_entry(record.wayfinder())
            .map_err(|error| Fault::Damaged(error.to_string()))
            .and_then(|entry| {
                let (start, end) = entry.compressed_data_range();
                let len = record.uncompressed_size_hint() as usize;
                let stored = bytes.part(start as usize, end.saturating_sub(start) as usize)?;
                match record.compression_method() {
                    _ if record.flags().is_encrypted() => {
                        Err(Fault::Unsupported("it is encrypted".into()))
                    }
                    CompressionMethod::STORE => Ok(stored),
                    CompressionMethod::DEFLATE if len / MAX_INFLATION > stored.len() => {
                        Err("it claims an impossible size".into())
                    }
                    CompressionMethod::DEFLATE => inflated(stored, len, record.crc32()),
                    other => Err(Fault::Unsupported(format!(
                        "it is compressed by {other:?}, which is not read"
                    ))),
                }
            });
        let name = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
        require_short(&name).and_then(|()| budget.spend(name.len()))?;
        members.push((name, member));
        if members.len() as u64 > MAX_MEMBERS {
            return Err(too_many());
        }
    }
    Ok(Archive { members, bytes_before: starts.into_iter().min().unwrap_or(0) })
}
