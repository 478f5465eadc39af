//! Exact reduction of blocks of elements to one bin each.

use std::ops::{ControlFlow, Range};

use super::bin::{Bin, Measure, Segments, add_segments};
use super::envelope::Envelope;
use super::reals::{BATCH, Decoder, Reals, floor_of};
use super::{Fold, Ordered};
use crate::check::Matcher;
use crate::sampling::spread;
use crate::wire::arguments::Reduce;
use crate::wire::sum_to_at_most;
use crate::{Check, DType, Error, Layout, Result, Tensor};

/// The most bins that one reduction may have.
const MAX_BINS: usize = 1 << 20;

/// A tensor with each block of elements reduced to one [`Bin`]. Made by [`Tensor::reduce`].
#[derive(Debug, Clone)]
pub struct Reduced {
    /// Gives each bin's place in `bins` as its "offset".
    places: Layout,
    /// It grows with the scan, so that a large one is filled while other threads read.
    bins: Vec<Bin>,
    /// Stands for those that it lacks so far.
    empty: Bin,
    scanned: usize,
}

impl Reduced {
    /// The number of bins along each axis.
    pub fn shape(&self) -> &[usize] {
        self.places.shape()
    }

    /// The bin with this index.
    pub fn get(&self, index: &[usize]) -> Option<&Bin> {
        Some(self.at(self.places.offset_of(index).ok()?))
    }

    #[inline]
    fn at(&self, place: usize) -> &Bin {
        self.bins.get(place).unwrap_or(&self.empty)
    }

    /// Up to `most` bins from all over.
    pub fn sample(&self, most: usize) -> impl Iterator<Item = &Bin> {
        spread(self.places.len(), most).map(|place| self.at(place))
    }

    /// Every bin, in row-major order.
    pub fn bins(&self) -> impl Iterator<Item = &Bin> {
        let mut runs = Vec::new();
        self.places
            .coalesced()
            .for_each_run(|start, step, len| runs.push((start, step.unsigned_abs(), len)));
        runs.into_iter().flat_map(move |(start, step, len)| {
            (0..len).map(move |nth| self.at(start + nth * step))
        })
    }

    /// Visits some of [`Self::bins`], by their numbers there.
    pub fn for_each_in(&self, numbers: Range<usize>, mut visit: impl FnMut(&Bin)) {
        for block in self.places.coalesced().blocks(numbers) {
            block.for_each_run(|start, step, len| {
                (0..len).for_each(|nth| visit(self.at(start + nth * step.unsigned_abs())));
            });
        }
    }

    /// Under [`Measure::Largest`], makes each bin's value its largest by sign.
    pub fn keep_highest(&mut self) {
        self.bins.iter_mut().for_each(Bin::forget_smallest);
    }

    /// How many elements have been looked at: all, except while it is being made.
    pub fn scanned(&self) -> usize {
        self.scanned
    }
}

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
        bin_counts(self.shape(), block)?;
        let order = self.layout().axes_by_stride();
        let tensor = self.permute(&order)?;
        let block: Vec<_> = order.iter().map(|axis| block[*axis]).collect();
        let mut inverse: Vec<_> = (0..order.len()).collect();
        inverse.sort_by_key(|place| order[*place]);
        let places = Layout::packed(&bin_counts(tensor.shape(), &block)?, 1).permuted(&inverse)?;

        let (count, empty) = (places.len(), Bin::new(measure));
        let mut reduced = Reduced { bins: Vec::with_capacity(count), empty, places, scanned: 0 };
        let fold = Reduce { block, measure, check: check.clone() };
        tensor.in_order_of_neighbours().scan(&fold, |positions, (start, bins)| {
            let all = &mut reduced.bins;
            all.resize(all.len().max(start.min(count)), empty);
            let known =
                all.iter_mut().skip(start).zip(&bins).map(|(bin, more)| bin.merge(more)).count();
            all.extend(bins[known..].iter().take(count - all.len()));
            reduced.scanned = positions.end;
            progress(&reduced)
        })?;
        Ok(reduced)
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

/// Each axis's length and block, with neighbours joined where that changes no bin.
struct Axes(Vec<(usize, usize)>);

impl Axes {
    fn new(shape: &[usize], block: &[usize]) -> Self {
        let mut axes = vec![(1, 1)];
        for (&len, &block) in shape.iter().zip(block) {
            match axes.last_mut() {
                Some(outer) if block >= len => *outer = (outer.0 * len, outer.1 * len),
                Some(outer) if outer.0 == 1 || (outer.1 == 1 && len % block == 0) => {
                    *outer = (outer.0 * len, block)
                }
                _ => axes.push((len, block.min(len))),
            }
        }
        Self(axes)
    }

    fn bin_at(&self, mut position: usize) -> usize {
        let mut bin = 0;
        let mut stride = 1;
        for &(len, block) in self.0.iter().rev() {
            bin += position % len / block * stride;
            position /= len;
            stride *= len.div_ceil(block);
        }
        bin
    }

    /// A range that holds the bin of each position in these blocks.
    fn bins_touched(&self, blocks: &[Layout]) -> Range<usize> {
        let blocks = blocks.iter().map(Layout::span);
        let ends = blocks.map(|span| self.bin_at(span.start)..self.bin_at(span.end - 1) + 1);
        ends.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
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
        let (tensor, dtype) = (&ordered.source, ordered.source.dtype());
        bin_counts(tensor.shape(), &self.block)?;
        let axes = Axes::new(tensor.shape(), &self.block);
        let (row_len, block) = axes.0[axes.0.len() - 1];
        let touched = axes.bins_touched(&ordered.blocks_of_neighbours(positions.clone()));
        let mut bins = vec![Bin::new(self.measure); touched.len()];
        let matcher = Matcher::new(&self.check, tensor)?;
        let mut decoder = Decoder::default();
        let rows = axes.0.iter().nth_back(1).map_or(1, |axis| axis.1);
        let mut envelope = if self.measure == Measure::Largest {
            Envelope::new(row_len, [rows, block])
        } else {
            None
        };
        // A bin notes any NaN or Inf by itself, so for this check the values need no second look.
        let are_hits_noted = self.check == Check::Abnormal
            && dtype.widens_to(DType::Float64)
            && !tensor.has_missing();

        ordered.stream_neighbours(positions, BATCH, |start, bytes| {
            let reals = decoder.decode_masking(tensor, bytes);
            // Asked only after the first row has brought the batch into the cache.
            let mut has_hits = None;
            let mut at = 0;
            let len = bytes.len() / dtype.size();
            while at < len {
                let column = (start + at) % row_len;
                let row = at..len.min(at + row_len - column);
                let segments = Segments { first: block - column % block, rest: block };
                let place = axes.bin_at(start + at);
                let first = place - touched.start;
                match (&mut envelope, &reals) {
                    (Some(envelope), Reals::Singles(values)) => {
                        let bins = (touched.start, &mut bins[..]);
                        envelope.take(&values[row.clone()], floor_of(tensor), [column, place], bins)
                    }
                    (None, Reals::Singles(values)) => add_segments(
                        &values[row.clone()],
                        floor_of(tensor),
                        segments,
                        &mut bins[first..],
                    ),
                    (_, Reals::Doubles(values)) => add_segments(
                        &values[row.clone()],
                        floor_of(tensor),
                        segments,
                        &mut bins[first..],
                    ),
                }
                let has_hits =
                    !are_hits_noted && *has_hits.get_or_insert_with(|| matcher.count(bytes) > 0);
                for (bin, segment) in
                    bins[first..].iter_mut().zip(segments.of(row.clone())).take_while(|_| has_hits)
                {
                    bin.look_for_hit(|| {
                        matcher
                            .count(&bytes[segment.start * dtype.size()..segment.end * dtype.size()])
                            > 0
                    });
                }
                at = row.end;
            }
        })?;
        if let Some(envelope) = &mut envelope {
            envelope.flush(touched.start, &mut bins);
        }
        if are_hits_noted {
            for bin in bins.iter_mut().filter(|bin| bin.has_abnormal()) {
                bin.look_for_hit(|| true);
            }
        }
        matcher.confirm().map(|()| (touched.start, bins))
    }

    fn join(
        &self,
        _: &Ordered<'_>,
        (start, bins): &mut Self::Part,
        (next_start, next): Self::Part,
    ) {
        let earlier = start.saturating_sub(next_start);
        bins.splice(0..0, vec![Bin::new(self.measure); earlier]);
        *start -= earlier;
        let skipped = next_start - *start;
        bins.resize(bins.len().max(skipped + next.len()), Bin::new(self.measure));
        bins[skipped..].iter_mut().zip(next).for_each(|(bin, more)| bin.merge(&more));
    }
}
