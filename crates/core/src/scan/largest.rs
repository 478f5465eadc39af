use std::ops::{ControlFlow, Range};

use super::reals::{BATCH, Decoder, Reals, floor_of};
use super::tally::Float;
use super::{Fold, Ordered};
use crate::wire::arguments::Largest;
use crate::{Result, Tensor};

const MAX_KEPT: usize = 1000;

impl Tensor<'_> {
    /// The indices of up to `count` values of the largest magnitude, largest first, and at most
    /// 1,000. NaN, Inf and the dtype's [mask value](crate::DType::mask_value) are passed over.
    ///
    /// `progress` gets the number of elements scanned, and can cancel the work.
    #[doc(hidden)]
    pub fn largest(
        &self,
        count: usize,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Vec<usize>>> {
        let fold = Largest { count };
        let ordered = self.in_scan_order();
        let mut kept = Vec::new();
        ordered.scan(&fold, |positions, part| {
            fold.join(&ordered, &mut kept, part);
            progress(positions.end)
        })?;
        Ok(kept.into_iter().map(|(_, position)| ordered.walk.index_at(position)).collect())
    }
}

/// Magnitudes and positions, largest first, and the earliest among equals.
type Kept = Vec<(f64, usize)>;

impl Largest {
    fn trim(&self, kept: &mut Kept) {
        kept.sort_by(|a, b| b.0.total_cmp(&a.0));
        kept.truncate(self.count.min(MAX_KEPT));
    }

    fn add<T: Float>(&self, kept: &mut Kept, start: usize, values: &[T], floor: T) {
        let cutoff = kept.get(self.count.clamp(1, MAX_KEPT) - 1).map_or(-1.0, |last| last.0);
        let (above, below) = (T::narrow(cutoff), T::narrow(-cutoff));
        let beats = |x: T| ((x > above) | (x < below)) & (x > floor) & (x < T::INF);
        if values.iter().fold(false, |any, x| any | beats(*x)) {
            let better = values.iter().zip(start..).filter(|(x, _)| beats(**x));
            kept.extend(better.map(|(&x, position)| (x.into().abs(), position)));
            self.trim(kept);
        }
    }
}

impl Fold for Largest {
    const NAME: &'static str = "largest";
    type Part = Kept;

    fn allows(positions: &Range<usize>, part: &Kept) -> bool {
        part.iter().all(|kept| positions.contains(&kept.1))
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Kept> {
        let tensor = &ordered.tensor;
        let mut decoder = Decoder::default();
        let mut kept = Vec::new();
        tensor.stream(positions, BATCH, |start, bytes| {
            match decoder.decode_masking(tensor, bytes) {
                Reals::Singles(values) => self.add(&mut kept, start, values, floor_of(tensor)),
                Reals::Doubles(values) => self.add(&mut kept, start, values, floor_of(tensor)),
            }
        })?;
        Ok(kept)
    }

    fn join(&self, _: &Ordered<'_>, part: &mut Kept, next: Kept) {
        part.extend(next);
        self.trim(part);
    }
}
