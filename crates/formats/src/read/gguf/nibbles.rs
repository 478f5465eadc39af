//! Sums over 4-bit codes. With the compiler's own vectors, `stats` of Q4_K takes half as long again.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

pub(super) const GROUPS: usize = 8;
pub(super) const GROUP_LEN: usize = 32;
/// A value that no code of 4 bits equals, for a group in which nothing is sought.
pub(super) const NO_CODE: u8 = 16;

/// Two groups share each row of bytes, and the first has the low half of each byte.
pub(super) type Codes = [[u8; GROUP_LEN]; GROUPS / 2];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Sums {
    pub codes: [i32; GROUPS],
    pub squares: [i32; GROUPS],
    /// How many codes equal the one that is sought in their group.
    pub found: usize,
}

#[inline(always)]
pub(super) fn sum(codes: &Codes, sought: [u8; GROUPS]) -> Sums {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has just said that it has these instructions.
        return unsafe { sum_with_avx2(codes, sought) };
    }
    sum_anywhere(codes, sought)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn sum_with_avx2(codes: &Codes, sought: [u8; GROUPS]) -> Sums {
    const SQUARES: [u8; 16] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225];
    let add_eights = |bytes| _mm256_sad_epu8(bytes, _mm256_setzero_si256());
    // From memory, spreading a byte over a vector costs only a load.
    let sought = std::hint::black_box(&sought);
    let mut found = _mm256_setzero_si256();
    // Each quarter of a row gives 16 bits of sum and 16 of squares for one group, and then for the other.
    let mut rows = [_mm256_setzero_si256(); GROUPS / 2];
    for (nth, row) in rows.iter_mut().enumerate() {
        let bytes: __m256i = bytemuck::cast(codes[nth]);
        let mut of_group = |bytes, sought: u8| {
            let codes = _mm256_and_si256(bytes, _mm256_set1_epi8(15));
            let is_sought = _mm256_cmpeq_epi8(codes, _mm256_set1_epi8(sought as i8));
            found = _mm256_sub_epi8(found, is_sought);
            let squares = _mm256_shuffle_epi8(bytemuck::cast([SQUARES; 2]), codes);
            _mm256_or_si256(add_eights(codes), _mm256_slli_epi64::<16>(add_eights(squares)))
        };
        let low = of_group(bytes, sought[2 * nth]);
        let high = of_group(_mm256_srli_epi16::<4>(bytes), sought[2 * nth + 1]);
        *row = _mm256_or_si256(low, _mm256_slli_epi64::<32>(high));
    }
    let add_neighbours =
        |a, b| _mm256_add_epi64(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
    let first = add_neighbours(rows[0], rows[1]);
    let second = add_neighbours(rows[2], rows[3]);
    let groups = _mm256_add_epi64(
        _mm256_permute2x128_si256::<0x20>(first, second),
        _mm256_permute2x128_si256::<0x31>(first, second),
    );
    Sums {
        codes: bytemuck::cast(_mm256_and_si256(groups, _mm256_set1_epi32(0xffff))),
        squares: bytemuck::cast(_mm256_srli_epi32::<16>(groups)),
        found: bytemuck::cast::<_, [u64; 4]>(add_eights(found)).iter().sum::<u64>() as usize,
    }
}

fn sum_anywhere(codes: &Codes, sought: [u8; GROUPS]) -> Sums {
    let mut sums = Sums::default();
    for (nth, bytes) in codes.iter().enumerate() {
        // Lanes of 16 bits hold any of these sums.
        let [mut low_sum, mut high_sum, mut low_squares, mut high_squares] = [0_u16; 4];
        let mut found = 0;
        for byte in bytes {
            let (low, high) = (byte & 15, byte >> 4);
            low_sum += u16::from(low);
            high_sum += u16::from(high);
            low_squares += u16::from(low * low);
            high_squares += u16::from(high * high);
            found += u8::from(low == sought[2 * nth]) + u8::from(high == sought[2 * nth + 1]);
        }
        (sums.codes[2 * nth], sums.codes[2 * nth + 1]) = (low_sum.into(), high_sum.into());
        sums.squares[2 * nth] = low_squares.into();
        sums.squares[2 * nth + 1] = high_squares.into();
        sums.found += usize::from(found);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instructions_agree_with_their_twin() {
        for (first, step) in [(255, 0), (0, 0), (3, 37), (200, 101)] {
            let bytes: [u8; 128] =
                std::array::from_fn(|at| (first + at * step + at / 32 * step) as u8);
            let codes = bytemuck::cast(bytes);
            for sought in [[15; GROUPS], [0, 3, NO_CODE, 7, 15, NO_CODE, 1, 8]] {
                assert_eq!(sum(&codes, sought), sum_anywhere(&codes, sought));
            }
        }
    }
}
