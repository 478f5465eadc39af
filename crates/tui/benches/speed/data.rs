//! The files that are measured.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use half::f16;

pub const GIB: usize = 1 << 30;

pub type Encode = fn(f32) -> Vec<u8>;

pub const FLOAT32: Encode = |x| x.to_le_bytes().into();

/// A `.npy` file with its header written.
pub fn create(path: &Path, descr: &str, shape: [usize; 2], fortran: bool) -> File {
    let order = if fortran { "True" } else { "False" };
    let [rows, columns] = shape;
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({rows}, {columns})}}");
    let mut file = File::create(path).unwrap();
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00").unwrap();
    writeln!(file, "{header:117}").unwrap();
    file
}

/// Between -1 and 1.
pub fn noise() -> impl Iterator<Item = f32> {
    let mut state = 1_u32;
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        state as i32 as f32 / i32::MAX as f32
    })
}

/// Writes a multiple of 4 MiB by repeating a block of encoded noise.
pub fn fill(file: File, bytes: usize, encode: impl Fn(f32) -> Vec<u8>) {
    let block: Vec<u8> = noise().flat_map(encode).take(4 << 20).collect();
    repeat(file, &block, bytes / block.len());
}

fn repeat(mut file: File, block: &[u8], times: usize) {
    (0..times).for_each(|_| file.write_all(block).unwrap());
    // Or the write-back would compete with what is timed.
    file.sync_all().unwrap();
}

/// A GGUF block type, whose blocks start with some float16 scales.
#[derive(Clone, Copy)]
pub struct Quantised {
    id: u32,
    len: usize,
    size: usize,
    scales: usize,
}

impl Quantised {
    pub const Q8_0: Self = Self { id: 8, len: 32, size: 34, scales: 1 };
    pub const Q4_K: Self = Self { id: 12, len: 256, size: 144, scales: 2 };

    /// A GGUF file of one tensor of 2²⁹ values. All but the scales is noise.
    pub fn write(self, path: &Path, scale: f32) {
        let (rows, columns) = (1_u64 << 15, 1_u64 << 14);
        let counts = [1_u64, 0, 1].map(u64::to_le_bytes).concat();
        let described = [
            &2_u32.to_le_bytes()[..],
            &columns.to_le_bytes(),
            &rows.to_le_bytes(),
            &self.id.to_le_bytes(),
            &[0; 8],
        ];
        let mut header = [b"GGUF\x03\0\0\0", &counts[..], b"w", &described.concat()].concat();
        header.resize(header.len().next_multiple_of(32), 0);
        let bytes = noise().map(|x| (x * 128.0) as i8 as u8);
        let mut some_rows: Vec<u8> =
            bytes.take(256 * columns as usize / self.len * self.size).collect();
        let scales = f16::from_f32(scale).to_le_bytes().repeat(self.scales);
        some_rows
            .chunks_mut(self.size)
            .for_each(|block| block[..scales.len()].copy_from_slice(&scales));
        let mut file = File::create(path).unwrap();
        file.write_all(&header).unwrap();
        repeat(file, &some_rows, rows as usize / 256);
    }
}
