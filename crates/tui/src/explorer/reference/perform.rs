use tensor_tui_core::Tolerance;
use tensor_tui_probe::protocol::sockets::snapshot_path;
use tensor_tui_probe::protocol::{Program, Stop};

use super::action::ReferenceAction;
use super::{Choice, Mark};
use crate::diff::Standard;
use crate::explorer::choice::pick;
use crate::explorer::context::Context;
use crate::explorer::document::contents::Reference;
use crate::explorer::document::sides::SIDES;
use crate::explorer::effect::{Effect, Performed, Request};
use crate::explorer::navigation::PendingMove;
use crate::explorer::session::action::SessionAction;
use crate::folders::expand_home;
use crate::text::tolerance;

const STILL_COMPARING: &str = "the later tensors are still being compared";

pub fn perform(action: ReferenceAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let typed = argument.unwrap_or_default();
    let mut standard = cx.comparing.standard().clone();
    match action {
        ReferenceAction::Side => {
            cx.findings.require_pair(cx.keys)?;
            Ok(vec![Effect::ShowSide(pick(&SIDES, cx.document.side(), typed)?.0)])
        }
        ReferenceAction::Tolerance => {
            standard.tolerance = parse_tolerance(typed)?;
            Ok(vec![Effect::SetStandard(standard.into())])
        }
        ReferenceAction::Rename => {
            match typed {
                "" => standard.renames.clear(),
                rename => standard.renames.push(rename.parse()?),
            }
            pair_anew(standard, cx)
        }
        ReferenceAction::Align => {
            standard.aligns = !standard.aligns;
            pair_anew(standard, cx)
        }
        ReferenceAction::NextDivergent => next_divergent(cx),
        ReferenceAction::Against => Ok(vec![Effect::ChooseReference(parse_choice(typed, cx)?)]),
        ReferenceAction::Mark => match cx.session.program().zip(cx.session.paused_at()) {
            Some((program, stop)) => mark_stop(program, stop, cx),
            None => mark_tensor(cx),
        },
    }
}

fn pair_anew(standard: Standard, cx: &Context<'_>) -> Performed {
    cx.findings.require_reference(cx.keys)?;
    let to_origin = Effect::Await(Some(PendingMove::Origin { is_asked: true }));
    Ok(vec![Effect::SetStandard(standard.into()), to_origin])
}

/// It wraps at the end, as the hits do.
fn next_divergent(cx: &Context<'_>) -> Performed {
    cx.findings.require_reference(cx.keys)?;
    let status = cx.findings.verdicts();
    let judged = status.so_far().ok_or(STILL_COMPARING)?;
    let selected = cx.document.selected();
    let end = if status.done().is_some() { selected } else { 0 };
    let mut others = (selected + 1..judged.verdicts.len()).chain(0..end);
    match others.find(|position| judged.verdicts[*position].diverges()) {
        Some(position) => Ok(vec![Effect::LeapToTensor(position, judged.worst_index(position))]),
        None if status.done().is_none() => Err(STILL_COMPARING.into()),
        None if cx.session.is_attached() => Err(format!(
            "no other tensor of this stop diverges; {} runs on until one does",
            cx.keys.hint(SessionAction::RunUntilHit)
        )),
        None => Err("no other tensor that was compared diverges".into()),
    }
}

/// Takes rtol and then atol, each with or without its name, or nothing.
fn parse_tolerance(typed: &str) -> Result<Option<Tolerance>, String> {
    const RTOL: usize = 0;
    const ATOL: usize = 1;
    let mut values = [None; 2];
    let mut next = RTOL;
    for word in typed.to_lowercase().split([',', ' ', '=']).filter(|word| !word.is_empty()) {
        match word.trim_start_matches("--") {
            "rtol" => next = RTOL,
            "atol" => next = ATOL,
            number => {
                let value = tolerance(number)?;
                *values.get_mut(next).ok_or("give rtol and atol, such as 1e-3 1e-5")? = Some(value);
                next += 1;
            }
        }
    }
    Ok(Tolerance::from_either(values[RTOL], values[ATOL]))
}

/// Takes a path, `rank N`, or nothing to stop comparing.
fn parse_choice(typed: &str, cx: &Context<'_>) -> Result<Choice, String> {
    if typed.is_empty() {
        return Ok(Choice::Nothing);
    }
    match typed.strip_prefix("rank ").and_then(|rank| rank.trim().parse().ok()) {
        Some(rank) if cx.session.has_rank(rank) => Ok(Choice::Rank(rank)),
        Some(rank) => Err(format!("rank {rank} is not attached")),
        None => Ok(Choice::Path(std::path::absolute(expand_home(typed)).unwrap_or(typed.into()))),
    }
}

fn stop_comparing() -> Vec<Effect> {
    vec![Effect::ChooseReference(Choice::Nothing), Effect::notify("no longer comparing")]
}

/// The stop's tensors are copied, because the program will change them.
fn mark_stop(program: &Program, stop: &Stop, cx: &Context<'_>) -> Performed {
    let entry = cx.document.current().ok_or("there is no tensor here")?;
    entry.tensor().map_err(|why| why.to_string())?;
    let mark = Mark { pid: program.pid, stop: stop.id, tensor: entry.name().into() };
    if cx.comparing.mark() == Some(&mark) {
        return Ok(stop_comparing());
    }
    let path = snapshot_path(program.pid).map_err(|error| error.to_string())?;
    let label = format!("{} visit {}", stop.tag, stop.visit);
    // A later stop's expressions are compared with their values for these tensors.
    let mut entries: Vec<_> = cx.document.stored().iter().map(|item| item.entry.clone()).collect();
    if cx.document.selected_expression().is_some() {
        entries.push(entry.clone());
    }
    Ok(vec![
        Effect::ChooseReference(Choice::Snapshot { path: path.clone(), label, mark }),
        Effect::Request(Request::Snapshot(entries, path)),
    ])
}

fn mark_tensor(cx: &Context<'_>) -> Performed {
    let entry = &cx.document.selected_item().ok_or("there is no tensor here")?.entry;
    let old = cx.comparing.reference();
    if old.is_some_and(|old| old.is_marked && old.label == entry.name()) {
        return Ok(stop_comparing());
    }
    let reference =
        Reference { is_marked: true, ..Reference::in_memory(vec![entry.clone()], entry.name()) };
    Ok(vec![Effect::ChooseReference(Choice::Tensor(reference))])
}
