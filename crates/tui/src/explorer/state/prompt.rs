//! The line at the bottom in which checks and commands are typed.

use tensor_tui_formats::Existing;
use tui_input::InputRequest;

use super::{Effect, Focus, Overlay, State};
use crate::explorer::input::Key;

const MAX_PASTE: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Check,
    Command,
    Visit,
    DumpTag,
    Palette,
    /// It applies as it is typed.
    Find,
    Write,
    /// The line holds the path, and only `y` goes on.
    Overwrite,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    pub purpose: Purpose,
    pub line: tui_input::Input,
    /// Why the line was not accepted.
    pub error: Option<String>,
    /// How many entries back in the history the line came from, or the palette's chosen row.
    pub recalled: usize,
}

impl State {
    pub(super) fn open_prompt(&mut self, purpose: Purpose) {
        let prompt = Prompt { purpose, line: Default::default(), error: None, recalled: 0 };
        self.overlay = Some(Overlay::Prompt(prompt));
    }

    pub fn ask_to_overwrite(&mut self, path: String) {
        let prompt =
            Prompt { purpose: Purpose::Overwrite, line: path.into(), error: None, recalled: 0 };
        (self.overlay, self.notice) = (Some(Overlay::Prompt(prompt)), None);
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(Overlay::Prompt(prompt)) = &mut self.overlay
            && prompt.purpose != Purpose::Overwrite
        {
            for c in text.trim().chars().take(MAX_PASTE) {
                prompt.line.handle(InputRequest::InsertChar(if c.is_control() { ' ' } else { c }));
            }
        }
    }

    pub(super) fn edit(&mut self, mut prompt: Prompt, key: Key) -> Option<Effect> {
        prompt.error = None;
        match key {
            Key::Char('y' | 'Y') if prompt.purpose == Purpose::Overwrite => {
                return self.write(prompt.line.value(), Existing::Replace).ok();
            }
            _ if prompt.purpose == Purpose::Overwrite => {
                self.notify("nothing was written");
                return None;
            }
            Key::Up | Key::Down if prompt.purpose == Purpose::Palette => {
                let last = self.palette(prompt.line.value()).len().saturating_sub(1);
                prompt.recalled = prompt
                    .recalled
                    .saturating_add_signed(if key == Key::Up { -1 } else { 1 })
                    .min(last);
            }
            Key::Up | Key::Down if prompt.purpose == Purpose::Find => {
                self.go_to_row(self.list.row.saturating_add_signed(if key == Key::Up {
                    -1
                } else {
                    1
                }));
            }
            Key::Esc if prompt.purpose == Purpose::Find => {
                self.filter_list("");
                return None;
            }
            Key::Esc => return None,
            Key::Backspace if prompt.line.value().is_empty() => return None,
            Key::Enter => match self.submit(&prompt) {
                Ok(effect) => return effect,
                Err(error) => prompt.error = Some(error),
            },
            Key::Up => self.recall(&mut prompt, 1),
            Key::Down => self.recall(&mut prompt, -1),
            _ => {
                edit_request(key).and_then(|request| prompt.line.handle(request));
                prompt.recalled = 0;
                if prompt.purpose == Purpose::Find {
                    self.filter_list(prompt.line.value());
                }
            }
        }
        self.overlay = Some(Overlay::Prompt(prompt));
        None
    }

    fn submit(&mut self, prompt: &Prompt) -> Result<Option<Effect>, String> {
        let (purpose, line) = (prompt.purpose, prompt.line.value().trim());
        let effect = match purpose {
            Purpose::Check => self.run_check(line).map(|()| None)?,
            Purpose::Find => {
                self.filter_list(line);
                self.list.outline.row(0).ok_or("no name matches")?;
                self.focus = Focus::Cells;
                None
            }
            Purpose::Command => self.run_command(line)?,
            Purpose::Visit => Some(self.run_to_visit(line)?),
            Purpose::Palette => self.run_from_palette(prompt)?,
            Purpose::Write | Purpose::Overwrite => Some(self.write(line, Existing::Keep)?),
            Purpose::DumpTag => Some(self.dump(line)?),
        };
        if !line.is_empty() {
            self.history.retain(|old| (old.0, old.1.as_str()) != (purpose, line));
            self.history.push((purpose, line.into()));
        }
        Ok(effect)
    }

    fn recall(&self, prompt: &mut Prompt, by: isize) {
        let earlier = self.history.iter().rev().filter(|entry| entry.0 == prompt.purpose);
        let mut lines = [""].into_iter().chain(earlier.map(|entry| entry.1.as_str()));
        let wanted = prompt.recalled.saturating_add_signed(by);
        if let Some(line) = lines.nth(wanted) {
            (prompt.line, prompt.recalled) = (line.into(), wanted);
        }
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
