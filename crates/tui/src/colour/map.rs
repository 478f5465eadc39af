use super::Level;
use super::depth::{Rgb, along};

/// From zero outwards. The special classes take the hues that these leave free.
const DARK_POSITIVE: [Rgb; 4] = [[27, 29, 35], [112, 54, 30], [196, 96, 36], [244, 152, 72]];
const DARK_NEGATIVE: [Rgb; 4] = [[27, 29, 35], [28, 66, 122], [44, 114, 200], [100, 164, 246]];
const LIGHT_POSITIVE: [Rgb; 4] = [[247, 247, 245], [250, 200, 160], [232, 136, 68], [188, 82, 22]];
const LIGHT_NEGATIVE: [Rgb; 4] = [[247, 247, 245], [176, 208, 242], [92, 152, 222], [36, 96, 184]];

/// Ramps in the 256 colours, whose nearest matches to dark tints would be greys and olives. Each
/// keeps to one family of hues, and has no grey past zero, since grey is a mask.
const INDEXED: [[&[u8]; 2]; 2] = [
    [&[233, 130, 166, 208, 214, 215], &[233, 24, 25, 32, 75, 111]],
    [&[231, 224, 223, 216, 215, 209, 208, 166], &[231, 195, 153, 117, 111, 75, 33, 26]],
];

/// Those 256 have no dark tints to put behind text, so on a dark screen the numbers are coloured.
const INDEXED_INKS: [&[u8]; 2] = [&[252, 223, 216, 215, 208], &[252, 153, 117, 75, 33]];

/// All are safe for the common kinds of colour blindness.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Map {
    #[default]
    BlueOrange,
    Viridis,
    Cividis,
    Grey,
}

impl Map {
    pub const ALL: [(Self, &str); 4] = [
        (Self::BlueOrange, "blue-orange"),
        (Self::Viridis, "viridis"),
        (Self::Cividis, "cividis"),
        (Self::Grey, "grey"),
    ];

    /// `strength` below 1 fades the colour towards the background.
    pub(super) fn colour(self, level: Level, strength: f64, light: bool) -> Rgb {
        let [negative, positive] =
            if light { [LIGHT_NEGATIVE, LIGHT_POSITIVE] } else { [DARK_NEGATIVE, DARK_POSITIVE] };
        // Their yellow ends are left to +Inf.
        let named =
            |gradient: colorous::Gradient| gradient.eval_continuous(0.82 * level.share).as_array();
        let full = match self {
            Self::BlueOrange => {
                return along(
                    if level.signed < 0.0 { &negative } else { &positive },
                    strength * level.signed.abs(),
                );
            }
            Self::Viridis => named(colorous::VIRIDIS),
            Self::Cividis => named(colorous::CIVIDIS),
            Self::Grey => along(&[positive[0], [if light { 60 } else { 210 }; 3]], level.share),
        };
        along(&[positive[0], full], strength)
    }

    pub(super) fn indexed(self, level: Level, strength: f64, light: bool) -> Option<u8> {
        self.step_of(INDEXED[usize::from(light)], strength * level.signed)
    }

    pub(super) fn indexed_ink(self, level: Level) -> Option<u8> {
        self.step_of(INDEXED_INKS, level.signed)
    }

    fn step_of(self, ramps: [&[u8]; 2], signed: f64) -> Option<u8> {
        let ramp = ramps[usize::from(signed < 0.0)];
        let step = (signed.abs() * (ramp.len() - 1) as f64).round() as usize;
        if self == Self::BlueOrange { ramp.get(step).copied() } else { None }
    }
}
