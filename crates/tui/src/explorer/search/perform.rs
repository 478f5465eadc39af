use tensor_tui_core::Check;

use super::action::SearchAction;
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed, Purpose};

pub fn perform(action: SearchAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let mut search = cx.search.clone();
    search.first_listed = 0;
    match (action, argument) {
        (SearchAction::TypeCheck, None) => Ok(vec![Effect::Prompt(Purpose::Argument {
            action: action.into(),
            sign: "/",
            example: "nan, inf, zero, negative, subnormal, or abs(x) > 1e4 and finite",
        })]),
        (SearchAction::TypeCheck, Some(line)) => {
            // An empty line goes back to the default: the mismatches, if there is a reference.
            let wants_mismatches =
                cx.comparing.has_reference() && (line.is_empty() || line.starts_with("mismatch"));
            search.check = match Check::parse(line) {
                _ if wants_mismatches || line.trim().is_empty() => Check::default(),
                Ok(check) => check,
                Err(mistake) => return Ok(vec![Effect::Refuse(line.into(), mistake)]),
            };
            search.uses_check = !wants_mismatches;
            Ok(vec![Effect::SetSearch(search)])
        }
        (SearchAction::WorstFirst, _) => {
            cx.findings.require_pair(cx.keys)?;
            search.lists_worst_first = !search.lists_worst_first;
            search.uses_check = false;
            let goes_to_worst = search.lists_worst_first;
            let mut effects = vec![Effect::SetSearch(search)];
            if goes_to_worst {
                effects.push(Effect::GoToHit(0));
            }
            Ok(effects)
        }
    }
}
