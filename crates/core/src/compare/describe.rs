//! A comparison in words, for the `diff` command and a failed assertion alike.

use super::{Comparison, Explanation, Pair, Precision, Worst};
use crate::Result;

/// With three significant digits.
pub fn figure(value: f64) -> String {
    digits(value, 3)
}

/// A gap in units of the last place. Beside a reference of 0, any gap is countless such steps.
pub fn float_steps(steps: f64) -> String {
    if steps > 1e9 { "over 1e9".into() } else { figure(steps) }
}

pub(super) fn digits(value: f64, count: usize) -> String {
    let text = format!("{value:.*e}", count - 1);
    match (value.abs(), text.parse::<f64>()) {
        (0.0 | 1e-3..1e5, Ok(rounded)) => rounded.to_string(),
        (_, Ok(rounded)) if rounded.is_finite() => format!("{rounded:e}"),
        _ => text,
    }
}

impl Comparison {
    /// What cells were held to.
    pub fn standard(&self) -> String {
        match (self.tolerance, &self.precision) {
            (_, Precision::Exact) => "exact integers".into(),
            (Some(tolerance), _) => tolerance.to_string(),
            (_, Precision::Quantised(quantised)) => {
                format!("the usual error of {}", quantised.name)
            }
            (_, float) => format!("{float} noise"),
        }
    }

    /// Enough decimals to show how far it is from 1.
    pub fn cosine_text(&self) -> Option<String> {
        let cosine = self.cosine?;
        let nines = (-(1.0 - cosine).log10()).clamp(1.0, 7.0) as usize;
        Some(if self.rel_l2 == 0.0 { "1".into() } else { format!("{cosine:.*}", nines + 2) })
    }
}

/// Labelled lines. It reads the values at the worst places.
pub fn describe(
    pair: &Pair<'_>,
    comparison: &Comparison,
    explanation: &Explanation,
) -> Result<Vec<(&'static str, String)>> {
    let Comparison { len, mismatches, non_finite, rel_l2, row_rel_l2, .. } = comparison;
    let at = |index: &[usize]| {
        Ok(format!(
            "at {index:?}: got {}, reference {}",
            pair.got.get(index)?,
            pair.want.get(index)?
        ))
    };
    let worst = |worst: &Option<Worst>, text: fn(f64) -> String| {
        worst
            .as_ref()
            .map(|worst| at(&worst.index).map(|at| format!("{} {at}", text(worst.error))))
            .transpose()
    };
    let non_finite = comparison
        .non_finite_at
        .as_ref()
        .map(|index| at(index).map(|at| format!("{non_finite} on one side, as {at}")));
    let largest_at = comparison.max_abs.as_ref().map(|worst| &worst.index);
    let other_mismatch =
        comparison.max_mismatch_at.as_ref().filter(|index| Some(*index) != largest_at);
    let cosine =
        comparison.cosine_text().map(|cosine| format!(", cosine {cosine}")).unwrap_or_default();
    let lines = [
        ("mismatches", Some(format!("{mismatches} of {len} beyond {}", comparison.standard()))),
        ("where", explanation.pattern.as_ref().map(ToString::to_string)),
        ("likely cause", explanation.cause.as_ref().map(ToString::to_string)),
        ("max mismatch", other_mismatch.map(|index| at(index)).transpose()?),
        ("NaN or Inf", non_finite.transpose()?),
        (
            "relative L2",
            Some(format!("{}, median row {}{cosine}", figure(*rel_l2), figure(*row_rel_l2))),
        ),
        ("max absolute", worst(&comparison.max_abs, figure)?),
        ("max relative", worst(&comparison.max_rel, figure)?),
        ("float steps", worst(&comparison.max_ulp, float_steps)?),
    ];
    Ok(lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect())
}
