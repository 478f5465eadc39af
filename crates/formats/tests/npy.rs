//! `.npy` files built byte by byte, as other writers make them.

use std::fs;
use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use tensor_tui_core::{Check, DType, Error, Style, Tensor};
use tensor_tui_formats::{Entry, Existing, Unreadable, open, write_atomically, write_npy};

fn npy(version: u8, header: &[u8], data: &[u8]) -> Vec<u8> {
    let len = (header.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &len[..if version == 1 { 2 } else { 4 }], header, data]
        .concat()
}

fn simple(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy(
        1,
        format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}").as_bytes(),
        data,
    )
}

fn opened(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("t.npy"), bytes).unwrap();
    open(&[folder.path().join("t.npy")]).map_err(|error| error.to_string())
}

fn described(bytes: &[u8]) -> String {
    let describe = |entry: &Entry| {
        let values = entry.tensor().map(|tensor| tensor.display(Style::Json).to_string());
        format!("{} {} {}", entry.name(), entry.dtype_name(), values.unwrap().replace('\n', ""))
    };
    opened(bytes).unwrap().iter().map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
fn headers_of_other_writers_open() {
    for (descr, shape, expected) in [
        ("'<u1'", "(2L,)", "t uint8 [128, 63]"),
        ("\">i2\"", "()", "t int16 -32705"),
        ("'int8'", "[1, 2]", "t int8 [[-128, 63]]"),
        ("'|b1'", "(np.int64(2),)", "t bool [true, true]"),
        ("'|V2'", "(1,)", "t bfloat16 [1.0]"),
        ("'<b2'", "(1,)", "t bfloat16 [1.0]"),
        ("[('bfloat16', '<u2')]", "(1,)", "t bfloat16 [1.0]"),
        ("'<f1'", "(2,)", "t float8_e5m2 [-0.0, 1.75]"),
        ("[('', '|V1'), (('Title', u'a\\xe9'), '|u1')]", "(1,)", "t.aé uint8 [63]"),
        ("[('p', [('x', '|u1')], (2,))]", "(1,)", "t.p.x uint8 [[128, 63]]"),
    ] {
        assert_eq!(described(&simple(descr, shape, &[0x80, 0x3f])), expected);
    }
}

#[test]
fn names_are_latin_1_until_version_3() {
    let header = |name: &[u8]| {
        [b"{'shape':(),'fortran_order':True,'descr':[('", name, b"','u1')]}\0"].concat()
    };
    assert_eq!(described(&npy(2, &header(b"\xe9"), &[1])), "t.é uint8 1");
    assert_eq!(described(&npy(3, &header("温".as_bytes()), &[1])), "t.温 uint8 1");
}

#[test]
fn long_doubles_of_both_kinds_are_told_apart() {
    let x87_with_dirty_padding = 0xdead_beef_0000_3fff_c000_0000_0000_0000_u128;
    for (bits, expected) in [
        (x87_with_dirty_padding, "t float128 1.5"),
        (0x3fff_8000 << 96, "t binary128 1.5"),
        (0x3ffb_9999_9999_9999_9999_9999_9999_999a, "t binary128 0.1"),
    ] {
        assert_eq!(described(&simple("'<f16'", "()", &bits.to_le_bytes())), expected);
    }
}

#[test]
fn no_cut_of_a_file_passes_for_whole() {
    let first = simple("'<i2'", "(2,)", &[1, 0, 2, 0]);
    let both = [&first[..], &first].concat();
    assert_eq!(described(&both), "t int16 [1, 2]; t#2 int16 [1, 2]");
    for len in (1..both.len()).filter(|len| *len != first.len()) {
        let last = |entries: Vec<Entry>| entries.last().unwrap().tensor().unwrap_err().to_string();
        let reason = opened(&both[..len]).map_or_else(|error| error, last);
        assert!(reason.contains("truncated"), "{len}: {reason}");
    }
}

#[test]
fn refusals_name_the_cause() {
    let deep = simple(&format!("{}{}", "[".repeat(9000), "]".repeat(9000)), "()", &[]);
    for (bytes, cause) in [
        (&b""[..], "t.npy: the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "the limit is"),
        (&deep, "nests more than"),
        (&simple("'<i16'", "()", &[]), "unknown dtype"),
        (&simple("'<f4'", "(-1,)", &[]), "'shape'"),
        (&simple("'<f4'", "(4294967296, 4294967296)", &[]), "too large"),
    ] {
        let error = opened(bytes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn numbers_pickled_beside_objects_count_as_unread() {
    let entries = opened(&simple("[('x', '<f4'), ('o', '|O')]", "(1,)", b"\x80\x04")).unwrap();
    assert!(matches!(entries[0].tensor(), Err(Unreadable::Damaged(_))));
    assert!(matches!(entries[1].tensor(), Err(Unreadable::NotNumbers(_))));
}

#[test]
fn a_file_cut_short_during_a_scan_is_an_error() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_npy(&Tensor::from_vec(vec![1.0_f32; 1 << 18], &[1 << 18]).unwrap(), &mut file).unwrap();
    let entries = open(&[file.path()]).unwrap();
    let tensor = entries[0].tensor().unwrap();
    // The closure runs while the rest of the file is still to be read.
    let cut = std::sync::Once::new();
    let scan = tensor.check_with(|x: f32| {
        cut.call_once(|| file.as_file().set_len(0).unwrap());
        x == 0.0
    });
    assert_eq!(scan.err(), Some(Error::Changed));
    assert_eq!(tensor.check(Check::Nan).err(), Some(Error::Changed));
}

#[test]
fn a_failed_write_leaves_nothing_behind() {
    let folder = TempDir::new().unwrap();
    let full = |out: &mut dyn Write| {
        out.write_all(b"half").and(Err(std::io::ErrorKind::StorageFull.into()))
    };
    assert!(write_atomically(&folder.path().join("t.npy"), Existing::Keep, full).is_err());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back(
        bytes in prop::collection::vec(any::<u8>(), 96),
        dtype in prop::sample::select(vec![
            DType::Bool, DType::Int16, DType::UInt64, DType::Float16, DType::BFloat16, DType::Float64,
            DType::Complex64, DType::Bytes(3), DType::Unicode(2), DType::DateTime("[ms]".parse().unwrap()),
        ]),
        slice in prop::sample::select(vec!["...", "::-1", "1, 1:", ":0", "0, 0"]),
        transposed: bool,
    ) {
        let tensor = Tensor::from_vec(bytes, &[2, 48]).unwrap().reinterpret(dtype).unwrap();
        let tensor = tensor.slice(&slice.parse().unwrap()).unwrap();
        let tensor = if transposed { tensor.transpose() } else { tensor };
        let mut file = Vec::new();
        write_npy(&tensor, &mut file).unwrap();
        let entries = opened(&file).unwrap();
        let read = entries[0].tensor().unwrap();
        prop_assert_eq!((read.shape(), read.read(0..read.len())), (tensor.shape(), tensor.read(0..tensor.len())));
    }

    #[test]
    fn a_damaged_header_is_refused_or_stays_within_the_file(edits in prop::collection::vec((8..90_usize, 32..127_u8), 1..4)) {
        let mut bytes = simple("[('a', '<f4', (2,)), ('b', '|S3')]", "(2, 3)", &[0; 66]);
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        for entry in opened(&bytes).unwrap_or_default() {
            if let Ok(tensor) = entry.tensor() {
                prop_assert!(tensor.read(0..tensor.len()).is_ok());
            }
        }
    }
}
