//! The queries that the present screen needs.

use tensor_tui_core::Scalar;
use unicode_width::UnicodeWidthStr;

use super::{Mode, State};
use crate::colour::Spread;
use crate::explorer::query::{Job, Sample, Subject, Tile, Tiles, Unmasked, Wanted};
use crate::explorer::shown::Side;

impl State {
    /// Cancels the queries that are no longer needed, and returns those to start.
    pub fn reconcile(&mut self) -> Vec<Job> {
        let mut wanted = Wanted::default();
        wanted.add(self.tile_queries(self.tensors.subject()));
        wanted.add(self.tile_queries(self.search().and_then(|search| search.mask).as_ref()));
        wanted.add(self.picture_query());
        wanted.add(self.sample_query());
        wanted.add(self.unmasked_query());
        wanted.add(self.seek.clone());

        wanted.add(self.needs_census().then(|| self.census_query()));
        if let Some((_, twin)) = self.twin() {
            wanted.add(self.tile_queries(Some(twin)));
            wanted.add(self.picture_of(twin));
            wanted.add([self.sample_of(twin)]);
        }
        for side in [Side::Result, Side::Reference, Side::Difference] {
            wanted.add(self.cursor_tiles(side));
        }
        self.want_comparisons(&mut wanted);
        self.want_hits(&mut wanted);
        self.want_measures(&mut wanted);
        wanted.add(self.describe_query());
        wanted.add([self.tensor_profile_query(), self.plane_profile_query()].into_iter().flatten());
        self.answers.reconcile(wanted)
    }

    /// The tensor, if it holds numbers.
    pub fn numbers(&self) -> Option<&Subject> {
        self.tensors.subject().filter(|subject| subject.dtype().is_numeric() && !subject.is_empty())
    }

    fn tile_queries(&self, subject: Option<&Subject>) -> Vec<Tile> {
        let Some(subject) = subject.filter(|subject| !subject.is_empty()) else {
            return Vec::new();
        };
        // A picture needs no elements but the one in the status line.
        let cells = match self.picture_query() {
            Some(_) => self.view.cell().map(|at| at..at + 1),
            None => self.lattice().shown_cells(self.view.origin),
        };
        Tile::covering(subject, &self.view.plane(), cells)
    }

    pub fn tiles(&self) -> Tiles<'_> {
        Tiles::look_up(self.tile_queries(self.tensors.subject()), &self.answers)
    }

    pub fn tiles_of(&self, subject: &Subject) -> Tiles<'_> {
        Tiles::look_up(self.tile_queries(Some(subject)), &self.answers)
    }

    fn cursor_tiles(&self, side: Side) -> Vec<Tile> {
        let subject = self
            .tensors
            .shown()
            .filter(|shown| shown.compared.is_ok() && !shown.values.is_empty())
            .map(|shown| shown.side(side));
        subject
            .map(|subject| {
                Tile::covering(subject, &self.view.plane(), self.view.cell().map(|at| at..at + 1))
            })
            .unwrap_or_default()
    }

    /// Holds the cursor's cell of one side of a comparison.
    pub fn tiles_at_cursor(&self, side: Side) -> Tiles<'_> {
        Tiles::look_up(self.cursor_tiles(side), &self.answers)
    }

    pub fn mask_tiles(&self) -> Option<Tiles<'_>> {
        Some(self.tiles_of(&self.search()?.mask?))
    }

    pub(super) fn sample_of(&self, subject: &Subject) -> Sample {
        Sample { subject: subject.clone(), plane: self.view.plane() }
    }

    fn sample_query(&self) -> Option<Sample> {
        self.numbers().map(|subject| self.sample_of(subject))
    }

    pub fn spread(&self) -> Option<&Spread> {
        self.answers.get(&self.sample_query()?).done()
    }

    fn unmasked_query(&self) -> Option<Unmasked> {
        let mut spreads =
            self.spread().into_iter().chain(self.picture().so_far().map(|painted| &painted.spread));
        Some(Unmasked(self.numbers()?.clone())).filter(|_| spreads.any(|spread| spread.has_neg_inf))
    }

    /// The only -Inf values that stand out, once the others are known to be a mask.
    pub fn strays(&self) -> Option<&[Vec<usize>]> {
        self.answers.get(&Unmasked(self.numbers()?.clone())).done()?.as_deref()
    }

    /// Floats have a fixed width. Anything else gets room for the widest value known.
    pub(super) fn widen_columns(&mut self) {
        let has_own_width = |subject: &Subject| {
            !subject.dtype().is_float() && subject.dtype().complex_part().is_none()
        };
        if self.mode != Mode::Numbers || !self.tensors.subject().is_some_and(has_own_width) {
            return;
        }
        let extremes = self.stats().so_far().into_iter().flat_map(|stats| [&stats.min, &stats.max]);
        let extremes = extremes.flatten().map(|extreme| extreme.value.clone());
        let width = |value: Scalar| value.to_string().width();
        let widest = self.tiles().values().chain(extremes).map(width).max();
        self.widest_value = self.widest_value.max(widest.unwrap_or(0));
    }
}
