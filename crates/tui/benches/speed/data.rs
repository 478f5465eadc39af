use std::fs::File;
use std::io::Write;
use std::path::Path;

pub const GIB: usize = 1 << 30;

pub type Encode = fn(f32) -> Vec<u8>;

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

/// Writes 1 GiB by repeating a block of encoded noise.
pub fn fill(mut file: File, encode: Encode) {
    let block: Vec<u8> = noise().flat_map(encode).take(4 << 20).collect();
    (0..GIB / block.len()).for_each(|_| file.write_all(&block).unwrap());
    // Or the write-back would compete with what is timed.
    file.sync_all().unwrap();
}
