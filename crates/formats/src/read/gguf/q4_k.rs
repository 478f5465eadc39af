//! Sums over Q4_K, the commonest block type, taken from its codes without decoding them.
//!
//! A block has two float16 units and eight groups of 32 codes. Each group has two factors of 6 bits,
//! and a value is `unit * scale * code - offset_unit * offset`.

use half::f16;
use tensor_tui_core::internal::Outline;

const BLOCK_BYTES: usize = 144;
const GROUPS: usize = 8;
const GROUP_LEN: usize = 32;
const LARGEST_CODE: f32 = 15.0;
const LARGEST_FACTOR: f32 = 63.0;

/// `None` if a value is rounded when it is decoded, or is not finite.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn outline(blocks: &[u8]) -> Option<Outline> {
    // Each group has a lane of its own until the end.
    let mut lows = [f32::INFINITY; GROUPS];
    let mut highs = [f32::NEG_INFINITY; GROUPS];
    let mut sums = [0.0; GROUPS];
    let mut squares = [0.0; GROUPS];
    let mut zeros = 0;
    for block in blocks.as_chunks::<BLOCK_BYTES>().0 {
        let [unit, offset_unit] = exact_units(block)?;
        let [scales, offsets] = factors(block);
        let steps = scales.map(|scale| unit * f32::from(scale));
        let bases = offsets.map(|offset| -offset_unit * f32::from(offset));
        let [code_sums, code_squares] = sum_codes(block);
        let mut zero_codes = [0.0; GROUPS];
        let mut may_be_zero = 0_u32;
        for group in 0..GROUPS {
            let (step, base) = (steps[group], bases[group]);
            let end = base + step * LARGEST_CODE;
            let (low, high) = if base < end { (base, end) } else { (end, base) };
            lows[group] = if low < lows[group] { low } else { lows[group] };
            highs[group] = if high > highs[group] { high } else { highs[group] };

            zero_codes[group] = (-base / step).round_ties_even();
            let is_zero = (base == 0.0) | (base + step * zero_codes[group] == 0.0);
            may_be_zero |= u32::from(is_zero & (low <= 0.0) & (high >= 0.0)) << group;

            let (step, base) = (f64::from(step), f64::from(base));
            let above_base = step * f64::from(code_sums[group]);
            let sum = above_base + GROUP_LEN as f64 * base;
            sums[group] += sum;
            squares[group] +=
                step * step * f64::from(code_squares[group]) + base * (above_base + sum);
        }
        while may_be_zero != 0 {
            let group = may_be_zero.trailing_zeros() as usize;
            may_be_zero &= may_be_zero - 1;
            let is_zero = |code: &u8| steps[group] == 0.0 || *code == zero_codes[group] as u8;
            zeros += usize::from(
                codes(block, group).iter().map(|code| u8::from(is_zero(code))).sum::<u8>(),
            );
        }
    }
    Some(Outline {
        lower_bound: lows.into_iter().fold(f32::INFINITY, f32::min),
        upper_bound: highs.into_iter().fold(f32::NEG_INFINITY, f32::max),
        zeros,
        sum: sums.iter().sum(),
        squares: squares.iter().sum(),
    })
}

/// Every value is a multiple of the last bit of the finer unit, so it is exact if few enough such bits make it up.
#[inline(always)]
fn exact_units(block: &[u8; BLOCK_BYTES]) -> Option<[f32; 2]> {
    let halves = [0, 2].map(|at| f16::from_le_bytes([block[at], block[at + 1]]));
    let [unit, offset_unit] = halves.map(f16::to_f32_const);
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

/// Two groups share 32 bytes, and the first has the low half of each.
#[inline(always)]
fn codes(block: &[u8; BLOCK_BYTES], group: usize) -> [u8; GROUP_LEN] {
    let mut codes = block[16..].as_chunks::<GROUP_LEN>().0[group / 2];
    codes.iter_mut().for_each(|byte| *byte = *byte >> (4 * (group % 2)) & 15);
    codes
}

/// For each group, the sum of its codes and that of their squares.
#[inline(always)]
fn sum_codes(block: &[u8; BLOCK_BYTES]) -> [[i32; GROUPS]; 2] {
    let [mut sums, mut squares] = [[0; GROUPS]; 2];
    for (pair, bytes) in block[16..].as_chunks::<GROUP_LEN>().0.iter().enumerate() {
        // Lanes of 16 bits hold any of these sums, and two codes of each group.
        let [mut low_sum, mut high_sum, mut low_squares, mut high_squares] = [0_u16; 4];
        for word in bytes.as_chunks().0 {
            let word = u16::from_le_bytes(*word);
            let (low, high) = ([word & 15, word >> 8 & 15], [word >> 4 & 15, word >> 12]);
            low_sum += low[0] + low[1];
            high_sum += high[0] + high[1];
            low_squares += low[0] * low[0] + low[1] * low[1];
            high_squares += high[0] * high[0] + high[1] * high[1];
        }
        (sums[2 * pair], sums[2 * pair + 1]) = (low_sum.into(), high_sum.into());
        (squares[2 * pair], squares[2 * pair + 1]) = (low_squares.into(), high_squares.into());
    }
    [sums, squares]
}
