use std::ops::Range;

use tensor_tui_core::internal::{Bin, Measure, Reduced};
use tensor_tui_core::{Check, Result};

use super::{Lane, Query, Reporter, Search, proceed};
use crate::colour::Spread;

/// A range of indices along every axis.
pub type Window = Vec<Range<usize>>;

pub fn volume(window: &Window) -> usize {
    window.iter().map(Range::len).product()
}

/// An exact reduction of a window. It knows nothing of colours, so changing them rescans nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    pub search: Search,
    pub window: Window,
    pub block: Vec<usize>,
    pub measure: Measure,
}

pub struct Painted {
    pub bins: Reduced,
    pub spread: Spread,
    /// The search's mask, reduced alike.
    mask: Option<Reduced>,
}

impl Picture {
    /// Of the bin that holds the element at `index`, if the window does.
    pub fn place_of(&self, index: &[usize]) -> Option<Vec<usize>> {
        let place = |((window, block), at): ((&Range<usize>, &usize), &usize)| {
            window.contains(at).then(|| (at - window.start) / block)
        };
        self.window.iter().zip(&self.block).zip(index).map(place).collect()
    }

    /// That bin, and whether it has a hit.
    pub fn bin_at<'a>(&self, painted: &'a Painted, index: &[usize]) -> Option<(&'a Bin, bool)> {
        let place = self.place_of(index)?;
        let has_hit = painted.mask.as_ref().unwrap_or(&painted.bins).get(&place)?.has_hit();
        Some((painted.bins.get(&place)?, has_hit))
    }

    /// The elements of that bin.
    pub fn block_at(&self, index: &[usize]) -> Window {
        let range = |((window, block), index): ((&Range<usize>, &usize), &usize)| {
            let start = index - index.saturating_sub(window.start) % block;
            start..window.end.min(start + block).max(start + 1)
        };
        self.window.iter().zip(&self.block).zip(index).map(range).collect()
    }
}

impl Query for Picture {
    type Answer = Painted;

    fn lane(&self) -> Lane {
        if Lane::for_scan_of(volume(&self.window)) == Lane::Scan { Lane::Scan } else { Lane::Cells }
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Painted> {
        let Search { subject, check, mask } = &self.search;
        let slice = self.window.iter().cloned().collect();
        let reduce_mask = |mask: &super::Subject| {
            mask.slice(&slice)?.reduce(&self.block, Measure::Largest, &Check::Positive, |_| {
                proceed(reporter.is_wanted())
            })
        };
        let mask = mask.as_ref().map(reduce_mask).transpose()?;
        let paint = |bins: &Reduced| Painted {
            bins: bins.clone(),
            spread: Spread::of_bins(bins, subject.dtype()),
            mask: mask.clone(),
        };
        let total = volume(&self.window);
        let report = |bins: &Reduced| {
            if bins.scanned() < total { reporter.partial(|| paint(bins)) } else { proceed(true) }
        };
        subject
            .slice(&slice)?
            .reduce(&self.block, self.measure, check, report)
            .map(|bins| paint(&bins))
    }
}

/// Which indices of each axis hold hits, coarsely.
#[derive(Debug, Clone, PartialEq)]
pub struct HitProfile(pub Picture);

impl Query for HitProfile {
    type Answer = Vec<Vec<bool>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(volume(&self.0.window))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let Self(Picture { search, window, block, .. }) = self;
        let (tested, check) = search.tested();
        let tested = tested.slice(&window.iter().cloned().collect())?;
        let bins =
            tested.reduce(block, Measure::Largest, &check, |_| proceed(reporter.is_wanted()))?;
        let mut hits: Vec<_> = bins.shape().iter().map(|len| vec![false; *len]).collect();
        for (mut position, _) in bins.bins().enumerate().filter(|(_, bin)| bin.has_hit()) {
            for along in hits.iter_mut().rev() {
                let len = along.len();
                along[position % len] = true;
                position /= len;
            }
        }
        Ok(hits)
    }
}
