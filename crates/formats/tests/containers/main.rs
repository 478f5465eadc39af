//! safetensors, GGUF, pickles, archives and folders.

mod build;
mod damage;
mod errors;
#[cfg(feature = "zarr")]
mod samples;
mod text;

use std::path::Path;

use tensor_tui_core::{Check, DType, Style, Tensor};
use tensor_tui_formats::{Catalogue, Entry, Options, Order, open, write_npy};

use build::*;

fn describe(entry: &Entry) -> String {
    let values =
        entry.tensor().map(|tensor| tensor.display(Style::Json).to_string().replace('\n', ""));
    format!(
        "{} {} {}",
        entry.name(),
        entry.dtype_name(),
        values.unwrap_or_else(|why| format!("({why})"))
    )
}

fn described(path: impl AsRef<Path>) -> Vec<String> {
    open(&[path]).unwrap().iter().map(describe).collect()
}

fn described_file(bytes: &[u8]) -> Vec<String> {
    described(folder(&[("t.bin", bytes)]).path().join("t.bin"))
}

#[test]
fn one_bad_tensor_leaves_the_others_readable() {
    let header = r#"{"w10":{"dtype":"F4","shape":[2],"data_offsets":[0,1]},"w2":{"dtype":"F9","shape":[],"data_offsets":[0,1]},
        "w1":{"dtype":"BF16","shape":[],"data_offsets":[1,3]},"x":{"dtype":"U8","shape":[9],"data_offsets":[0,3]}}"#;
    assert_eq!(
        described_file(&safetensors(header, &[0xf1, 0x80, 0x3f])).join("; "),
        "w1 bfloat16 1.0; w2 F9 (its dtype \"F9\" is not supported); w10 float4_e2m1fn [0.5, -6.0]; \
         x uint8 (uint8 [9] needs 9 bytes, but the storage has 3)"
    );
}

#[test]
fn six_bit_floats_are_packed_lowest_bits_first() {
    let header = r#"{"a":{"dtype":"F6_E2M3","shape":[4],"data_offsets":[0,3]},"b":{"dtype":"F6_E3M2","shape":[4],"data_offsets":[0,3]},
        "c":{"dtype":"F6_E3M2","shape":[4],"data_offsets":[0,4]},
        "d":{"dtype":"F6_E2M3","shape":[1],"data_offsets":[0,1]},"e":{"dtype":"F6_E2M3","shape":[2],"data_offsets":[0,2]}}"#;
    let codes = [0b000001, 0b001000, 0b011111, 0b101100];
    let word = codes.iter().rev().fold(0_u32, |word, code| word << 6 | code);
    assert_eq!(
        described_file(&safetensors(header, &word.to_le_bytes())),
        [
            "a float6_e2m3fn [0.125, 1.0, 7.5, -1.5]",
            "b float6_e3m2fn [0.0625, 0.5, 28.0, -1.0]",
            "c F6_E3M2 (its 4 bytes do not fit its shape)",
            "d float6_e2m3fn [0.125]",
            "e float6_e2m3fn [0.125, 1.0]"
        ]
    );
}

#[test]
fn an_index_decides_between_shards_and_names_a_missing_one() {
    let index =
        br#"{"weight_map": {"a": "2.safetensors", "b": "3.safetensors", "c": "1.safetensors"}}"#;
    let model = folder(&[
        ("m.index.json", index),
        ("1.safetensors", &byte_named("a", 1)),
        ("2.safetensors", &byte_named("a", 2)),
    ]);
    let listed = described(&model);
    assert_eq!(listed[..2], ["a uint8 2", "b unknown (shard 3.safetensors: no such file)"]);
    assert!(listed.len() == 3 && listed[2].contains("does not hold it"));
}

#[test]
fn blocks_are_dequantised_in_either_byte_order() {
    for big_endian in [false, true] {
        assert!(described_file(&gguf(big_endian))[0].starts_with("w Q8_0 [[0.0, 0.5, 1.0, 1.5,"));
    }
}

#[test]
fn a_pickle_is_walked_and_never_run() {
    let zipped = zip(&[("a/data.pkl", PICKLE), ("a/data/0", &[1, 2, 3, 0xfc])], false);
    for file in [zipped, legacy_checkpoint()] {
        let folder = folder(&[("t.pt", &file)]);
        let catalogue =
            Catalogue::open(&[folder.path().join("t.pt")], &Options::default()).unwrap();
        assert_eq!(describe(&catalogue.entries[0]), "x.0 int8 [2, -4]");
        assert_eq!(catalogue.metadata, [("epoch".into(), "7".into())]);
    }
    let cycle = zip(&[("a/data.pkl", b"\x80\x02]q\0h\0a.")], false);
    assert!(described_file(&cycle).is_empty());
}

#[test]
fn what_looks_like_a_tensor_in_a_pickle_is_read_or_listed() {
    let storage = b"(U\x07storagectorch\nCharStorage\nU\x010U\x03cpuK\x02tQ".as_slice();
    let dtype = |code: &[u8]| [b"cnumpy\ndtype\n", code, b"\x85R(K\x03U\x01<tb"].concat();
    let (bytes, bfloat16) = (dtype(b"U\x02u1"), dtype(b"cml_dtypes\nbfloat16\n"));
    let buffer = |dtype: &[u8], rest: &[u8]| {
        [b"cnumpy._core.numeric\n_frombuffer\n(C\x04\x80\x3f\x00\x40", dtype, rest, b"tR"].concat()
    };
    let cases: [(Vec<u8>, &str); 7] = [
        (storage.into(), "x int8 [1, 2]"),
        ([b"}", storage, b"Ns"].concat(), "x.0.key int8 [1, 2]"),
        (buffer(&bfloat16, b"K\x02\x85U\x01C"), "x bfloat16 [1.0, 2.0]"),
        (buffer(&bytes, b"K\x02K\x02\x86U\x01KK\x01K\x00\x86"), "x uint8 [[128, 0], [63, 64]]"),
        (
            buffer(&dtype(b"cml_dtypes\nint4\n"), b"K\x04\x85U\x01C"),
            "x unknown (its dtype ml_dtypes.int4 is not",
        ),
        (b"ctorch._utils\n_rebuild_tensor_v9\n)R".into(), "x unknown (it seems to be a tensor"),
        (
            [b"cmine\nArray\n(K\x01\x85C\x01a", &bytes[..], b"tR"].concat(),
            "x unknown (it seems to be a tensor",
        ),
    ];
    for (value, expected) in cases {
        let pickle = [b"\x80\x05}U\x01x", &value[..], b"s."].concat();
        let listed = described_file(&zip(&[("a/data.pkl", &pickle), ("a/data/0", &[1, 2])], false));
        assert!(
            listed.len() == 1 && listed[0].replace(",  ", ", ").starts_with(expected),
            "{listed:?}"
        );
    }

    let constants = [storage, b"\x85."].concat();
    let members: [(&str, &[u8]); 3] =
        [("a/data.pkl", b"}."), ("a/constants.pkl", &constants), ("a/constants/0", &[3, 4])];
    assert_eq!(described_file(&zip(&members, false)), ["constants.0 int8 [3, 4]"]);
}

#[test]
fn a_member_of_an_archive_that_is_no_array_is_listed_unless_it_is_plain_text() {
    let members: [(&str, &[u8]); 3] =
        [("a.npy", &npy(&[1])), ("w.bin", &[0, 1, 0]), ("notes", b"hello")];
    assert_eq!(
        described_file(&zip(&members, false)),
        ["a uint8 [1]", "w.bin unknown (it is not an .npy array)"]
    );
}

#[test]
fn a_compressed_member_is_read_anywhere_and_its_damage_is_noticed() {
    let values: Vec<u8> = (0..9_000_000_u32).map(|i| (i >> 16) as u8).collect();
    let mut file = zip(&[("big.npy", &npy(&values)), ("a.npy", &npy(&[1]))], true);
    let archive = folder(&[("t.npz", &file)]);
    let entries = open(&[archive.path().join("t.npz")]).unwrap();
    assert_eq!(describe(&entries[1]), "a uint8 [1]");
    for range in [8_999_000..9_000_000, 4_300_000..4_400_000, 5..9] {
        assert!(entries[0].tensor().unwrap().read_bytes(range.clone()).unwrap() == values[range]);
    }

    let directory = file.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    file[directory + 16] ^= 1;
    let entries = open(&[folder(&[("t.npz", &file)]).path().join("t.npz")]).unwrap();
    assert!(
        entries[0]
            .tensor()
            .unwrap()
            .check(Check::Zero)
            .unwrap_err()
            .to_string()
            .contains("checksum")
    );
}

#[test]
fn a_run_keeps_its_order_and_its_dtypes() {
    let index = b"{\"tensor_tui_run\": 1}\r\n{\"name\": \"z\", \"file\": \"2.npy\", \"dtype\": \"float8_e4m3fn\"}\n\
        {\"name\": \"gone\", \"file\": \"9.npy\"}\n{\"name\": \"a\", \"file\": \"1.npy\"}\n{\"name\": \"half";
    let mut float8 = Vec::new();
    write_npy(
        &Tensor::from_slice(&[0x38_u8], &[]).unwrap().reinterpret(DType::Float8E4M3Fn).unwrap(),
        &mut float8,
    )
    .unwrap();
    let run = folder(&[
        ("run.jsonl", index),
        ("0.npy", &npy(&[0])),
        ("1.npy", &npy(&[1])),
        ("2.npy", &float8),
        ("notes.txt", b"hello"),
    ]);
    assert_eq!(
        described(&run),
        ["z float8_e4m3fn 1.0", "gone unknown (no such file)", "a uint8 [1]", "0 uint8 [0]"]
    );

    let named = ["1.npy", "2.npy"].map(|name| run.path().join(name));
    let catalogue = Catalogue::open(&named, &Options::default()).unwrap();
    assert_eq!((catalogue.entries[0].name(), catalogue.order), ("z", Order::RunIndex));
}

#[test]
fn raw_binary_needs_a_dtype_that_fits() {
    let folder = folder(&[("t.bin", &[9, 1, 0, 2, 0])]);
    let mut options = Options::default();
    let opened = |options: &Options| {
        Catalogue::open(&[folder.path().join("t.bin")], options).map_err(|error| error.to_string())
    };
    assert!(opened(&options).unwrap_err().contains("--dtype"));
    options.dtype = Some(DType::Int16);
    assert!(opened(&options).unwrap_err().contains("not a whole number"));
    options.offset = Some(1);
    assert_eq!(describe(&opened(&options).unwrap().entries[0]), "t int16 [1, 2]");
}

#[test]
fn a_second_save_to_the_same_open_file_is_listed_as_unread() {
    let archives = [&[1][..], &[1, 2]].map(|values| zip(&[("a.npy", &npy(values))], false));
    let checkpoints = [legacy_checkpoint(), legacy_checkpoint()];
    for (saved, unread) in [(archives, "#earlier"), (checkpoints, "#2")] {
        let listed = described_file(&saved.concat());
        assert_eq!(listed.len(), described_file(&saved[0]).len() + 1, "{listed:?}");
        assert!(listed.last().unwrap().contains(unread), "{listed:?}");
    }
    let alike = folder(&[("t.npz", &zip(&[("a.npy", &npy(&[1]))], false).repeat(2))]);
    let error = open(&[alike.path().join("t.npz")]).unwrap_err();
    assert!(error.to_string().contains("saving twice"), "{error}");
}
