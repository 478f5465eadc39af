//! Checkpoints and runs: many tensors in one command.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use half::{bf16, f16};

use crate::data::{GIB, create, noise};
use crate::pty::{self, Pty};
use crate::scans::compare;
use crate::{BINARY, median};

const MANY: usize = 200_000;

pub fn run(folder: &Path) {
    println!("| input | command | time | `cat` | ratio | peak memory |\n|---|---|--:|--:|--:|--:|");
    let inputs: [(_, fn(&Path)); _] = [
        ("1 GiB of bfloat16, 4 shards, 220 tensors", sharded),
        ("2,000 files of 16 KiB", small_files),
        ("Q8_0, 2²⁹ values", |folder| quantised(folder, 8, [32, 34], 1)),
        ("Q4_K, 2²⁹ values", |folder| quantised(folder, 12, [256, 144], 2)),
    ];
    for (name, write) in inputs {
        let own = tempfile::tempdir_in(folder).unwrap();
        write(own.path());
        let files: Vec<PathBuf> =
            fs::read_dir(&own).unwrap().map(|file| file.unwrap().path()).collect();
        files.iter().for_each(|file| File::open(file).unwrap().sync_all().unwrap());
        for command in ["check", "stats"] {
            compare(name, command, &[own.path()], &files);
        }
    }
    many_tensors(&folder.join("many.safetensors"));
}

fn safetensors(path: &Path, tensors: impl Iterator<Item = (String, [usize; 2])>) {
    let values: Vec<u8> =
        noise().flat_map(|x| bf16::from_f32(x).to_le_bytes()).take(1 << 20).collect();
    let (mut header, mut end) = (serde_json::Map::new(), 0);
    for (name, shape) in tensors {
        let start = end;
        end = start + 2 * shape[0] * shape[1];
        header.insert(
            name,
            serde_json::json!({"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}),
        );
    }
    let (header, mut file) = (serde_json::to_vec(&header).unwrap(), File::create(path).unwrap());
    file.write_all(&[&(header.len() as u64).to_le_bytes(), &header[..]].concat()).unwrap();
    for start in (0..end).step_by(values.len()) {
        file.write_all(&values[..values.len().min(end - start)]).unwrap();
    }
}

/// The sizes of a small transformer's layers.
fn sharded(folder: &Path) {
    let layer = [
        [1, 1280],
        [1280, 1280],
        [320, 1280],
        [320, 1280],
        [1280, 1280],
        [1, 1280],
        [5888, 1280],
        [5888, 1280],
        [1280, 5888],
        [64, 1280],
        [64, 1280],
    ];
    assert!(
        layer.iter().map(|shape| 40 * shape[0] * shape[1]).sum::<usize>().abs_diff(GIB) < GIB / 100
    );
    for shard in 1..=4 {
        let tensors = (0..5 * layer.len())
            .map(|nth| (format!("layers.{shard}.{nth}"), layer[nth % layer.len()]));
        safetensors(&folder.join(format!("model-{shard}-of-4.safetensors")), tensors);
    }
}

fn small_files(folder: &Path) {
    let values: Vec<u8> = noise().flat_map(f32::to_le_bytes).take(16 << 10).collect();
    for nth in 0..2000 {
        create(&folder.join(format!("step_{nth}.npy")), "<f4", [64, 64], false)
            .write_all(&values)
            .unwrap();
    }
}

/// A GGUF file of one tensor, whose blocks start with `scales` float16 values and are then noise.
fn quantised(folder: &Path, type_id: u32, [block_len, block_size]: [usize; 2], scales: usize) {
    let (rows, columns) = (1_u64 << 17, 4096_u64);
    let counts = [1_u64, 0, 1].map(u64::to_le_bytes).concat();
    let described = [
        &2_u32.to_le_bytes()[..],
        &columns.to_le_bytes(),
        &rows.to_le_bytes(),
        &type_id.to_le_bytes(),
        &[0; 8],
    ];
    let mut header = [b"GGUF\x03\0\0\0", &counts[..], b"w", &described.concat()].concat();
    header.resize(header.len().next_multiple_of(32), 0);
    let mut row: Vec<u8> = noise()
        .map(|x| x.to_bits() as u8)
        .take(columns as usize / block_len * block_size)
        .collect();
    for block in row.chunks_mut(block_size) {
        block[..2 * scales].copy_from_slice(&f16::from_f32(0.01).to_le_bytes().repeat(scales));
    }
    let mut file = File::create(folder.join("model.gguf")).unwrap();
    file.write_all(&header).unwrap();
    let rows_at_once = row.repeat(1024);
    (0..rows / 1024).for_each(|_| file.write_all(&rows_at_once).unwrap());
}

fn many_tensors(path: &Path) {
    let name =
        |nth: usize| format!("model.layers.{}.experts.{}.w{}", nth / 2000, nth / 4 % 500, nth % 4);
    safetensors(path, (0..MANY).map(|nth| (name(nth), [8, 8])));
    let started = Instant::now();
    let mut pty = Pty::start(pty::command(BINARY, &[path.to_str().unwrap()]));
    pty.shows(".w0[0, 0] =");
    println!("\n| explorer on 200,000 tensors | time |\n|---|--:|");
    println!("| first frame with values | {} ms |", started.elapsed().as_millis());
    let mut press = |keys: &str, text: String| {
        let started = Instant::now();
        pty.press(keys).shows(&text);
        1e3 * started.elapsed().as_secs_f64()
    };
    let steps = (1..200).map(|nth| press(">", format!("{}[0, 0] =", name(nth)))).collect();
    println!("| to the next tensor while all are scanned, median | {:.1} ms |", median(steps));
    press("\x06", "find ".into());
    let typed = "experts.499";
    let letters =
        (1..=typed.len()).map(|len| press(&typed[len - 1..len], format!(" {}: ", &typed[..len])));
    println!("| a letter of a search, median | {:.1} ms |", median(letters.collect()));
}
