//! GGUF, whose block types are dequantised as they are read.

mod block;
mod header;
mod nibbles;
mod q4_k;

use std::sync::Arc;

use anamnesis::{F32Out, GgufType, dequantize_gguf};
use tensor_tui_core::internal::compare::Quantisation;
use tensor_tui_core::{ByteOrder, DType, Layout};

use super::bytes::{Blocks, Bytes};
use super::{Contents, Entry};
use crate::read::fault::Fault;
use block::{block_type, block_type_and_bits, has_doubtful_byte_order, scales_of, swap_fields};
pub(super) use header::vocabulary;
use header::{Described, Header};

pub(super) fn read(bytes: &Bytes) -> Result<Contents, Fault> {
    let Header { order, metadata, tensors, data_start } = Header::read(bytes)?;
    let entry = |tensor: Described| {
        let start = data_start.saturating_add(tensor.offset);
        open(&tensor, bytes, start, order).unwrap_or_else(|why| {
            let dtype = plain_type(tensor.type_id).map(|dtype| dtype.to_string());
            let dtype = dtype.or(block_type(tensor.type_id).map(|block| block.to_string()));
            let dtype = dtype.unwrap_or_else(|| format!("type {}", tensor.type_id));
            Entry::missing(tensor.name, dtype, tensor.shape, why.into())
        })
    };
    Ok(Contents {
        entries: tensors.into_iter().map(entry).collect(),
        metadata,
        ..Contents::default()
    })
}

fn open(tensor: &Described, bytes: &Bytes, start: usize, order: ByteOrder) -> Result<Entry, Fault> {
    let dtype = plain_type(tensor.type_id);
    let layout = Layout::row_major(&tensor.shape, dtype.map_or(4, DType::size))?;
    if let Some(dtype) = dtype {
        return Ok(Entry::new(
            &tensor.name,
            bytes.part(start, layout.span().end)?.tensor(dtype, order, Ok(layout))?,
        ));
    }
    let unknown = || {
        let id = tensor.type_id;
        Fault::Unsupported(format!(
            "its type {id} is not known; a fork of llama.cpp may have written it"
        ))
    };
    let (block, bits) = block_type_and_bits(tensor.type_id).ok_or_else(unknown)?;
    let block_len = block.block_size();
    let stored_size = block.type_size().ok_or_else(unknown)?;
    if !tensor.shape.last().unwrap_or(&1).is_multiple_of(block_len) {
        return Err(Fault::Damaged(format!("its rows are not whole blocks of {block_len}")));
    }
    let scales = if order == ByteOrder::Little { scales_of(block, stored_size) } else { None };
    let stored = bytes.part(start, layout.span().end / 4 / block_len * stored_size)?;
    let decode = move |bytes: &[u8]| {
        let mut bytes = std::borrow::Cow::Borrowed(bytes);
        if order == ByteOrder::Big {
            bytes.to_mut().chunks_mut(stored_size).for_each(|bytes| swap_fields(block, bytes));
        }
        dequantize_gguf::<F32Out>(&bytes, block, bytes.len() / stored_size * block_len)
            .map_err(|error| Fault::Damaged(error.to_string()))
    };
    let stored_bytes = stored.len();
    let values = Bytes::all(Arc::new(Blocks {
        stored,
        stored_size,
        decoded_size: 4 * block_len,
        decode,
        scales,
        outline: match (block, order) {
            (GgufType::Q4_K, ByteOrder::Little) => Some(q4_k::outline),
            _ => None,
        },
    }));
    let mut entry =
        Entry::new(&tensor.name, values.tensor(DType::Float32, ByteOrder::Little, Ok(layout))?);
    if order == ByteOrder::Big && has_doubtful_byte_order(block) {
        entry.add_note("the layout of its big-endian blocks is a guess: the format leaves it open");
    }
    let quantisation = Quantisation { name: block.to_string(), bits, block_len };
    Ok(entry.stored_as(quantisation, stored_bytes))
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

#[cfg(test)]
mod tests {
    use anamnesis::GgufType::*;
    use tensor_tui_core::{Check, Tensor};

    use super::*;

    /// Some blocks of seeded noise for each type.
    fn noisy_blocks(count: usize) -> impl Iterator<Item = (u64, GgufType, Vec<u8>)> {
        let mut state = 1_u32;
        let mut noise = std::iter::repeat_with(move || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 24) as u8
        });
        let types = (0..64).filter_map(|id| Some((id, block_type(id)?)));
        types.flat_map(move |row| vec![row; count]).map(move |(id, block)| {
            (id, block, noise.by_ref().take(block.type_size().unwrap()).collect())
        })
    }

    fn opened(type_id: u64, stored: Vec<u8>, order: ByteOrder) -> Entry {
        let shape = vec![block_type(type_id).unwrap().block_size()];
        let tensor = Described { name: String::new(), shape, type_id, offset: 0 };
        open(&tensor, &Bytes::all(Arc::new(stored)), 0, order).unwrap()
    }

    #[test]
    fn skipping_blocks_with_finite_scales_misses_no_nan_or_inf() {
        for (id, block, stored) in noisy_blocks(300) {
            let entry = opened(id, stored, ByteOrder::Little);
            let values = entry.tensor().unwrap();
            let abnormal =
                values.to_vec::<f32>().unwrap().iter().filter(|x| !x.is_finite()).count();
            assert_eq!(values.check(Check::Abnormal).unwrap().count(), abnormal, "{block}");
        }
    }

    #[test]
    fn sums_of_q4_k_codes_equal_those_of_the_decoded_values() {
        // Two pairs of scales whose values are exact, and one whose values are rounded.
        for scales in [[0.01, 0.01], [-3e-4, 2e-3], [1e-3, 7.0]] {
            let head = scales.map(|scale| half::f16::from_f32(scale).to_le_bytes()).concat();
            let blocks = noisy_blocks(1000).filter(|(_, block, _)| *block == Q4_K);
            let stored: Vec<_> =
                blocks.flat_map(|(.., bytes)| [&head, &bytes[4..]].concat()).collect();
            assert_eq!(q4_k::outline(&stored).is_some(), scales[1] < 1.0);

            let tensor =
                Described { name: String::new(), shape: vec![1000, 256], type_id: 12, offset: 0 };
            let entry = open(&tensor, &Bytes::all(Arc::new(stored)), 0, ByteOrder::Little).unwrap();
            for rows in [":", "3:", "1:, 1:"] {
                let lazy = entry.tensor().unwrap().slice(&rows.parse().unwrap()).unwrap();
                let decoded =
                    Tensor::from_vec(lazy.to_vec::<f32>().unwrap(), lazy.shape()).unwrap();
                let [ours, plain] = [lazy, decoded].map(|tensor| tensor.stats().unwrap());
                assert_eq!((ours.zero, &ours.min, &ours.max), (plain.zero, &plain.min, &plain.max));
                let means =
                    [&ours, &plain].map(|stats| stats.mean.as_ref().and_then(|mean| mean.to_f64()));
                for [ours, plain] in [means, [ours.std, plain.std]] {
                    assert!((ours.unwrap() / plain.unwrap() - 1.0).abs() < 1e-12);
                }
            }
        }
    }

    /// The count and width of each field of a block, in order.
    fn declared_fields(block: GgufType) -> Vec<(usize, usize)> {
        let size = block.type_size().unwrap();
        match block {
            MXFP4 | NVFP4 | IQ1_M => vec![(size, 1)],
            Q4_1 | Q5_1 | Q8_1 | Q4_K | Q5_K => vec![(2, 2), (size - 4, 1)],
            Q2_K => vec![(16, 1), (64, 1), (2, 2)],
            Q3_K | Q6_K | TQ1_0 | TQ2_0 => vec![(size - 2, 1), (1, 2)],
            Q8_K => vec![(1, 4), (256, 1), (16, 2)],
            IQ2_XXS => vec![(1, 2), (32, 2)],
            IQ2_XS => vec![(1, 2), (32, 2), (8, 1)],
            IQ1_S => vec![(1, 2), (32, 1), (8, 2)],
            IQ4_XS => vec![(1, 2), (1, 2), (4, 1), (128, 1)],
            _ => vec![(1, 2), (size - 2, 1)],
        }
    }

    #[test]
    fn every_block_type_reads_the_same_in_either_byte_order() {
        for (id, block, little) in noisy_blocks(4) {
            let mut big = Vec::new();
            let mut rest = &little[..];
            for width in
                declared_fields(block).into_iter().flat_map(|(count, width)| vec![width; count])
            {
                big.extend(rest.split_off(..width).unwrap().iter().rev());
            }
            let [little, big] = [(little.clone(), ByteOrder::Little), (big, ByteOrder::Big)]
                .map(|(stored, order)| opened(id, stored, order));
            let bits =
                |entry: &Entry| entry.tensor().unwrap().read_bytes(0..block.block_size()).unwrap();
            assert_eq!(bits(&little), bits(&big), "{block}");
        }
    }
}
