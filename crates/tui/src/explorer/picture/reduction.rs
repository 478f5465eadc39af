use std::ops::Range;

use tensor_tui_core::internal::{Bin, Measure, Reduced};
use tensor_tui_core::{Check, Result};

use crate::colour::Spread;
use crate::explorer::plane::{Window, volume};
use crate::explorer::query::{Lane, Query, Reporter, Shared, Subject, proceed};
use crate::explorer::search::queries::HitScan;

/// An exact reduction of a window. It knows nothing of colours, so changing them rescans nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Reduction {
    pub scan: HitScan,
    pub window: Window,
    pub block: Vec<usize>,
    pub measure: Measure,
    pub takes_highest: bool,
    /// It is for real pixels: large, in no hurry, and of no use until it is whole.
    pub is_fine: bool,
}

#[derive(Debug)]
pub struct Painted {
    pub bins: Reduced,
    pub spread: Spread,
    /// How many bins hold a hit, and how many there are.
    pub hits_among_bins: [usize; 2],
    /// The scan's flags, reduced alike.
    flags: Option<Reduced>,
}

impl Reduction {
    /// The index of the bin that holds the element at `index`, if the window does.
    pub fn bin_of(&self, index: &[usize]) -> Option<Vec<usize>> {
        let bin = |((window, block), at): ((&Range<usize>, &usize), &usize)| {
            window.contains(at).then(|| (at - window.start) / block)
        };
        self.window.iter().zip(&self.block).zip(index).map(bin).collect()
    }

    /// That bin, and whether it has a hit.
    pub fn bin_at<'a>(&self, painted: &'a Painted, index: &[usize]) -> Option<(&'a Bin, bool)> {
        let bin = self.bin_of(index)?;
        let has_hit = painted.flags.as_ref().unwrap_or(&painted.bins).get(&bin)?.has_hit();
        Some((painted.bins.get(&bin)?, has_hit))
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

impl Query for Reduction {
    type Answer = Shared<Painted>;

    fn lane(&self) -> Lane {
        let is_quick = Lane::for_scan_of(volume(&self.window)) != Lane::Scan;
        if is_quick && !self.is_fine { Lane::Cells } else { Lane::Scan }
    }

    fn is_worth_keeping(&self) -> bool {
        !self.is_fine
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let HitScan { subject, check, flags, .. } = &self.scan;
        let slice = self.window.iter().cloned().collect();
        let reduce_flags = |flags: &Subject| {
            flags.slice(&slice)?.reduce(&self.block, Measure::Largest, &Check::Positive, |_| {
                proceed(reporter.is_wanted())
            })
        };
        let flags = flags.as_ref().map(reduce_flags).transpose()?;
        let paint = |bins: &Reduced| {
            let with_hits = flags.as_ref().unwrap_or(bins).bins().filter(|bin| bin.has_hit());
            let mut shown = bins.clone();
            if self.takes_highest {
                shown.keep_highest();
            }
            Shared::new(Painted {
                spread: Spread::of_bins(&shown, subject.dtype()),
                bins: shown,
                hits_among_bins: [with_hits.count(), bins.shape().iter().product()],
                flags: flags.clone(),
            })
        };
        let total = volume(&self.window);
        let report = |bins: &Reduced| {
            if bins.scanned() < total && !self.is_fine {
                reporter.partial(|| paint(bins))
            } else {
                proceed(reporter.is_wanted())
            }
        };
        subject
            .slice(&slice)?
            .reduce(&self.block, self.measure, check, report)
            .map(|bins| paint(&bins))
    }
}
