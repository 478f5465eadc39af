use tensor_tui_core::internal::Bin;

use super::Spread;

/// What a cell is coloured as.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    Level(Level),
    /// Past one end of the scale.
    Clipped {
        high: bool,
    },
    /// A value that only says "ignore this", and would flatten any scale.
    Mask,
    Nan,
    PosInf,
    NegInf,
    /// An otherwise ordinary value that passes the check.
    Hit,
    /// One that differs from its reference.
    Mismatch,
    /// A pixel of an image.
    Colour([u8; 3]),
    /// No scale is known yet, or the value is no number.
    Plain,
}

/// A place on the scale.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Level {
    /// From -1 to 1, with 0 for the neutral colour.
    pub signed: f64,
    /// From 0 at the low end to 1 at the high end.
    pub share: f64,
}

impl Class {
    /// Which of two classes must not be hidden by the other.
    pub fn loudness(self) -> f64 {
        match self {
            Self::Plain => -2.0,
            Self::Mask => -1.0,
            Self::Level(level) => level.signed.abs(),
            Self::Colour(colour) => colour.map(f64::from).iter().sum::<f64>() / 765.0,
            Self::Clipped { .. } => 1.5,
            Self::Hit | Self::Mismatch => 2.0,
            Self::NegInf => 3.0,
            Self::PosInf => 4.0,
            Self::Nan => 5.0,
        }
    }

    pub fn stands_out(self) -> bool {
        self.loudness() >= 2.0
    }
}

/// How the user wants values mapped to colours.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Scaling {
    /// Linear, or logarithmic for data such as probabilities.
    #[default]
    Auto,
    Linear,
    Log,
    MinMax,
    /// Each row has a scale of its own, which holds all its values.
    Rows,
    Range(f64, f64),
    Locked(Scale),
}

/// Symmetric about zero for signed data, and otherwise from its low values to its high ones.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    /// The scale is logarithmic for magnitudes above this.
    knee: Option<f64>,
    mask_value: Option<f64>,
    /// Whether its high end is the bright one even if all of it is negative.
    is_rising: bool,
}

impl Scale {
    pub fn new(spread: &Spread, scaling: Scaling) -> Self {
        let Spread { min, max, mask_value, .. } = *spread;
        let (low, high) = match scaling {
            Scaling::Locked(scale) => (scale.low, scale.high),
            Scaling::Range(low, high) => (low, high),
            Scaling::MinMax => (min, max),
            _ if min < 0.0 && max > 0.0 => (-spread.magnitude, spread.magnitude),
            _ => (spread.low, spread.high),
        };
        let end = low.abs().max(high.abs());
        let is_skewed = min >= 0.0 && spread.typical * 30.0 < end;
        let log =
            Some((spread.typical / 2.0).clamp(end * 1e-4, end * 0.1)).filter(|knee| *knee > 0.0);
        let knee = match scaling {
            Scaling::Locked(scale) => scale.knee,
            Scaling::Log => log,
            Scaling::Auto if is_skewed => log,
            _ => None,
        };
        Self { low, high, knee, mask_value, is_rising: false }
    }

    pub fn rising(self) -> Self {
        Self { is_rising: true, ..self }
    }

    /// A linear one for values from `min` to `max`, with the same mask.
    pub fn for_range(&self, min: f64, max: f64) -> Self {
        let end = max.max(-min);
        let (low, high) = if min < 0.0 && max > 0.0 { (-end, end) } else { (min, max) };
        Self { low, high, knee: None, ..*self }
    }

    pub fn is_log(&self) -> bool {
        self.knee.is_some()
    }

    /// The place at `share` of the way from the low end to the high one.
    pub fn level_at(&self, share: f64) -> Level {
        let [low, high] = [self.low, self.high].map(|end| self.warp(end));
        let signed = match (low < 0.0, high > 0.0) {
            (true, true) => (low * (1.0 - share) + high * share) / high.max(-low),
            (true, false) if !self.is_rising => share - 1.0,
            _ => share,
        };
        Level { signed, share }
    }

    /// Halved, because the distance between two finite values can overflow.
    #[inline]
    pub(super) fn warp(&self, value: f64) -> f64 {
        self.knee.map_or(value / 2.0, |knee| (value / knee).asinh())
    }

    #[inline]
    pub fn share_of(&self, value: f64) -> f64 {
        let share =
            (self.warp(value) - self.warp(self.low)) / (self.warp(self.high) - self.warp(self.low));
        if share.is_nan() { 0.5 * f64::from(value != 0.0) } else { share.clamp(0.0, 1.0) }
    }
}

/// A scale may not be known yet. NaN and Inf need none.
pub fn class_of(value: f64, scale: Option<&Scale>) -> Class {
    match scale {
        _ if value.is_nan() => Class::Nan,
        _ if value == f64::INFINITY => Class::PosInf,
        Some(scale) if scale.mask_value == Some(value) => Class::Mask,

        _ if value.is_infinite() => Class::NegInf,
        Some(scale) if value > scale.high || value < scale.low => {
            Class::Clipped { high: value > scale.high }
        }
        Some(scale) => Class::Level(scale.level_at(scale.share_of(value))),
        None => Class::Plain,
    }
}

/// Anything in a bin that is not an ordinary value wins over those that are.
/// `hit` is the class of a hit in it, and `is_masked` says that all its -Inf values belong to a mask.
pub fn class_of_bin(
    bin: &Bin,
    hit: Option<Class>,
    is_masked: bool,
    scale: Option<&Scale>,
) -> Class {
    match (hit, bin.value()) {
        _ if bin.has_nan() => Class::Nan,
        _ if bin.has_pos_inf() => Class::PosInf,
        _ if bin.has_neg_inf() && !is_masked => Class::NegInf,
        (Some(hit), _) => hit,
        (_, Some(value)) => class_of(value, scale),
        _ if bin.has_mask() || bin.has_neg_inf() => Class::Mask,
        _ => Class::Plain,
    }
}
