//! The bins of one piece of a reduction, while its values are added.

use std::ops::Range;

use super::Ordered;
use super::bin::{Accumulator, Measure};
use super::bin_axes::Axes;
use super::envelope::Envelope;
use super::reals::{Reals, floor_of};
use super::segments::{Segments, add_segments};
use super::slabs::Slabs;
use crate::check::Matcher;
use crate::wire::arguments::Reduce;
use crate::{Check, DType, Result, Tensor};

pub(super) struct Filling<'a, B> {
    tensor: &'a Tensor<'a>,
    axes: Axes,
    bins: Vec<B>,
    /// The place of `bins[0]` among all the bins of the reduction.
    start: usize,
    /// What [`floor_of`] gives for each type of decoded value.
    single_floor: f32,
    double_floor: f64,
    matcher: Matcher,
    /// A bin notes any NaN or Inf by itself, so for that check the values need no second look.
    are_hits_noted: bool,
    /// At most one of these two shortcuts is taken.
    slabs: Option<Slabs>,
    envelope: Option<Envelope>,
}

impl<'a, B: Accumulator> Filling<'a, B> {
    pub fn new(fold: &Reduce, ordered: &'a Ordered<'a>, positions: Range<usize>) -> Result<Self> {
        let tensor = &ordered.source;
        let axes = Axes::new(tensor.shape(), &fold.block);
        let touched = axes.bins_touched(&ordered.blocks_of_neighbours(positions)).unwrap_or(0..0);
        let slabs = Slabs::new(&axes);
        let envelope = if fold.measure == Measure::Largest && slabs.is_none() {
            let (row_len, block) = axes.last();
            let rows = axes.0.iter().nth_back(1).map_or(1, |axis| axis.1);
            Envelope::new(row_len, [rows, block], !B::HAS_BOTH_EXTREMES)
        } else {
            None
        };
        Ok(Self {
            tensor,
            axes,
            bins: vec![B::empty(fold.measure); touched.len()],
            start: touched.start,
            single_floor: floor_of(tensor),
            double_floor: floor_of(tensor),
            matcher: Matcher::new(&fold.check, tensor)?,
            are_hits_noted: fold.check == Check::Abnormal
                && tensor.dtype().widens_to(DType::Float64)
                && !tensor.has_missing(),
            slabs,
            envelope,
        })
    }

    /// Takes the neighbours from `position` on, as their bytes and as their values.
    pub fn add(&mut self, position: usize, bytes: &[u8], values: &Reals<'_>) {
        let size = self.tensor.dtype().size();
        let len = bytes.len() / size;
        let (row_len, block) = self.axes.last();
        let has_hits = !self.are_hits_noted && self.matcher.count(bytes) > 0;
        let mut at = 0;
        while at < len {
            let place = self.axes.bin_at(position + at);
            let in_slabs = if has_hits { 0 } else { self.add_slabs(values, at, position, place) };
            if in_slabs > 0 {
                at += in_slabs;
                continue;
            }
            let column = (position + at) % row_len;
            let row = at..len.min(at + row_len - column);
            let segments = Segments { first: block - column % block, rest: block };
            self.add_row(values, row.clone(), segments, [column, place]);
            if has_hits {
                let bins = &mut self.bins[place - self.start..];
                for (bin, cells) in bins.iter_mut().zip(segments.of(row.clone())) {
                    bin.look_for_hit(|| {
                        self.matcher.count(&bytes[cells.start * size..cells.end * size]) > 0
                    });
                }
            }
            at = row.end;
        }
    }

    /// Returns how many of the values from `at` on it has added.
    fn add_slabs(&mut self, values: &Reals<'_>, at: usize, position: usize, place: usize) -> usize {
        let Some(slabs) = &self.slabs else { return 0 };
        let bins = &mut self.bins[place - self.start..];
        match values {
            Reals::Singles(values) => {
                slabs.add(&values[at..], self.single_floor, position + at, bins)
            }
            Reals::Doubles(values) => {
                slabs.add(&values[at..], self.double_floor, position + at, bins)
            }
        }
    }

    fn add_row(
        &mut self,
        values: &Reals<'_>,
        row: Range<usize>,
        segments: Segments,
        [column, place]: [usize; 2],
    ) {
        let first = place - self.start;
        match (&mut self.envelope, values) {
            (Some(envelope), Reals::Singles(values)) => {
                let bins = (self.start, &mut self.bins[..]);
                envelope.take(&values[row], self.single_floor, [column, place], bins)
            }
            (None, Reals::Singles(values)) => {
                add_segments(&values[row], self.single_floor, segments, &mut self.bins[first..])
            }
            (_, Reals::Doubles(values)) => {
                add_segments(&values[row], self.double_floor, segments, &mut self.bins[first..])
            }
        }
    }

    /// The place of the first bin, and the bins.
    pub fn finish(mut self) -> Result<(usize, Vec<B>)> {
        if let Some(envelope) = &mut self.envelope {
            envelope.flush(self.start, &mut self.bins);
        }
        if self.are_hits_noted {
            self.bins.iter_mut().for_each(B::take_abnormal_for_hit);
        }
        self.matcher.confirm().map(|()| (self.start, self.bins))
    }
}
