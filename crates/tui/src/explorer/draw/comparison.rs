//! What is said of the reference: the verdict line, the panel's figures, and both values.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tensor_tui_core::internal::compare::{Comparison, Worst, figure};

use super::inspector::hex_words;
use super::widgets::{padded, put, row, two_ends};
use crate::diff::Unfit;
use crate::explorer::query::Status;
use crate::explorer::shown::{SIDES, Side};
use crate::explorer::state::{State, name_of};
use crate::text::{brief, clip_end, counted, exact, grouped, printable};

pub fn draw_verdict(state: &State, area: Rect, screen: &mut Buffer) {
    let (area, theme, Some(shown)) =
        (padded(area), &state.theme, state.tensors.shown().filter(|_| state.is_comparing()))
    else {
        return;
    };
    let (place, judged) = (state.tensors.place().0, state.verdicts().so_far());
    let culprit = judged.and_then(|judged| judged.culprit);
    let diverges = judged.and_then(|judged| judged.diverges.get(place).copied());
    let cause = state.cause().map(ToString::to_string);
    let (word, text) = match (&shown.compared, state.comparison(), diverges) {
        (Err(unfit @ Unfit::Shapes(_)), ..) => {
            ("diverges", cause.map_or(unfit.to_string(), |cause| format!("{cause}; {unfit}")))
        }
        (Err(unfit), ..) => {
            ("not compared", state.reference_problem().map_or(unfit.to_string(), String::from))
        }
        (_, Status::Failed(error), _) => ("not compared", error.to_string()),
        (_, Status::Done((pair, _)), Some(true)) => {
            let word = if culprit == Some(place) && state.knows_first() {
                "diverges first here"
            } else {
                "diverges"
            };
            (word, cause.unwrap_or_else(|| extent(pair)))
        }
        (_, Status::Done((pair, _)), Some(false)) if pair.is_identical => {
            ("identical", String::new())
        }
        (_, Status::Done((pair, _)), Some(false)) if pair.tolerance.is_some() => {
            ("close", format!("within {}", pair.standard()))
        }
        (_, Status::Done((pair, _)), Some(false)) => {
            ("noise", format!("nothing above {}", pair.standard()))
        }
        _ => ("comparing…", String::new()),
    };
    let chip = Span::styled(
        format!(" {word} "),
        if word.starts_with("diverges") { theme.warning() } else { theme.faint() }.reversed(),
    );
    let tab = |(side, name): (Side, &str)| {
        Span::styled(
            format!("  {name}"),
            if side == state.tensors.side { theme.accent() } else { theme.faint() },
        )
    };
    let mut tabs = Line::from_iter(SIDES.map(tab).into_iter().filter(|_| shown.compared.is_ok()));
    if chip.width() + text.len() + tabs.width() + 2 > area.width.into() {
        tabs = Line::from_iter(
            SIDES
                .into_iter()
                .filter(|side| {
                    side.0 == state.tensors.side && side.0 != Side::Result && shown.compared.is_ok()
                })
                .map(tab),
        );
    }
    let room = usize::from(area.width).saturating_sub(chip.width() + tabs.width() + 2);
    two_ends(
        screen,
        area,
        Line::from(vec![chip, format!(" {}", clip_end(&printable(&text), room)).into()]),
        tabs,
    );
}

fn extent(pair: &Comparison) -> String {
    match pair.mismatches {
        0 => pair.excess(),
        count => format!(
            "{} of {} beyond {}",
            grouped(count),
            counted(pair.len, "value"),
            pair.standard()
        ),
    }
}

pub fn draw_titles(state: &State, panes: [(Side, Rect); 2], screen: &mut Buffer) {
    for ((side, pane), style) in panes.into_iter().zip([state.theme.faint(), state.theme.accent()])
    {
        let title = format!("{:^1$}", name_of(&SIDES, &side), usize::from(pane.width));
        put(screen, Rect { y: pane.y - 1, height: 1, ..pane }, [0, 0], &title, style);
    }
}

pub fn draw_figures(state: &State, area: Rect, screen: &mut Buffer) {
    let (Some((pair, _)), theme) = (state.comparison().done(), &state.theme) else { return };
    let worst =
        |worst: &Option<Worst>| worst.as_ref().map_or("-".into(), |worst| figure(worst.error));
    let assumed = if pair.is_precision_inferred { "assumed" } else { "precision" };
    let lines = [
        ("rel L2", figure(pair.rel_l2)),
        ("median row", figure(pair.row_rel_l2)),
        ("cosine", pair.cosine_text().unwrap_or("-".into())),
        ("max abs", worst(&pair.max_abs)),
        ("max rel", worst(&pair.max_rel)),
        ("max ULP", worst(&pair.max_ulp)),
        ("NaN or Inf", grouped(pair.non_finite)),
        (assumed, pair.precision.to_string()),
    ];
    for (y, (label, value)) in lines.into_iter().enumerate() {
        two_ends(screen, row(area, y), Line::styled(label, theme.faint()), value.into());
    }
    put(
        screen,
        area,
        [8, 0],
        &pair.tolerance.map(|tolerance| tolerance.to_string()).unwrap_or_default(),
        theme.faint(),
    );
}

/// The cursor's value on one side, and its bits.
pub fn value_at_cursor(state: &State, side: Side) -> Option<(String, String)> {
    let (tiles, cell, dtype) =
        (state.tiles_at_cursor(side), state.view.cell(), state.tensors.shown()?.side(side).dtype());
    let value = tiles.value(cell)?;
    Some((
        if side == Side::Difference { brief(&value, 4) } else { exact(&value, dtype) },
        hex_words(tiles.bytes(cell)?, dtype).join(" "),
    ))
}

pub fn draw_both_values(state: &State, area: Rect, screen: &mut Buffer) {
    for (nth, side) in [Side::Result, Side::Reference, Side::Difference].into_iter().enumerate() {
        let Some((value, bits)) = value_at_cursor(state, side) else { continue };
        let bits = if side == Side::Difference { String::new() } else { format!("0x{bits}") };
        put(screen, area, [3 * nth, 0], name_of(&SIDES, &side), state.theme.faint());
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
            Line::styled(bits, state.theme.faint()),
        );
    }
}
