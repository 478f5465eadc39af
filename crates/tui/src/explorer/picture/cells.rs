use std::cell::RefCell;
use std::collections::HashSet;

use tensor_tui_core::internal::{Bin, Matcher};
use tensor_tui_core::{Check, DType, Error, Scalar};

use super::reduction::{Painted, Reduction};
use super::tiles::Tiles;
use crate::colour::{Class, Scale, class_of, class_of_bin};
use crate::explorer::context::Context;
use crate::explorer::document::sides::Side;
use crate::explorer::plane::{Pair, Plane};
use crate::explorer::query::{Status, Subject};
use crate::explorer::search::hit_list::HitSource;

/// The visible values and how to class them, looked up once for a frame.
pub struct Cells<'a> {
    pub tiles: Tiles<'a>,
    pub dtype: Option<DType>,
    pub scale: Option<Scale>,
    pub reduction: Option<Reduction>,
    pub painted: Status<'a, Painted>,
    subject: Option<Subject>,
    matcher: Option<Matcher>,
    flags: Option<Tiles<'a>>,
    plane: Plane,
    strays: Option<&'a [Vec<usize>]>,
    /// The indices of the reduction's bins that hold a stray.
    stray_bins: HashSet<Vec<usize>>,
    rgb_axis: Option<usize>,
    /// How a hit is drawn. The default check's hits have colours of their own.
    hit_class: Option<Class>,
    /// The special classes that have been drawn, for the legend.
    drawn: RefCell<Vec<Class>>,
}

impl<'a> Cells<'a> {
    pub fn of(cx: &Context<'a>) -> Self {
        let reduction = cx.body.reduction();
        let strays = cx.body.strays();
        let stray_bins =
            strays.into_iter().flatten().filter_map(|index| reduction.as_ref()?.bin_of(index));
        Self {
            tiles: cx.body.tiles(),
            subject: cx.document.numbers().cloned(),
            dtype: cx.document.numbers().map(|subject| subject.dtype()),
            scale: cx.body.scale(),
            plane: cx.view.plane(),
            strays,
            stray_bins: stray_bins.collect(),
            reduction,
            painted: cx.body.painted(),
            matcher: cx
                .document
                .numbers()
                .and_then(|subject| Matcher::new(cx.search.check(), subject).ok()),
            flags: cx.body.flag_tiles(),
            rgb_axis: cx.body.rgb_axis(),
            hit_class: hit_class(cx, cx.document.side()),
            drawn: RefCell::default(),
        }
    }

    /// The same cells of another side. The result and the reference share one scale.
    pub fn of_twin(cx: &Context<'a>, side: Side, subject: &Subject) -> Self {
        let own = Self::of(cx);
        let reduction = cx.body.reduction_of(subject);
        Self {
            tiles: cx.body.tiles_of(subject),
            subject: Some(subject.clone()),
            dtype: Some(subject.dtype()),
            scale: if matches!(cx.document.side(), Side::Result | Side::Reference) {
                own.scale
            } else {
                cx.body.scale_of(subject)
            },
            painted: cx.answers.get_if(reduction.clone()),
            reduction,
            matcher: Matcher::new(cx.search.check(), subject).ok(),
            hit_class: hit_class(cx, side),
            ..own
        }
    }

    pub fn failure(&self) -> Option<&Error> {
        if let Status::Failed(error) = self.painted { Some(error) } else { self.tiles.failure }
    }

    /// The class of one element of the plane.
    pub fn class_at(&self, cell: Pair<usize>) -> Class {
        let Some((value, bytes)) = self.tiles.value(cell).zip(self.tiles.bytes(cell)) else {
            return Class::Plain;
        };
        let is_hit = match &self.flags {
            Some(flags) => flags.value(cell) == Some(Scalar::Bool(true)),
            None => self.matcher.as_ref().is_some_and(|matcher| matcher.matches_bytes(bytes)),
        };
        if !is_hit && self.is_missing(cell) {
            return self.note(Class::Mask);
        }
        self.note(self.class(&value, is_hit, || self.plane.index_at(cell)))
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

    pub fn class(&self, value: &Scalar, is_hit: bool, index: impl Fn() -> Vec<usize>) -> Class {
        let Some(number) = value.to_f64() else { return Class::Plain };
        let class = match class_of(number, self.scale.as_ref()) {
            Class::NegInf
                if self.strays.is_some_and(|all| all.binary_search(&index()).is_err()) =>
            {
                Class::Mask
            }
            class => class,
        };
        if is_hit && !class.stands_out() { self.hit_class.unwrap_or(class) } else { class }
    }

    pub fn bin_at(&self, index: &[usize]) -> Option<(&'a Bin, bool)> {
        self.reduction.as_ref()?.bin_at(self.painted.so_far()?, index)
    }

    /// The class of the pixel that holds the element at `index`.
    pub fn pixel_class(&self, index: &[usize]) -> Class {
        let Some((axis, scale)) = self.rgb_axis.zip(self.scale) else {
            return self.note(self.bin_class(index));
        };
        // A fourth channel gives no colour, but must not hide a hit.
        let indices =
            [0, 1, 2, 3].map(|channel| [&index[..axis], &[channel], &index[axis + 1..]].concat());
        let channels = indices.each_ref().map(|index| self.bin_at(index));
        let special =
            indices.iter().map(|index| self.bin_class(index)).filter(|class| class.stands_out());
        let intensity = |bin: Option<(&Bin, bool)>| {
            bin.and_then(|bin| bin.0.value()).map_or(0.0, |x| 255.0 * scale.share_of(x))
        };
        let colour = Class::Colour([0, 1, 2].map(|channel| intensity(channels[channel]) as u8));
        self.note(special.max_by(|a, b| a.loudness().total_cmp(&b.loudness())).unwrap_or(colour))
    }

    /// The one value that speaks for the bin that holds the element at `index`.
    pub fn stand_in(&self, index: &[usize]) -> Option<Scalar> {
        let (bin, _) = self.bin_at(index)?;
        Some(match bin.value() {
            _ if bin.has_nan() => f64::NAN.into(),
            _ if bin.has_pos_inf() => f64::INFINITY.into(),
            Some(value) if !bin.has_neg_inf() || self.is_masked(bin, index) => value.into(),
            _ if bin.has_neg_inf() => f64::NEG_INFINITY.into(),
            _ => Scalar::Label(if bin.has_mask() { self.name_of_grey() } else { "…" }.into()),
        })
    }

    fn bin_class(&self, index: &[usize]) -> Class {
        let Some((bin, has_hit)) = self.bin_at(index) else { return Class::Plain };
        let hit = if has_hit { self.hit_class } else { None };
        class_of_bin(bin, hit, self.is_masked(bin, index), self.scale.as_ref())
    }

    /// Whether the bin has -Inf, and all of it belongs to a mask.
    fn is_masked(&self, bin: &Bin, index: &[usize]) -> bool {
        let place = || self.reduction.as_ref()?.bin_of(index);
        bin.has_neg_inf()
            && self.strays.is_some()
            && place().is_some_and(|place| !self.stray_bins.contains(&place))
    }

    fn note(&self, class: Class) -> Class {
        if !matches!(class, Class::Level(_) | Class::Colour(_)) && !self.has_drawn(class) {
            self.drawn.borrow_mut().push(class);
        }
        class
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
