//! What `--expr` makes of the chosen tensors.

use anyhow::{Context, Result};
use tensor_tui_core::{Expression, Mistake};
use tensor_tui_formats::Entry;

use super::args::pointed_out;
use super::select::place_of;
use crate::computed::Computation;
use crate::lens::Lens;
use crate::text::printable;

/// A mistake as several lines, all of them safe to print.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PointedOut(String);

/// One result for each of `chosen`, as the lens shows it, or a single one if the expression has no `x`.
/// Its names stand for any of `all`.
pub fn compute(
    expression: &Expression,
    all: &[Entry],
    chosen: Vec<Entry>,
    lens: &Lens,
) -> Result<Vec<Entry>> {
    let refuse = |place: String, mistake: Mistake| {
        PointedOut(format!(
            "{}: {}",
            printable(&place),
            pointed_out(&expression.to_string(), &mistake)
        ))
    };
    let computation = Computation::new(expression, all.iter(), lens.missing.as_ref());
    let computation = computation.map_err(|mistake| refuse("--expr".into(), mistake))?;
    if !expression.uses_selected() {
        return Ok(vec![
            computation.result(None).map_err(|mistake| refuse("--expr".into(), mistake))?,
        ]);
    }
    let is_alone = chosen.len() == 1;
    let result = |entry: Entry| {
        let x = lens.apply(&entry).with_context(|| place_of(&entry))?;
        // Each command has its own way to report what holds no numbers.
        if !x.tensor().is_ok_and(|tensor| is_alone || tensor.dtype().is_numeric()) {
            return Ok(x);
        }
        Ok(computation.result(Some(&x)).map_err(|mistake| refuse(place_of(&x), mistake))?)
    };
    chosen.into_iter().map(result).collect()
}
