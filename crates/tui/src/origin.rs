//! Telling hits that are a deliberate mask from those that are trouble.

use std::ops::ControlFlow;

use tensor_tui_core::{Check, Hits, Result, Tensor};

/// The first hit in row-major order that is not part of a mask of -Inf.
pub fn first_unmasked(
    tensor: &Tensor<'_>,
    check: &Check,
    hits: &Hits<'_>,
    proceed: impl Fn() -> ControlFlow<()>,
) -> Result<Option<Vec<usize>>> {
    let Some(first) = hits.first(1)?.pop() else { return Ok(None) };
    if tensor.get(&first)?.to_f64() != Some(f64::NEG_INFINITY) {
        return Ok(Some(first));
    }
    let Some(strays) = hits.strays_beside_mask(&proceed)? else { return Ok(Some(first)) };
    let others =
        tensor.check_in_steps(&format!("({check}) and not neg-inf").parse()?, |_| proceed())?;
    Ok(others.first(1)?.into_iter().chain(strays.first).min())
}
