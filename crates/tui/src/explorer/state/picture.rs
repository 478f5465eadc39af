//! What the body shows: its layout, its zoom, and the reduction behind its pixels.

use tensor_tui_core::internal::Measure;

use super::{Extra, Mode, State};
use crate::colour::{Scale, Scaling};
use crate::explorer::geometry::{Lattice, Mosaic};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Painted, Picture, Seek, Status, Subject, volume};

/// A plane this small says little alone, so its heatmap opens as a mosaic.
const TINY_PLANE: usize = 144;

pub const MEASURES: [(Measure, &str); 4] = [
    (Measure::Largest, "largest"),
    (Measure::Rms, "rms"),
    (Measure::Mean, "mean"),
    (Measure::Zeros, "zeros"),
];

impl State {
    pub fn mosaic(&self) -> Option<Mosaic> {
        let view = &self.view;
        let (axis, Extra::Mosaic) =
            view.extra.filter(|_| self.mode == Mode::Heatmap && view.zoom == 0)?
        else {
            return None;
        };
        Mosaic::new(
            self.regions().body,
            view.plane().size,
            axis,
            view.shape[axis],
            view.cursor[axis],
        )
    }

    pub fn rgb_axis(&self) -> Option<usize> {
        self.view
            .extra
            .filter(|extra| extra.1 == Extra::Rgb && self.mode == Mode::Heatmap)
            .map(|extra| extra.0)
    }

    /// In a mosaic, the cursor's panel.
    pub fn lattice(&self) -> Lattice {
        if let Some(mosaic) = self.mosaic() {
            return mosaic.panel(self.view.cursor[mosaic.axis]);
        }
        let lattice = self.zoomed(self.view.zoom, 0).0;
        // The last row then holds the scroll marks.
        if lattice.overflows(COLUMNS) && lattice.area.height > 8 {
            self.zoomed(self.view.zoom, 1).0
        } else {
            lattice
        }
    }

    /// The lattice at up to `zoom`, and the zoom that it has.
    fn zoomed(&self, zoom: usize, rows_kept: u16) -> (Lattice, usize) {
        let (mut body, plane) = (self.regions().body, self.view.plane().size);
        (body.width, body.height) = (body.width.saturating_sub(1), body.height - rows_kept);
        let (fitted, sides) = match self.mode {
            Mode::Numbers => return (Lattice::of_numbers(body, plane, self.cell_width()), 0),
            Mode::Heatmap => (Lattice::of_pixels(body, plane), &[ROWS, COLUMNS][..]),
            Mode::Plot => (Lattice::of_plot(body, plane), &[COLUMNS][..]),
        };
        let levels = std::iter::successors(Some(fitted), |lattice| lattice.closer(sides));
        levels.zip(0..=zoom).last().unwrap_or((fitted, 0))
    }

    fn cell_width(&self) -> usize {
        let Some(dtype) = self.tensors.subject().map(|subject| subject.dtype()) else { return 1 };
        let float = (self.digits + 4).max(if dtype.size() > 8 { 8 } else { 7 });
        let value = match dtype.complex_part() {
            _ if !self.view.reduced.is_empty() => float,
            _ if self.shows_bits && dtype.is_numeric() => 2 * dtype.size() + 1,
            Some(_) => 2 * float + 1,
            None if dtype.is_float() => float,
            None if dtype.is_numeric() => self.widest_value + 1,
            None => (self.widest_value + 1).min(usize::from(self.size.width / 2)),
        };
        let [rows, columns] = self.view.plane().size;
        let label = if rows > 1 { columns.saturating_sub(1).to_string().len() } else { 0 };
        // Another side may be shown beside this one, and columns should stay put between them.
        value.max(label).max(if self.tensors.compared().is_some() { float } else { 3 }) + 1
    }

    /// The reduction that the body shows, unless it shows the elements themselves as numbers.
    pub fn picture_query(&self) -> Option<Picture> {
        let view = &self.view;
        let search =
            self.search().filter(|_| self.mode != Mode::Numbers || !view.reduced.is_empty())?;
        let lattice = self.lattice();
        let (mut window, mut block) =
            (view.window(lattice.shown_cells(view.origin)), vec![1; view.shape.len()]);
        for (axis, len) in view.axes.into_iter().zip(lattice.block) {
            axis.into_iter().for_each(|axis| block[axis] = len);
        }
        if let Some(axis) = view.axes[ROWS].filter(|_| self.mode == Mode::Plot) {
            (window[axis], block[axis]) = (view.cursor[axis]..view.cursor[axis] + 1, 1);
        }
        for &axis in &view.reduced {
            block[axis] = view.shape[axis];
        }
        if let Some(mosaic) = self.mosaic() {
            window[mosaic.axis] = mosaic.indices;
        }
        self.rgb_axis().into_iter().for_each(|axis| window[axis] = 0..view.shape[axis]);
        let measure = if self.rgb_axis().is_some() { Measure::Mean } else { view.measure };
        Some(Picture { search, window, block, measure })
    }

    /// The same reduction of another side.
    pub fn picture_of(&self, subject: &Subject) -> Option<Picture> {
        let mut picture = self.picture_query()?;
        picture.search.subject = subject.clone();
        Some(picture)
    }

    pub fn picture(&self) -> Status<'_, Painted> {
        self.picture_query().map_or(Status::Pending, |query| self.answers.get(&query))
    }

    /// Whether the colours stand for something other than the elements of one plane.
    pub fn shows_reduction(&self) -> bool {
        self.picture_query().is_some_and(|picture| {
            picture.block.iter().any(|len| *len > 1) || picture.measure != Measure::Largest
        })
    }

    pub fn scale(&self) -> Option<Scale> {
        self.scale_of(self.numbers()?)
    }

    pub fn scale_of(&self, subject: &Subject) -> Option<Scale> {
        let spread = match self.shows_reduction() || self.mosaic().is_some() {
            true => &self.answers.get(&self.picture_of(subject)?).so_far()?.spread,
            false => self.answers.get(&self.sample_of(subject)).done()?,
        };
        let scaling = match self.scaling {
            Scaling::Auto if self.rgb_axis().is_some() => Scaling::MinMax,
            Scaling::Auto if self.shows_reduction() && self.view.measure == Measure::Zeros => {
                Scaling::Range(0.0, 1.0)
            }
            chosen => chosen,
        };
        Some(Scale::new(spread, scaling))
    }

    /// Goes to `mode`, fitted, or from it back to the numbers.
    pub(super) fn toggle_mode(&mut self, mode: Mode) {
        if self.numbers().is_none() {
            return self.notify("there are no numbers to draw here");
        }
        (self.mode, self.view.zoom) = (if self.mode == mode { Mode::Numbers } else { mode }, 0);
        let [rows, columns] = self.view.plane().size;
        if self.mode == Mode::Plot && columns == 1 {
            self.view.transpose();
        }
        if self.mode == Mode::Heatmap && self.view.extra.is_none() && rows * columns <= TINY_PLANE {
            let view = &mut self.view;
            let free = view.fixed_axes().into_iter().filter(|axis| !view.reduced.contains(axis));
            let longest =
                free.max_by_key(|axis| view.shape[*axis]).filter(|axis| view.shape[*axis] >= 8);
            view.extra = longest.map(|axis| (axis, Extra::Mosaic));
            view.chosen = longest.or(view.chosen);
        }
    }

    pub(super) fn zoom_in(&mut self) {
        let zoom = self.zoomed(self.view.zoom + 1, 0).1;
        if zoom > self.view.zoom || self.mosaic().is_some() {
            self.view.zoom = zoom.max(1);
        } else {
            self.mode = Mode::Numbers;
        }
        self.centre_on_cursor();
    }

    pub(super) fn zoom_out(&mut self) {
        if self.mode == Mode::Numbers && self.numbers().is_some() {
            self.mode = Mode::Heatmap;
            self.view.zoom = self.zoomed(usize::MAX, 0).1;
        } else {
            self.view.zoom = self.zoomed(self.view.zoom, 0).1.saturating_sub(1);
        }
        self.centre_on_cursor();
    }

    /// Shows, as numbers, the element that gives the cursor's pixel its colour.
    pub(super) fn enter_pixel(&mut self) {
        let Some(picture) = self.picture_query() else { return };
        let window = picture.block_at(&self.view.cursor);
        if volume(&window) == 1 {
            return self.mode = Mode::Numbers;
        }
        let is_inside =
            |index: &&Vec<usize>| window.iter().zip(*index).all(|(range, at)| range.contains(at));
        let strays = self.strays().map(|all| all.iter().filter(is_inside).cloned().collect());
        self.seek = Some(Seek::InPixel { search: picture.search, window, strays });
    }

    /// Reduces the chosen axis, or sets it side by side, or undoes that.
    pub(super) fn spread_or_reduce(&mut self, as_mosaic: bool) {
        let Some(axis) = self.view.chosen.filter(|_| self.numbers().is_some()) else {
            return self.notify("this needs numbers with an axis that is not on screen");
        };
        let was_mosaic = self.mosaic().is_some();
        let view = &mut self.view;
        let was_reduced = view.reduced.contains(&axis);
        view.reduced.retain(|other| *other != axis);
        let was_own = view
            .extra
            .take_if(|extra| as_mosaic || extra.0 == axis)
            .is_some_and(|extra| extra.0 == axis);
        if as_mosaic && !(was_mosaic && was_own) {
            (view.extra, view.zoom, self.mode) = (Some((axis, Extra::Mosaic)), 0, Mode::Heatmap);
        } else if !as_mosaic && !was_reduced {
            view.reduced.push(axis);
        }
    }

    pub(super) fn toggle_rgb(&mut self) {
        if self.rgb_axis().is_some() {
            return self.view.extra = None;
        }
        let view = &mut self.view;
        let axes = (0..view.shape.len()).rev().filter(|axis| (3..=4).contains(&view.shape[*axis]));
        let channels = axes.min_by_key(|axis| view.shape[*axis]);
        let others: Vec<_> = (0..view.shape.len()).filter(|axis| Some(*axis) != channels).collect();
        let (Some(channels), &[.., rows, columns], true) =
            (channels, &others[..], self.tensors.subject().is_some_and(|t| t.dtype().is_numeric()))
        else {
            return self.notify("RGB needs an axis of length 3 or 4, and two others");
        };
        if view.axes.contains(&Some(channels)) {
            view.axes = [Some(rows), Some(columns)];
        }
        view.reduced.retain(|axis| *axis != channels);
        (view.extra, view.zoom, self.mode) = (Some((channels, Extra::Rgb)), 0, Mode::Heatmap);
        view.repair();
    }
}
