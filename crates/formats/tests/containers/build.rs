//! Small files of each format, built byte by byte.

use std::fs;

use tempfile::TempDir;
use tensor_tui_core::Tensor;
use tensor_tui_formats::write_npy;

pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

pub fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

pub fn byte_named(name: &str, value: u8) -> Vec<u8> {
    safetensors(
        &format!(r#"{{"{name}":{{"dtype":"U8","shape":[],"data_offsets":[0,1]}}}}"#),
        &[value],
    )
}

pub fn npy(values: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    write_npy(&Tensor::from_slice(values, &[values.len()]).unwrap(), &mut file).unwrap();
    file
}

pub fn zip(members: &[(&str, &[u8])], deflated: bool) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, data) in members {
        let stored =
            if deflated { miniz_oxide::deflate::compress_to_vec(data, 1) } else { data.to_vec() };
        let sizes = [crc32fast::hash(data), stored.len() as u32, data.len() as u32]
            .map(u32::to_le_bytes)
            .concat();
        let common = [
            &[20, 0, 0, 0, 8 * u8::from(deflated), 0, 0, 0, 0, 0],
            &sizes[..],
            &[name.len() as u8, 0, 0, 0],
        ]
        .concat();
        directory.extend(
            [
                b"PK\x01\x02\x14\0",
                &common[..],
                &[0; 10],
                &(file.len() as u32).to_le_bytes(),
                name.as_bytes(),
            ]
            .concat(),
        );
        file.extend([b"PK\x03\x04", &common[..], name.as_bytes(), &stored].concat());
    }
    let (count, places) = (
        [members.len() as u8, 0],
        [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes).concat(),
    );
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &places, &[0, 0]].concat()
}

/// One key, and `w`: a Q8_0 block of 0.5 times 0, 1, 2...
pub fn gguf(big_endian: bool) -> Vec<u8> {
    let number = |value: u64, len: usize| match big_endian {
        true => value.to_be_bytes()[8 - len..].to_vec(),
        false => value.to_le_bytes()[..len].to_vec(),
    };
    let text = |text: &str| [number(text.len() as u64, 8), text.into()].concat();
    let key = [text("general.alignment"), number(4, 4), number(64, 4)].concat();
    let tensor =
        [text("w"), number(2, 4), number(32, 8), number(1, 8), number(8, 4), number(0, 8)].concat();
    let mut file = [b"GGUF".into(), number(3, 4), number(1, 8), number(1, 8), key, tensor].concat();
    file.resize(file.len().next_multiple_of(64), 0);
    [file, number(0x3800, 2), (0..32).collect()].concat()
}

/// `{"epoch": 7, "x": os.system(tensor)}`, where the tensor is `storage[1::2]` of 4 int8.
pub const PICKLE: &[u8] =
    b"\x80\x02}(U\x05epochK\x07U\x01xcos\nsystem\nctorch._utils\n_rebuild_tensor_v2\n\
    ((U\x07storagectorch\nCharStorage\nU\x010U\x03cpuK\x04tQK\x01K\x02\x85K\x02\x85\x89}tR\x85Ru.";

pub fn legacy_checkpoint() -> Vec<u8> {
    let preamble = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}.";
    [preamble, PICKLE, b"]U\x010a.", &4_u64.to_le_bytes(), &[1, 2, 3, 0xfc]].concat()
}
