use tensor_tui_core::DType;

/// What a cell is coloured as.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    /// A place on the scale: from -1 to 1 if it diverges, else from 0 to 1.
    Level(f64),
    /// A value that only says "ignore this", and would flatten any scale.
    Mask,
    Nan,
    PosInf,
    NegInf,
    /// An otherwise ordinary value that passes the check.
    Hit,
    /// No scale is known yet, or the value is no number.
    Plain,
}

/// What a colour scale needs to know about some values.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The 1st and 99th percentiles of the ordinary values.
    low: f64,
    high: f64,
    /// The 99th percentile of their magnitudes.
    magnitude: f64,
    has_both_signs: bool,
    /// The dtype's most negative value, which frameworks use as a mask.
    lowest: Option<f64>,
    infinite_mask: bool,
    pub has_mask: bool,
}

impl Spread {
    pub fn of(mut values: Vec<f64>, dtype: DType) -> Self {
        // The 8-bit formats reach their limits in ordinary use.
        let lowest = dtype.max_finite().filter(|_| dtype.size() > 1).map(|max| -max);
        let count = |wanted: f64| values.iter().filter(|value| **value == wanted).count();
        // An overflow goes both ways and touches few values. A mask does neither.
        let negative = count(f64::NEG_INFINITY);
        let infinite_mask =
            negative >= 3.max(values.len() / 32) && negative > 8 * count(f64::INFINITY);
        let has_mask = infinite_mask || lowest.is_some_and(|lowest| count(lowest) > 0);

        values.retain(|value| value.is_finite() && Some(*value) != lowest);
        let has_both_signs = values.iter().any(|x| *x < 0.0) && values.iter().any(|x| *x > 0.0);
        let (mut low, mut high) = (percentile(&mut values, 0.01), percentile(&mut values, 0.99));
        if low == high {
            (low, high) = (percentile(&mut values, 0.0), percentile(&mut values, 1.0));
        }
        values.iter_mut().for_each(|value| *value = value.abs());
        let magnitude = Some(percentile(&mut values, 0.99)).filter(|magnitude| *magnitude > 0.0);
        let magnitude = magnitude.unwrap_or_else(|| percentile(&mut values, 1.0));
        Self { low, high, magnitude, has_both_signs, lowest, infinite_mask, has_mask }
    }
}

fn percentile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// Symmetric about zero for signed data, and otherwise from its low values to its high ones.
#[derive(Debug, Clone, Copy)]
pub struct Scale<'a>(pub Option<&'a Spread>);

impl Scale<'_> {
    /// The values at the two ends, and their levels.
    pub fn ends(&self) -> Option<[(f64, f64); 2]> {
        let spread = self.0?;
        Some(match spread {
            Spread { has_both_signs: true, magnitude, .. } => {
                [(-magnitude, -1.0), (*magnitude, 1.0)]
            }
            Spread { low, high, .. } if *low < 0.0 => [(*low, -1.0), (*high, 0.0)],
            Spread { low, high, .. } => [(*low, 0.0), (*high, 1.0)],
        })
    }

    pub fn class(&self, value: f64) -> Class {
        match (self.0, self.ends()) {
            _ if value.is_nan() => Class::Nan,
            _ if value == f64::INFINITY => Class::PosInf,
            (Some(spread), _) if spread.lowest == Some(value) => Class::Mask,
            (Some(spread), _) if spread.infinite_mask && value.is_infinite() => Class::Mask,
            _ if value.is_infinite() => Class::NegInf,
            (_, Some([(low, bottom), (high, top)])) => {
                // Halved, because the distance between two finite values can overflow.
                let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                let share =
                    if share.is_nan() { if value == 0.0 { 0.0 } else { 0.5 } } else { share };
                Class::Level(bottom + (top - bottom) * share.clamp(0.0, 1.0))
            }
            (_, None) => Class::Plain,
        }
    }
}
