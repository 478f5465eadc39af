use super::source::Origin;
use super::{Labelling, Source};
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};

/// Takes a file or a tensor, and perhaps an axis. With nothing, all labels are dropped.
pub fn perform(typed: &str, cx: &Context<'_>) -> Performed {
    if typed.is_empty() {
        return Ok(vec![Effect::SetLabels(Labelling::default())]);
    }
    let named = |name: &str| Origin::named(name.trim().trim_matches(['"', '\'']), cx.document);
    let with_axis = || {
        let (name, axis) = typed.rsplit_once([' ', ':', ','])?;
        Some((named(name)?, axis))
    };
    let (origin, axis) = match (named(typed), with_axis()) {
        (Some(origin), _) => (origin, None),
        (None, Some((origin, axis))) => (origin, Some(stored_axis(axis, cx)?)),
        _ => return Err(format!("no file or tensor is named {typed}")),
    };
    let mut labelling = cx.labels.labelling.clone();
    labelling.0.retain(|source| (&source.origin, source.axis) != (&origin, axis));
    labelling.0.push(Source { origin, axis, is_announced: false });
    Ok(vec![Effect::SetLabels(labelling)])
}

/// Labels belong to an axis of the whole tensor, so a number counts the axes that a slice has dropped too.
fn stored_axis(typed: &str, cx: &Context<'_>) -> Result<isize, String> {
    let rank = cx.labels.stored_shape().len();
    let missing = || format!("there is no axis {typed:?}");
    match typed.parse::<isize>() {
        Ok(number) if number < rank as isize => Ok(number),
        Ok(_) => Err(missing()),
        Err(_) => {
            let shown = cx.view.axis_named(typed)?;
            cx.labels.axis_behind(shown).map(|axis| axis as isize).ok_or_else(missing)
        }
    }
}
