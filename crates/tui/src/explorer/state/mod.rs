//! What the explorer knows, and how input changes it. Nothing here reads a tensor or a terminal.

mod command;
mod hits;
mod live;
mod mouse;
mod movement;
mod picker;
mod prompt;
mod tensors;
mod update;
mod view;
mod wanted;

use ratatui::layout::Size;
use tensor_tui_core::Check;
use tensor_tui_formats::Entry;

use super::colour::Theme;
use super::geometry::{Lattice, Regions};
use super::lens::{Item, Lens};
use super::query::{Answers, Reply};
use hits::Jump;
use live::Live;
pub use picker::Picker;
pub use prompt::{Prompt, Purpose};
use tensor_tui_probe::protocol::Resume;
pub use tensors::Tensors;
pub use view::View;

/// What the explorer opens on.
pub struct Start {
    pub entries: Vec<Entry>,
    pub lens: Lens,
    pub check: Check,
    pub colour: bool,
}

impl Start {
    /// The tensors are yet to come, from a program.
    pub fn live(colour: bool) -> Self {
        Self { entries: Vec::new(), lens: Lens::default(), check: Check::default(), colour }
    }
}

/// What an action needs the world outside the state to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Resume(Resume),
    Dump { buffer: usize, tag: String },
    Quit,
    Suspend,
    Redraw,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    Numbers,
    Heatmap,
}

/// What the movement keys move through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Focus {
    Cells,
    Hits,
}

#[derive(Debug, Clone)]
pub enum Overlay {
    Help { scroll: usize },
    Picker(Picker),
    Prompt(Prompt),
}

pub struct State {
    pub tensors: Tensors,
    pub view: View,
    pub mode: Mode,
    pub focus: Focus,
    pub overlay: Option<Overlay>,
    pub check: Check,
    /// Whether the hits are the masks' instead of the check's.
    pub uses_masks: bool,
    pub live: Option<Live>,
    /// The number of the first hit in the list.
    pub hit_scroll: usize,
    /// Significant digits of a float in the grid.
    pub digits: usize,
    /// Shown in place of the hints until the next input.
    pub notice: Option<String>,
    pub theme: Theme,
    pub size: Size,
    pub answers: Answers,
    /// The widest integer or text met so far. It never shrinks, so columns stay put.
    widest_value: usize,
    /// `None` leaves it to the width of the screen.
    wants_panel: Option<bool>,
    jump: Option<Jump>,
    history: Vec<(Purpose, String)>,
}

impl State {
    pub fn new(start: Start, theme: Theme, size: Size) -> Self {
        let mut state = Self {
            tensors: Tensors::new(start.entries.into_iter().map(Item::from).collect(), start.lens),
            view: View::default(),
            mode: Mode::Numbers,
            focus: Focus::Cells,
            overlay: None,
            check: start.check,
            uses_masks: false,
            live: None,
            hit_scroll: 0,
            digits: 4,
            notice: None,
            theme,
            size,
            answers: Answers::default(),
            widest_value: 0,
            wants_panel: None,
            jump: None,
            history: Vec::new(),
        };
        state.fit_to_tensor();
        state
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size;
        self.tidy();
    }

    pub fn accept(&mut self, reply: Reply) {
        self.answers.accept(reply);
        self.tidy();
    }

    pub fn regions(&self) -> Regions {
        let last: Vec<_> = self.view.shape.iter().map(|len| len.saturating_sub(1)).collect();
        let has_long_integers = self
            .numbers()
            .is_some_and(|subject| subject.dtype().size() == 8 && !subject.dtype().is_float());
        // Room for a hit's index and value.
        let width = (format!("{last:?}").len() + 14)
            .clamp(if has_long_integers { 29 } else { 27 }, 44) as u16;
        let fits = self.size.width >= width + 44;
        let shown = self.search().is_some() && self.wants_panel.unwrap_or(fits);
        Regions::new(self.size, if shown { width } else { 0 }, self.live.is_some())
    }

    pub fn lattice(&self) -> Lattice {
        let (mut body, plane) = (self.regions().body, self.view.plane().size);
        body.width = body.width.saturating_sub(1);
        match self.mode {
            Mode::Numbers => Lattice::of_numbers(body, plane, self.cell_width()),
            Mode::Heatmap => Lattice::of_pixels(body, plane),
        }
    }

    fn cell_width(&self) -> usize {
        let Some(dtype) = self.tensors.subject().map(|subject| subject.dtype()) else { return 1 };
        let float = (self.digits + 4).max(if dtype.size() > 8 { 8 } else { 7 });
        let value = match dtype.complex_part() {
            Some(_) => 2 * float + 1,
            None if dtype.is_float() => float,
            None if dtype.is_numeric() => self.widest_value + 1,
            None => (self.widest_value + 1).min(usize::from(self.size.width / 2)),
        };
        let last_column = self.view.plane().size[super::plane::COLUMNS].saturating_sub(1);
        let label = if self.view.plane().size[super::plane::ROWS] > 1 {
            last_column.to_string().len()
        } else {
            0
        };
        value.max(label).max(3) + 1
    }

    /// Restores what must hold after any change.
    fn tidy(&mut self) {
        self.land_jump();
        self.scroll_to_cursor();
        self.widen_columns();
        self.scroll_to_cursor();
        self.scroll_hit_list();
    }

    fn notify(&mut self, message: impl ToString) {
        self.notice = Some(message.to_string());
    }
}
