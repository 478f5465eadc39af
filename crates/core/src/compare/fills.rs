//! Values that both sides share and that dwarf the rest, such as scores masked with -1e9.
//!
//! They would set the scale of the norms and of each cell's tolerance, and so hide any error beside
//! them. They are left out of the scale, and are still compared cell by cell.

use super::kernel::{
    Lane, count_above, largest_up_to, smallest_above, sum_of_squares, zero_shared,
};
use super::norm::Norms;
use super::thresholds::fills::{
    BAND, DWARFING, FEW, LARGEST_RESIDUE, LEAST_RESIDUE_SHARE, SMALLEST_FILL,
};

/// Enough for several masks of different sizes, one above the other.
const MOST_ROUNDS: usize = 8;

/// What a row holds beside its shared fills.
pub(super) enum Rest {
    /// The norms without the fills, and the number of cells that remain.
    Values(Norms, usize),
    /// Only zeros, so the other rows decide whether these values dwarf anything.
    Zeros,
}

/// Finds the fills of one row at a time.
#[derive(Default)]
pub(super) struct Fills<T> {
    /// The result, the reference and their gaps, with zeros in place of the fills.
    rest: [Vec<T>; 3],
}

impl<T: Lane> Fills<T> {
    /// `None` if the row has no shared fill. The two sides share a value if they differ by at most
    /// `rounding` of it. All values must be finite.
    pub fn rest_of(&mut self, row: [&[T]; 3], rounding: f64) -> Option<Rest> {
        let [_, want, _] = row;
        let cut = lower_bound(want)?;
        self.rest.iter_mut().zip(row).for_each(|(copy, part)| part.clone_into(copy));
        let shared = zero_shared(&mut self.rest, cut, T::narrow(rounding));
        let [got, rest, _] = &self.rest;
        let largest = largest_up_to(got, T::INF).into().max(largest_up_to(rest, T::INF).into());
        let peak_rounding = rounding * largest_up_to(want, T::INF).into();
        let residues = LEAST_RESIDUE_SHARE * peak_rounding..LARGEST_RESIDUE.min(peak_rounding);
        if shared == 0 {
            None
        } else if largest == 0.0 {
            Some(Rest::Zeros)
        } else if residues.contains(&largest) && shared * FEW <= want.len() {
            None
        } else {
            Some(Rest::Values(self.norms(), want.len() - shared))
        }
    }

    fn norms(&self) -> Norms {
        let squares = self.rest.each_ref().map(|part| sum_of_squares(part));
        // The range in which a sum of float32 squares is sound.
        if squares.iter().all(|sum| (1e-30..1e38).contains(sum)) {
            return Norms::from_squares(squares);
        }
        let widened =
            self.rest.each_ref().map(|part| Vec::from_iter(part.iter().map(|x| (*x).into())));
        Norms::of(widened.each_ref().map(Vec::as_slice))
    }
}

/// Whether a row of the reference has values that would be fills if the result shared them.
pub(super) fn may_hold_fills<T: Lane>(want: &[T]) -> bool {
    want.iter().any(|x| x.magnitude().into() >= SMALLEST_FILL) && lower_bound(want).is_some()
}

/// The magnitude above which values dwarf all the others of the row, if there is one.
///
/// Each round takes the values near the largest that is left. It goes on only while they are few or
/// of one size, since otherwise they are the row's ordinary values.
fn lower_bound<T: Lane>(values: &[T]) -> Option<T> {
    let mut bound = None;
    let mut largest: f64 = largest_up_to(values, T::INF).into();
    // The values above `bound`, and those of the earlier rounds.
    let mut fills = 0;
    let mut taken = 0;
    for _ in 0..MOST_ROUNDS {
        if largest < SMALLEST_FILL {
            break;
        }
        let cut = T::narrow(largest / DWARFING);
        let above = count_above(values, cut);
        let smallest: f64 = smallest_above(values, cut).into();
        let are_few = (above - fills) * FEW <= values.len() - fills;
        // Two sizes, because masks that are added together give -1e9 and -2e9.
        let is_of_two_sizes = || {
            let count = |least: f64| count_above(values, T::narrow(least));
            taken == fills && count(smallest * (1.0 + BAND)) <= count(largest * (1.0 - BAND))
        };
        if !are_few && !is_of_two_sizes() {
            break;
        }
        taken = above;
        largest = largest_up_to(values, cut).into();
        if smallest >= DWARFING * largest {
            bound = Some(cut);
            fills = above;
        }
    }
    bound
}
