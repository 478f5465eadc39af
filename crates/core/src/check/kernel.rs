//! The inner loop of every check.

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
                count += lanes
                    .into_iter()
                    .chain(rest.iter().map(hit))
                    .map(|n| n as usize)
                    .sum::<usize>();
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
