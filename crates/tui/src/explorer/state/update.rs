//! From input to actions, and what each action does.

use super::movement::distance;
use super::places::Asked;
use super::{Effect, Focus, Mode, Overlay, Picker, Purpose, State};
use crate::explorer::action::{Action, Group};
use crate::explorer::draw::{help_scroll_limit, metadata_scroll_limit};
use crate::explorer::input::{Input, Key};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::lens::Lens;

impl State {
    pub fn handle(&mut self, input: Input) -> Option<Effect> {
        (self.notice, self.goes_to_origin) = (None, None);
        let before = (self.tensors.place(), self.view.cursor.clone());
        let mut effect = None;
        match input {
            Input::Key(key) => effect = self.press(key),
            Input::Mouse(mouse, position) => self.point(mouse, position),
            Input::Paste(text) => self.paste(&text),
        }
        if (self.tensors.place(), self.view.cursor.clone()) != before {
            (self.jump, self.seek) = (None, None);
        }
        self.tidy();
        effect
    }

    fn press(&mut self, key: Key) -> Option<Effect> {
        let special = match (&self.overlay, self.focus) {
            (Some(Overlay::Picker(_)), _) => Some(Group::Picker),
            (None, Focus::Tensors) => Some(Group::List),
            _ => None,
        };
        let action = self.keys.action(key, special);
        let is_urgent = matches!(key, Key::Ctrl(_))
            && matches!(action, Some(Action::Quit | Action::Suspend | Action::Redraw));
        if is_urgent {
            return self.act(action?);
        }
        match self.overlay.take() {
            None if self.focus == Focus::Tensors && self.act_in_list(action?) => {}
            None => return self.act(action?),
            Some(Overlay::Prompt(prompt)) => return self.edit(prompt, key),
            Some(_) if action == Some(Action::Quit) => {
                return Some(Effect::Quit);
            }
            Some(Overlay::Values { selected }) => self.browse_values(selected, action),
            Some(Overlay::Picker(picker)) => self.pick(picker, key, action),
            Some(page) => {
                // Any key but a movement closes it.
                let rows = usize::from(self.size.height.saturating_sub(4));
                self.scroll_page(page, distance(action?, [rows, 0])?[ROWS]);
            }
        }
        None
    }

    /// Scrolls an overlay that is read, and leaves it open.
    pub(super) fn scroll_page(&mut self, mut page: Overlay, by: isize) {
        match &mut page {
            Overlay::Help { scroll } => {
                *scroll = scroll.saturating_add_signed(by).min(help_scroll_limit(self))
            }
            Overlay::Metadata { scroll } => {
                *scroll = scroll.saturating_add_signed(by).min(metadata_scroll_limit(self))
            }
            _ => {}
        }
        self.overlay = Some(page);
    }

    pub(super) fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Redraw => return Some(Effect::Redraw),
            _ if action.group() == Group::Breakpoint => return self.act_on_stop(action),
            Action::NextHit => self.step_hits(1),
            Action::PreviousHit => self.step_hits(-1),
            Action::TypeCheck => self.open_prompt(Purpose::Check),
            Action::TypeCommand => self.open_prompt(Purpose::Command),
            Action::Origin => self.goes_to_origin = Some(Asked::Yes),
            Action::Focus => self.switch_focus(),
            Action::GoToMax | Action::GoToMin => self.go_to_extreme(action == Action::GoToMax),
            Action::NextSlice => self.step_slice(1),
            Action::PreviousSlice => self.step_slice(-1),
            Action::NextAxis => self.view.choose_next(1),
            Action::PreviousAxis => self.view.choose_next(-1),
            Action::PickAxes if self.view.shape.is_empty() => self.notify("a scalar has no axes"),
            Action::PickAxes => self.overlay = Some(Overlay::Picker(Picker::on(&self.view))),
            Action::Transpose => self.view.transpose(),
            Action::NextTensor => self.step_tensor(1),
            Action::PreviousTensor => self.step_tensor(-1),
            Action::Heatmap => self.toggle_mode(Mode::Heatmap),
            Action::Plot => self.toggle_mode(Mode::Plot),
            Action::ZoomIn => self.zoom_in(),
            Action::ZoomOut => self.zoom_out(),
            Action::Fit if self.mode == Mode::Numbers => self.toggle_mode(Mode::Heatmap),
            Action::Fit => self.view.zoom = 0,
            Action::Mosaic | Action::Reduce => self.spread_or_reduce(action == Action::Mosaic),
            Action::Rgb => self.toggle_rgb(),
            Action::Lock => self.toggle_lock(),
            Action::Hex => self.shows_bits = !self.shows_bits,
            Action::NextSliceWithHits => self.seek_slice_with_hits(true),
            Action::PreviousSliceWithHits => self.seek_slice_with_hits(false),
            Action::Back => self.go_back(),
            Action::Select => self.view.anchor = self.view.anchor.xor(Some(self.view.cell())),
            Action::Area => (self.measures_slice, self.inspects) = (!self.measures_slice, false),
            Action::Inspect => {
                (self.inspects, self.wants_panel) =
                    (!self.inspects, self.wants_panel.or((!self.inspects).then_some(true)))
            }
            Action::Values if self.numbers().is_none() => {
                self.notify("there are no numbers to measure")
            }
            Action::Values => self.overlay = Some(Overlay::Values { selected: 0 }),
            Action::Palette => self.open_prompt(Purpose::Palette),
            Action::Write => self.open_prompt(Purpose::Write),
            Action::Range
            | Action::Tiles
            | Action::Names
            | Action::Dtype
            | Action::Shape
            | Action::Slice
            | Action::Tensor
            | Action::Against
            | Action::Tolerance => self.begin_command(action),
            Action::Measure
            | Action::Scale
            | Action::Colours
            | Action::Part
            | Action::Sort
            | Action::Side
            | Action::Twin
            | Action::WorstFirst
            | Action::MarkReference => {
                let chosen = self.run_with(action, "");
                return self.or_notice(chosen).flatten();
            }
            Action::Copy => return self.or_notice(self.copy_values()),
            Action::CopySlice => return Some(self.copy_slice()),
            Action::CopyCommand => {
                return self.or_notice(self.reopening_command().map(Effect::Copy));
            }
            Action::MoreDigits => self.set_digits(self.digits + 1),
            Action::FewerDigits => self.set_digits(self.digits - 1),
            Action::Catalogue => self.toggle_list(),
            Action::Find | Action::Filter => self.begin_search(),
            Action::Tree => self.toggle_tree(),
            Action::Metadata => self.overlay = Some(Overlay::Metadata { scroll: 0 }),
            Action::Panel => self.toggle_panel(),
            Action::Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Action::Accept if self.focus == Focus::Hits => self.focus = Focus::Cells,
            Action::Accept => self.enter_pixel(),
            Action::Close => self.close(),
            _ => self.travel(action),
        }
        None
    }

    fn travel(&mut self, action: Action) {
        let page = match self.focus {
            Focus::Cells | Focus::Tensors => self.lattice().capacity(),
            Focus::Hits => [self.regions().hit_list.height.into(), 1],
        };
        let Some(by) = distance(action, page) else { return };
        match by.map(isize::abs) {
            _ if self.focus == Focus::Hits && by[COLUMNS] == 0 => self.move_in_hit_list(by[ROWS]),
            [0, 1] | [1, 0] => self.move_cursor(by),
            _ => self.scroll(by),
        }
    }

    fn toggle_panel(&mut self) {
        let show = self.regions().panel.is_empty();
        self.wants_panel = Some(show);
        if show && self.regions().panel.is_empty() {
            self.notify(if self.numbers().is_some() {
                "the terminal is too short for the panel"
            } else {
                "there are no numbers to measure"
            });
        }
    }

    fn switch_focus(&mut self) {
        let has_hits = self.hits().so_far().is_some_and(|hits| hits.count() > 0);
        match self.focus {
            Focus::Cells if has_hits => {
                (self.focus, self.wants_panel) = (Focus::Hits, Some(true));
                self.move_in_hit_list(0);
            }
            Focus::Cells | Focus::Hits if self.tensors.place().1 > 1 => self.focus = Focus::Tensors,
            Focus::Cells => self.notify("there are no hits to list"),
            _ => self.focus = Focus::Cells,
        }
    }

    fn or_notice<T>(&mut self, result: Result<T, String>) -> Option<T> {
        result.map_err(|error| self.notify(error)).ok()
    }

    fn step_slice(&mut self, by: isize) {
        match self.view.chosen {
            Some(axis) => self.view.step(axis, by),
            None => self.notify("every axis is already on screen"),
        }
    }

    fn set_digits(&mut self, digits: usize) {
        self.digits = digits.clamp(2, 17);
        self.notify(format!("{} significant digits", self.digits));
    }

    fn close(&mut self) {
        if self.is_jumping() || self.view.anchor.is_some() || self.focus == Focus::Hits {
            (self.jump, self.seek, self.view.anchor, self.focus) = (None, None, None, Focus::Cells);
        } else if self.tensors.lens().slice.is_some() {
            let whole = Lens { slice: None, ..self.tensors.lens().clone() };
            self.notice = self.set_lens(whole).err();
        } else if !self.list.filter.is_empty() {
            self.filter_list("");
        }
    }
}
