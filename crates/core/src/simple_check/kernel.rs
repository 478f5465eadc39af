//! The inner loops of every check.

/// Counts the words of `word_size` bytes that, after masking, lie in `first..=last`.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn count_in_range(
    bytes: &[u8],
    word_size: usize,
    mask: u64,
    first: u64,
    last: u64,
) -> usize {
    // Each lane counts in the word's own width, so it is emptied before it can overflow.
    const VECTOR_BYTES: usize = 128;
    const BYTES_BETWEEN_SUMS: usize = VECTOR_BYTES * u8::MAX as usize;

    macro_rules! count {
        ($word:ty) => {{
            const SIZE: usize = size_of::<$word>();
            let (mask, first, width) = (mask as $word, first as $word, (last - first) as $word);
            let hit = |word: &[u8; SIZE]| {
                <$word>::from((<$word>::from_ne_bytes(*word) & mask).wrapping_sub(first) <= width)
            };
            let mut count = 0;
            for block in bytes.chunks(BYTES_BETWEEN_SUMS) {
                let (vectors, rest) =
                    block.as_chunks::<SIZE>().0.as_chunks::<{ VECTOR_BYTES / SIZE }>();
                let mut lanes: [$word; VECTOR_BYTES / SIZE] = [0; _];
                for vector in vectors {
                    for (lane, word) in lanes.iter_mut().zip(vector) {
                        *lane = lane.wrapping_add(hit(word));
                    }
                }
                if !vectors.is_empty() {
                    count += lanes.iter().map(|n| *n as u32).sum::<u32>() as usize;
                }
                let mut in_rest = 0;
                for word in rest {
                    in_rest += hit(word) as u32;
                }
                count += in_rest as usize;
            }
            count
        }};
    }
    match word_size {
        1 => count!(u8),
        2 => count!(u16),
        4 => count!(u32),
        _ => count!(u64),
    }
}

/// Sets the flags of those words to 1.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn flag_in_range(
    bytes: &[u8],
    word_size: usize,
    mask: u64,
    range: (u64, u64),
    flags: &mut [u8],
) {
    macro_rules! flag {
        ($word:ty) => {{
            let (mask, first, width) =
                (mask as $word, range.0 as $word, (range.1 - range.0) as $word);
            for (flag, word) in flags.iter_mut().zip(bytes.as_chunks().0) {
                *flag |=
                    u8::from((<$word>::from_ne_bytes(*word) & mask).wrapping_sub(first) <= width);
            }
        }};
    }
    match word_size {
        1 => flag!(u8),
        2 => flag!(u16),
        4 => flag!(u32),
        _ => flag!(u64),
    }
}

/// The elements of `size` bytes whose flag is 0.
pub(super) fn unflagged(bytes: &[u8], size: usize, flags: &[u8]) -> Vec<u8> {
    // Every element is copied, and a flagged one is written over, so that nothing branches.
    #[inline(always)]
    fn keep(bytes: &[u8], size: usize, flags: &[u8]) -> Vec<u8> {
        let mut kept = vec![0; bytes.len()];
        let mut len = 0;
        for (element, flag) in bytes.chunks_exact(size).zip(flags) {
            kept[len..][..size].copy_from_slice(element);
            len += size * usize::from(*flag == 0);
        }
        kept.truncate(len);
        kept
    }
    match size {
        1 => keep(bytes, 1, flags),
        2 => keep(bytes, 2, flags),
        4 => keep(bytes, 4, flags),
        8 => keep(bytes, 8, flags),
        _ => keep(bytes, size, flags),
    }
}
