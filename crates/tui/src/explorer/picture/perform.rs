use super::action::PictureAction;
use super::body::Body;
use super::marking::{MARKS, Marks};
use super::typed::{parse_range, parse_tile};
use super::{MEASURES, Mode, Picture, SCALINGS};
use crate::colour::{Map, Scaling};
use crate::explorer::catalogue::action::CatalogueAction;
use crate::explorer::choice::pick;
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};
use crate::explorer::layout::{Parts, Regions};
use crate::explorer::navigation::PendingMove;
use crate::explorer::navigation::seek::Seek;
use crate::explorer::navigation::view::View;
use crate::explorer::panel::action::PanelAction;
use crate::explorer::plane::volume;

/// A plane with no more cells says little alone, so its heatmap opens as a mosaic.
pub const TINY_PLANE: usize = 144;
/// A shorter axis is not worth a mosaic that nobody asked for.
const SHORTEST_MOSAIC_AXIS: usize = 8;

pub fn perform(action: PictureAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let typed = argument.unwrap_or_default();
    let mut picture = *cx.picture;
    let mut view = cx.view.clone();
    let mut afterwards = None;
    match action {
        PictureAction::Heatmap => toggle_mode(Mode::Heatmap, &mut picture, &mut view, cx)?,
        PictureAction::Plot => toggle_mode(Mode::Plot, &mut picture, &mut view, cx)?,
        PictureAction::Fit if picture.mode == Mode::Numbers => {
            toggle_mode(Mode::Heatmap, &mut picture, &mut view, cx)?;
        }
        PictureAction::Fit => view.set_zoom(0),
        PictureAction::ZoomIn => {
            zoom_in(&mut picture, &mut view, cx);
            afterwards = Some(Effect::CentreCursor);
        }
        PictureAction::ZoomOut => {
            zoom_out(&mut picture, &mut view, cx);
            afterwards = Some(Effect::CentreCursor);
        }
        PictureAction::Mosaic | PictureAction::Reduce => {
            if let Some(name) = argument {
                choose_fixed_axis(name, &mut view)?;
            }
            match cx.document.numbers().and(view.chosen()) {
                Some(axis) if action == PictureAction::Reduce => view.toggle_reduced(axis),
                Some(axis) => toggle_mosaic(axis, &mut picture, &mut view, cx),
                None => {
                    let notice = "this needs numbers with an axis that is not on screen";
                    afterwards = Some(Effect::notify(notice));
                }
            }
        }
        PictureAction::Rgb => match cx.body.rgb_axis() {
            Some(axis) if argument.is_none() => view.free(axis),
            _ => show_rgb(argument, &mut picture, &mut view, cx)?,
        },
        PictureAction::Marks => {
            let toggled = if picture.marks == Marks::Off { "auto" } else { "off" };
            picture.marks = pick(&MARKS, picture.marks, argument.unwrap_or(toggled))?.0;
            afterwards = Some(Effect::notify(match picture.marks {
                Marks::Auto => "a few hits get a colour, and many get dots",
                Marks::Off => "hits are not marked; NaN and Inf keep their colours",
                Marks::Full => "every hit gets a colour",
            }));
        }
        PictureAction::Measure => {
            let (measure, name) = pick(&MEASURES, view.measure(), typed)?;
            view.set_measure(measure);
            afterwards = Some(Effect::Notify(format!("a pixel or reduced axis shows: {name}")));
        }
        PictureAction::Scale => {
            let (scaling, name) = pick(&SCALINGS, picture.scaling, typed)?;
            picture.scaling = scaling;
            afterwards = Some(Effect::Notify(format!("colour scale: {name}")));
        }
        PictureAction::Colours => {
            let (map, name) = pick(&Map::ALL, cx.theme.map, typed)?;
            return Ok(vec![Effect::SetColours(map), Effect::Notify(format!("colours: {name}"))]);
        }
        PictureAction::Lock => {
            picture.scaling = match (picture.scaling, cx.body.scale()) {
                (Scaling::Locked(_), _) | (_, None) => Scaling::Auto,
                (_, Some(scale)) => Scaling::Locked(scale),
            };
        }
        PictureAction::Range => picture.scaling = parse_range(typed)?,
        PictureAction::Tiles => picture.tile = parse_tile(typed)?,
        PictureAction::Hex => picture.shows_bits = !picture.shows_bits,
        PictureAction::MoreDigits => afterwards = Some(add_digits(1, &mut picture)),
        PictureAction::FewerDigits => afterwards = Some(add_digits(-1, &mut picture)),
        PictureAction::SideBySide => {
            cx.findings.require_pair(cx.keys)?;
            picture.wants_twin = cx.body.twin().is_none();
            let has_twin = cx.document.compared().is_some();
            let has_room = !Regions::new(Parts { has_twin, ..cx.regions.parts }).twin.is_empty();
            if !has_room {
                let (panel, list) =
                    (cx.keys.hint(PanelAction::Toggle), cx.keys.hint(CatalogueAction::Toggle));
                afterwards = Some(Effect::Notify(format!(
                    "there is no room for two; {panel} and {list} hide the panels"
                )));
            }
        }
    }
    Ok([Effect::SetPicture(picture), Effect::SetView(view)].into_iter().chain(afterwards).collect())
}

/// Shows, as numbers, the element that gives the cursor's pixel its colour.
pub fn enter_pixel(cx: &Context<'_>) -> Option<Effect> {
    let reduction = cx.body.reduction()?;
    let window = reduction.block_at(cx.view.cursor());
    if volume(&window) == 1 {
        return Some(Effect::SetPicture(Picture { mode: Mode::Numbers, ..*cx.picture }));
    }
    let is_inside =
        |index: &&Vec<usize>| window.iter().zip(*index).all(|(range, at)| range.contains(at));
    let strays = cx.body.strays().map(|all| all.iter().filter(is_inside).cloned().collect());
    let seek = Seek::InPixel { scan: reduction.scan, window, strays };
    Some(Effect::Await(Some(PendingMove::Seek(seek))))
}

/// Goes to `mode`, fitted, or from it back to the numbers.
fn toggle_mode(
    mode: Mode,
    picture: &mut Picture,
    view: &mut View,
    cx: &Context<'_>,
) -> Result<(), &'static str> {
    cx.document.numbers().ok_or("there are no numbers to draw here")?;
    picture.mode = if picture.mode == mode { Mode::Numbers } else { mode };
    view.set_zoom(0);
    let [rows, columns] = view.plane().size;
    if picture.mode == Mode::Plot && columns == 1 {
        view.transpose();
    }
    let has_labels = view.axes().into_iter().flatten().any(|axis| cx.labels.has_names(axis));
    let is_plain = view.mosaic().is_none() && view.rgb().is_none() && !has_labels;
    if picture.mode == Mode::Heatmap && is_plain && rows * columns <= TINY_PLANE {
        offer_mosaic(SHORTEST_MOSAIC_AXIS, view);
    }
    Ok(())
}

/// From the closest zoom it goes on to the numbers.
fn zoom_in(picture: &mut Picture, view: &mut View, cx: &Context<'_>) {
    let zoom = cx.body.possible_zoom(view.zoom() + 1);
    if zoom > view.zoom() || cx.body.mosaic().is_some() {
        view.set_zoom(zoom.max(1));
    } else {
        picture.mode = Mode::Numbers;
    }
}

/// From the numbers it goes to the closest zoom of the heatmap.
fn zoom_out(picture: &mut Picture, view: &mut View, cx: &Context<'_>) {
    if picture.mode == Mode::Numbers && cx.document.numbers().is_some() {
        picture.mode = Mode::Heatmap;
        view.set_zoom(Body { picture, ..cx.body }.possible_zoom(usize::MAX));
    } else {
        view.set_zoom(cx.body.possible_zoom(view.zoom()).saturating_sub(1));
    }
}

fn choose_fixed_axis(name: &str, view: &mut View) -> Result<(), String> {
    let axis = view.axis_named(name)?;
    if !view.fixed_axes().contains(&axis) {
        return Err("that axis is on screen".into());
    }
    view.choose(axis);
    Ok(())
}

fn toggle_mosaic(axis: usize, picture: &mut Picture, view: &mut View, cx: &Context<'_>) {
    if cx.body.mosaic().is_some_and(|mosaic| mosaic.axis == axis) {
        view.free(axis);
    } else {
        view.show_mosaic(axis);
        picture.mode = Mode::Heatmap;
    }
}

fn offer_mosaic(shortest: usize, view: &mut View) {
    if let Some(axis) = view.longest_free_axis().filter(|axis| view.shape()[*axis] >= shortest) {
        view.choose(axis);
        view.show_mosaic(axis);
    }
}

/// Unless its axis is named, a batch of images is laid out as a mosaic too.
fn show_rgb(
    name: Option<&str>,
    picture: &mut Picture,
    view: &mut View,
    cx: &Context<'_>,
) -> Result<(), String> {
    let shape = cx.view.shape();
    let axis = match name {
        Some(name) => Some(view.axis_named(name)?).filter(|axis| matches!(shape[*axis], 3 | 4)),
        None => colour_axis(shape),
    };
    let axis = axis.filter(|_| cx.document.numbers().is_some() && shape.len() >= 3);
    view.show_rgb(axis.ok_or("RGB needs an axis of length 3 or 4, and two others")?);
    picture.mode = Mode::Heatmap;
    if name.is_none() && view.mosaic().is_none() {
        offer_mosaic(2, view);
    }
    Ok(())
}

/// The last axis of length 3, or else of length 4.
pub fn colour_axis(shape: &[usize]) -> Option<usize> {
    let last_of_length = |wanted: usize| shape.iter().rposition(|len| *len == wanted);
    last_of_length(3).or(last_of_length(4))
}

fn add_digits(more: isize, picture: &mut Picture) -> Effect {
    picture.set_digits(picture.digits.saturating_add_signed(more));
    Effect::Notify(format!("{} significant digits", picture.digits))
}
