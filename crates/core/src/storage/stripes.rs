//! Arrays of records with many fields.
//!
//! Each field is a tensor, and reading it means a pass over all the records. So that pass keeps a
//! *stripe*, the same few bytes of every record, from which the next fields are then read.

use std::ops::Range;
use std::sync::Arc;

use super::cache::{Block, BlockCache, Budget};
use super::{Hints, Storage};
use crate::{Layout, Result};

const STRIPE_BYTES: usize = 16 << 20;
/// Room for two stripes on each side of a comparison.
const BUDGET: Budget = Budget { bytes: 4 * STRIPE_BYTES, fewest_blocks: 1 };
/// A stripe is kept in blocks that each span this much of the storage, so that one cell comes quickly.
const SPANNED_BYTES: usize = 8 << 20;
/// A stripe's width is a multiple of this, so that it cuts no aligned number.
const WIDEST_NUMBER: usize = 16;

/// The same bytes, for reading field by field. `records` are gapless, and each item is one record.
pub fn in_stripes(storage: Arc<dyn Storage>, records: &Layout) -> Arc<dyn Storage> {
    let (count, record_size) = (records.len(), records.item_size());
    let width = STRIPE_BYTES / count.max(1) / WIDEST_NUMBER * WIDEST_NUMBER;
    if count == 0 || width == 0 {
        return storage;
    }
    Arc::new(Stripes {
        storage,
        first_byte: records.offset(),
        count,
        record_size,
        width,
        records_in_block: SPANNED_BYTES.div_ceil(record_size),
        cache: BlockCache::within(BUDGET),
    })
}

struct Stripes {
    storage: Arc<dyn Storage>,
    first_byte: usize,
    count: usize,
    record_size: usize,
    /// Of every stripe but the last.
    width: usize,
    records_in_block: usize,
    cache: BlockCache,
}

impl Stripes {
    /// The bytes of a record that a stripe holds.
    fn bytes_of(&self, stripe: usize) -> Range<usize> {
        stripe * self.width..self.record_size.min((stripe + 1) * self.width)
    }

    /// The first record and the stripe, if the first axis steps through the records within one stripe.
    fn locate(&self, layout: &Layout) -> Option<(usize, usize)> {
        if layout.len() == 0 || layout.strides().first() != Some(&(self.record_size as isize)) {
            return None;
        }
        let span = layout.narrowed(0, 0..1).span();
        let start = span.start.checked_sub(self.first_byte)?;
        let (record, byte) = (start / self.record_size, start % self.record_size);
        let stripe = byte / self.width;
        let fits = byte + span.len() <= self.bytes_of(stripe).end
            && record + layout.shape()[0] <= self.count;
        fits.then_some((record, stripe))
    }

    fn block(&self, stripe: usize, nth: usize) -> Result<Block> {
        let read = || {
            let (bytes, first) = (self.bytes_of(stripe), nth * self.records_in_block);
            let shape = [self.records_in_block.min(self.count - first), bytes.len()];
            let start = self.first_byte + first * self.record_size + bytes.start;
            let layout = Layout::new(&shape, &[self.record_size as isize, 1], start, 1)?;
            let mut block = vec![0; layout.len()];
            self.storage.gather(&layout, &mut block).map(|()| block)
        };
        let blocks = self.count.div_ceil(self.records_in_block);
        self.cache.get_or_compute(stripe * blocks + nth, || Ok(()), read)
    }
}

impl Storage for Stripes {
    fn size(&self) -> usize {
        self.storage.size()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.storage.lend(range, visit)
    }

    fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        self.storage.copy(start, out)
    }

    fn gather(&self, layout: &Layout, mut out: &mut [u8]) -> Result<()> {
        let layout = layout.coalesced();
        let Some((mut record, stripe)) = self.locate(&layout) else {
            return self.storage.gather(&layout, out);
        };
        let (bytes, size) = (self.bytes_of(stripe), layout.item_size());
        let in_stripe = (layout.offset() - self.first_byte) % self.record_size - bytes.start;
        let (mut shape, mut strides) = (layout.shape().to_vec(), layout.strides().to_vec());
        strides[0] = bytes.len() as isize;
        let end = record + shape[0];
        while record < end {
            let block = self.block(stripe, record / self.records_in_block)?;
            let skipped = record % self.records_in_block;
            shape[0] = (self.records_in_block - skipped).min(end - record);
            let part = Layout::new(&shape, &strides, skipped * bytes.len() + in_stripe, size)?;
            part.copy_from_span(&block[part.span()], &Layout::packed(&shape, size), out);
            out = &mut out[part.len() * size..];
            record += shape[0];
        }
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        self.storage.preferred_loan()
    }

    fn hints(&self) -> Hints<'_> {
        self.storage.hints()
    }

    fn confirm(&self) -> Result<()> {
        self.storage.confirm()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_view_of_a_field_reads_as_it_does_without_stripes(
            offset in 0_usize..400,
            shape in (1_usize..12, 1_usize..4),
            inner_stride in -9_isize..9,
            size in 1_usize..6,
        ) {
            let bytes: Arc<dyn Storage> = Arc::new((0..1000).map(|at| (at % 251) as u8).collect::<Vec<_>>());
            let stripes = Stripes {
                storage: bytes.clone(),
                first_byte: 27,
                count: 17,
                record_size: 41,
                width: 16,
                records_in_block: 5,
                cache: BlockCache::new(),
            };
            let layout = Layout::new(&[shape.0, shape.1], &[41, inner_stride], 20 + offset, size).unwrap();
            let [mut ours, mut plain] = [0, 1].map(|fill| vec![fill; layout.len() * size]);
            stripes.gather(&layout, &mut ours).unwrap();
            bytes.gather(&layout, &mut plain).unwrap();
            prop_assert_eq!(ours, plain);
        }
    }
}
