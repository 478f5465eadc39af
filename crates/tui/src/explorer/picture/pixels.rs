//! From the bins of a reduction to their classes. It borrows nothing, so a worker can use it too.

use std::collections::HashSet;

use tensor_tui_core::internal::Bin;

use super::marking::Marking;
use super::reduction::{Painted, Reduction};
use super::row_scales::RowScales;
use crate::colour::{Class, Scale, class_of_bin};
use crate::explorer::query::Shared;

/// All that a colour depends on, beside the values.
#[derive(Debug, Clone, PartialEq)]
pub struct Colouring {
    pub scale: Option<Scale>,
    /// The axis that rows run along, if each is to have a scale of its own.
    pub scales_rows_along: Option<usize>,
    /// The only -Inf values that stand out, once the others are known to be a mask.
    pub strays: Option<Shared<Vec<Vec<usize>>>>,
    pub rgb_axis: Option<usize>,
    pub marking: Marking,
}

/// Each method takes the index of any element of the pixel.
pub struct Pixels {
    reduction: Reduction,
    painted: Shared<Painted>,
    colouring: Colouring,
    row_scales: Option<RowScales>,
    /// The indices of the bins that hold a stray.
    stray_bins: HashSet<Vec<usize>>,
}

impl Pixels {
    pub fn new(reduction: &Reduction, painted: &Shared<Painted>, colouring: &Colouring) -> Self {
        let strays = colouring.strays.iter().flat_map(|strays| strays.iter());
        let by_rows = colouring.scales_rows_along.zip(colouring.scale);
        Self {
            stray_bins: strays.filter_map(|index| reduction.bin_of(index)).collect(),
            row_scales: by_rows
                .map(|(along, scale)| RowScales::new(reduction, painted, along, &scale)),
            reduction: reduction.clone(),
            painted: painted.clone(),
            colouring: colouring.clone(),
        }
    }

    pub fn bin_at(&self, index: &[usize]) -> Option<(&Bin, bool)> {
        self.reduction.bin_at(&self.painted, index)
    }

    pub fn scale_at(&self, index: &[usize]) -> Option<Scale> {
        self.row_scales.as_ref().and_then(|scales| scales.at(index)).or(self.colouring.scale)
    }

    pub fn has_hit(&self, index: &[usize]) -> bool {
        let has_hit = |index: &[usize]| self.bin_at(index).is_some_and(|(_, has_hit)| has_hit);
        match self.colouring.rgb_axis {
            Some(axis) => channels(index, axis).iter().any(|index| has_hit(index)),
            None => has_hit(index),
        }
    }

    pub fn class(&self, index: &[usize]) -> Class {
        let Some((axis, scale)) = self.colouring.rgb_axis.zip(self.colouring.scale) else {
            return self.bin_class(index);
        };
        let channels = channels(index, axis);
        let special =
            channels.iter().map(|index| self.bin_class(index)).filter(|class| class.stands_out());
        let intensity = |channel: usize| {
            let value = self.bin_at(&channels[channel]).and_then(|(bin, _)| bin.value());
            value.map_or(0, |value| (255.0 * scale.share_of(value)) as u8)
        };
        let loudest = special.max_by(|a, b| a.loudness().total_cmp(&b.loudness()));
        loudest.unwrap_or_else(|| Class::Colour([0, 1, 2].map(intensity)))
    }

    fn bin_class(&self, index: &[usize]) -> Class {
        let Some((bin, has_hit)) = self.bin_at(index) else { return Class::Plain };
        let hit = if has_hit { self.colouring.marking.colour() } else { None };
        class_of_bin(bin, hit, self.is_masked(bin, index), self.scale_at(index).as_ref())
    }

    /// Whether the bin has -Inf, and all of it belongs to a mask.
    pub fn is_masked(&self, bin: &Bin, index: &[usize]) -> bool {
        bin.has_neg_inf()
            && self.colouring.strays.is_some()
            && self.reduction.bin_of(index).is_some_and(|place| !self.stray_bins.contains(&place))
    }
}

/// A fourth channel gives no colour, but must not hide a hit.
fn channels(index: &[usize], axis: usize) -> [Vec<usize>; 4] {
    [0, 1, 2, 3].map(|channel| [&index[..axis], &[channel], &index[axis + 1..]].concat())
}
