//! The line at the bottom in which checks, commands and names are typed.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::Mistake;
use tensor_tui_formats::Existing;
use tui_input::InputRequest;
use unicode_width::UnicodeWidthStr;

use super::completion::Completion;
use super::palette;
use crate::colour::Theme;
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, FindStep, Purpose};
use crate::explorer::input::Key;
use crate::explorer::share;
use crate::explorer::widgets::put;
use crate::text::{clip_end, clip_start, printable};

const LONGEST_PASTE: usize = 2000;

/// What a key did to the prompt.
pub enum Typed {
    Edited(Option<Effect>),
    Dismissed(Option<Effect>),
    /// The effect runs the line, and may refuse it.
    Submitted(Effect),
}

/// The lines that were accepted, the latest last.
#[derive(Default)]
pub struct History(Vec<(Purpose, String)>);

impl History {
    pub fn add(&mut self, prompt: &Prompt) {
        let entry = (prompt.purpose, prompt.text().to_owned());
        if !prompt.text().is_empty() {
            self.0.retain(|old| *old != entry);
            self.0.push(entry);
        }
    }

    /// The line that was typed `back` lines ago for this purpose. Zero is an empty line.
    fn recall(&self, purpose: Purpose, back: usize) -> Option<&str> {
        let earlier = self.0.iter().rev().filter(|(typed_for, _)| *typed_for == purpose);
        [""].into_iter().chain(earlier.map(|(_, line)| line.as_str())).nth(back)
    }
}

#[derive(Debug, Clone)]
pub struct Prompt {
    purpose: Purpose,
    line: tui_input::Input,
    /// Why the line was not accepted.
    error: Option<String>,
    /// The width of the mistake that starts at the cursor, if the error has a place.
    mistake_width: Option<usize>,
    completion: Completion,
    /// What the up and down keys have reached: a line of the history, or a row of the palette.
    chosen: usize,
}

impl Prompt {
    pub(super) fn new(purpose: Purpose, line: &str) -> Self {
        Self {
            purpose,
            line: line.into(),
            error: None,
            mistake_width: None,
            completion: Completion::default(),
            chosen: 0,
        }
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    pub(super) fn refuse(&mut self, error: String) {
        self.error = Some(error);
    }

    /// Puts the cursor on a mistake in `text`, with which the line ends.
    pub(super) fn point_at(&mut self, text: &str, mistake: &Mistake) {
        let line = self.line.value();
        let Some(before) = line.trim_end().strip_suffix(text) else { return };
        let cursor = line[..before.len() + mistake.place().start].chars().count();
        self.line.handle(InputRequest::SetCursor(cursor));
        self.mistake_width = Some(text[mistake.place()].width().max(1));
    }

    pub fn has_placed_mistake(&self) -> bool {
        self.mistake_width.is_some()
    }

    /// The line up to its cursor, and from there on.
    fn halves(&self) -> (&str, &str) {
        let line = self.line.value();
        line.split_at(line.char_indices().nth(self.line.cursor()).map_or(line.len(), |(at, _)| at))
    }

    /// Puts the next choice in the place of the word before the cursor.
    fn complete(&mut self) {
        let (before, after) = self.halves();
        let [before, after] = [before, after].map(str::to_owned);
        let Some((start, choice)) = self.completion.take_next() else { return };
        let before = [&before[..start], choice].concat();
        let cursor = before.chars().count();
        self.line = tui_input::Input::new(before + &after).with_cursor(cursor);
        if self.completion.is_settled() {
            self.completion = Completion::default();
        }
    }

    fn text(&self) -> &str {
        self.line.value().trim()
    }

    pub(super) fn paste(&mut self, text: &str) {
        self.completion = Completion::default();
        self.mistake_width = None;
        if self.purpose != Purpose::Overwrite {
            for c in text.trim().chars().take(LONGEST_PASTE) {
                self.line.handle(InputRequest::InsertChar(if c.is_control() { ' ' } else { c }));
            }
        }
    }

    pub(super) fn press(&mut self, key: Key, history: &History, cx: &Context<'_>) -> Typed {
        self.error = None;
        self.mistake_width = None;
        if key != Key::Tab {
            self.completion = Completion::default();
        }
        let find = |step| (self.purpose == Purpose::Find).then_some(Effect::Find(step));
        match key {
            _ if self.purpose == Purpose::Overwrite => Typed::Dismissed(self.confirm(key, cx)),
            Key::Esc => Typed::Dismissed(find(FindStep::Typed(String::new()))),
            Key::Backspace if self.line.value().is_empty() => Typed::Dismissed(None),
            Key::Enter => self.submit(cx),
            Key::Tab if self.purpose == Purpose::Command => {
                if self.completion.is_empty() {
                    self.completion = Completion::of_command(self.halves().0, cx);
                }
                self.complete();
                Typed::Edited(None)
            }
            Key::Up => Typed::Edited(self.go_down(-1, history, cx)),
            Key::Down => Typed::Edited(self.go_down(1, history, cx)),
            _ => {
                if let Some(request) = edit_request(key) {
                    self.line.handle(request);
                }
                if self.purpose == Purpose::Command && matches!(key, Key::Char(_) | Key::Backspace)
                {
                    self.completion = Completion::of_command(self.halves().0, cx);
                }
                self.chosen = 0;
                Typed::Edited(find(FindStep::Typed(self.line.value().into())))
            }
        }
    }

    /// Only `y` replaces a file.
    fn confirm(&self, key: Key, cx: &Context<'_>) -> Option<Effect> {
        match key {
            Key::Char('y' | 'Y') => share::write(self.line.value(), Existing::Replace, cx).ok(),
            _ => Some(Effect::notify("nothing was written")),
        }
    }

    fn submit(&mut self, cx: &Context<'_>) -> Typed {
        let line = self.text().to_owned();
        match self.purpose {
            Purpose::Command => Typed::Submitted(Effect::Command(line)),
            Purpose::Find => Typed::Submitted(Effect::Find(FindStep::Accepted(line))),
            Purpose::Argument { action, .. } => Typed::Submitted(Effect::Run(action, line)),
            Purpose::Palette => match palette::matching(self.line.value(), cx).get(self.chosen) {
                Some(row) => Typed::Submitted(row.effect()),
                None => {
                    self.refuse("nothing matches".into());
                    Typed::Edited(None)
                }
            },
            Purpose::Overwrite => Typed::Dismissed(None),
        }
    }

    fn go_down(&mut self, by: isize, history: &History, cx: &Context<'_>) -> Option<Effect> {
        match self.purpose {
            Purpose::Find => return Some(Effect::Find(FindStep::Moved(by))),
            Purpose::Palette => {
                let last = palette::matching(self.line.value(), cx).len().saturating_sub(1);
                self.chosen = self.chosen.saturating_add_signed(by).min(last);
            }
            Purpose::Command | Purpose::Argument { .. } | Purpose::Overwrite => {
                let back = self.chosen.saturating_add_signed(-by);
                self.line = history.recall(self.purpose, back)?.into();
                self.chosen = back;
            }
        }
        None
    }

    pub(super) fn draw_choices(&self, cx: &Context<'_>, screen: &mut Buffer) {
        if self.purpose == Purpose::Palette {
            palette::draw(self.line.value(), self.chosen, cx, screen);
        }
        self.completion.draw(cx, screen);
    }

    /// What stands before the line, and what stands in for it while it is empty.
    fn sign_and_example(&self) -> (&'static str, &'static str) {
        match self.purpose {
            Purpose::Command => {
                (":", "an index such as 1,3,6, a slice, a command, or = and an expression")
            }
            Purpose::Palette => ("> ", "type to search"),
            Purpose::Find => ("find ", "words of a tensor's name"),
            Purpose::Argument { sign, example, .. } => (sign, example),
            Purpose::Overwrite => ("", ""),
        }
    }

    /// As much of the line before the cursor as is shown. It leaves room for a mistake.
    fn shown_before_cursor(&self, area: Rect) -> String {
        let width = usize::from(area.width);
        let after = self.mistake_width.unwrap_or(1).min(width / 2);
        let room = width.saturating_sub(self.sign_and_example().0.len() + after);
        clip_start(&printable(self.halves().0), room)
    }

    /// Marks under the mistake, and the message at whichever side of them has room for it.
    pub fn draw_mistake(&self, theme: &Theme, area: Rect, screen: &mut Buffer) {
        let (Some(width), Some(error)) = (self.mistake_width, self.error()) else { return };
        let message = printable(error);
        let start = self.sign_and_example().0.len() + self.shown_before_cursor(area).width();
        let room = usize::from(area.width);
        let marks = "^".repeat(width);
        let (x, text) = match start.checked_sub(message.width() + 1) {
            _ if start + width + message.width() < room => (start, format!("{marks} {message}")),
            Some(x) => (x, format!("{message} {marks}")),
            // The place is underlined in the line itself too.
            None => (0, clip_end(&message, room)),
        };
        put(screen, area, [0, x], &text, theme.warning());
        let in_line =
            Rect { x: area.x + start as u16, y: area.y - 1, width: width as u16, height: 1 };
        screen.set_style(in_line, theme.warning().underlined());
    }

    pub fn draw_line(&self, theme: &Theme, area: Rect, screen: &mut Buffer) {
        let typed = self.line.value();
        if self.purpose == Purpose::Overwrite {
            let question = format!("{} exists. Replace it? y/n", printable(typed));
            let question = clip_start(&question, area.width.into());
            return Line::styled(question, theme.warning()).render(area, screen);
        }
        let (sign, example) = self.sign_and_example();
        let from_cursor = printable(self.halves().1);
        let mut rest = from_cursor.chars();
        let line = Line::from(vec![
            Span::styled(sign, theme.accent()),
            Span::raw(self.shown_before_cursor(area)),
            Span::styled(rest.next().unwrap_or(' ').to_string(), Style::new().reversed()),
            if typed.is_empty() {
                Span::styled(format!(" {example}"), theme.faint())
            } else {
                Span::raw(rest.as_str())
            },
        ]);
        line.render(area, screen);
    }
}

fn edit_request(key: Key) -> Option<InputRequest> {
    Some(match key {
        Key::Char(c) if !c.is_control() => InputRequest::InsertChar(c),
        Key::Backspace => InputRequest::DeletePrevChar,
        Key::Delete | Key::Ctrl('d') => InputRequest::DeleteNextChar,
        Key::Left | Key::Ctrl('b') => InputRequest::GoToPrevChar,
        Key::Right | Key::Ctrl('f') => InputRequest::GoToNextChar,
        Key::Home | Key::Ctrl('a') => InputRequest::GoToStart,
        Key::End | Key::Ctrl('e') => InputRequest::GoToEnd,
        Key::Ctrl('w') => InputRequest::DeletePrevWord,
        Key::Ctrl('u') => InputRequest::DeleteFromStart,
        Key::Ctrl('k') => InputRequest::DeleteTillEnd,
        _ => return None,
    })
}
