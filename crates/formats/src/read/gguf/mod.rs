//! GGUF, whose block types are dequantised as they are read.

mod header;

use std::ops::Range;
use std::sync::Arc;

use anamnesis::{F32Out, GgufType, dequantize_gguf};
use tensor_tui_core::{ByteOrder, DType, Layout};

use super::bytes::{Blocks, Bytes};
use super::{Contents, Entry, Unreadable};
use header::{Described, Header};

pub(super) fn read(bytes: &Bytes) -> Result<Contents, String> {
    let Header { order, metadata, tensors, data_start } = Header::read(bytes)?;
    let entry = |tensor: Described| {
        let start = data_start.saturating_add(tensor.offset);
        open(&tensor, bytes, start, order).unwrap_or_else(|why| {
            let dtype = plain_type(tensor.type_id).map(|dtype| dtype.to_string());
            let dtype = dtype.or(block_type(tensor.type_id).map(|block| block.to_string()));
            let dtype = dtype.unwrap_or_else(|| format!("type {}", tensor.type_id));
            Entry::missing(tensor.name, dtype, tensor.shape, Unreadable::Damaged(why))
        })
    };
    Ok(Contents {
        entries: tensors.into_iter().map(entry).collect(),
        metadata,
        ..Contents::default()
    })
}

fn open(
    tensor: &Described,
    bytes: &Bytes,
    start: usize,
    order: ByteOrder,
) -> Result<Entry, String> {
    let dtype = plain_type(tensor.type_id);
    let layout = Layout::row_major(&tensor.shape, dtype.map_or(4, DType::size))
        .map_err(|error| error.to_string())?;
    if let Some(dtype) = dtype {
        return Ok(Entry::new(
            &tensor.name,
            bytes.part(start, layout.span().end)?.tensor(dtype, order, Ok(layout))?,
        ));
    }
    let unknown = || {
        format!("its type {} is not known; a fork of llama.cpp may have written it", tensor.type_id)
    };
    let block = block_type(tensor.type_id).ok_or_else(unknown)?;
    let (block_len, stored_size) = (block.block_size(), block.type_size().ok_or_else(unknown)?);
    if !tensor.shape.last().unwrap_or(&1).is_multiple_of(block_len) {
        return Err(format!("its rows are not whole blocks of {block_len}"));
    }
    let scales = scales_of(block, stored_size);
    // The rest of a block is single bytes, except in the types that index a grid.
    let scale_at = match (block, scales.clone()) {
        (GgufType::MXFP4 | GgufType::NVFP4, _) => 0..0,
        _ if order == ByteOrder::Little => 0..0,
        (_, Some(scales)) if block == GgufType::IQ4_NL || !block.to_string().starts_with("IQ") => {
            scales
        }
        _ => return Err(format!("big-endian {block} is not supported")),
    };
    let scales = scales.filter(|_| order == ByteOrder::Little);
    let stored = bytes.part(start, layout.span().end / 4 / block_len * stored_size)?;
    let decode = move |bytes: &[u8]| {
        let mut bytes = std::borrow::Cow::Borrowed(bytes);
        if !scale_at.is_empty() {
            let scales = bytes
                .to_mut()
                .chunks_mut(stored_size)
                .flat_map(|block| block[scale_at.clone()].chunks_mut(2));
            scales.for_each(<[u8]>::reverse);
        }
        dequantize_gguf::<F32Out>(&bytes, block, bytes.len() / stored_size * block_len)
            .map_err(|error| error.to_string())
    };
    let stored_bytes = stored.len();
    let values = Bytes::all(Arc::new(Blocks {
        stored,
        stored_size,
        decoded_size: 4 * block_len,
        decode,
        scales,
    }));
    let entry =
        Entry::new(&tensor.name, values.tensor(DType::Float32, ByteOrder::Little, Ok(layout))?);
    Ok(entry.stored_as(block.to_string(), stored_bytes, block_len))
}

/// The bytes of a block's float16 scales, for the types that otherwise hold only small integers.
fn scales_of(block: GgufType, size: usize) -> Option<Range<usize>> {
    use GgufType::*;
    match block {
        Q4_0 | Q5_0 | Q8_0 | IQ4_NL | IQ4_XS | IQ3_S | IQ3_XXS | IQ2_S | IQ2_XS | IQ2_XXS
        | IQ1_S => Some(0..2),
        Q4_1 | Q5_1 | Q4_K | Q5_K => Some(0..4),
        Q3_K | Q6_K | TQ1_0 | TQ2_0 => Some(size - 2..size),
        Q2_K => Some(size - 4..size),
        _ => None,
    }
}

fn plain_type(id: u64) -> Option<DType> {
    use DType::{BFloat16, Float16, Float32, Float64, Int8, Int16, Int32, Int64};
    let types = [
        (0, Float32),
        (1, Float16),
        (24, Int8),
        (25, Int16),
        (26, Int32),
        (27, Int64),
        (28, Float64),
        (30, BFloat16),
    ];
    types.into_iter().find(|row| row.0 == id).map(|row| row.1)
}

fn block_type(id: u64) -> Option<GgufType> {
    use GgufType::*;
    let types = [
        (2, Q4_0),
        (3, Q4_1),
        (6, Q5_0),
        (7, Q5_1),
        (8, Q8_0),
        (9, Q8_1),
        (10, Q2_K),
        (11, Q3_K),
        (12, Q4_K),
        (13, Q5_K),
        (14, Q6_K),
        (15, Q8_K),
        (16, IQ2_XXS),
        (17, IQ2_XS),
        (18, IQ3_XXS),
        (19, IQ1_S),
        (20, IQ4_NL),
        (21, IQ3_S),
        (22, IQ2_S),
        (23, IQ4_XS),
        (29, IQ1_M),
        (34, TQ1_0),
        (35, TQ2_0),
        (39, MXFP4),
        (40, NVFP4),
    ];
    types.into_iter().find(|row| row.0 == id).map(|row| row.1)
}

#[cfg(test)]
mod tests {
    use tensor_tui_core::Check;

    use super::*;

    #[test]
    fn skipping_blocks_with_finite_scales_misses_no_nan_or_inf() {
        let mut state = 1_u32;
        let mut noise = std::iter::repeat_with(|| {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 24) as u8
        });
        for (type_id, block) in (0..64).filter_map(|id| Some((id, block_type(id)?))) {
            let tensor = Described {
                name: String::new(),
                shape: vec![block.block_size()],
                type_id,
                offset: 0,
            };
            for _ in 0..300 {
                let stored: Vec<u8> = noise.by_ref().take(block.type_size().unwrap()).collect();
                let entry =
                    open(&tensor, &Bytes::all(Arc::new(stored)), 0, ByteOrder::Little).unwrap();
                let values = entry.tensor().unwrap();
                let abnormal =
                    values.to_vec::<f32>().unwrap().iter().filter(|x| !x.is_finite()).count();
                assert_eq!(values.check(Check::Abnormal).unwrap().count(), abnormal, "{block}");
            }
        }
    }
}
