//! Taking things out of the explorer: to the clipboard, or to a file.

pub mod action;
mod command;

use std::path::PathBuf;

use tensor_tui_core::{Slice, SliceItem, Tensor};
use tensor_tui_formats::{Entry, Existing};

use super::context::Context;
use super::effect::{Effect, Performed, Purpose, Request, WriteRequest};
use super::plane::{COLUMNS, ROWS};
use crate::export::Look;
use crate::folders::expand_home;
use crate::text::exact;
use action::ShareAction;

/// Terminals refuse long clipboard contents.
const MOST_COPIED: usize = 4096;

pub fn perform(action: ShareAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let effect = match (action, argument) {
        (ShareAction::Write, Some(path)) => write(path, Existing::Keep, cx)?,
        (ShareAction::Write, None) => Effect::Prompt(Purpose::Argument {
            action: action.into(),
            sign: "write to ",
            example: "a name that ends in .npy, .npz, .csv or .png",
        }),
        (ShareAction::Copy, _) => Effect::Request(copy_values(cx)?),
        (ShareAction::CopySlice, _) => Effect::Request(Request::Copy(slice_expression(cx))),
        (ShareAction::CopyCommand, _) => Effect::Request(Request::Copy(command::reopening(cx)?)),
    };
    Ok(vec![effect])
}

pub fn write(path: &str, existing: Existing, cx: &Context<'_>) -> Result<Effect, String> {
    let (measure, takes_highest) = cx.view.measure();
    let look = Look {
        measure,
        takes_highest,
        scaling: cx.picture.scaling(),
        map: cx.theme.map,
        check: cx.search.check().clone(),
    };
    let mut inputs = cx.document.opened().paths.clone();
    inputs.extend(cx.document.files());
    if let Some(reference) = cx.comparing.reference() {
        inputs.extend(reference.entries.iter().filter_map(Entry::file).map(PathBuf::from));
    }
    let request = WriteRequest {
        name: cx.document.current().map_or("", Entry::name).into(),
        tensor: chosen_values(cx)?,
        path: expand_home(path),
        existing,
        look,
        inputs,
    };
    Ok(Effect::Request(Request::Write(Box::new(request))))
}

/// The selection, or else the value under the cursor.
fn copy_values(cx: &Context<'_>) -> Result<Request, String> {
    if cx.view.selection().is_none() {
        let value = cx.body.tiles().value(cx.view.cell()).zip(cx.document.subject());
        let (value, subject) = value.ok_or("there is no value here yet")?;
        return Ok(Request::Copy(exact(&value, subject.dtype())));
    }
    let values = chosen_values(cx)?;
    if values.len() > MOST_COPIED {
        let write = cx.keys.hint(ShareAction::Write);
        return Err(format!(
            "more than {MOST_COPIED} values are too many to copy; {write} writes them"
        ));
    }
    Ok(Request::CopyValues(values))
}

/// The chosen slice as NumPy would take it from the stored tensor.
fn slice_expression(cx: &Context<'_>) -> String {
    let name = cx.document.indexable_name();
    let label = cx.document.indexable_label();
    let slice_and_part = &label[name.len()..];
    let shape = cx.document.lens().shape.as_ref();
    let reshape = shape.map(|shape| format!(".reshape({shape})")).unwrap_or_default();
    format!("{name}{reshape}{slice_and_part}{}", chosen_slice(cx))
}

/// The elements behind the selection, or else behind the whole plane or mosaic.
fn chosen_slice(cx: &Context<'_>) -> Slice {
    let mut items = cx.view.slice().items().to_vec();
    if let Some(selection) = cx.view.selection() {
        for (axis, cells) in cx.view.axes().into_iter().zip(selection) {
            if let Some(axis) = axis {
                items[axis] = SliceItem::from(cells);
            }
        }
    } else if let Some(mosaic) = cx.body.mosaic() {
        items[mosaic.axis] = SliceItem::from(..);
    }
    if let Some(axis) = cx.body.rgb_axis() {
        items[axis] = SliceItem::from(..);
    }
    items.into_iter().collect()
}

/// The chosen slice as the screen has it: transposed if that is.
fn chosen_values(cx: &Context<'_>) -> Result<Tensor<'static>, String> {
    let subject = cx.document.subject().ok_or("there is no tensor here")?;
    let tensor = subject.slice(&chosen_slice(cx)).map_err(|error| error.to_string())?;
    let is_transposed = cx.view.axes()[ROWS] > cx.view.axes()[COLUMNS];
    Ok(if is_transposed && tensor.shape().len() == 2 { tensor.transpose() } else { tensor })
}
