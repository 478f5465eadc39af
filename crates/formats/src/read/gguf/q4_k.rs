//! Sums over Q4_K, the commonest block type, taken from its codes without decoding them.
//!
//! A block has two float16 units and eight groups of 32 codes. Each group has two factors of 6 bits,
//! and a value is `unit * scale * code - offset_unit * offset`.

use std::hint::black_box;

use half::f16;
use tensor_tui_core::internal::Outline;

use super::nibbles::{self, GROUP_LEN, GROUPS, NO_CODE};

const BLOCK_BYTES: usize = 144;
const HEAD_BYTES: usize = 16;
const LARGEST_CODE: f32 = 15.0;
const LARGEST_FACTOR: f32 = 63.0;
/// A small number that is added to this is rounded to a whole one, which the sum's last bits hold.
const ROUNDER: f32 = (3 << 22) as f32;

/// `None` if a value is rounded when it is decoded, or is not finite.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn outline(blocks: &[u8]) -> Option<Outline> {
    // Each group has a lane of its own until the end.
    let mut lows = [f32::INFINITY; GROUPS];
    let mut highs = [f32::NEG_INFINITY; GROUPS];
    let mut sums = [0.0; GROUPS];
    let mut squares = [0.0; GROUPS];
    let mut zero_groups = [0_u32; GROUPS];
    let mut zeros = 0;
    for block in blocks.as_chunks::<BLOCK_BYTES>().0 {
        let [unit, offset_unit] = exact_units(block)?;
        let [scales, offsets] = factors(block);
        let steps = scales.map(|scale| unit * f32::from(scale));
        let bases = offsets.map(|offset| -offset_unit * f32::from(offset));
        // For each group, the code whose value is zero. Groups that are all zero are counted apart.
        let mut zero_codes = [NO_CODE; GROUPS];
        for group in 0..GROUPS {
            let (step, base) = (steps[group], bases[group]);
            let end = base + step * LARGEST_CODE;
            let (low, high) = if base < end { (base, end) } else { (end, base) };
            lows[group] = if low < lows[group] { low } else { lows[group] };
            highs[group] = if high > highs[group] { high } else { highs[group] };

            let nearest = ROUNDER - base / step;
            let is_zero = (base + step * (nearest - ROUNDER) == 0.0) & (low <= 0.0) & (high >= 0.0);
            zero_codes[group] = if is_zero { nearest.to_bits() as u8 } else { NO_CODE };
            zero_groups[group] += u32::from((step == 0.0) & (base == 0.0));
        }
        let codes = nibbles::sum(bytemuck::from_bytes(&block[HEAD_BYTES..]), zero_codes);
        zeros += codes.found;
        for group in 0..GROUPS {
            let (step, base) = (f64::from(steps[group]), f64::from(bases[group]));
            let above_base = step * f64::from(codes.codes[group]);
            let sum = above_base + GROUP_LEN as f64 * base;
            sums[group] += sum;
            squares[group] +=
                step * step * f64::from(codes.squares[group]) + base * (above_base + sum);
        }
    }
    // Without this barrier the compiler fits the loop to the folds below and drops the vectors.
    let (lows, highs, sums, squares, zero_groups) =
        black_box((lows, highs, sums, squares, zero_groups));
    Some(Outline {
        lower_bound: lows.into_iter().fold(f32::INFINITY, f32::min),
        upper_bound: highs.into_iter().fold(f32::NEG_INFINITY, f32::max),
        zeros: zeros + GROUP_LEN * zero_groups.iter().sum::<u32>() as usize,
        sum: sums.iter().sum(),
        squares: squares.iter().sum(),
    })
}

/// Every value is a multiple of the last bit of the finer unit, so it is exact if few enough such bits make it up.
#[inline(always)]
fn exact_units(block: &[u8; BLOCK_BYTES]) -> Option<[f32; 2]> {
    let unit = f16::from_le_bytes([block[0], block[1]]).to_f32_const();
    let offset_unit = f16::from_le_bytes([block[2], block[3]]).to_f32_const();
    let binade = |unit: f32| f32::from_bits(unit.to_bits() & f32::INFINITY.to_bits());
    let finer = binade(unit).min(binade(offset_unit)).max(f16::MIN_POSITIVE.to_f32_const());
    let last_bit = finer * f16::EPSILON.to_f32_const();
    let largest = LARGEST_FACTOR * (LARGEST_CODE * unit.abs() + offset_unit.abs());
    (largest < last_bit * (1 << f32::MANTISSA_DIGITS) as f32).then_some([unit, offset_unit])
}

/// The scales and the offsets. Those of the last four groups keep their top bits in the bytes of the first four.
#[inline(always)]
fn factors(block: &[u8; BLOCK_BYTES]) -> [[u8; GROUPS]; 2] {
    let [scales, offsets, rest] =
        [1, 2, 3].map(|word| u32::from_le_bytes(block.as_chunks().0[word]));
    [(scales, rest), (offsets, rest >> 4)].map(|(first, low_bits)| {
        let last = (low_bits & 0x0f0f_0f0f) | (first >> 2 & 0x3030_3030);
        (u64::from(first & 0x3f3f_3f3f) | u64::from(last) << 32).to_le_bytes()
    })
}
