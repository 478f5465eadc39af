//! From a terminal's bytes to events.
//!
//! Only termina's parser is used. A library's event loop would keep the terminal and `SIGWINCH`
//! for the life of the process.

use std::time::{Duration, Instant};

use ratatui::layout::Position;
use termina::escape::osc::{ColorOrQuery, Osc};
use termina::event::{KeyCode, KeyEvent, Modifiers, MouseButton, MouseEvent, MouseEventKind};

use super::abilities::{Abilities, NAME_REPLY};
use super::event::Event;
use super::sequences::{Piece, Splitter};
use crate::explorer::input::{Input, Key, Mouse};

#[derive(Default)]
pub struct Decoder {
    splitter: Splitter,
    pub abilities: Abilities,
}

impl Decoder {
    /// How soon [`idle`](Self::idle) must be called if no more bytes come.
    pub fn patience(&self) -> Option<Duration> {
        self.splitter.deadline().map(|due| due.saturating_duration_since(Instant::now()))
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let pieces = self.splitter.feed(bytes, Instant::now());
        self.parse(pieces)
    }

    pub fn idle(&mut self) -> Vec<Event> {
        if self.patience() != Some(Duration::ZERO) {
            return Vec::new();
        }
        let pieces = self.splitter.give_up();
        self.parse(pieces)
    }

    fn parse(&mut self, pieces: Vec<Piece>) -> Vec<Event> {
        let mut events = Vec::new();
        for piece in pieces {
            let event = match piece {
                Piece::Paste(text) => termina::Event::Paste(text),
                Piece::Sequence(bytes) if self.abilities.read(&bytes) => {
                    events.push(Event::Answered);
                    continue;
                }
                Piece::Sequence(bytes) if bytes.starts_with(NAME_REPLY) => continue,
                Piece::Sequence(bytes) => {
                    // A new parser each time, so that what it cannot finish holds up nothing.
                    let mut parser = termina::Parser::default();
                    parser.parse(&bytes, false);
                    let Some(event) = parser.pop() else { continue };
                    event
                }
            };
            match event {
                termina::Event::Key(event) => {
                    // Nothing is bound to Alt, so this was Esc and a key in quick succession.
                    let escape = event.modifiers.contains(Modifiers::ALT).then_some(Key::Esc);
                    let keys = escape.into_iter().chain(key(event));
                    events.extend(keys.map(|key| Event::Input(Input::Key(key))));
                }
                termina::Event::Mouse(event) => events.extend(mouse(event).map(Event::Input)),
                termina::Event::Paste(text) => events.push(Event::Input(Input::Paste(text))),
                termina::Event::Osc(Osc::ChangeDynamicColors(_, colours)) => {
                    if let [ColorOrQuery::Color(colour)] = colours[..] {
                        let [r, g, b] = [colour.red, colour.green, colour.blue].map(u32::from);
                        events.push(Event::Background(3 * r + 6 * g + b > 10 * 128));
                    }
                }
                _ => {}
            }
        }
        events
    }
}

fn key(event: KeyEvent) -> Option<Key> {
    Some(match event.code {
        KeyCode::Char(c) if event.modifiers.contains(Modifiers::CONTROL) => match c {
            'h' => Key::Backspace,
            'j' => Key::Enter,
            _ => Key::Ctrl(c),
        },
        KeyCode::Char(c) => Key::Char(c),
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::Enter => Key::Enter,
        KeyCode::Escape => Key::Esc,
        KeyCode::Tab | KeyCode::BackTab => Key::Tab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        _ => return None,
    })
}

fn mouse(event: MouseEvent) -> Option<Input> {
    let sideways = event.modifiers.contains(Modifiers::SHIFT);
    let wheel =
        |notches| if sideways { Mouse::Wheel(0, notches) } else { Mouse::Wheel(notches, 0) };
    let mouse = match event.kind {
        MouseEventKind::Down(MouseButton::Left) => Mouse::Press,
        MouseEventKind::Drag(MouseButton::Left) => Mouse::Drag,
        MouseEventKind::ScrollDown => wheel(1),
        MouseEventKind::ScrollUp => wheel(-1),
        MouseEventKind::ScrollRight => Mouse::Wheel(0, 1),
        MouseEventKind::ScrollLeft => Mouse::Wheel(0, -1),
        _ => return None,
    };
    Some(Input::Mouse(mouse, Position::new(event.column, event.row)))
}
