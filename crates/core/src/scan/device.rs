//! Scans that run where the bytes are.

use std::ops::Range;

use super::moments::Moments;
use super::summary::{Record, Summary};
use super::tally::Counts;
use super::{CHUNK, Ordered};
use crate::check::Matcher;
use crate::storage::scanner::{Run, Scanner, Tallied};
use crate::value::decode_scalar;
use crate::{ByteOrder, DType, Result};

/// The most elements in one request.
pub const LONGEST_RUN: usize = 1 << 30;

impl Ordered<'_> {
    fn on_device(&self, positions: &Range<usize>) -> Option<(&dyn Scanner, Run)> {
        let tensor = &self.tensor;
        let dtype = self.tensor.dtype();
        let hints = tensor.helpers();
        let scanner = hints.scanner?;
        let run = Run {
            start: hints.start + tensor.layout().offset() + positions.start * dtype.size(),
            len: positions.len(),
            dtype,
        };
        let is_plain = tensor.layout().is_row_major()
            && tensor.byte_order() == ByteOrder::NATIVE
            && dtype.complex_part().is_none();
        (is_plain && (1..=LONGEST_RUN).contains(&run.len)).then_some((scanner, run))
    }

    pub(super) fn count_on_device(
        &self,
        matcher: &Matcher,
        positions: Range<usize>,
    ) -> Result<Option<Vec<u32>>> {
        if !positions.start.is_multiple_of(CHUNK) {
            return Ok(None);
        }
        match self.on_device(&positions).zip(matcher.word_ranges()) {
            Some(((scanner, run), (mask, ranges))) => scanner.count(run, mask, ranges),
            None => Ok(None),
        }
    }

    pub(super) fn summarise_on_device(&self, positions: Range<usize>) -> Result<Option<Summary>> {
        let Some((scanner, run)) = self.on_device(&positions) else { return Ok(None) };
        let Some(tallies) = scanner.tally(run, self.walk.ranks(), positions.start)? else {
            return Ok(None);
        };
        let mut summary = Summary::default();
        for tallied in tallies {
            let Some(part) = tallied.summary(run.dtype, &positions) else { return Ok(None) };
            summary.merge(part, run.dtype, &self.walk);
        }
        Ok(Some(summary))
    }
}

impl Tallied {
    /// `None` if its squares may have overflowed or vanished, which only the host guards against.
    fn summary(&self, dtype: DType, positions: &Range<usize>) -> Option<Summary> {
        let [nan, pos_inf, neg_inf, zero, finite] =
            [self.nan, self.pos_inf, self.neg_inf, self.zero, self.finite]
                .map(|count| count as usize);
        let counts = Counts { nan, pos_inf, neg_inf, zero };
        if finite == 0 {
            return Some(Summary { counts, ..Summary::default() });
        }
        let [min, max] = [0, 1].map(|end| {
            Record::new(
                &self.extremes[end].to_le_bytes(),
                positions.start + self.places[end] as usize,
            )
        });
        let largest = min.value(dtype).to_f64()?.abs().max(max.value(dtype).to_f64()?.abs());
        let origin = decode_scalar(dtype, &self.origin.to_le_bytes()[..dtype.size()]);
        let near = origin.to_f64()?;
        let lost = origin.to_int().map_or(0.0, |exact| (exact - near as i128) as f64);
        let real =
            Moments::new(finite, near, self.shift + lost, (self.squares / finite as f64).sqrt());
        (largest == 0.0 || (1e-130..1e130).contains(&largest)).then(|| Summary {
            counts,
            min: Some(min),
            max: Some(max),
            real,
            ..Summary::default()
        })
    }
}
