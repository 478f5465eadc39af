use std::time::Duration;

use super::action::{Movement, NavigationAction};
use super::seek::Seek;
use super::{PendingMove, Playing, jump};
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};
use crate::explorer::layout::Focus;
use crate::explorer::plane::{COLUMNS, ROWS};

const USUAL_STEPS_PER_SECOND: f64 = 10.0;

pub fn perform(action: NavigationAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let mut view = cx.view.clone();
    let only = |effect| Ok(vec![effect]);
    match action {
        NavigationAction::NextHit => return only(jump::step(1, cx)?),
        NavigationAction::PreviousHit => return only(jump::step(-1, cx)?),
        NavigationAction::NextSliceWithHits => return only(seek_slice_with_hits(true, cx)),
        NavigationAction::PreviousSliceWithHits => return only(seek_slice_with_hits(false, cx)),
        NavigationAction::Origin => {
            return only(Effect::Await(Some(PendingMove::Origin { is_asked: true })));
        }
        NavigationAction::Back => return only(Effect::GoBack),
        NavigationAction::NextSlice => view.step(chosen_axis(cx)?, 1),
        NavigationAction::PreviousSlice => view.step(chosen_axis(cx)?, -1),
        NavigationAction::Play => return play(argument, cx),
        NavigationAction::NextAxis => view.choose_next(1),
        NavigationAction::PreviousAxis => view.choose_next(-1),
        NavigationAction::Transpose => view.transpose(),
        NavigationAction::FlipRows => view.toggle_flipped(flippable_axis(ROWS, cx)?),
        NavigationAction::FlipColumns => view.toggle_flipped(flippable_axis(COLUMNS, cx)?),
        NavigationAction::NameAxes => view.name_axes(argument.unwrap_or_default())?,
        NavigationAction::Select if view.selection().is_some() => view.clear_selection(),
        NavigationAction::Select => view.select_from(view.cell()),
    }
    only(Effect::SetView(view))
}

/// Moves through the cells, or through the list of hits if that has the focus.
pub fn travel(movement: Movement, cx: &Context<'_>) -> Effect {
    let lattice = cx.body.lattice();
    let page = match cx.focus {
        Focus::Cells | Focus::Tensors => lattice.capacity(),
        Focus::Hits => [cx.regions.hit_list.height.into(), 1],
    };
    let by = movement.distance(page);
    if cx.focus == Focus::Hits && by[COLUMNS] == 0 {
        return jump::move_in_list(by[ROWS], cx);
    }
    let mut view = cx.view.clone();
    let by = lattice.oriented(by);
    match by.map(isize::abs) {
        [0, 1] | [1, 0] => view.move_by(by, &lattice, cx.body.cells_per_step()),
        _ => view.scroll_by(by, &lattice, cx.body.cells_per_step()),
    }
    Effect::SetView(view)
}

/// Along the steps, or else the chosen axis. From the last index it starts again.
fn play(rate: Option<&str>, cx: &Context<'_>) -> Performed {
    let rate = rate.map_or(Some(USUAL_STEPS_PER_SECOND), |rate| rate.parse().ok());
    let rate = rate
        .filter(|rate| (0.1..=100.0).contains(rate))
        .ok_or("give from 0.1 to 100 steps a second")?;
    let axis = cx.labels.axis_of_steps().map_or_else(|| chosen_axis(cx), Ok)?;
    let mut view = cx.view.clone();
    if view.cursor()[axis] + 1 == view.shape()[axis] {
        view.set_index(axis, 0);
    }
    Ok(vec![
        Effect::SetView(view),
        Effect::Play(Playing { axis, interval: Duration::from_secs_f64(1.0 / rate) }),
    ])
}

fn flippable_axis(side: usize, cx: &Context<'_>) -> Result<usize, &'static str> {
    if cx.body.lattice().wrap.is_some() {
        return Err("a row that wraps cannot be flipped");
    }
    cx.view.axes()[side].ok_or("there is no axis here to flip")
}

fn chosen_axis(cx: &Context<'_>) -> Result<usize, &'static str> {
    cx.view.chosen().ok_or("every axis is already on screen")
}

fn seek_slice_with_hits(forwards: bool, cx: &Context<'_>) -> Effect {
    let seek = cx.hits.scan().map(|scan| Seek::InOtherSlice {
        scan,
        cursor: cx.view.cursor().to_vec(),
        fixed: cx.view.fixed_axes(),
        forwards,
    });
    Effect::Await(seek.map(PendingMove::Seek))
}
