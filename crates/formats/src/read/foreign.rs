//! Naming files that are not read, and telling those that may hold tensors from those that do not.

use std::path::Path;

use super::fault::Fault;
use super::text::decode;

pub(super) const STRAY_PIECE: &str =
    "this is part of a PyTorch distributed checkpoint, but no .metadata beside it lists it";

/// Raw binary that starts so is a mistake, whatever `--dtype` says.
const NEVER_RAW: [(&[u8], &str); 5] = [
    (
        b"version https://git-lfs",
        "this is a Git LFS pointer, not the data; fetch the data with `git lfs pull`",
    ),
    (b"\x89HDF\n\x1a\n", "this is an HDF5 file that was damaged by being copied as text"),
    (b"\x1f\x8b\x08", "this is compressed with gzip; unpack it, or pipe it to `tensor-tui -`"),
    (b"<!DOCTYPE", "this is a web page, so its download probably failed"),
    (b"\xef\xbf\xbdNUMPY", "this is an .npy file that was damaged by being saved as text"),
];

const OLD_NETCDF: &str = "a netCDF file of a version before 4 (`nccopy -k nc4` converts it)";

/// Where a format's mark lies, the mark, and the format. Raw values can look like the short ones.
const MARKS: [(usize, &[u8], &str); 14] = [
    (0, b"MATLAB ", "a MATLAB file of a version before 7.3"),
    (0, b"CDF\x01", OLD_NETCDF),
    (0, b"CDF\x02", OLD_NETCDF),
    (0, b"CDF\x05", OLD_NETCDF),
    (0, b"SIMPLE  =", "a FITS file"),
    (0, b"PAR1", "a Parquet file"),
    (0, b"ARROW1", "an Arrow file"),
    (4, b"TFL3", "a TensorFlow Lite model"),
    (4, b"ET12", "an ExecuTorch model"),
    (0, b"lmgg", "an old GGML file"),
    (0, b"tjgg", "an old GGML file"),
    (0, b"\x28\xb5\x2f\xfd", "a file compressed with zstd"),
    (0, b"\xfd7zXZ", "a file compressed with xz"),
    (0, b"BZh9", "a file compressed with bzip2"),
];

/// Formats with no mark near their start, by the end of the file's name.
const NAMED: [(&str, &str); 7] = [
    (".onnx_data", "data for an ONNX model, without that model"),
    (".onnx.data", "data for an ONNX model, without that model"),
    (".pb", "a protocol buffer, but no whole ONNX tensor or model"),
    (".data-00000-of-00001", "a TensorFlow checkpoint"),
    (".msgpack", "a MessagePack file, such as Flax writes"),
    (".pkl", "no pickle of protocol 2 to 5"),
    (".tar", "a tar archive"),
];

/// Binary files that lie beside tensors and hold none.
const PLAIN_ENDINGS: [&str; 14] = [
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".pdf",
    ".html",
    ".pyc",
    ".so",
    ".o",
    ".lock",
    "tokenizer.model",
    "spiece.model",
    ".bpe.model",
];

/// These names serve formats that are not read too, so only a file with no content counts as damaged.
const SHARED_ENDINGS: [&str; 8] =
    [".h5", ".hdf5", ".nc", ".mat", ".onnx", ".pt2", ".pkl", ".keras"];

/// Text that is not data, even if it is empty or starts with numbers.
const TEXT_ENDINGS: [&str; 6] = [".py", ".md", ".log", ".out", ".err", "_success"];

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Why a file must not be read as raw binary.
pub(super) fn never_raw(start: &[u8]) -> Option<&'static str> {
    if start.is_empty() {
        return Some("the file is empty; whatever writes it may have failed or not finished");
    }
    NEVER_RAW.iter().find(|(mark, _)| start.starts_with(mark)).map(|known| known.1)
}

/// Whether it is text, and no known kind of text that holds no table.
pub(super) fn may_be_table(path: &Path, start: &[u8]) -> bool {
    let is_json_object = |text: &str| {
        let inside = text.trim_start().strip_prefix('{').map(str::trim_start);
        inside.is_some_and(|inside| inside.is_empty() || inside.starts_with(['"', '}']))
    };
    is_unknown(path, start) && as_text(start).is_some_and(|text| !is_json_object(&text))
}

/// Whether nothing says what it is.
pub(super) fn is_unknown(path: &Path, start: &[u8]) -> bool {
    never_raw(start).is_none() && format_of(&lower_case_name(path), start).is_none()
}

/// For a file that no reader takes. `start` is its first bytes.
pub(super) fn describe(path: &Path, start: &[u8]) -> Fault {
    let name = lower_case_name(path);
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if has_ending(&SHARED_ENDINGS) && start.iter().all(|byte| *byte == 0) {
        let cause = never_raw(start).unwrap_or("it starts with zeros, so it was not written whole");
        return Fault::Damaged(cause.into());
    }
    let text = as_text(start);
    let is_named_plain = has_ending(&PLAIN_ENDINGS) || has_ending(&TEXT_ENDINGS);
    let cause = if let Some(cause) = never_raw(start) {
        cause.into()
    } else if let Some(format) = format_of(&name, start) {
        format!("this is {format}, which is not read")
    } else if let Some(text) = text {
        if !is_table_of_numbers(&text) && !has_ending(&[".csv", ".tsv"]) {
            return Fault::NoTensors(
                "this is text, and neither a table nor a list of numbers".into(),
            );
        }
        "this is a table of text, which is read only if it is named or run.jsonl lists it".into()
    } else {
        "not a tensor file of a known format; for raw binary, give --dtype and --shape".into()
    };
    if is_named_plain { Fault::NoTensors(cause) } else { Fault::Foreign(cause) }
}

fn format_of(name: &str, start: &[u8]) -> Option<&'static str> {
    let has_mark = |(at, mark, _): &&(usize, &[u8], _)| {
        start.get(*at..).is_some_and(|rest| rest.starts_with(mark))
    };
    let by_mark = MARKS.iter().find(has_mark).map(|known| known.2);
    let by_name = NAMED.iter().find(|(ending, _)| name.ends_with(ending)).map(|known| known.1);
    by_mark.or(by_name)
}

fn as_text(start: &[u8]) -> Option<String> {
    let mut text = decode(start);
    // The last character may have been cut in two.
    text.pop();
    let is_control = |c: char| c.is_control() && !"\t\r\n\x1a\x1b".contains(c);
    // A header may have a few letters in an older encoding.
    let unknown = text.matches(char::REPLACEMENT_CHARACTER).count();
    (!text.contains(is_control) && 4 * unknown <= text.chars().count()).then_some(text)
}

/// As `np.savetxt` or a JSON array gives, with or without a header.
fn is_table_of_numbers(text: &str) -> bool {
    let is_separator = |c: char| c.is_whitespace() || ",;[]".contains(c);
    let body = text.split_once('\n').map(|(_, body)| body).filter(|body| !body.is_empty());
    let lines = body.unwrap_or(text).lines().filter(|line| !line.starts_with('#'));
    let words: Vec<_> =
        lines.flat_map(|line| line.split(is_separator)).filter(|word| !word.is_empty()).collect();
    let numbers = words.iter().filter(|word| word.parse::<f64>().is_ok()).count();
    // The last word may have been cut short.
    numbers >= 2 && numbers + 1 >= words.len()
}

/// For a zip archive that holds no array, by the names of its members.
pub(super) fn describe_archive<'a>(members: impl Iterator<Item = &'a str> + Clone) -> Fault {
    const KNOWN: [(&str, &str); 4] = [
        ("extern_modules", "a torch.package archive"),
        (".h5", "a zipped HDF5 file"),
        (".zarray", "a zipped Zarr store"),
        ("zarr.json", "a zipped Zarr store"),
    ];
    let known = KNOWN.iter().find(|(ending, _)| members.clone().any(|name| name.ends_with(ending)));
    Fault::Foreign(match known {
        Some((_, format)) => format!("this is {format}, which is not read"),
        None => "this zip archive is neither an .npz nor a PyTorch checkpoint".into(),
    })
}
