//! The table of formats. A file is told by its content, whatever its name.

use std::path::Path;
use std::sync::Arc;

use tensor_tui_core::{ByteOrder, DType, Layout};

use super::budget::Budget;
use super::bytes::Bytes;
use super::fault::Fault;
use super::file::FileStorage;
use super::paths::has_extension;
use super::{
    Contents, Entry, Options, Unreadable, foreign, gguf, npy, npz, onnx, safetensors, stores,
    table, torch, zip,
};

/// Enough to see a table of numbers under its header.
const START_BYTES: usize = 256;
const HDF5_MARK: &[u8] = b"\x89HDF\r\n\x1a\n";

struct Format {
    /// Takes the file's first bytes.
    matches: fn(&[u8]) -> bool,
    read: fn(&Bytes) -> Result<Contents, Fault>,
}

/// The first that matches reads the file.
const FORMATS: [Format; 5] = [
    Format { matches: npy::starts_here, read: read_npy },
    Format {
        matches: |start| start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06"),
        read: read_zip,
    },
    Format { matches: |start| start.starts_with(b"GGUF"), read: gguf::read },
    // The length of its header in 8 bytes, and then that header's JSON.
    Format {
        matches: |start| matches!(start, [_, _, _, _, 0, 0, 0, 0, b'{', ..]),
        read: safetensors::read,
    },
    Format { matches: torch::is_legacy, read: torch::read_legacy },
];

/// Whether a file is read as text, if that is what it is. A log in a folder must not be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Text {
    Read,
    Left,
}

pub(super) fn read_file(path: &Path, options: &Options, text: Text) -> Result<Contents, Fault> {
    let file = FileStorage::open(path)?;
    let stamp = file.stamp;
    let bytes = Bytes::all(Arc::new(file));
    let start = bytes.read_up_to(0, START_BYTES)?;
    let mut contents = if options.offset.is_some() {
        raw(&bytes, options)?
    } else if stores::is_checkpoint_piece(path) {
        return Err(Fault::Foreign(foreign::STRAY_PIECE.into()));
    } else if let Some(format) = FORMATS.iter().find(|format| (format.matches)(&start)) {
        (format.read)(&bytes)?
    } else if options.dtype.is_some() && may_be_raw(path, &start) {
        raw(&bytes, options)?
    } else {
        match read_by_weak_signs(&bytes, path, &start, text) {
            Err(Fault::Foreign(_))
                if options.takes_bare_bytes && foreign::is_unknown(path, &start) =>
            {
                let entry = Entry::bare_bytes(bytes.whole_tensor(DType::Void(1), &[bytes.len()])?);
                Contents { entries: vec![entry], ..Contents::default() }
            }
            read => read?.giving_way(),
        }
    };
    for entry in &mut contents.entries {
        entry.set_file(path);
        // Values in other files may change while this one does not.
        if contents.companions.is_empty() {
            entry.set_stamp(stamp);
        }
    }
    Ok(contents)
}

/// Whether `--dtype` makes it raw binary. Otherwise that flag changes how its tensors are seen.
fn may_be_raw(path: &Path, start: &[u8]) -> bool {
    let is_known = start.starts_with(HDF5_MARK)
        || (onnx::starts_like_a_model(start) && has_extension(path, &["onnx"]))
        || (torch::plain::starts_here(start) && has_extension(path, &["pkl", "pickle"]));
    !is_known && foreign::never_raw(start).is_none()
}

/// These formats have a short mark, or one that may lie far in, or none. Raw binary may look the
/// same, so it takes the file's name as well to call one of them damaged.
fn read_by_weak_signs(
    bytes: &Bytes,
    path: &Path,
    start: &[u8],
    text: Text,
) -> Result<Contents, Fault> {
    let own_path = Some(path).filter(|path| *path != Path::new("-"));
    let is_named = |endings| has_extension(path, endings);
    let (read, is_sure) = if has_hdf5_mark(bytes, start)? {
        (read_hdf5(bytes, own_path), true)
    } else if torch::plain::starts_here(start) {
        (
            torch::plain::read(bytes),
            is_named(&["pkl", "pickle", "p", "pt", "pth"]) || start[2] == 0x95,
        )
    } else if onnx::starts_like_a_model(start) {
        (onnx::read_model(bytes, own_path), is_named(&["onnx"]))
    } else if is_named(&["pb"]) && onnx::starts_like_a_tensor(start) {
        (onnx::read_tensor(bytes, own_path), true)
    } else if text == Text::Read && foreign::may_be_table(path, start) {
        (table::read(bytes), true)
    } else {
        return Err(foreign::describe(path, start));
    };
    read.map_err(|fault| match fault {
        Fault::Damaged(_) if !is_sure => foreign::describe(path, start),
        fault => fault,
    })
}

/// A block of the user's own may come first, of 512 bytes or a power of two above. MATLAB writes one.
fn has_hdf5_mark(bytes: &Bytes, start: &[u8]) -> Result<bool, Fault> {
    let places = (9..usize::BITS).map(|power| 1 << power).take_while(|at| *at < bytes.len());
    for at in places {
        if bytes.read_up_to(at, HDF5_MARK.len())? == HDF5_MARK {
            return Ok(true);
        }
    }
    Ok(start.starts_with(HDF5_MARK))
}

#[cfg(feature = "hdf5")]
use super::hdf5::read as read_hdf5;

#[cfg(not(feature = "hdf5"))]
fn read_hdf5(_: &Bytes, _: Option<&Path>) -> Result<Contents, Fault> {
    Err(Fault::Foreign("this is HDF5, and this build lacks the feature `hdf5`".into()))
}

fn read_npy(bytes: &Bytes) -> Result<Contents, Fault> {
    npy::read(bytes, &mut Budget::default())
}

fn read_zip(bytes: &Bytes) -> Result<Contents, Fault> {
    let archive = zip::open(bytes)?;
    let members = &archive.members;
    let has_arrays = members.iter().any(|(name, _)| name.ends_with(".npy"));
    let keras_weights = members.iter().find(|(name, _)| name == "model.weights.h5");
    let mut contents =
        match (torch::main_pickle(members), torch::exported::root(members), keras_weights) {
            (Some(pickle), ..) => torch::read_zipped(pickle, members)?,
            (_, Some(root), _) if !has_arrays => torch::exported::read(root, members)?.giving_way(),
            (.., Some((_, weights))) if !has_arrays => {
                read_hdf5(&weights.clone()?, None)?.giving_way()
            }
            _ => npz::read(members)?,
        };
    if archive.bytes_before > 0 {
        let why = format!(
            "the first {} bytes are another archive, as from saving twice to one open file; it is not read",
            archive.bytes_before
        );
        contents.entries.push(Entry::unreadable("#earlier", Unreadable::Damaged(why)));
    }
    Ok(contents)
}

fn raw(bytes: &Bytes, options: &Options) -> Result<Contents, Fault> {
    let dtype = options.dtype.ok_or(Fault::InvalidOptions("raw binary needs --dtype".into()))?;
    let offset = options.offset.unwrap_or(0);
    let len = bytes
        .len()
        .checked_sub(offset)
        .ok_or(Fault::InvalidOptions("the offset is past the end of the file".into()))?;
    if !len.is_multiple_of(dtype.size()) {
        return Err(Fault::InvalidOptions(format!(
            "its {len} bytes are not a whole number of {dtype} values; check --dtype and --offset"
        )));
    }
    let layout = Layout::row_major(&[len / dtype.size()], dtype.size());
    let tensor = bytes.part(offset, len)?.tensor(dtype, ByteOrder::Little, layout)?;
    Ok(Contents { entries: vec![Entry::new("", tensor)], ..Contents::default() })
}
