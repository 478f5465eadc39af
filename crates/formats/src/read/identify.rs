//! Telling formats apart by their content.

use std::path::Path;
use std::sync::Arc;

use tensor_tui_core::{ByteOrder, Layout};

use super::budget::Budget;
use super::bytes::Bytes;
use super::file::FileStorage;
use super::{Contents, Entry, Options, gguf, npy, safetensors, shards, torch, zip};

/// Why a file gave no tensors.
pub(super) enum Refusal {
    /// It is in no format that is read, so a folder passes over it.
    Foreign(String),
    Broken(String),
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self::Broken(cause)
    }
}

impl Refusal {
    pub fn into_cause(self) -> String {
        let (Self::Foreign(cause) | Self::Broken(cause)) = self;
        cause
    }
}

/// Reads a file, and with it the other shards if it is an index or a split GGUF.
pub(super) fn read_model(path: &Path, options: &Options) -> Result<Contents, Refusal> {
    if shards::is_index(path) {
        return shards::read_index(path);
    }
    let contents = read_file(path, options)?;
    let is_split = contents.metadata.iter().any(|(key, _)| key == "split.count");
    Ok(shards::siblings(path).filter(|_| is_split).map_or(contents, shards::read_all))
}

pub(super) fn read_file(path: &Path, options: &Options) -> Result<Contents, Refusal> {
    let file = FileStorage::open(path)?;
    let (stamp, bytes) = (file.stamp, Bytes::all(Arc::new(file)));
    let start = bytes.read_up_to(0, 64)?;
    let mut contents = match &start[..] {
        _ if options.offset.is_some() => raw(&bytes, options)?,
        _ if npy::starts_here(&start) => Contents {
            entries: npy::read(&bytes, &mut Budget::default())?,
            is_in_order: true,
            ..Contents::default()
        },
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zip::read(&bytes)?,
        [b'G', b'G', b'U', b'F', ..] => gguf::read(&bytes)?,
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => safetensors::read(&bytes)?,
        _ if torch::is_legacy(&start) => torch::read_legacy(&bytes)?,
        _ => {
            match (recognise(&start), options.dtype) {
                (Some(cause), _) => return Err(Refusal::Foreign(cause.into())),
                (None, Some(_)) => raw(&bytes, options)?,
                (None, None)
                    if start
                        .iter()
                        .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) =>
                {
                    let cause = "this is text, and not a tensor file; load it with NumPy and save it as .npy";
                    return Err(Refusal::Foreign(cause.into()));
                }
                (None, None) => {
                    let cause = "not a tensor file of a known format; for raw binary, give --dtype and --shape";
                    return Err(Refusal::Foreign(cause.into()));
                }
            }
        }
    };
    for entry in &mut contents.entries {
        entry.set_file(path);
        entry.set_stamp(stamp);
    }
    Ok(contents)
}

fn raw(bytes: &Bytes, options: &Options) -> Result<Contents, String> {
    let dtype = options.dtype.ok_or("raw binary needs --dtype")?;
    let offset = options.offset.unwrap_or(0);
    let len = bytes.len().checked_sub(offset).ok_or("the offset is past the end of the file")?;
    if !len.is_multiple_of(dtype.size()) {
        return Err(format!(
            "its {len} bytes are not a whole number of {dtype} values; check --dtype and --offset"
        ));
    }
    let layout = Layout::row_major(&[len / dtype.size()], dtype.size());
    let tensor = bytes.part(offset, len)?.tensor(dtype, ByteOrder::Little, layout)?;
    Ok(Contents { entries: vec![Entry::new("", tensor)], ..Contents::default() })
}

/// Files that are often mistaken for tensors.
fn recognise(start: &[u8]) -> Option<&'static str> {
    const KNOWN: [(&[u8], &str); 5] = [
        (
            b"version https://git-lfs",
            "this is a Git LFS pointer, not the data; fetch the data with `git lfs pull`",
        ),
        (b"\x89HDF\r\n", "this is HDF5, which is not read"),
        (b"\x1f\x8b\x08", "this is compressed with gzip; unpack it, or pipe it to `tensor-tui -`"),
        (b"<!DOCTYPE", "this is a web page, so its download probably failed"),
        (b"\xef\xbf\xbdNUMPY", "this is an .npy file that was damaged by being saved as text"),
    ];
    let empty = start
        .is_empty()
        .then_some("the file is empty; whatever writes it may have failed or not finished");
    empty.or(KNOWN.iter().find(|(magic, _)| start.starts_with(magic)).map(|known| known.1))
}
