//! The explorer without a terminal or threads: a test is some keys and a screen.

mod behaviour;
mod catalogue;
mod compare;
mod diagnosis;
mod expressions;
mod garbled;
mod looks;
mod pictures;
mod random;
mod screens;
mod steps;

use std::collections::BTreeMap;

use ratatui::layout::{Position, Size};
use tensor_tui_core::{Element, Tensor};
use tensor_tui_formats::Entry;

use super::app::App;
use super::input::{Input, Key, Mouse};
use super::keymap::Keymap;
use super::scene::{Screen, Start};
use crate::colour::{Depth, Theme};

struct Explorer(App);

fn entry<T: Element>(name: &str, shape: &[usize], value: impl Fn(usize) -> T) -> Entry {
    let values = (0..shape.iter().product()).map(value).collect();
    Entry::new(name, Tensor::from_vec(values, shape).unwrap())
}

/// float32 `[3, 40, 50]` with NaN at `[0, 2, 3]`, +Inf at `[2, 0, 1]` and -Inf at `[2, 39, 49]`.
fn three_hits() -> Entry {
    entry("x", &[3, 40, 50], |i| match i {
        103 => f32::NAN,
        4001 => f32::INFINITY,
        5999 => f32::NEG_INFINITY,
        _ => (i % 23) as f32 - 11.0,
    })
}

impl Explorer {
    fn new(start: Start, width: u16, height: u16) -> Self {
        let theme = Theme { depth: Depth::Sixteen, light: false, map: Default::default() };
        let screen = Screen {
            size: Size::new(width, height),
            theme,
            keys: Keymap::default(),
            graphics: None,
        };
        Self(App::new(start, screen).unwrap())
    }

    fn unanswered(entries: Vec<Entry>, width: u16, height: u16) -> Self {
        Self::new(Start { contents: entries.into(), ..Start::default() }, width, height)
    }

    fn started(start: Start, width: u16, height: u16) -> Self {
        let mut explorer = Self::new(start, width, height);
        explorer.answer();
        explorer
    }

    fn on(entries: Vec<Entry>, width: u16, height: u16) -> Self {
        Self::started(
            Start { contents: entries.into(), goes_to_origin: true, ..Start::default() },
            width,
            height,
        )
    }

    /// Runs what the app wants until it wants no more.
    fn answer(&mut self) -> &mut Self {
        loop {
            let jobs = self.0.reconcile();
            if jobs.is_empty() {
                return self;
            }
            jobs.iter().for_each(|job| {
                job.run(&mut |reply| self.0.update(|scene| scene.answers.accept(reply)))
            });
        }
    }

    fn send(&mut self, input: Input) -> &mut Self {
        self.0.handle(input);
        self.answer()
    }

    /// Takes key names separated by spaces. Any other word is typed letter by letter.
    fn keys(&mut self, keys: &str) -> &mut Self {
        for word in keys.split(' ') {
            let keys = word
                .parse()
                .map_or_else(|_| word.chars().map(Key::Char).collect(), |key| vec![key]);
            for key in keys {
                self.send(Input::Key(key));
            }
        }
        self
    }

    /// Types a line after `:`, without Enter.
    fn types(&mut self, line: &str) -> &mut Self {
        for key in [':'].into_iter().chain(line.chars()) {
            self.send(Input::Key(Key::Char(key)));
        }
        self
    }

    fn runs(&mut self, line: &str) -> &mut Self {
        self.types(line).keys("Enter")
    }

    fn mouse_on(&mut self, mouse: Mouse, text: &str) -> &mut Self {
        let screen = self.text();
        let (y, line) = screen.lines().enumerate().find(|line| line.1.contains(text)).unwrap();
        let x = line[..line.find(text).unwrap()].chars().count();
        self.send(Input::Mouse(mouse, Position::new(x as u16, y as u16)))
    }

    fn rows(&self, show: &mut dyn FnMut(&ratatui::buffer::Cell) -> String) -> String {
        let frame = self.0.draw().cells;
        let rows = frame.content.chunks(usize::from(frame.area.width).max(1));
        rows.map(|row| row.iter().map(&mut *show).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }

    fn text(&self) -> String {
        self.rows(&mut |cell| cell.symbol().into())
    }

    /// The text, then a letter for each cell's style, then what the letters mean.
    fn styled(&self) -> String {
        let mut letters = BTreeMap::new();
        let map = self.rows(&mut |cell| {
            if (cell.fg, cell.bg, cell.modifier) == Default::default() {
                return " ".into();
            }
            let next = ('a'..='z').chain('A'..='Z').chain('α'..).nth(letters.len()).unwrap();
            let style = format!("{} on {} {:?}", cell.fg, cell.bg, cell.modifier);
            letters.entry(style).or_insert(next).to_string()
        });
        let mut key: Vec<_> =
            letters.iter().map(|(style, letter)| format!("{letter}: {style}\n")).collect();
        key.sort();
        format!("{}\n{map}\n{}", self.text(), key.concat())
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.text().contains(text), "{text:?} is not on the screen:\n{}", self.text());
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.text().contains(text), "{text:?} is on the screen:\n{}", self.text());
        self
    }
}
