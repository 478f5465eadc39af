//! Walking from hit to hit, also while they are still being counted, and on into other tensors.

use super::survey::{HitSurvey, Surveyed};
use super::{Jump, PendingMove};
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::layout::Focus;
use crate::explorer::query::{Status, Wanted};
use crate::explorer::search::action::SearchAction;

const LAST_HIT: usize = usize::MAX;

/// The hit that a jump lands on.
struct Target {
    number: usize,
    /// Whether the way there passes an end of this tensor's hits.
    wraps: bool,
}

/// Adds a step to the pending jump, if there is one.
pub fn step(by: isize, cx: &Context<'_>) -> Result<Effect, &'static str> {
    if cx.hits.scan().is_none() && cx.document.count() < 2 {
        return Err("there are no numbers to check here");
    }
    let jump = match cx.navigation.jump() {
        None => Some(Jump::By(by)),
        // Presses while the scan has yet to reach the next hit are impatience, not a count.
        Some(Jump::By(steps)) if steps == by && waits_for_scan(cx) => Some(Jump::By(steps)),
        Some(Jump::By(steps)) if steps + by == 0 => None,
        Some(Jump::By(steps)) => Some(Jump::By(steps + by)),
        Some(Jump::To(number)) => Some(Jump::To(number.saturating_add_signed(by))),
    };
    Ok(Effect::Await(jump.map(PendingMove::Hit)))
}

/// Moves through the list of hits, stopping at its ends.
pub fn move_in_list(by: isize, cx: &Context<'_>) -> Effect {
    let number = match (cx.navigation.jump(), cx.hits.at_cursor()) {
        (Some(Jump::To(from)), _) | (_, Some(Ok(from))) => from.saturating_add_signed(by),
        // From between two hits, the next one is the first step down.
        (_, Some(Err(next))) if by > 0 => next.saturating_add_signed(by - 1),
        (_, Some(Err(next))) => next.saturating_add_signed(by),
        (_, None) => cx.hits.listed(cx.regions.hit_list.height).start.saturating_add_signed(by),
    };
    Effect::GoToHit(number)
}

/// Whether the pending jump waits for a long scan, and not just for a lookup.
pub fn waits_for_scan(cx: &Context<'_>) -> bool {
    let Some(jump) = cx.navigation.jump() else { return false };
    let is_counting = matches!(cx.hits.counts(), Status::Partial(_));
    direction_out_of_tensor(jump, cx).is_some()
        || (is_counting && !cx.hits.is_looking_up_cursor() && target(jump, cx).is_none())
}

pub fn want(jump: Jump, cx: &Context<'_>, wanted: &mut Wanted) {
    if direction_out_of_tensor(jump, cx).is_some() {
        wanted.add(survey_query(cx));
    }
    wanted.add(target(jump, cx).and_then(|target| cx.hits.page_query(target.number)));
}

/// `None` while it is not known where the jump ends.
pub fn land(jump: Jump, cx: &Context<'_>) -> Option<Vec<Effect>> {
    if let Some(direction) = direction_out_of_tensor(jump, cx)
        && let Some(position) = other_tensor_with_hits(direction, cx)?
    {
        let hit = if direction > 0 { 0 } else { LAST_HIT };
        return Some(vec![Effect::LeapToTensor(position, None), Effect::GoToHit(hit)]);
    }
    let name = cx.hits.name();
    if cx.hits.scan().is_none() {
        return Some(vec![Effect::Notify(format!("no hits for {name}"))]);
    }
    if let Status::Failed(error) = cx.hits.counts() {
        return Some(vec![Effect::notify(error)]);
    }
    if cx.hits.is_known_empty() {
        let surveyed = survey_query(cx).and_then(|survey| cx.answers.get(&survey).so_far());
        let caveat =
            cx.document.unread_caveat() + &surveyed.map(Surveyed::caveat).unwrap_or_default();
        let check = cx.keys.hint(SearchAction::TypeCheck);
        // At 80 columns there is room for only one of the two.
        let ending = if caveat.is_empty() {
            format!("; press {check} to look for something else")
        } else {
            caveat
        };
        let notice = format!("no hits for {name}{ending}");
        return Some(vec![Effect::Notify(notice)]);
    }
    let target = target(jump, cx)?;
    let (index, _) = cx.hits.hit(target.number)?;
    let mut effects = vec![Effect::LeapTo(index.clone())];
    if target.wraps {
        let stays = index == cx.view.cursor();
        effects.push(Effect::notify(if stays { "this is the only hit" } else { "wrapped around" }));
    }
    Some(effects)
}

/// Looks for hits in every tensor. `None` where the verdicts already say which have any.
pub fn survey_query(cx: &Context<'_>) -> Option<HitSurvey> {
    if cx.comparing.has_reference() && !cx.search.uses_check() {
        return None;
    }
    let is_asked = cx.navigation.pending == Some(PendingMove::Origin { is_asked: true });
    (is_asked || cx.document.count() > 1).then(|| HitSurvey {
        items: cx.document.items().clone(),
        lens: cx.document.lens().clone(),
        check: cx.search.uses_check().then(|| cx.search.check().clone()),
    })
}

/// The next other tensor with hits in a direction, wrapping. The outer `None` is "not known yet".
fn other_tensor_with_hits(direction: isize, cx: &Context<'_>) -> Option<Option<usize>> {
    let has_hits = |position: usize| match survey_query(cx) {
        Some(survey) => cx.answers.get(&survey).so_far()?.has_hits.get(position).copied(),
        None => {
            let outcome = cx.findings.verdicts().so_far()?.outcomes.get(position)?;
            Some(outcome.as_ref().is_ok_and(|comparison| comparison.mismatches > 0))
        }
    };
    let count = cx.document.count() as isize;
    for distance in 1..count {
        let other = (cx.document.selected() as isize + direction * distance).rem_euclid(count);
        if has_hits(other as usize)? {
            return Some(Some(other as usize));
        }
    }
    Some(None)
}

/// The direction in which the jump runs out of this tensor's hits, if it does.
fn direction_out_of_tensor(jump: Jump, cx: &Context<'_>) -> Option<isize> {
    let Jump::By(steps) = jump else { return None };
    let has_none = cx.hits.scan().is_none() || cx.hits.is_known_empty();
    (has_none || target(jump, cx).is_some_and(|target| target.wraps)).then_some(steps.signum())
}

fn target(jump: Jump, cx: &Context<'_>) -> Option<Target> {
    let hits = cx.hits.counts().so_far()?;
    let is_counted = cx.hits.counts().done().is_some();
    let count = cx.hits.numbered();
    let last = count.checked_sub(1)?;
    let steps = match jump {
        // The list's last row is the last hit so far. From the cells, only the very last will do.
        Jump::To(LAST_HIT) if !is_counted && cx.focus == Focus::Cells => return None,
        Jump::To(number) => return Some(Target { number: number.min(last), wraps: false }),
        Jump::By(steps) => steps,
    };
    let here = if hits.covers(cx.view.cursor()) { cx.hits.at_cursor()? } else { Err(count) };
    let number = match here {
        Err(next) if steps > 0 => next as isize + steps - 1,
        Ok(number) | Err(number) => number as isize + steps,
    };
    let count = count as isize;
    (number < count || is_counted).then(|| Target {
        number: number.rem_euclid(count) as usize,
        wraps: !(0..count).contains(&number),
    })
}
