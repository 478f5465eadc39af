//! The result of a reduction.

use std::borrow::Cow;
use std::ops::Range;

use super::{Bin, Brief};
use crate::Layout;
use crate::sampling::spread;

/// A tensor with each block of elements reduced to one bin. Made by [`Tensor::reduce`](crate::Tensor::reduce).
#[derive(Debug, Clone)]
pub struct Reduced<B = Bin> {
    /// Gives each bin's place in `bins` as its "offset".
    pub(super) places: Layout,
    /// It grows with the scan, so that a large one is filled while other threads read.
    pub(super) bins: Vec<B>,
    /// Stands for the bins that the scan has not reached.
    pub(super) empty: B,
    pub(super) scanned: usize,
}

impl<B> Reduced<B> {
    pub(super) fn new(places: Layout, empty: B) -> Self {
        Self { bins: Vec::with_capacity(places.len()), places, empty, scanned: 0 }
    }

    /// The number of bins along each axis.
    pub fn shape(&self) -> &[usize] {
        self.places.shape()
    }

    /// The bin with this index.
    pub fn get(&self, index: &[usize]) -> Option<&B> {
        Some(self.at(self.places.offset_of(index).ok()?))
    }

    #[inline]
    fn at(&self, place: usize) -> &B {
        self.bins.get(place).unwrap_or(&self.empty)
    }

    /// Up to `most` bins from all over.
    pub fn sample(&self, most: usize) -> impl Iterator<Item = &B> {
        // Working out the places first lets the processor wait for many cache misses at once.
        let places: Vec<_> = spread(self.places.len(), most).collect();
        places.into_iter().map(|place| self.at(place))
    }

    /// The bins that the scan has reached, in the order in which they are quickest to read.
    pub fn as_stored(&self) -> &[B] {
        &self.bins
    }

    /// Every bin, in row-major order.
    pub fn bins(&self) -> impl Iterator<Item = &B> {
        self.runs(0..self.places.len()).into_iter().flat_map(move |(start, step, len)| {
            (0..len).map(move |nth| self.at(start + nth * step))
        })
    }

    /// Some of [`Self::bins`], by their numbers there.
    pub fn range(&self, numbers: Range<usize>) -> Cow<'_, [B]>
    where
        B: Copy,
    {
        if let (true, Some(stored)) = (self.places.is_row_major(), self.bins.get(numbers.clone())) {
            return stored.into();
        }
        let mut bins = Vec::with_capacity(numbers.len());
        for (start, step, len) in self.runs(numbers) {
            bins.extend((0..len).map(|nth| *self.at(start + nth * step)));
        }
        bins.into()
    }

    /// The first place, the step and the length of each run of these bins.
    fn runs(&self, numbers: Range<usize>) -> Vec<(usize, usize, usize)> {
        let mut runs = Vec::new();
        for block in self.places.coalesced().blocks(numbers) {
            block.for_each_run(|start, step, len| runs.push((start, step.unsigned_abs(), len)));
        }
        runs
    }

    /// How many elements have been looked at: all, except while it is being made.
    pub fn scanned(&self) -> usize {
        self.scanned
    }
}

impl Reduced {
    /// Under [`Measure::Largest`](super::Measure), makes each bin's value its largest by sign.
    pub fn keep_highest(&mut self) {
        self.bins.iter_mut().for_each(Bin::keep_highest);
    }

    pub(super) fn into_briefs(self) -> Reduced<Brief> {
        let Self { places, bins, empty, scanned } = self;
        let bins = bins.into_iter().map(Brief::from).collect();
        Reduced { places, bins, empty: empty.into(), scanned }
    }
}
