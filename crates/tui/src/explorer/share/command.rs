//! The shell command that opens the present view again.

use tensor_tui_core::Check;
use tensor_tui_core::internal::Measure;

use crate::colour::{Map, Scaling};
use crate::diff::Standard;
use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::document::PARTS;
use crate::explorer::document::sides::{SIDES, Side};
use crate::explorer::picture::marking::{MARKS, Marks};
use crate::explorer::picture::perform::TINY_PLANE;
use crate::explorer::picture::{MEASURES, Mode, SCALINGS};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::session::action::SessionAction;

pub fn reopening(cx: &Context<'_>) -> Result<String, String> {
    let (Some(entry), false) = (cx.document.current(), cx.session.is_attached()) else {
        return Err(format!(
            "a live tensor cannot be opened again; {} dumps it",
            cx.keys.hint(SessionAction::Dump)
        ));
    };
    let mut opened = cx.document.opened().clone();
    if let Some((path, _)) = cx.comparing.path() {
        opened.flags.push(("--against", path.display().to_string()));
        // The tolerance follows as a command, which also serves a marked reference.
        opened
            .flags
            .extend(Standard { tolerance: None, ..cx.comparing.standard().clone() }.flags());
    }
    // Each step relies on those before it: axes belong to a shape, and a zoom to a mode.
    let mut commands = Vec::new();
    choose_tensor(entry.name(), cx, &mut commands);
    compare(cx, &mut commands);
    set_lens_and_check(cx, &mut commands);
    arrange_axes(cx, &mut commands);
    set_looks(cx, &mut commands);
    opened.absolute().command(&commands, cx.view.cursor())
}

fn choose_tensor(name: &str, cx: &Context<'_>, commands: &mut Vec<String>) {
    let lens = cx.document.lens();
    commands.extend(cx.document.is_stacked().then(|| "stack".into()));
    commands.extend(lens.missing.as_ref().map(|missing| format!("missing {missing}")));
    commands.extend(cx.document.expressions().iter().map(|expression| format!("= {expression}")));
    if let Some(marked) = cx.comparing.reference().filter(|reference| reference.is_marked) {
        commands.extend([format!("tensor {}", marked.label), "reference".into()]);
    }
    let is_last_added = cx
        .document
        .selected_expression()
        .is_some_and(|_| commands.last() == Some(&format!("= {name}")));
    if cx.document.count() > 1 && !is_last_added {
        commands.push(format!("tensor {name}"));
    }
}

fn compare(cx: &Context<'_>, commands: &mut Vec<String>) {
    if let Some(tolerance) = cx.comparing.tolerance() {
        commands.push(format!("tolerance {tolerance}"));
    }
    if cx.document.compared().is_none() {
        return;
    }
    if cx.document.side() != Side::Result {
        commands.push(format!("side {}", name_of(&SIDES, &cx.document.side())));
    }
    if cx.body.twin().is_some() {
        commands.push("side-by-side".into());
    }
    if cx.hits.is_ranked() {
        commands.push("worst-first".into());
    }
}

fn set_lens_and_check(cx: &Context<'_>, commands: &mut Vec<String>) {
    let lens = cx.document.lens();
    commands.extend(lens.dtype.map(|dtype| format!("dtype {dtype}")));
    commands.extend(lens.shape.as_ref().map(|shape| format!("shape {shape}")));
    commands.extend(lens.slice.as_ref().map(|slice| format!("slice {slice}")));
    if lens.part.is_some() {
        commands.push(format!("part {}", name_of(&PARTS, &lens.part)));
    }
    if *cx.search.check() != Check::default() {
        commands.push(format!("check {}", cx.search.check()));
    }
}

fn arrange_axes(cx: &Context<'_>, commands: &mut Vec<String>) {
    let view = cx.view;
    if !view.has_default_axes() {
        let [rows, columns] = view.axes().map(|axis| axis.map_or("-".into(), |n| n.to_string()));
        commands.push(format!("axes {rows},{columns}"));
    }
    if !view.names().is_empty() {
        commands.push(format!("names {}", view.names().join(",")));
    }
    commands.extend(view.reduced().iter().map(|axis| format!("reduce {axis}")));
    commands.extend(cx.labels.labelling.commands());
}

fn set_looks(cx: &Context<'_>, commands: &mut Vec<String>) {
    let picture = cx.picture;
    if picture.mode() != Mode::Numbers {
        let view = cx.view;
        match (view.rgb(), view.mosaic()) {
            _ if picture.mode() == Mode::Plot => commands.push("plot".into()),
            // `heatmap` would open so small a plane as a mosaic.
            (None, None)
                if view.plane().size.iter().product::<usize>() <= TINY_PLANE
                    && view.chosen().is_some() =>
            {
                commands.extend(["zoom-out".into(), "fit".into()]);
            }
            (None, None) => commands.push("heatmap".into()),
            (rgb, mosaic) => {
                commands.extend(rgb.map(|axis| format!("rgb {axis}")));
                commands.extend(mosaic.map(|axis| format!("mosaic {axis}")));
            }
        }
        commands.extend((0..cx.view.zoom()).map(|_| "zoom-in".into()));
    }
    for (side, command) in [(ROWS, "flip-rows"), (COLUMNS, "flip-columns")] {
        commands.extend(cx.body.lattice().is_flipped(side).then(|| command.into()));
    }
    if picture.marks() != Marks::Auto {
        commands.push(format!("marks {}", name_of(&MARKS, &picture.marks())));
    }
    if cx.view.measure() != (Measure::Largest, false) {
        commands.push(format!("measure {}", name_of(&MEASURES, &cx.view.measure())));
    }
    if cx.theme.map != Map::default() {
        commands.push(format!("colours {}", name_of(&Map::ALL, &cx.theme.map)));
    }
    commands.extend(match picture.scaling() {
        Scaling::Auto => None,
        Scaling::Range(low, high) => Some(format!("range {low:?},{high:?}")),
        Scaling::Locked(scale) => Some(format!("range {:?},{:?}", scale.low, scale.high)),
        named => Some(format!("scale {}", name_of(&SCALINGS, &named))),
    });
    if picture.shows_bits() {
        commands.push("hex".into());
    }
    commands.extend(picture.tile().map(|[rows, columns]| format!("tiles {rows}x{columns}")));
}
