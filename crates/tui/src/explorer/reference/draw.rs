//! What is said of the reference: the verdict line, and both values.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tensor_tui_core::internal::compare::{Breach, Comparison, Rule};

use crate::diff::{Unfit, Verdict, excess};
use crate::explorer::bits::hex_words;
use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::document::sides::{SIDES, Side, Sides};
use crate::explorer::query::Status;
use crate::explorer::widgets::{padded, put, row, two_ends};
use crate::text::{brief, clip_end, exact, printable};

pub fn draw_verdict(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let (Some(sides), true) = (cx.document.sides(), cx.comparing.has_reference()) else { return };
    let area = padded(area);
    let (word, text) = verdict(sides, cx);
    let style = if word.starts_with("diverges") { cx.theme.warning() } else { cx.theme.faint() };
    let chip = Span::styled(format!(" {word} "), style.reversed());

    let shown = cx.document.side();
    let tab = |(side, name): (Side, &str)| {
        let style = if side == shown { cx.theme.accent() } else { cx.theme.faint() };
        Span::styled(format!("  {name}"), style)
    };
    let mut tabs = Line::default();
    if sides.compared.is_ok() {
        tabs = Line::from_iter(SIDES.map(tab));
        // With no room for all, only a side that could be mistaken for the result is named.
        if chip.width() + text.len() + tabs.width() + 2 > area.width.into() {
            let named =
                SIDES.into_iter().filter(|(side, _)| *side == shown && shown != Side::Result);
            tabs = Line::from_iter(named.map(tab));
        }
    }
    let room = usize::from(area.width).saturating_sub(chip.width() + tabs.width() + 2);
    let text = format!(" {}", clip_end(&printable(&text), room));
    two_ends(screen, area, Line::from(vec![chip, text.into()]), tabs);
}

/// The verdict on the selected tensor in a word or two, and its reason.
fn verdict(sides: &Sides, cx: &Context<'_>) -> (&'static str, String) {
    let position = cx.document.selected();
    let judged = cx.findings.verdicts().so_far();
    let verdict = judged.and_then(|judged| judged.verdicts.get(position).copied());
    let is_first =
        judged.is_some_and(|judged| judged.culprit == Some(position)) && cx.findings.knows_first();
    let cause = cx.findings.cause();
    match (&sides.compared, cx.findings.comparison(), verdict) {
        _ if cx.comparing.is_aligning() => ("aligning…", String::new()),
        (Err(unfit @ Unfit::Shapes(_)), ..) => {
            ("diverges", cause.map_or(unfit.to_string(), |cause| format!("{cause}; {unfit}")))
        }
        (Err(unfit), ..) => {
            ("not compared", cx.comparing.problem().map_or(unfit.to_string(), String::from))
        }
        (_, Status::Failed(error), _) => ("not compared", error.to_string()),
        (_, Status::Done((pair, _)), Some(Verdict::Breaks(breach))) => {
            let word = if is_first { "diverges first here" } else { "diverges" };
            (word, cause.unwrap_or_else(|| extent(pair, &breach)))
        }
        (_, Status::Done((pair, _)), Some(Verdict::Passes)) if pair.is_identical => {
            ("identical", String::new())
        }
        (_, Status::Done((pair, _)), Some(Verdict::Passes)) if pair.tolerance.is_some() => {
            ("close", format!("within {}", pair.standard()))
        }
        (_, Status::Done((pair, _)), Some(Verdict::Passes)) => {
            ("noise", format!("nothing above {}", pair.standard()))
        }
        _ => ("comparing…", String::new()),
    }
}

/// Mismatches are what the explorer walks, so their number comes before the rule.
fn extent(pair: &Comparison, breach: &Breach) -> String {
    let rule = if pair.mismatches > 0 { Rule::Mismatches } else { breach.rule };
    excess(pair, &Breach { rule, ..*breach })
}

/// The cursor's value on one side, and its bits.
pub fn value_at_cursor(cx: &Context<'_>, side: Side) -> Option<(String, String)> {
    let tiles = cx.body.tiles_at_cursor(side);
    let cell = cx.view.cell();
    let dtype = cx.document.sides()?.side(side).dtype();
    let value = tiles.value(cell)?;
    Some((
        if side == Side::Difference { brief(&value, 4) } else { exact(&value, dtype) },
        hex_words(tiles.bytes(cell)?, dtype).join(" "),
    ))
}

pub fn draw_both_values(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    for (nth, side) in [Side::Result, Side::Reference, Side::Difference].into_iter().enumerate() {
        let Some((value, bits)) = value_at_cursor(cx, side) else { continue };
        let bits = if side == Side::Difference { String::new() } else { format!("0x{bits}") };
        put(screen, area, [3 * nth, 0], name_of(&SIDES, &side), cx.theme.faint());
        two_ends(
            screen,
            row(area, 3 * nth + 1),
            Line::default(),
            Line::styled(value, Style::new().bold()),
        );
        two_ends(
            screen,
            row(area, 3 * nth + 2),
            Line::default(),
            Line::styled(bits, cx.theme.faint()),
        );
    }
}
