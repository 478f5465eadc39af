//! The names that the word at the prompt's cursor may become.

use ratatui::buffer::Buffer;
use ratatui::style::Style;
use tensor_tui_core::internal::{FUNCTIONS, quoted_name};
use unicode_width::UnicodeWidthStr;

use super::anchored::popup_above_status;
use crate::explorer::action::{Action, BINDINGS, split_command};
use crate::explorer::context::Context;
use crate::explorer::document::action::DocumentAction;
use crate::explorer::widgets::put;
use crate::text::{clip_start, printable};

const MOST_CHOICES: usize = 100;
const ROWS: usize = 6;
const WIDEST_NAME: usize = 48;

#[derive(Debug, Clone)]
struct Choice {
    /// What takes the word's place.
    text: String,
    detail: String,
}

#[derive(Debug, Clone, Default)]
pub struct Completion {
    /// The byte of the line at which the word starts.
    start: usize,
    choices: Vec<Choice>,
    /// The one that Tab has put in the line.
    taken: Option<usize>,
}

impl Completion {
    /// `typed` is the command line up to its cursor.
    pub fn of_command(typed: &str, cx: &Context<'_>) -> Self {
        let (word, argument) = split_command(typed.trim_start());
        let (start, choices) = match Action::named(word) {
            Some(Action::Document(DocumentAction::Compute))
                if word == "=" || typed.contains(' ') =>
            {
                let start = word_start(typed);
                (start, in_expression(&typed[start..], cx))
            }
            Some(Action::Document(DocumentAction::SelectByName)) if !argument.is_empty() => {
                (typed.len() - argument.len(), tensors(argument, str::to_owned, cx).collect())
            }
            _ if word == typed && !word.is_empty() => (0, commands(word, cx)),
            _ => return Self::default(),
        };
        Self { start, choices, taken: None }
    }

    /// The next choice, and where in the line it starts.
    pub fn take_next(&mut self) -> Option<(usize, &str)> {
        let next = self.taken.map_or(0, |taken| taken + 1).checked_rem(self.choices.len())?;
        self.taken = Some(next);
        Some((self.start, &self.choices[next].text))
    }

    pub fn is_empty(&self) -> bool {
        self.choices.is_empty()
    }

    /// Whether there was nothing else to go through.
    pub fn is_settled(&self) -> bool {
        self.taken.is_some() && self.choices.len() == 1
    }

    /// Lists the choices just above the status line.
    pub fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let first = (self.taken.unwrap_or(0) + 1).saturating_sub(ROWS);
        let shown = || self.choices.iter().enumerate().skip(first).take(ROWS);
        let name = |choice: &Choice| clip_start(&printable(&choice.text), WIDEST_NAME);
        let Some(name_width) = shown().map(|(_, choice)| name(choice).width()).max() else {
            return;
        };
        let width =
            name_width + 2 + shown().map(|(_, choice)| choice.detail.width()).max().unwrap_or(0);
        let rows = shown().count();
        let inside = popup_above_status(cx, screen, "Tab", [rows, width]);
        for (y, (nth, choice)) in shown().enumerate() {
            let style =
                if Some(nth) == self.taken { cx.theme.accent().reversed() } else { Style::new() };
            put(screen, inside, [y, 0], &name(choice), style);
            put(screen, inside, [y, name_width + 2], &choice.detail, cx.theme.faint());
        }
    }
}

/// A word that opens with a backtick goes back to that.
fn word_start(typed: &str) -> usize {
    match typed.rfind('`') {
        Some(opening) if !typed.matches('`').count().is_multiple_of(2) => opening,
        _ => typed.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c)).len(),
    }
}

fn in_expression(word: &str, cx: &Context<'_>) -> Vec<Choice> {
    // A lone `x` is complete, and so is a number.
    if word == "x" || !word.starts_with(|c: char| c.is_alphabetic() || "_`".contains(c)) {
        return Vec::new();
    }
    let functions =
        FUNCTIONS.iter().filter(|function| function.name().starts_with(&word.to_lowercase()));
    let functions = functions.map(|function| Choice {
        text: format!("{}(", function.name()),
        detail: format!("{}: {}", function.description, function.example),
    });
    functions.chain(tensors(word.trim_start_matches('`'), quoted_name, cx)).collect()
}

/// Those whose names start with `part`, and then those that only hold it.
fn tensors<'a>(
    part: &'a str,
    spell: fn(&str) -> String,
    cx: &Context<'a>,
) -> impl Iterator<Item = Choice> + 'a {
    let entries = cx.document.stored().iter().map(|item| &item.entry);
    let starting = entries.clone().filter(move |entry| entry.name().starts_with(part));
    let holding =
        entries.filter(move |entry| !entry.name().starts_with(part) && entry.name().contains(part));
    starting.chain(holding).take(MOST_CHOICES).map(move |entry| Choice {
        text: spell(entry.name()),
        detail: format!("{} {:?}", printable(&entry.dtype_name()), entry.shape()),
    })
}

fn commands(word: &str, cx: &Context<'_>) -> Vec<Choice> {
    let listed =
        BINDINGS.iter().filter(|binding| binding.group.is_listed(cx.session.is_attached()));
    let matching = listed.filter(|binding| binding.name.starts_with(word));
    matching
        .map(|binding| Choice { text: binding.name.into(), detail: binding.description.into() })
        .collect()
}
