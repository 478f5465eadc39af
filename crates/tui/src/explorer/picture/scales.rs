//! The colour scales of the body, and the queries that they rest on.

use tensor_tui_core::internal::Measure;

use super::body::Body;
use super::fine_reduction::fine_reduction;
use super::reduction::Reduction;
use super::spread::{Sample, Strays};
use crate::colour::{Scale, Scaling, Spread};
use crate::explorer::document::sides::Side;
use crate::explorer::plane::COLUMNS;
use crate::explorer::query::{Shared, Subject, Wanted};
use crate::explorer::search::queries::HitScan;

/// The rows' ranges are found for this many at once, so that scrolling seldom waits for them.
const SCALED_AT_ONCE: usize = 64;
/// A monitor's growth is coloured from a sixteenth of the usual size to 16 times it, so that a
/// healthy run is dark and the start of a blow-up is not.
const DOUBLINGS_COLOURED: f64 = 4.0;

impl<'a> Body<'a> {
    pub fn want_scales(&self, wanted: &mut Wanted) {
        for subject in self.document.numbers().into_iter().chain(self.twin().map(|(_, twin)| twin))
        {
            wanted.add([self.sample_of(subject)]);
            wanted.add(self.row_ranges_of(subject));
        }
        wanted.add(self.strays_query());
    }

    pub fn scale(&self) -> Option<Scale> {
        self.scale_of(self.document.numbers()?)
    }

    /// Side by side, the result and the reference share one.
    pub fn scale_of(&self, subject: &Subject) -> Option<Scale> {
        let mut spread = self.spread_of(subject)?;
        if let (Some((_, twin)), true) = (self.twin(), self.shares_scale()) {
            let other = if twin == subject { self.document.numbers()? } else { twin };
            spread = spread.join(&self.spread_of(other)?);
        }
        let scaling = match self.picture.scaling {
            Scaling::Auto if self.document.shows_growth() => {
                Scaling::Range(-DOUBLINGS_COLOURED, DOUBLINGS_COLOURED)
            }
            Scaling::Auto if self.rgb_axis().is_some() => Scaling::MinMax,
            Scaling::Auto if self.shows_reduction() && self.view.measure().0 == Measure::Zeros => {
                Scaling::Range(0.0, 1.0)
            }
            chosen => chosen,
        };
        let scale = Scale::new(&spread, scaling);
        Some(if self.view.measure().1 { scale.rising() } else { scale })
    }

    pub fn shares_scale(&self) -> bool {
        matches!(self.document.side(), Side::Result | Side::Reference)
    }

    fn spread_of(&self, subject: &Subject) -> Option<Spread> {
        if !self.shows_reduction() && self.mosaic().is_none() {
            return self.answers.get(&self.sample_of(subject)).done().copied();
        }
        let spread = self.answers.get(&self.reduction_of(subject)?).so_far()?.spread;
        let finer = self.answers.get_if(fine_reduction(self, subject)).done();
        Some(finer.map_or(spread, |finer| spread.join(&finer.spread)))
    }

    /// The axis that rows run along, if each has a scale of its own.
    pub fn scales_rows_along(&self) -> Option<usize> {
        let is_wanted = self.picture.scaling == Scaling::Rows && self.rgb_axis().is_none();
        if is_wanted { self.view.axes()[COLUMNS] } else { None }
    }

    /// The range of each whole row in and near the view, for a grid that has no reduction to say it.
    pub fn row_ranges_of(&self, subject: &Subject) -> Option<Reduction> {
        let along = self.scales_rows_along().filter(|_| self.reduction().is_none())?;
        let [row_count, row_len] = self.view.plane().size;
        let [rows, _] = self.lattice().shown_cells(self.view.top_left());
        let end = row_count.min(rows.end.next_multiple_of(SCALED_AT_ONCE));
        let window =
            self.view.window([rows.start / SCALED_AT_ONCE * SCALED_AT_ONCE..end, 0..row_len]);
        let mut block = vec![1; window.len()];
        block[along] = row_len;
        let scan = HitScan {
            subject: subject.clone(),
            flags: None,
            marks_from: None,
            ..self.hits.scan()?
        };
        Some(Reduction {
            scan,
            window,
            block,
            measure: Measure::Largest,
            takes_highest: false,
            is_fine: false,
        })
    }

    fn sample_of(&self, subject: &Subject) -> Sample {
        Sample { subject: subject.clone(), plane: self.view.plane() }
    }

    /// The only -Inf values that stand out, once the others are known to be a mask.
    pub fn strays(&self) -> Option<&'a Shared<Vec<Vec<usize>>>> {
        self.answers.get(&Strays(self.document.numbers()?.clone())).done()?.as_ref()
    }

    /// It takes a pass over the whole tensor, so it waits until some -Inf is on screen.
    fn strays_query(&self) -> Option<Strays> {
        let subject = self.document.numbers()?;
        let sampled = self.answers.get(&self.sample_of(subject)).done();
        let painted = self.painted().so_far().map(|painted| &painted.spread);
        let has_neg_inf = sampled.into_iter().chain(painted).any(|spread| spread.has_neg_inf);
        has_neg_inf.then(|| Strays(subject.clone()))
    }
}
