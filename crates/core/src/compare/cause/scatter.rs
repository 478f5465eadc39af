//! Causes that leave an error with no pattern. They are told by its size, and by how even it is.

use super::Cause;
use super::rows::Rows;
use crate::compare::Comparison;
use crate::compare::thresholds::cause::{
    COMMON_TO_ROWS, EVEN_ROWS, FEWEST_FOR_NORMS, FEWEST_TO_FIT, INCOMPLETE_COSINE,
    INCOMPLETE_OVER_CHANCE, INCOMPLETE_SLACK, ROUNDING_IN_EPSILONS, TRUNCATION_IN_EPSILONS,
    UNEXPLAINED_BY_FIT, UNRELATED_COSINE, UNRELATED_SIZE,
};

/// Types that a product may be computed in, with the bits of their mantissas.
const NARROWER: [(&str, i32); 3] = [("float32", 23), ("tf32", 10), ("bfloat16", 7)];

pub(super) fn find(comparison: &Comparison, rows: &Rows) -> Option<Cause> {
    if comparison.len < FEWEST_FOR_NORMS {
        return None;
    }
    let of_most_cells = || {
        if 2 * comparison.mismatches < comparison.len {
            return None;
        }
        unrelated(comparison, rows).or_else(|| incomplete(comparison, rows))
    };
    rounding(comparison, rows).or_else(of_most_cells)
}

/// Both sides may add the same bias, which is no relation between their products.
fn unrelated(comparison: &Comparison, rows: &Rows) -> Option<Cause> {
    let is_uncorrelated = comparison.cosine?.abs() < UNRELATED_COSINE
        || rows.count() >= FEWEST_TO_FIT && cosine_without_bias(rows).abs() < UNRELATED_COSINE;
    (is_uncorrelated && UNRELATED_SIZE.contains(&comparison.norm_ratio)).then_some(Cause::Unrelated)
}

fn cosine_without_bias(rows: &Rows) -> f64 {
    let [got, want] = [&rows.got, &rows.want].map(|side| {
        let means = rows.column_means(|cell| side[cell]);
        Vec::from_iter(side.iter().zip(means.iter().cycle()).map(|(value, mean)| value - mean))
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&got, &want) / (dot(&got, &got) * dot(&want, &want)).sqrt()
}

/// Noise that is added makes the result larger than the reference. Terms that are left out make it
/// smaller by just as much. An average that is too flat does that too, but unevenly.
fn incomplete(comparison: &Comparison, rows: &Rows) -> Option<Cause> {
    let squared_error = comparison.rel_l2 * comparison.rel_l2;
    let fall = 1.0 - comparison.norm_ratio * comparison.norm_ratio;
    let chance = 1.0 / (comparison.len as f64).sqrt();
    let lacks_terms = (fall - squared_error).abs() < INCOMPLETE_SLACK * squared_error
        && comparison.rel_l2 > INCOMPLETE_OVER_CHANCE * chance
        && comparison.cosine? > INCOMPLETE_COSINE;
    let is_own_to_each_row = rows.share_common_to_rows(|cell| rows.error(cell)) < COMMON_TO_ROWS;
    (lacks_terms && is_own_to_each_row && is_even(rows, 10))
        .then_some(Cause::Incomplete(squared_error))
}

/// A narrower type predicts the size of the error in every row. Nothing is fitted.
fn rounding(comparison: &Comparison, rows: &Rows) -> Option<Cause> {
    let excess = comparison.cosine? * comparison.norm_ratio - 1.0;
    let is_unbiased = excess.powi(2) < UNEXPLAINED_BY_FIT * comparison.rel_l2.powi(2);
    let has_its_size = |&(_, bits): &(&str, i32)| {
        let epsilon = 2_f64.powi(-bits);
        let is_rounded =
            is_unbiased && ROUNDING_IN_EPSILONS.contains(&(comparison.rel_l2 / epsilon));
        // Tensor cores may drop the low bits, which shrinks every value a little.
        let is_truncated = [comparison.rel_l2, -excess]
            .iter()
            .all(|error| TRUNCATION_IN_EPSILONS.contains(&(error / epsilon)));
        comparison.precision.epsilon() < Some(epsilon) && (is_rounded || is_truncated)
    };
    let (name, _) = NARROWER.into_iter().find(has_its_size)?;
    // A rounded weight gives all rows a common error, but only as far as their values are common.
    let in_common = rows.share_common_to_rows(|cell| rows.error(cell))
        - rows.share_common_to_rows(|cell| rows.want[cell]);
    // Rows vary more than random ones do, with how well their few largest inputs happen to round.
    let is_throughout = is_even(rows, 4) && comparison.rel_l2 < EVEN_ROWS * comparison.row_rel_l2;
    (in_common < COMMON_TO_ROWS && is_throughout).then_some(Cause::Rounding(name))
}

/// Whether the rows are about as wrong as each other, but for one in `outer` at each end.
fn is_even(rows: &Rows, outer: usize) -> bool {
    let errors = rows.relative_errors();
    let left_out = errors.len() / outer;
    errors.len() >= FEWEST_TO_FIT
        && errors[errors.len() - 1 - left_out] < EVEN_ROWS * errors[left_out]
}
