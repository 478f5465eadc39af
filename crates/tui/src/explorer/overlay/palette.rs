//! The search through the actions, and the functions of expressions.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::style::Style;

use tensor_tui_core::internal::{FUNCTIONS, Function};

use super::action::OverlayAction;
use super::anchored::popup_above_status;
use crate::explorer::action::{BINDINGS, Binding};
use crate::explorer::context::Context;
use crate::explorer::document::action::DocumentAction;
use crate::explorer::effect::Effect;
use crate::explorer::widgets::put;

const ROWS: usize = 10;
const WIDTH: usize = 60;

#[derive(Clone, Copy)]
pub enum Row {
    Action(&'static Binding),
    Function(&'static Function),
}

impl Row {
    /// A function's example is left in the command line, to be edited.
    pub fn effect(self) -> Effect {
        match self {
            Self::Action(binding) => Effect::Press(binding.action),
            Self::Function(function) => {
                Effect::BeginCommand(DocumentAction::Compute.into(), function.example)
            }
        }
    }

    fn name_and_description(self) -> (&'static str, &'static str) {
        match self {
            Self::Action(binding) => (binding.name, binding.description),
            Self::Function(function) => (function.name(), function.description),
        }
    }
}

/// The rows that apply and match `typed`, best first.
pub fn matching(typed: &str, cx: &Context<'_>) -> Vec<Row> {
    let applies = |binding: &&Binding| {
        binding.group.is_listed(cx.session.is_attached())
            && binding.action != OverlayAction::Palette.into()
    };
    let mut matcher = Matcher::default();
    let pattern = Pattern::parse(typed, CaseMatching::Ignore, Normalization::Never);
    let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut Vec::new()), &mut matcher);
    let ranked = |row: Row| {
        let (name, description) = row.name_and_description();
        let anywhere = score(&format!("{name} {description}"))?;
        Some((Reverse((score(name), anywhere)), row))
    };
    let rows =
        BINDINGS.iter().filter(applies).map(Row::Action).chain(FUNCTIONS.iter().map(Row::Function));
    let mut matches: Vec<_> = rows.filter_map(ranked).collect();
    matches.sort_by_key(|(rank, _)| *rank);
    matches.into_iter().map(|(_, row)| row).collect()
}

/// Lists the matches just above the line in which the search is typed.
pub fn draw(typed: &str, chosen: usize, cx: &Context<'_>, screen: &mut Buffer) {
    let matches = matching(typed, cx);
    let rows = matches.len().clamp(1, ROWS);
    let inside = popup_above_status(cx, screen, "commands", [rows, WIDTH]);
    let first = (chosen + 1).saturating_sub(usize::from(inside.height).max(1));
    for (y, (nth, row)) in matches.iter().enumerate().skip(first).enumerate() {
        let keys = match row {
            Row::Action(binding) => cx.keys.all(binding.action),
            Row::Function(_) => cx.keys.trigger(DocumentAction::Compute.into()),
        };
        let (name, description) = row.name_and_description();
        let text = format!("{name:17}{description:33}{keys:>10}");
        let style = if nth == chosen { cx.theme.accent().reversed() } else { Style::new() };
        put(screen, inside, [y, 0], &text, style);
    }
}
