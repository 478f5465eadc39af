//! Where the spots of one side of a lattice lie on screen.

use std::ops::Range;

/// So many dots for so many spots. A *dot* is half a row high or one column wide, and about square.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pitch {
    dots: usize,
    spots: usize,
}

impl Pitch {
    /// Every spot gets at least one dot.
    pub fn new(dots: usize, spots: usize) -> Self {
        let spots = spots.max(1);
        Self { dots: dots.max(spots), spots }
    }

    pub fn whole(dots: usize) -> Self {
        Self::new(dots, 1)
    }

    /// The dots of the smallest spot. Others have at most one more.
    pub fn least(self) -> usize {
        self.dots / self.spots
    }

    /// How many spots fit in so many dots.
    pub fn spots_in(self, dots: usize) -> usize {
        ((dots + 1) * self.spots - 1) / self.dots
    }

    pub fn dots_of(self, spots: usize) -> usize {
        spots * self.dots / self.spots
    }
}

/// The spots that are on screen along one side. Dots count from the top or the left.
pub struct Track {
    pub spots: Range<usize>,
    pub(super) pitch: Pitch,
    pub(super) is_flipped: bool,
}

impl Track {
    pub fn dots(&self) -> usize {
        self.pitch.dots_of(self.spots.len())
    }

    /// Takes a spot that is on screen.
    pub fn span(&self, spot: usize) -> Range<usize> {
        let nth = self.mirrored(spot.saturating_sub(self.spots.start));
        self.pitch.dots_of(nth)..self.pitch.dots_of(nth + 1)
    }

    pub fn middle(&self, spot: usize) -> usize {
        let span = self.span(spot);
        span.start + span.len() / 2
    }

    pub fn spot_at(&self, dot: usize) -> Option<usize> {
        let nth = self.pitch.spots_in(dot);
        (nth < self.spots.len()).then(|| self.spots.start + self.mirrored(nth))
    }

    fn mirrored(&self, nth: usize) -> usize {
        if self.is_flipped { self.spots.len().saturating_sub(nth + 1) } else { nth }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tensor_tui_test_helpers::seeded(300))]

        #[test]
        fn every_spot_has_dots_and_each_leads_back_to_it(dots in 1..200_usize, count in 1..60_usize, is_flipped: bool) {
            let track = Track { spots: 7..7 + count, pitch: Pitch::new(dots, count), is_flipped };
            for spot in track.spots.clone() {
                prop_assert!(!track.span(spot).is_empty());
                prop_assert!(track.span(spot).all(|dot| track.spot_at(dot) == Some(spot)));
            }
            prop_assert_eq!(track.spot_at(track.dots()), None);
        }
    }
}
