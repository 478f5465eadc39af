//! How the body is laid out, and the values and the reduction that are behind it.

use ratatui::layout::Rect;
use tensor_tui_core::internal::Measure;
use tensor_tui_core::{Scalar, Stats};
use unicode_width::UnicodeWidthStr;

use super::reduction::{Painted, Reduction};
use super::tiles::{Tile, Tiles};
use super::{Mode, Picture};
use crate::explorer::document::Document;
use crate::explorer::document::sides::Side;
use crate::explorer::graphics::Graphics;
use crate::explorer::labels::Labels;
use crate::explorer::layout::{Fit, Lattice, Mosaic, Regions, Sheet};
use crate::explorer::navigation::view::View;
use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS};
use crate::explorer::query::{Answers, Shared, Status, Subject, Wanted};
use crate::explorer::search::hit_list::HitList;
use crate::explorer::search::queries::HitProfile;

/// A lower body cannot spare a row for the scroll marks.
const LOWEST_WITH_SCROLL_MARKS: u16 = 9;
/// What labels add to the ruler of the rows, with their gap. Most tokens are shorter.
const LABEL_GUTTER: u16 = 11;
const WIDEST_NAME: usize = 32;
const MEASURED_NAMES: usize = 500;
/// The least height and width of a body that spares room for labels.
const SMALLEST_WITH_LABELS: Pair<u16> = [6, 40];
/// The columns between two numbers: one for a mark after the first, and one before the second.
pub const NUMBER_GAP: usize = 2;

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub picture: &'a Picture,
    pub view: &'a View,
    pub document: &'a Document,
    pub hits: HitList<'a>,
    pub answers: &'a Answers,
    pub labels: Labels<'a>,
    pub regions: Regions,
    /// `None` if the terminal has no real pixels.
    pub graphics: Option<Graphics>,
}

impl<'a> Body<'a> {
    pub fn want(&self, wanted: &mut Wanted) {
        wanted.add(self.tile_queries(self.document.subject()));
        wanted.add(self.tile_queries(self.flags()));
        wanted.add(self.reduction());
        if let Some((_, twin)) = self.twin() {
            wanted.add(self.tile_queries(Some(twin)));
            wanted.add(self.reduction_of(twin));
        }
        for side in [Side::Result, Side::Reference, Side::Difference] {
            wanted.add(self.cursor_tile_queries(side));
        }
    }

    pub fn mosaic(&self) -> Option<Mosaic> {
        let view = self.view;
        let axis = view.mosaic()?;
        if self.picture.mode != Mode::Heatmap || view.zoom() > 0 {
            return None;
        }
        Mosaic::new(self.regions.body, self.sheet(), axis, view.shape()[axis], view.cursor()[axis])
    }

    pub fn rgb_axis(&self) -> Option<usize> {
        if self.picture.mode == Mode::Heatmap { self.view.rgb() } else { None }
    }

    fn sheet(&self) -> Sheet {
        let has_steps =
            self.view.axes().into_iter().flatten().any(|axis| self.labels.steps(axis).is_some());
        let fit = match (self.rgb_axis(), has_steps) {
            (Some(_), _) => Fit::Proportions,
            (None, true) => Fit::BothSides,
            (None, false) => Fit::ByShape,
        };
        Sheet {
            size: self.view.plane().size,
            flipped: self.view.flipped(),
            fit,
            character: self.graphics.map(|graphics| graphics.cell),
        }
    }

    /// Each plane of a heatmap, and where it lies: one, or the panels of a mosaic.
    pub fn panes(&self) -> Vec<(Plane, Lattice)> {
        let view = self.view;
        let Some(mosaic) = self.mosaic() else { return vec![(view.plane(), self.lattice())] };
        let pane = |at: usize| {
            let mut index = view.cursor().to_vec();
            index[mosaic.axis] = at;
            (Plane::through(&index, view.axes(), view.shape()), mosaic.panel(at))
        };
        mosaic.indices.clone().map(pane).collect()
    }

    /// One number is written out large, since it makes no table and no picture.
    pub fn is_lone_number(&self) -> bool {
        self.document.numbers().is_some_and(|subject| subject.len() == 1)
    }

    /// What the ruler of the rows needs beyond the digits of their indices.
    fn label_gutter(&self) -> u16 {
        let Some(axis) = self.view.axes()[ROWS].or(self.view.axes()[COLUMNS]) else { return 0 };
        let digits = |number: u64| number.to_string().len().max(2);
        let own_digits = digits(self.view.shape()[axis].saturating_sub(1) as u64);
        let needed = match (self.labels.own_names(axis), self.labels.steps(axis)) {
            (_, Some(steps)) if self.picture.mode != Mode::Plot => digits(steps.last()),
            _ if !self.shows_labels(ROWS) => 0,
            (Some(names), _) => {
                names.iter().take(MEASURED_NAMES).map(|name| name.width()).max().unwrap_or(0)
            }
            (None, _) => return LABEL_GUTTER,
        };
        let needed =
            if self.regions.loss.is_empty() { needed } else { needed.max("loss 1.23e-4".len()) };
        needed.saturating_sub(own_digits).min(WIDEST_NAME) as u16
    }

    /// Whether the ruler of one side has room for the labels of its axis.
    pub fn shows_labels(&self, side: usize) -> bool {
        let Rect { height, width, .. } = self.regions.body;
        let is_table = self.view.plane().size[ROWS] > 1;
        let has_ruler = side == COLUMNS || (is_table && self.picture.mode != Mode::Plot);
        has_ruler
            && height >= SMALLEST_WITH_LABELS[ROWS]
            && width >= SMALLEST_WITH_LABELS[COLUMNS]
            && self.view.axes()[side].is_some_and(|axis| self.labels.has_names(axis))
    }

    /// The side that is shown at the left of the chosen one.
    pub fn twin(&self) -> Option<(Side, &'a Subject)> {
        if self.regions.twin.is_empty() {
            return None;
        }
        let is_reference = self.document.side() == Side::Reference;
        let side = if is_reference { Side::Result } else { Side::Reference };
        Some((side, self.document.sides()?.side(side)))
    }

    /// In a mosaic, the lattice of the cursor's panel.
    pub fn lattice(&self) -> Lattice {
        if let Some(mosaic) = self.mosaic() {
            return mosaic.panel(self.view.cursor()[mosaic.axis]);
        }
        let (lattice, _) = self.zoomed(self.view.zoom(), 0);
        if lattice.overflows(COLUMNS) && lattice.area.height >= LOWEST_WITH_SCROLL_MARKS {
            return self.zoomed(self.view.zoom(), 1).0;
        }
        lattice
    }

    /// `zoom`, or the closest zoom that shows anything more.
    pub(super) fn possible_zoom(&self, zoom: usize) -> usize {
        self.zoomed(zoom, 0).1
    }

    /// The lattice at up to `zoom` that leaves some rows free below it, and the zoom that it has.
    fn zoomed(&self, zoom: usize, free_rows: u16) -> (Lattice, usize) {
        let plane = self.sheet();
        let mut area = self.regions.body;
        // The last column holds the scroll marks of the rows.
        area.width = area.width.saturating_sub(1);
        area.height -= free_rows;
        let gutter = self.label_gutter().min(area.width / 3);
        area.x += gutter;
        area.width -= gutter;
        if self.shows_labels(COLUMNS) {
            area.y += 1;
            area.height -= 1;
        }
        let (fitted, sides) = match self.picture.mode {
            Mode::Numbers => return (Lattice::of_numbers(area, plane, self.cell_width()), 0),
            Mode::Heatmap => (Lattice::of_pixels(area, plane), &[ROWS, COLUMNS][..]),
            Mode::Plot => (Lattice::of_plot(area, plane), &[COLUMNS][..]),
        };
        let levels = std::iter::successors(Some(fitted), |lattice| lattice.closer(sides));
        levels.zip(0..=zoom).last().unwrap_or((fitted, 0))
    }

    /// How many cells one step of the cursor passes over. A plot shows one row at a time.
    pub fn cells_per_step(&self) -> Pair<usize> {
        let block = self.lattice().block;
        if self.picture.mode == Mode::Plot { [1, block[COLUMNS]] } else { block }
    }

    fn cell_width(&self) -> usize {
        let Some(dtype) = self.document.subject().map(|subject| subject.dtype()) else { return 1 };
        let picture = self.picture;
        let float = (picture.digits + 4).max(if dtype.size() > 8 { 8 } else { 7 });
        let value = match dtype.complex_part() {
            _ if !self.view.reduced().is_empty() => float,
            _ if picture.shows_bits && dtype.is_numeric() => {
                2 * dtype.size() + usize::from(dtype.complex_part().is_some())
            }
            Some(_) => 2 * float + 1,
            None if dtype.is_float() => float,
            None if dtype.is_numeric() => picture.widest_value,
            None => picture.widest_value.min(usize::from(self.regions.parts.size.width / 2)),
        };
        let [rows, columns] = self.view.plane().size;
        let steps = self.view.axes()[COLUMNS].and_then(|axis| self.labels.steps(axis));
        let last_label = steps.map_or(columns.saturating_sub(1) as u64, |steps| steps.last());
        let label = if rows > 1 { last_label.to_string().len() } else { 0 };
        // Another side may be shown beside this one, and columns should stay put between them.
        let is_wide = self.document.compared().is_some() || self.shows_labels(COLUMNS);
        value.max(label).max(if is_wide { float } else { 2 }) + NUMBER_GAP
    }

    /// The width of the widest integer or text that is known. Floats have a fixed width.
    pub fn widest_known_value(&self, stats: Option<&Stats>) -> Option<usize> {
        let dtype = self.document.subject()?.dtype();
        if self.picture.mode != Mode::Numbers || dtype.is_float() || dtype.complex_part().is_some()
        {
            return None;
        }
        let extremes = stats.into_iter().flat_map(|stats| [&stats.min, &stats.max]).flatten();
        let extremes = extremes.map(|extreme| extreme.value.clone());
        self.tiles().values().chain(extremes).map(|value: Scalar| value.to_string().width()).max()
    }

    /// The reduction that the body shows, unless it shows the elements themselves as numbers.
    pub fn reduction(&self) -> Option<Reduction> {
        let view = self.view;
        if self.picture.mode == Mode::Numbers && view.reduced().is_empty() {
            return None;
        }
        let scan = self.hits.scan()?;
        let lattice = self.lattice();
        let mut window = view.window(lattice.shown_cells(view.top_left()));
        let mut block = vec![1; view.shape().len()];
        for side in [ROWS, COLUMNS] {
            if let Some(axis) = view.axes()[side] {
                block[axis] = lattice.block[side];
            }
        }
        if let (Mode::Plot, Some(axis)) = (self.picture.mode, view.axes()[ROWS]) {
            window[axis] = view.cursor()[axis]..view.cursor()[axis] + 1;
            block[axis] = 1;
        }
        for &axis in view.reduced() {
            block[axis] = view.shape()[axis];
        }
        if let Some(mosaic) = self.mosaic() {
            window[mosaic.axis] = mosaic.indices;
        }
        let (mut measure, takes_highest) = view.measure();
        if let Some(axis) = self.rgb_axis() {
            window[axis] = 0..view.shape()[axis];
            measure = Measure::Mean;
        }
        let takes_highest = takes_highest && self.picture.mode != Mode::Plot;
        Some(Reduction { scan, window, block, measure, takes_highest, is_fine: false })
    }

    /// The same reduction of another side.
    pub fn reduction_of(&self, subject: &Subject) -> Option<Reduction> {
        let mut reduction = self.reduction()?;
        reduction.scan.subject = subject.clone();
        Some(reduction)
    }

    pub fn painted(&self) -> Status<'a, Shared<Painted>> {
        self.answers.get_if(self.reduction())
    }

    /// Whether the colours stand for something other than the elements of one plane.
    pub fn shows_reduction(&self) -> bool {
        self.reduction().is_some_and(|reduction| {
            reduction.block.iter().any(|len| *len > 1) || reduction.measure != Measure::Largest
        })
    }

    /// Where the plane's hits are, for the scroll marks. `None` while all of it is in view.
    pub fn profile_query(&self) -> Option<HitProfile> {
        let lattice = self.lattice();
        if !lattice.overflows(ROWS) && !lattice.overflows(COLUMNS) {
            return None;
        }
        let slots = |axis| match self.view.axes() {
            [rows, _] if rows == Some(axis) => usize::from(lattice.area.height),
            [_, columns] if columns == Some(axis) => usize::from(lattice.area.width),
            _ => 1,
        };
        self.hits.profile_query(self.view.plane_window(), slots)
    }

    /// The values in view.
    pub fn tiles(&self) -> Tiles<'a> {
        Tiles::look_up(self.tile_queries(self.document.subject()), self.answers)
    }

    pub fn tiles_of(&self, subject: &Subject) -> Tiles<'a> {
        Tiles::look_up(self.tile_queries(Some(subject)), self.answers)
    }

    /// Which of the values in view are hits, if the check does not say.
    pub fn flag_tiles(&self) -> Option<Tiles<'a>> {
        Some(self.tiles_of(self.flags()?))
    }

    /// They hold the cursor's cell of one side of a comparison.
    pub fn tiles_at_cursor(&self, side: Side) -> Tiles<'a> {
        Tiles::look_up(self.cursor_tile_queries(side), self.answers)
    }

    fn flags(&self) -> Option<&'a Subject> {
        self.document.numbers().and(self.hits.flags())
    }

    fn tile_queries(&self, subject: Option<&Subject>) -> Vec<Tile> {
        let Some(subject) = subject.filter(|subject| !subject.is_empty()) else {
            return Vec::new();
        };
        // A reduction needs no elements but the one in the status line.
        let cells = match self.reduction() {
            Some(_) => self.view.cell().map(|at| at..at + 1),
            None => self.lattice().shown_cells(self.view.top_left()),
        };
        Tile::covering(subject, &self.view.plane(), cells)
    }

    fn cursor_tile_queries(&self, side: Side) -> Vec<Tile> {
        match self.document.sides() {
            Some(sides) if sides.compared.is_ok() && !sides.values.is_empty() => {
                let cell = self.view.cell().map(|at| at..at + 1);
                Tile::covering(sides.side(side), &self.view.plane(), cell)
            }
            _ => Vec::new(),
        }
    }
}
