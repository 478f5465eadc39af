//! A scale's colours as a table, for a million bins at a time.

use tensor_tui_core::internal::Brief;

use super::{Class, Scale, Theme};

/// Far more than the maps have colours of 8 bits.
const LEVELS: usize = 4096;
/// A small number that is added to this is rounded to a whole one, which the sum's last bits hold.
const ROUNDER: f64 = (3_u64 << 51) as f64;

pub struct Ramp {
    scale: Scale,
    colours: Box<[[u8; 3]; LEVELS]>,
}

impl Ramp {
    pub fn new(scale: Scale, theme: &Theme) -> Self {
        let level = |step: usize| scale.level_at(step as f64 / (LEVELS - 1) as f64);
        Self {
            scale,
            colours: Box::new(std::array::from_fn(|step| theme.rgb(Class::Level(level(step))))),
        }
    }

    /// `of_other` gets the number of each bin that holds a NaN, an Inf or a hit, or has no value on the scale.
    pub fn colour(&self, briefs: &[Brief], of_other: impl Fn(usize) -> [u8; 3]) -> Vec<[u8; 3]> {
        let scale = self.scale;
        let start = scale.warp(scale.low);
        let steps_per_unit = (LEVELS - 1) as f64 / (scale.warp(scale.high) - start);
        if !steps_per_unit.is_finite() {
            return (0..briefs.len()).map(of_other).collect();
        }
        let mut colours = vec![[0; 3]; briefs.len()];
        for (nth, (brief, colour)) in briefs.iter().zip(&mut colours).enumerate() {
            let value = brief.value();
            *colour = if brief.is_plain() && scale.low <= value && value <= scale.high {
                let step = (scale.warp(value) - start) * steps_per_unit + ROUNDER;
                self.colours[step.to_bits() as usize % LEVELS]
            } else {
                of_other(nth)
            };
        }
        colours
    }
}
