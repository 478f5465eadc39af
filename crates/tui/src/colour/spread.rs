use tensor_tui_core::DType;
use tensor_tui_core::internal::{Bin, Brief, Reduced};

/// Percentiles of a sample this large lie well within one step of colour of the true ones.
const MOST_RANKED: usize = 1 << 14;

/// What a colour scale needs to know about some values. Masks and what is not finite are left out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub min: f64,
    pub max: f64,
    /// The ends, less outliers.
    pub(super) low: f64,
    pub(super) high: f64,
    /// The 99th percentile of the magnitudes.
    pub(super) magnitude: f64,
    /// The median of the magnitudes that are not zero.
    pub(super) typical: f64,
    pub(super) mask_value: Option<f64>,
    pub has_neg_inf: bool,
}

impl Spread {
    pub fn of(mut values: Vec<f64>, dtype: DType) -> Self {
        let mask_value = dtype.mask_value();
        let has_neg_inf = values.contains(&f64::NEG_INFINITY);
        values.retain(|value| value.is_finite() && Some(*value) != mask_value);
        let [min, low, high, max] =
            [0.0, 0.01, 0.99, 1.0].map(|share| percentile(&mut values, share));
        // An end that is no outlier is not worth clipping.
        let margin = if low < high { (high - low) / 2.0 } else { f64::INFINITY };
        let low = if low - min <= margin { min } else { low };
        let high = if max - high <= margin { max } else { high };

        values.iter_mut().for_each(|value| *value = value.abs());
        let usual = percentile(&mut values, 0.99);
        let largest = max.max(-min);
        let magnitude = if usual == 0.0 || largest <= 1.25 * usual { largest } else { usual };
        values.retain(|value| *value > 0.0);
        let typical = percentile(&mut values, 0.5);
        Self { min, max, low, high, magnitude, typical, mask_value, has_neg_inf }
    }

    /// For one scale that suits other values too. What counts as a mask stays as it is here.
    pub fn join(&self, other: &Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            magnitude: self.magnitude.max(other.magnitude),
            typical: self.typical.max(other.typical),
            ..*self
        }
    }

    pub fn of_bins<B: Copy + Into<Brief>>(reduced: &Reduced<B>, dtype: DType) -> Self {
        let mut values: Vec<_> =
            reduced.sample(MOST_RANKED).map(|bin| (*bin).into().value()).collect();
        let (mut min, mut max, mut has_neg_inf) = (f64::INFINITY, f64::NEG_INFINITY, false);
        for bin in reduced.as_stored() {
            let brief: Brief = (*bin).into();
            let value = brief.value();
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
            has_neg_inf |= Bin::from(brief).has_neg_inf();
        }
        if reduced.shape().iter().product::<usize>() > MOST_RANKED && min <= max {
            values.extend([min, max]);
        }
        Self { has_neg_inf, ..Self::of(values, dtype) }
    }
}

fn percentile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}
