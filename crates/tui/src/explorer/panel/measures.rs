//! What is known so far of a tensor's ordinary values, and the area that the statistics cover.

use tensor_tui_core::internal::{Histogram, Missing};
use tensor_tui_core::{Extreme, Result, Stats};

use super::insights::{Channels, Extremes, Reach, Unusual};
use crate::explorer::document::Document;
use crate::explorer::navigation::view::View;
use crate::explorer::plane::{Window, volume};
use crate::explorer::query::{Answers, Lane, Query, Reporter, Status, Subject, Wanted, proceed};
use crate::text::nearness;

/// Larger tensors are searched for unusual channels only on request: that takes a pass per axis.
const SURVEYED_UNASKED: usize = 1 << 24;
/// The most elements that are copied from a device without being asked for.
const COPIED_UNASKED: usize = 1 << 18;

#[derive(Clone, Copy)]
pub struct Measures<'a> {
    pub document: &'a Document,
    pub view: &'a View,
    pub answers: &'a Answers,
    /// Whether they cover the slice on screen, and not the whole tensor.
    pub covers_slice: bool,
    /// Whether the user asked for all of them, whatever they cost.
    pub is_in_depth: bool,
}

impl<'a> Measures<'a> {
    pub fn want(&self, shows_channels: bool, wanted: &mut Wanted) {
        let Some(subject) = self.document.numbers() else { return };
        wanted.add(self.statistics_query());
        if self.is_in_depth {
            wanted.add([Extremes(subject.clone())]);
        }
        let is_cheap = subject.len() <= SURVEYED_UNASKED && self.may_read_all(subject);
        if self.is_in_depth || (shows_channels && is_cheap) {
            wanted.add([Channels(subject.clone())]);
        }
    }

    pub fn window(&self) -> Window {
        match self.view.selection() {
            Some(cells) => self.view.window(cells),
            None if self.covers_slice => self.view.plane_window(),
            None => self.view.whole_window(),
        }
    }

    /// The window, in words.
    pub fn name(&self) -> String {
        match self.view.selection() {
            Some([rows, columns]) => format!("selection, {}×{}", rows.len(), columns.len()),
            None if self.covers_slice => format!("slice {}", self.view.slice()),
            None if self.document.lens().slice.is_some() => "whole slice".into(),
            None => "whole tensor".into(),
        }
    }

    pub fn stats(&self) -> Status<'a, Stats> {
        self.answers.get_if(self.statistics_query()).map(|figures| &figures.stats)
    }

    /// How many values the statistics leave out as a mask.
    pub fn masked(&self) -> usize {
        self.answers.get_if(self.statistics_query()).done().map_or(0, |figures| figures.masked)
    }

    /// Where in the tensor an extreme of the statistics lies.
    pub fn index_of(&self, extreme: &Extreme) -> Vec<usize> {
        extreme.index.iter().zip(self.window()).map(|(at, range)| range.start + at).collect()
    }

    pub fn histogram(&self) -> Option<&'a Histogram> {
        self.answers.get(&self.statistics_query()?).done()?.histogram.as_ref()
    }

    pub fn unusual_channels(&self) -> Option<&'a [Unusual]> {
        self.answers.get(&Channels(self.document.numbers()?.clone())).done().map(Vec::as_slice)
    }

    pub fn reach(&self) -> Option<&'a Reach> {
        self.answers.get(&Extremes(self.document.numbers()?.clone())).done()
    }

    /// The largest ordinary magnitude as a share of the dtype's maximum, and that in words.
    pub fn nearness_to_maximum(&self) -> Option<(f64, String)> {
        let dtype = self.document.numbers()?.dtype();
        let stats = self.stats().done()?;
        let histogram = self.histogram()?;
        let [min, max] = [&stats.min, &stats.max].map(|end| end.as_ref()?.value.to_f64());
        let min = if histogram.masked() > 0 { histogram.percentile(0.0) } else { min };
        let share = min?.abs().max(max?.abs()) / dtype.max_finite()?;
        Some((share, format!("{} of {dtype}'s max", nearness(share))))
    }

    fn statistics_query(&self) -> Option<Statistics> {
        let subject = self.document.numbers()?;
        let has_histogram = self.may_read_all(subject);
        Some(Statistics { subject: subject.clone(), window: self.window(), has_histogram })
    }

    /// A device can count and measure by itself. Anything more copies its tensor, and waits for a key.
    fn may_read_all(&self, subject: &Subject) -> bool {
        subject.device() == "cpu" || subject.len() <= COPIED_UNASKED || self.is_in_depth
    }
}

/// The statistics of a window. Its indices count from the window's corner.
#[derive(Debug, Clone, PartialEq)]
struct Statistics {
    subject: Subject,
    window: Window,
    has_histogram: bool,
}

struct Figures {
    stats: Stats,
    histogram: Option<Histogram>,
    /// How many of the dtype's mask value there are, if `stats` leaves them out.
    masked: usize,
}

impl Query for Statistics {
    type Answer = Figures;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(volume(&self.window))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Figures> {
        let tensor = self.subject.slice(&self.window.iter().cloned().collect())?;
        let bare = |stats: Stats| Figures { stats, histogram: None, masked: 0 };
        let report = |stats: &Stats| reporter.partial(|| bare(stats.clone()));
        if !self.has_histogram {
            return tensor.stats_in_steps(report).map(bare);
        }
        let (mut stats, histogram) = tensor.stats_with_histogram(report)?;
        let mut masked = 0;
        if let Some(mask) = tensor.dtype().mask_value()
            && histogram.masked() > 0
            && !tensor.has_missing()
        {
            let unmasked = tensor.with_missing(&Missing::only(mask)?);
            stats = unmasked.stats_in_steps(|_| proceed(reporter.is_wanted()))?;
            masked = std::mem::take(&mut stats.missing);
        }
        Ok(Figures { stats, histogram: Some(histogram), masked })
    }
}
