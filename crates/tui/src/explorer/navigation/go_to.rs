//! An index or a slice that is typed after `:`.

use tensor_tui_core::{Error, Slice, SliceItem};

use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};
use crate::explorer::overlay::action::OverlayAction;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::lens::Lens;

/// Indices move the cursor, and one or two whole axes among them choose the plane.
/// Anything else narrows the tensor to that slice.
pub fn go_to(line: &str, cx: &Context<'_>) -> Performed {
    let slice = parse(line, cx)?;
    let subject = cx.document.subject().ok_or("there is no tensor to move in")?;
    let items = slice.items();
    let is_whole = |item: &SliceItem| *item == SliceItem::from(..);
    let is_plain = |item: &SliceItem| is_whole(item) || matches!(item, SliceItem::Index(_));
    let whole_axes: Vec<_> = (0..items.len()).filter(|axis| is_whole(&items[*axis])).collect();
    if whole_axes.len() > 2 || !items.iter().all(is_plain) {
        return Ok(vec![Effect::SetLens(Lens {
            slice: Some(slice),
            ..cx.document.lens().clone()
        })]);
    }

    let rank_left = subject.slice(&slice).map_err(|error| error.to_string())?.shape().len();
    let mut view = cx.view.clone();
    for (axis, item) in items.iter().enumerate() {
        if let SliceItem::Index(index) = item {
            view.set_index(axis, index.rem_euclid(view.shape()[axis] as isize) as usize);
        }
    }
    if !whole_axes.is_empty() && rank_left <= 2 {
        let unmentioned = items.len()..view.shape().len();
        let from_last = whole_axes.into_iter().chain(unmentioned).rev();
        for (side, axis) in [COLUMNS, ROWS].into_iter().zip(from_last) {
            view.assign(side, axis);
        }
    }
    Ok(vec![Effect::RememberPlace, Effect::SetView(view)])
}

/// Also takes `1 3 6`, and a pasted `name[1, 3, 6]`.
fn parse(line: &str, cx: &Context<'_>) -> Result<Slice, String> {
    let from_bracket = line.rfind('[').map_or(line, |start| &line[start..]);
    let slice = from_bracket.split_inclusive(']').next().unwrap_or_default();
    slice.parse().map_err(|error: Error| {
        if slice.starts_with(char::is_alphabetic) {
            format!(
                "no command is named {line:?}; press Esc, then {} for the list",
                cx.keys.hint(OverlayAction::Help)
            )
        } else {
            error.to_string()
        }
    })
}
