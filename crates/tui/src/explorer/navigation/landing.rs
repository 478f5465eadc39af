//! The queries that a pending move waits for, and what happens once they are answered.

use super::seek::Seek;
use super::{PendingMove, jump};
use crate::diff::Outcome;
use crate::explorer::context::Context;
use crate::explorer::document::health::{Health, NEAR_OVERFLOW};
use crate::explorer::effect::Effect;
use crate::explorer::query::{Status, Wanted};
use crate::text::nearness;

pub fn want(cx: &Context<'_>, wanted: &mut Wanted) {
    match &cx.navigation.pending {
        None => {}
        Some(PendingMove::Hit(jump)) => jump::want(*jump, cx, wanted),
        Some(PendingMove::Seek(seek)) => wanted.add([seek.clone()]),
        Some(PendingMove::Origin { .. }) => wanted.add(jump::survey_query(cx)),
    }
}

/// The effects that end the pending move. `None` while there is none, or it must wait on.
pub fn land(cx: &Context<'_>) -> Option<Vec<Effect>> {
    let mut effects = match cx.navigation.pending.as_ref()? {
        PendingMove::Hit(jump) => jump::land(*jump, cx)?,
        PendingMove::Seek(seek) => land_seek(seek, cx)?,
        PendingMove::Origin { .. } if cx.comparing.is_opening() || cx.comparing.is_aligning() => {
            return None;
        }
        PendingMove::Origin { is_asked } => {
            if cx.comparing.has_reference() && !cx.search.uses_check() {
                land_on_divergence(*is_asked, cx)?
            } else {
                land_on_first_hit(*is_asked, cx)?
            }
        }
    };
    effects.insert(0, Effect::Await(None));
    Some(effects)
}

fn land_seek(seek: &Seek, cx: &Context<'_>) -> Option<Vec<Effect>> {
    let found = match cx.answers.get(seek) {
        Status::Pending | Status::Partial(_) => return None,
        Status::Failed(error) => return Some(vec![Effect::notify(error)]),
        Status::Done(found) => found.clone(),
    };
    let mut effects = Vec::from_iter(found.map(Effect::LeapTo));
    match seek {
        Seek::InPixel { .. } => effects.extend([Effect::ShowNumbers, Effect::CentreCursor]),
        Seek::InOtherSlice { forwards, .. } if effects.is_empty() => {
            let direction = if *forwards { "later" } else { "earlier" };
            effects.push(Effect::Notify(format!("no {direction} slice has hits")));
        }
        Seek::InOtherSlice { .. } => {}
    }
    Some(effects)
}

/// A move that nobody asked for stays pending if there is no hit: a growing run may get one.
fn land_on_first_hit(is_asked: bool, cx: &Context<'_>) -> Option<Vec<Effect>> {
    let status = cx.answers.get(&jump::survey_query(cx)?);
    let surveyed = status.so_far()?;
    let Some((position, index)) = surveyed.origin.clone() else {
        return (is_asked && status.done().is_some()).then(|| {
            let caveat = cx.document.unread_caveat() + &surveyed.caveat();
            vec![Effect::Notify(format!("there is no hit outside a mask{caveat}"))]
        });
    };
    let mut effects = vec![Effect::LeapToTensor(position, Some(index))];
    // Where the list of tensors is shown, its badge says this.
    if let Some(Health::Measured { nearness: share @ NEAR_OVERFLOW.., .. }) = surveyed.before_origin
        && cx.regions.parts.catalogue_width == 0
    {
        let before = &cx.document.items()[position - 1].entry;
        effects.push(Effect::Notify(format!(
            "the first hit; {} before it stood at {} of {}'s max",
            before.name(),
            nearness(share),
            before.dtype_name()
        )));
    }
    Some(effects)
}

fn land_on_divergence(is_asked: bool, cx: &Context<'_>) -> Option<Vec<Effect>> {
    let status = cx.findings.verdicts();
    let judged = status.so_far()?;
    if let Some(culprit) = judged.culprit {
        return Some(vec![Effect::LeapToTensor(culprit, judged.worst_index(culprit))]);
    }
    (is_asked && status.done().is_some()).then(|| {
        let all_clear = || all_clear(&judged.outcomes) + &cx.document.unread_caveat();
        vec![Effect::Notify(cx.comparing.lost_notice().unwrap_or_else(all_clear))]
    })
}

/// It vouches only for what was compared.
fn all_clear(outcomes: &[Outcome]) -> String {
    match outcomes.iter().filter(|outcome| outcome.is_ok()).count() {
        0 => "nothing could be compared".into(),
        all if all == outcomes.len() => "nothing diverges".into(),
        some => {
            format!("nothing diverges, but only {some} of {} could be compared", outcomes.len())
        }
    }
}
