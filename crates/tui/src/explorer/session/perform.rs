use tensor_tui_probe::protocol::{Resume, Stop};

use super::action::SessionAction;
use super::{Session, diagnosis};
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed, Purpose, Request};
use crate::explorer::search::action::SearchAction;

pub fn perform(action: SessionAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let stop = cx.session.paused_at().ok_or(if cx.session.is_attached() {
        "the program is running"
    } else {
        "this is not a breakpoint"
    });
    let resume = |how| stop.map(|_| Effect::Request(Request::Resume(how)));
    let ask = |sign, example| {
        stop.map(|_| Effect::Prompt(Purpose::Argument { action: action.into(), sign, example }))
    };
    let effect = match (action, argument) {
        (SessionAction::Operand, _) => return diagnosis::next_operand(stop?, cx),
        (SessionAction::Continue, _) => resume(Resume::Continue)?,
        (SessionAction::SkipTag, _) => resume(Resume::SkipTag)?,
        (SessionAction::SkipAll, _) => resume(Resume::SkipAll)?,
        (SessionAction::SkipPlain, _) => resume(Resume::SkipPlain)?,
        (SessionAction::SkipConditional, _) => resume(Resume::SkipConditional)?,
        (SessionAction::RunUntilHit, Some(check)) => {
            let set_check = Effect::Run(SearchAction::TypeCheck.into(), check.into());
            return Ok(vec![set_check, Effect::Press(action.into())]);
        }
        (SessionAction::RunUntilHit, None) if stop.is_ok() && !cx.search.uses_check() => {
            resume(Resume::UntilDivergence {
                against: cx.findings.against_for_later_stops(cx.keys)?,
            })?
        }
        (SessionAction::RunUntilHit, None) => {
            resume(Resume::UntilHit { check: cx.search.check().clone() })?
        }
        (SessionAction::RunToVisit, None) => {
            ask("run to visit ", "a number, or +N for that many more")?
        }
        (SessionAction::RunToVisit, Some(typed)) => {
            resume(Resume::ToVisit { visit: later_visit(typed, stop?)? })?
        }
        (SessionAction::Dump, None) => {
            ask("dump the whole tensor under tag ", "Enter takes this stop's tag")?
        }
        (SessionAction::Dump, Some(tag)) => dump(tag, stop?, cx.document.selected())?,
        (SessionAction::NextRank, Some(_)) if cx.session.is_attached() => {
            Effect::ShowPeer(paused_peer(argument, cx.session)?)
        }
        (SessionAction::NextRank, _) => Effect::ShowPeer(stop.and(paused_peer(None, cx.session))?),
    };
    Ok(vec![effect])
}

/// Takes a visit's number, or `+N` for that many more.
fn later_visit(typed: &str, stop: &Stop) -> Result<u64, String> {
    let number: u64 = typed.replace([',', '_'], "").parse().map_err(|_| "type a number, or +N")?;
    let visit = if typed.starts_with('+') { stop.visit.saturating_add(number) } else { number };
    if visit <= stop.visit {
        return Err(format!("this is already visit {}", stop.visit));
    }
    Ok(visit)
}

/// An empty tag stands for the stop's own.
fn dump(tag: &str, stop: &Stop, position: usize) -> Result<Effect, String> {
    let named = stop
        .tensors
        .get(position)
        .ok_or("the program does not hold an expression; write it instead")?;
    let buffer = named.values.as_ref().ok_or("this tensor cannot be read")?.number;
    Ok(Effect::Request(Request::Dump { buffer, tag: tag.into() }))
}

/// The number of the peer with the typed rank, or with none typed of the next that is paused.
fn paused_peer(typed: Option<&str>, session: &Session) -> Result<usize, &'static str> {
    let rank_of = |number: usize| session.peers[number].program.rank;
    let mut paused: Vec<_> = session.paused_peers().into_iter().map(|(number, _)| number).collect();
    paused.sort_by_key(|number| rank_of(*number));
    if let Some(typed) = typed {
        let found = paused.into_iter().find(|number| rank_of(*number) == typed.parse().ok());
        return found.ok_or("that rank is not paused here");
    }
    let higher = paused.iter().find(|number| rank_of(**number) > rank_of(session.shown));
    match higher.or(paused.first()) {
        Some(&next) if next != session.shown => Ok(next),
        _ => Err("no other rank is paused here; `tensor-tui attach` with no pid takes them all"),
    }
}
