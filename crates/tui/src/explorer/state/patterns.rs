//! Where the hits lie, in words and along each axis.

use tensor_tui_core::Pattern;
use tensor_tui_core::internal::Measure;

use super::State;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Describe, HitProfile, Picture, Window};
use crate::text::wrapped;

/// Whether each block along each axis holds a hit, and the length of each axis's blocks.
pub type Profile<'a> = (&'a [Vec<bool>], Vec<usize>);

const MOST_PATTERN_LINES: usize = 4;

impl State {
    fn has_hits(&self) -> bool {
        self.hits().done().is_some_and(|hits| hits.count() > 0)
    }

    /// Two hits are as well described by the list.
    pub(super) fn describe_query(&self) -> Option<Describe> {
        self.hits()
            .done()
            .filter(|hits| hits.count() > 2 && !self.lists_mismatches())
            .cloned()
            .map(Describe)
    }

    pub fn pattern_lines(&self, panel_width: u16) -> Vec<String> {
        let pattern = match self.describe_query() {
            Some(query) => self.answers.get(&query).done(),
            None => self
                .comparison()
                .done()
                .filter(|_| self.lists_mismatches())
                .map(|found| &found.1.pattern),
        };
        let Some((Some(pattern), hits)) = pattern.zip(self.hits().done()) else {
            return Vec::new();
        };
        if matches!(pattern, Pattern::Slices { slices, .. } if slices.len() == hits.count()) {
            return Vec::new();
        }
        wrapped(
            &pattern.to_string(),
            usize::from(panel_width.saturating_sub(4)),
            MOST_PATTERN_LINES,
        )
    }

    fn profile_query(&self, window: Window, slots: impl Fn(usize) -> usize) -> Option<HitProfile> {
        let block = window
            .iter()
            .enumerate()
            .map(|(axis, range)| range.len().div_ceil(slots(axis).max(1)))
            .collect();
        let search = self.search().filter(|_| self.has_hits())?;
        Some(HitProfile(Picture { search, window, block, measure: Measure::Largest }))
    }

    pub(super) fn tensor_profile_query(&self) -> Option<HitProfile> {
        let shape = &self.view.shape;
        let bins = |slots: usize| {
            shape.iter().fold(1_usize, |bins, len| bins.saturating_mul(slots.min(*len)))
        };
        let slots = [16, 12, 8, 6, 4, 3, 2].into_iter().find(|slots| bins(*slots) <= 1 << 16);
        let slots = slots.filter(|_| !self.regions().strips.is_empty())?;
        self.profile_query(shape.iter().map(|len| 0..*len).collect(), |_| slots)
    }

    pub(super) fn plane_profile_query(&self) -> Option<HitProfile> {
        let (lattice, view) = (self.lattice(), &self.view);
        let slots = |axis| match view.axes.iter().position(|shown| *shown == Some(axis)) {
            Some(side) => usize::from([lattice.area.height, lattice.area.width][side]),
            None => 1,
        };
        let query = self.profile_query(view.window(view.plane().size.map(|len| 0..len)), slots);
        query.filter(|_| lattice.overflows(ROWS) || lattice.overflows(COLUMNS))
    }

    fn profile(&self, query: Option<HitProfile>) -> Option<Profile<'_>> {
        let query = query?;
        Some((self.answers.get(&query).done()?, query.0.block))
    }

    pub fn tensor_profile(&self) -> Option<Profile<'_>> {
        self.profile(self.tensor_profile_query())
    }

    pub fn plane_profile(&self) -> Option<Profile<'_>> {
        self.profile(self.plane_profile_query())
    }
}
