//! Exact reduction of blocks of elements to one bin each.

use std::ops::{ControlFlow, Range};

use super::bin::{Accumulator, Bin, Brief, Measure};
use super::filling::Filling;
use super::reals::{BATCH, Decoder};
use super::{Fold, Ordered, Reduced};
use crate::layout::inverse;
use crate::wire::arguments::Reduce;
use crate::wire::sum_to_at_most;
use crate::{Check, Error, Layout, Result, Tensor};

/// The most bins that one reduction may have.
const MAX_BINS: usize = 1 << 20;

impl Tensor<'_> {
    /// Reduces each block of `block` elements, reading every one. Blocks at the far ends may be
    /// smaller. Each bin also notes whether it holds a hit of `check`.
    ///
    /// `progress` sees the result so far after every few megabytes, and can cancel the work.
    ///
    /// ```
    /// # use std::ops::ControlFlow::Continue;
    /// # use tensor_tui_core::internal::{Measure};
    /// # use tensor_tui_core::{Check, Tensor};
    /// let tensor = Tensor::from_slice(&[1.0, -7.0, 2.0, f32::NAN], &[4])?;
    /// let halves = tensor.reduce(&[2], Measure::Largest, &Check::Nan, |_| Continue(()))?;
    /// let bins: Vec<_> = halves.bins().map(|bin| (bin.value(), bin.has_nan())).collect();
    /// assert_eq!(bins, [(Some(-7.0), false), (Some(2.0), true)]);
    /// # Ok::<(), tensor_tui_core::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn reduce(
        &self,
        block: &[usize],
        measure: Measure,
        check: &Check,
        mut progress: impl FnMut(&Reduced) -> ControlFlow<()>,
    ) -> Result<Reduced> {
        let (ordered, fold, places) = self.plan_reduction(block, measure, check)?;
        let mut reduced = Reduced::new(places, Bin::empty(measure));
        ordered.scan(&fold, |positions, part| {
            take_part(&mut reduced, positions, part);
            progress(&reduced)
        })?;
        Ok(reduced)
    }

    /// As [`Self::reduce`], but with only the [`Brief`] of each bin. Fresh memory for a million
    /// whole bins takes as long as a scan of 200 MiB.
    ///
    /// `takes_highest` does what [`Reduced::keep_highest`] does.
    #[doc(hidden)]
    pub fn reduce_briefly(
        &self,
        block: &[usize],
        (measure, takes_highest): (Measure, bool),
        check: &Check,
        mut proceed: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Reduced<Brief>> {
        // The protocol carries only whole bins.
        if measure != Measure::Largest || takes_highest || self.is_remote() {
            let mut whole = self.reduce(block, measure, check, |_| proceed())?;
            if takes_highest {
                whole.keep_highest();
            }
            return Ok(whole.into_briefs());
        }
        let (ordered, fold, places) = self.plan_reduction(block, measure, check)?;
        let mut reduced = Reduced::new(places, Brief::empty(measure));
        let fill = |positions| fold.fill(&ordered, positions);
        ordered.scan_here(fill, |positions, part| {
            take_part(&mut reduced, positions, part);
            proceed()
        })?;
        Ok(reduced)
    }

    /// The tensor as it is scanned, the fold for that order of axes, and where each bin is kept.
    fn plan_reduction(
        &self,
        block: &[usize],
        measure: Measure,
        check: &Check,
    ) -> Result<(Ordered<'_>, Reduce, Layout)> {
        bin_counts(self.shape(), block)?;
        let order = self.layout().axes_by_stride();
        let tensor = self.permute(&order)?;
        let block: Vec<_> = order.iter().map(|axis| block[*axis]).collect();
        let counts = bin_counts(tensor.shape(), &block)?;
        let places = Layout::packed(&counts, 1).permuted(&inverse(&order))?;
        Ok((
            tensor.in_order_of_neighbours(),
            Reduce { block, measure, check: check.clone() },
            places,
        ))
    }
}

fn bin_counts(shape: &[usize], block: &[usize]) -> Result<Vec<usize>> {
    let unfit =
        || Error::Shape(format!("shape {shape:?} cannot be reduced in blocks of {block:?}"));
    if block.len() != shape.len() || block.contains(&0) {
        return Err(unfit());
    }
    let counts: Vec<_> = shape.iter().zip(block).map(|(len, block)| len.div_ceil(*block)).collect();
    (counts.iter().product::<usize>() <= MAX_BINS).then_some(counts).ok_or_else(unfit)
}

/// Adds the bins of the next piece. The first of them may hold values of earlier pieces too.
fn take_part<B: Accumulator>(
    reduced: &mut Reduced<B>,
    positions: Range<usize>,
    (start, bins): (usize, Vec<B>),
) {
    let count = reduced.places.len();
    let all = &mut reduced.bins;
    all.resize(all.len().max(start.min(count)), reduced.empty);
    let known = all.iter_mut().skip(start).zip(&bins).map(|(bin, more)| bin.merge(more)).count();
    let new = (bins.len() - known).min(count - all.len());
    all.extend_from_slice(&bins[known..][..new]);
    reduced.scanned = positions.end;
}

impl Reduce {
    /// The bins of these positions, and the place of the first.
    fn fill<B: Accumulator>(
        &self,
        ordered: &Ordered<'_>,
        positions: Range<usize>,
    ) -> Result<(usize, Vec<B>)> {
        let tensor = &ordered.source;
        bin_counts(tensor.shape(), &self.block)?;
        let mut filling = Filling::new(self, ordered, positions.clone())?;
        let mut decoder = Decoder::default();
        ordered.stream_neighbours(positions, BATCH, |position, bytes| {
            filling.add(position, bytes, &decoder.decode_masking(tensor, bytes));
        })?;
        filling.finish()
    }
}

impl Fold for Reduce {
    const NAME: &'static str = "reduce";
    /// A run of bins, and the place of the first.
    type Part = (usize, Vec<Bin>);

    fn check(&self) -> Option<&Check> {
        Some(&self.check)
    }

    fn allows(_: &Range<usize>, (start, bins): &Self::Part) -> bool {
        sum_to_at_most([*start, bins.len()], MAX_BINS)
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Self::Part> {
        self.fill(ordered, positions)
    }

    fn join(
        &self,
        _: &Ordered<'_>,
        (start, bins): &mut Self::Part,
        (next_start, next): Self::Part,
    ) {
        let earlier = start.saturating_sub(next_start);
        bins.splice(0..0, vec![Bin::empty(self.measure); earlier]);
        *start -= earlier;
        let skipped = next_start - *start;
        bins.resize(bins.len().max(skipped + next.len()), Bin::empty(self.measure));
        bins[skipped..].iter_mut().zip(next).for_each(|(bin, more)| bin.merge(&more));
    }
}
