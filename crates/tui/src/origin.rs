//! Telling hits that are a deliberate mask from those that are trouble.

use tensor_tui_core::{Check, Hits, Pattern, Result, SliceItem, Tensor};

/// The first hit in row-major order that is not part of a mask: -Inf in a triangle or in whole columns.
pub fn first_unmasked(
    tensor: &Tensor<'_>,
    check: &Check,
    hits: &Hits<'_>,
) -> Result<Option<Vec<usize>>> {
    let Some(first) = hits.first(1)?.pop() else { return Ok(None) };
    if tensor.get(&first)?.to_f64() != Some(f64::NEG_INFINITY) || !is_mask(tensor)? {
        return Ok(Some(first));
    }
    Ok(tensor.check(format!("({check}) and not neg-inf").parse()?)?.first(1)?.pop())
}

fn is_mask(tensor: &Tensor<'_>) -> Result<bool> {
    let Some(rows) = tensor.shape().len().checked_sub(2) else { return Ok(false) };
    let hits = tensor.check(Check::NegInf)?;
    let whole = SliceItem::from(..);
    Ok(match hits.pattern()? {
        Some(Pattern::Triangle { diagonals, outside: 0, .. }) => diagonals.contains(&None),
        Some(Pattern::Slices { slices, fill, outside, .. }) => {
            let is_columns = |items: &[SliceItem]| items[rows] == whole && items[rows + 1] != whole;
            hits.count() > 1
                && fill == 1.0
                && outside == 0
                && slices.iter().all(|slice| is_columns(slice.items()))
        }
        _ => false,
    })
}
