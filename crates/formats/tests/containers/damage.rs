//! Files that are cut or garbled. `PROPTEST_CASES` makes a long fuzzing run of these.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tensor_tui_formats::open;

use crate::build::*;

/// More than any whole file here holds. A view with a stride of 0 may claim any number.
pub const MOST_READ: usize = 4096;

/// Replaces up to that many bytes, at that place, with these.
type Edit = (Index, usize, Vec<u8>);

pub fn any_edit() -> impl Strategy<Value = Edit> {
    let extremes = [0, 1, 0x7f, 0xffff, 1 << 31, u64::from(u32::MAX), 1 << 62, 1 << 63, u64::MAX];
    let words = [
        "-1",
        "0",
        "1e99",
        "18446744073709551615",
        ",9223372036854775807",
        "null",
        "[",
        "\"\"",
        "\\",
    ];
    let overwrite = (select(extremes.to_vec()), select(vec![1, 2, 4, 8]))
        .prop_map(|(number, len)| (len, number.to_le_bytes()[..len].to_vec()));
    let change = prop_oneof![
        overwrite,
        any::<u8>().prop_map(|byte| (1, vec![byte])),
        (0..3_usize, prop::collection::vec(any::<u8>(), 0..4)),
        (0..2_usize, select(words.to_vec()).prop_map(Vec::from)),
    ];
    (any::<Index>(), change).prop_map(|(place, (len, bytes))| (place, len, bytes))
}

pub fn edited(whole: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut file = whole.to_vec();
    for (place, len, bytes) in edits {
        let start = place.index(file.len() + 1);
        file.splice(start..file.len().min(start + len), bytes.iter().copied());
    }
    file
}

/// Some are edited inside their wrapping, so that lengths and checksums do not hide the parser.
fn damaged_files(edits: &[Edit]) -> Vec<(&'static str, Vec<u8>)> {
    let header =
        br#"{"__metadata__":{"a":"b"},"w":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}}"#;
    let header = String::from_utf8_lossy(&edited(header, edits)).into_owned();
    let literal =
        edited(b"{'descr':[('a','<f2',(2,))],'fortran_order':True,'shape':(1,2)}\n", edits);
    let run = b"{\"tensor_tui_run\":1}\n{\"name\":\"a\",\"file\":\"a.npy\",\"visit\":1,\"dtype\":\"int8\"}\n";
    vec![
        ("t", safetensors(&header, &[0; 4])),
        ("t", [b"\x93NUMPY\x01\0", &[literal.len() as u8, 0][..], &literal, &[0; 8]].concat()),
        ("t", zip(&[("a/data.pkl", &edited(PICKLE, edits)), ("a/data/0", &[1, 2, 3, 4])], false)),
        ("t", edited(&legacy_checkpoint(), edits)),
        ("t", edited(&gguf(false), edits)),
        ("t", edited(&gguf(true), edits)),
        ("t", edited(&zip(&[("a.npy", &npy(&[1]))], false), edits)),
        ("t", edited(&zip(&[("a.npy", &npy(&[1]))], true), edits)),
        ("run.jsonl", edited(run, edits)),
        ("m.index.json", edited(br#"{"weight_map":{"a":"a.npy"}}"#, edits)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_garbled_file_is_refused_by_name_or_can_be_read(edits in prop::collection::vec(any_edit(), 1..4)) {
        for (name, bytes) in damaged_files(&edits) {
            let folder = folder(&[(name, &bytes), ("a.npy", &npy(&[1]))]);
            let path = if name == "t" { folder.path().join(name) } else { folder.path().into() };
            match open(&[&path]) {
                Err(error) => prop_assert!(error.to_string().contains(path.to_str().unwrap()), "{error}"),
                Ok(entries) => {
                    for tensor in entries.iter().filter_map(|entry| entry.tensor().ok()) {
                        let len = tensor.len().min(MOST_READ);
                        match tensor.read(0..len) {
                            Ok(read) => prop_assert_eq!(read.len(), len),
                            // Damage to compressed data shows only when it is read.
                            Err(error) => prop_assert!(bytes.starts_with(b"PK"), "{error}"),
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn no_cut_of_a_container_passes_for_whole() {
    let folder = folder(&[]);
    let path = folder.path().join("cut");
    for file in
        [byte_named("a", 1), gguf(false), legacy_checkpoint(), zip(&[("a.npy", &npy(&[1]))], true)]
    {
        // A lone byte may be a digit, and so a table of one number.
        for len in (0..file.len()).filter(|len| *len != 1) {
            fs::write(&path, &file[..len]).unwrap();
            assert!(open(&[&path]).map_or(true, |entries| entries[0].tensor().is_err()), "{len}");
        }
    }
}
