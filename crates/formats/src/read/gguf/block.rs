//! What must be known of each block type beyond its dequantiser.

use std::ops::Range;

use anamnesis::GgufType::{self, *};

pub(super) fn block_type(id: u64) -> Option<GgufType> {
    #[rustfmt::skip]
    let types = [
        (2, Q4_0), (3, Q4_1), (6, Q5_0), (7, Q5_1), (8, Q8_0), (9, Q8_1),
        (10, Q2_K), (11, Q3_K), (12, Q4_K), (13, Q5_K), (14, Q6_K), (15, Q8_K),
        (16, IQ2_XXS), (17, IQ2_XS), (18, IQ3_XXS), (19, IQ1_S), (20, IQ4_NL), (21, IQ3_S),
        (22, IQ2_S), (23, IQ4_XS), (29, IQ1_M), (34, TQ1_0), (35, TQ2_0),
        (39, MXFP4), (40, NVFP4), (41, Q1_0), (42, Q2_0),
    ];
    types.into_iter().find(|row| row.0 == id).map(|row| row.1)
}

/// The bytes of a block's float16 scales, for the types that otherwise hold only small integers.
pub(super) fn scales_of(block: GgufType, size: usize) -> Option<Range<usize>> {
    match block {
        Q1_0 | Q2_0 | Q4_0 | Q5_0 | Q8_0 | IQ4_NL | IQ4_XS | IQ3_S | IQ3_XXS | IQ2_S | IQ2_XS
        | IQ2_XXS | IQ1_S => Some(0..2),
        Q4_1 | Q5_1 | Q8_1 | Q4_K | Q5_K => Some(0..4),
        Q3_K | Q6_K | TQ1_0 | TQ2_0 => Some(size - 2..size),
        Q2_K => Some(size - 4..size),
        _ => None,
    }
}

/// Reverses each field that ggml declares wider than a byte, and that the values depend on.
pub(super) fn swap_fields(block: GgufType, bytes: &mut [u8]) {
    let (fields, width) = match block {
        Q8_K => (0..4, 4),
        IQ4_XS => (0..4, 2),
        IQ2_XXS | IQ2_XS => (0..66, 2),
        IQ1_S => {
            bytes[..2].reverse();
            (34..50, 2)
        }
        _ => (scales_of(block, bytes.len()).unwrap_or(0..0), 2),
    };
    bytes[fields].chunks_mut(width).for_each(<[u8]>::reverse);
}

/// These read wider words out of their declared fields, so two big-endian layouts are conceivable.
pub(super) fn has_doubtful_byte_order(block: GgufType) -> bool {
    matches!(block, Q5_0 | Q5_1 | IQ2_XXS | IQ3_XXS | IQ1_M)
}
