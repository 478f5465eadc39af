use std::cell::RefCell;

use tensor_tui_core::internal::Matcher;
use tensor_tui_core::{Check, DType, Error, Scalar};

use super::marking::{Marking, Marks};
use super::pixels::{Colouring, Pixels};
use super::reduction::{Painted, Reduction};
use super::row_scales::RowScales;
use super::tiles::Tiles;
use crate::colour::{Class, Scale, class_of};
use crate::explorer::context::Context;
use crate::explorer::document::sides::Side;
use crate::explorer::plane::{Pair, Plane};
use crate::explorer::query::{Shared, Status, Subject};
use crate::explorer::search::hit_list::HitSource;

/// The visible values of one side and how to class them, looked up once for a frame.
pub struct Cells<'a> {
    /// `None` if it holds no numbers.
    pub subject: Option<Subject>,
    pub tiles: Tiles<'a>,
    pub reduction: Option<Reduction>,
    pub painted: Status<'a, Shared<Painted>>,
    /// Once there is any of the reduction to show.
    pub pixels: Option<Pixels>,
    pub colouring: Colouring,
    /// For elements. Pixels have their own.
    row_scales: Option<RowScales>,
    matcher: Option<Matcher>,
    flags: Option<Tiles<'a>>,
    plane: Plane,
    /// What a hit is, however it is marked. The default check's hits have colours of their own.
    hit_class: Option<Class>,
    /// The special classes that have been drawn, for the legend.
    drawn: RefCell<Vec<Class>>,
}

impl<'a> Cells<'a> {
    pub fn of(cx: &Context<'a>) -> Self {
        Self::of_side(cx, cx.document.side(), cx.document.numbers(), cx.body.tiles())
    }

    /// The same cells of the side that is shown beside those.
    pub fn of_twin(cx: &Context<'a>) -> Option<Self> {
        let (side, subject) = cx.body.twin()?;
        Some(Self::of_side(cx, side, Some(subject), cx.body.tiles_of(subject)))
    }

    fn of_side(cx: &Context<'a>, side: Side, subject: Option<&Subject>, tiles: Tiles<'a>) -> Self {
        let body = &cx.body;
        let reduction = subject.and_then(|subject| body.reduction_of(subject));
        let scale = subject.and_then(|subject| body.scale_of(subject));
        let mut cells = Self {
            subject: subject.cloned(),
            tiles,
            painted: cx.answers.get_if(reduction.clone()),
            reduction,
            pixels: None,
            colouring: Colouring {
                scale,
                scales_rows_along: body.scales_rows_along(),
                strays: body.strays().cloned(),
                rgb_axis: body.rgb_axis(),
                marking: Marking::None,
            },
            row_scales: subject.zip(scale).and_then(|(subject, scale)| {
                let ranges = body.row_ranges_of(subject)?;
                let painted = cx.answers.get(&ranges).done()?;
                Some(RowScales::new(&ranges, painted, body.scales_rows_along()?, &scale))
            }),
            matcher: subject.and_then(|subject| Matcher::new(cx.search.check(), subject).ok()),
            flags: body.flag_tiles(),
            plane: cx.view.plane(),
            hit_class: hit_class(cx, side),
            drawn: RefCell::default(),
        };
        if let Some(class) = cells.hit_class {
            // That side holds nothing but the marks.
            let is_mismatch = side == Side::Mismatch && class == Class::Mismatch;
            let marks = if is_mismatch { Marks::Full } else { cx.picture.marks };
            cells.colouring.marking = Marking::new(marks, class, cells.hits_among_spots(cx));
        }
        let painted = cells.reduction.as_ref().zip(cells.painted.so_far());
        cells.pixels =
            painted.map(|(reduction, painted)| Pixels::new(reduction, painted, &cells.colouring));
        cells
    }

    fn hits_among_spots(&self, cx: &Context<'_>) -> [usize; 2] {
        if self.reduction.is_some() {
            return self.painted.so_far().map_or([0, 0], |painted| painted.hits_among_bins);
        }
        let [rows, columns] = cx.body.lattice().shown_cells(cx.view.top_left());
        let shown = rows.clone().flat_map(|row| columns.clone().map(move |column| [row, column]));
        [shown.filter(|cell| self.is_hit(*cell)).count(), rows.len() * columns.len()]
    }

    pub fn dtype(&self) -> Option<DType> {
        self.subject.as_ref().map(|subject| subject.dtype())
    }

    pub fn failure(&self) -> Option<&Error> {
        if let Status::Failed(error) = self.painted { Some(error) } else { self.tiles.failure }
    }

    /// Of the row that holds the element at `index`.
    pub fn scale_at(&self, index: &[usize]) -> Option<Scale> {
        match (&self.pixels, &self.row_scales) {
            (Some(pixels), _) => pixels.scale_at(index),
            (None, Some(scales)) => scales.at(index).or(self.colouring.scale),
            (None, None) => self.colouring.scale,
        }
    }

    fn is_hit(&self, cell: Pair<usize>) -> bool {
        match &self.flags {
            Some(flags) => flags.value(cell) == Some(Scalar::Bool(true)),
            None => (self.matcher.as_ref().zip(self.tiles.bytes(cell)))
                .is_some_and(|(matcher, bytes)| matcher.matches_bytes(bytes)),
        }
    }

    /// The class of one element of the plane.
    pub fn class_at(&self, cell: Pair<usize>) -> Class {
        let Some(value) = self.tiles.value(cell) else { return Class::Plain };
        let is_hit = self.is_hit(cell);
        if !is_hit && self.is_missing(cell) {
            return self.note(Class::Mask);
        }
        let is_marked = is_hit && self.colouring.marking.colour().is_some();
        self.note(self.class(&value, is_marked, &self.plane.index_at(cell)))
    }

    /// Whether the spot that holds the element at `index` is a hit that only a dot marks.
    pub fn has_dot(&self, index: &[usize]) -> bool {
        self.colouring.marking.has_dots()
            && match &self.pixels {
                Some(pixels) => pixels.has_hit(index),
                None => self.is_hit(self.plane.cell_of(index)),
            }
    }

    pub fn is_missing(&self, cell: Pair<usize>) -> bool {
        self.subject
            .as_ref()
            .zip(self.tiles.bytes(cell))
            .is_some_and(|(subject, bytes)| subject.is_missing(bytes))
    }

    /// What the grey cells are. A pixel does not tell a mask from a missing value.
    pub fn name_of_grey(&self) -> &'static str {
        if self.subject.as_ref().is_some_and(|subject| subject.has_missing()) {
            "no data"
        } else {
            "mask"
        }
    }

    pub fn class(&self, value: &Scalar, is_hit: bool, index: &[usize]) -> Class {
        let Some(number) = value.to_f64() else { return Class::Plain };
        let is_no_stray = |strays: &Shared<Vec<Vec<usize>>>| {
            strays.binary_search_by(|stray| stray[..].cmp(index)).is_err()
        };
        let class = match class_of(number, self.scale_at(index).as_ref()) {
            Class::NegInf if self.colouring.strays.as_ref().is_some_and(is_no_stray) => Class::Mask,
            class => class,
        };
        if is_hit && !class.stands_out() { self.hit_class.unwrap_or(class) } else { class }
    }

    /// The class of the pixel that holds the element at `index`.
    pub fn pixel_class(&self, index: &[usize]) -> Class {
        self.note(self.pixels.as_ref().map_or(Class::Plain, |pixels| pixels.class(index)))
    }

    /// The one value that speaks for the bin that holds the element at `index`.
    pub fn stand_in(&self, index: &[usize]) -> Option<Scalar> {
        let pixels = self.pixels.as_ref()?;
        let (bin, _) = pixels.bin_at(index)?;
        Some(match bin.value() {
            _ if bin.has_nan() => f64::NAN.into(),
            _ if bin.has_pos_inf() => f64::INFINITY.into(),
            Some(value) if !bin.has_neg_inf() || pixels.is_masked(bin, index) => value.into(),
            _ if bin.has_neg_inf() => f64::NEG_INFINITY.into(),
            _ => Scalar::Label(if bin.has_mask() { self.name_of_grey() } else { "…" }.into()),
        })
    }

    pub fn note(&self, class: Class) -> Class {
        if !matches!(class, Class::Level(_) | Class::Colour(_)) && !self.has_drawn(class) {
            self.drawn.borrow_mut().push(class);
        }
        class
    }

    /// For a legend that serves the other side too.
    pub fn note_all_of(&self, other: &Self) {
        for class in other.drawn.borrow().iter() {
            self.note(*class);
        }
    }

    pub fn has_drawn(&self, class: Class) -> bool {
        self.drawn.borrow().contains(&class)
    }
}

/// Marks would hide the colours of the difference, and nothing is wrong with the reference.
fn hit_class(cx: &Context<'_>, side: Side) -> Option<Class> {
    match cx.hits.source() {
        HitSource::Mismatch => {
            matches!(side, Side::Result | Side::Mismatch).then_some(Class::Mismatch)
        }
        HitSource::Check if *cx.search.check() == Check::Abnormal => None,
        HitSource::Check | HitSource::Closure => Some(Class::Hit),
    }
}
