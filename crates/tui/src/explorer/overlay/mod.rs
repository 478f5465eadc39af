//! What takes the keys for a while: a page over the screen, or the prompt under it.

pub mod action;
mod anchored;
mod completion;
mod help;
mod metadata;
mod page;
mod palette;
mod picker;
mod prompt;
mod ranked_row;
mod top_k;
mod values;

use ratatui::buffer::Buffer;
use tensor_tui_core::Mistake;

use super::action::{Action, AppAction, Group};
use super::context::Context;
use super::effect::{Effect, Performed, Purpose, Request};
use super::input::{Key, Mouse, ROWS_PER_NOTCH};
use super::keymap::Hint;
use super::query::Wanted;
use action::OverlayAction;
use page::{Page, Response};
pub use prompt::Prompt;
use prompt::{History, Typed};

#[derive(Default)]
enum Open {
    #[default]
    Nothing,
    Page(Box<dyn Page>),
    Prompt(Prompt),
}

#[derive(Default)]
pub struct Overlay {
    open: Open,
    /// A prompt whose line is being run. It opens again if the line is refused.
    submitted: Option<Prompt>,
    history: History,
}

impl Overlay {
    pub fn perform(
        &mut self,
        action: OverlayAction,
        argument: Option<&str>,
        cx: &Context<'_>,
    ) -> Performed {
        match action {
            OverlayAction::Help => self.open_page(help::Help::default()),
            OverlayAction::Metadata => self.open_page(metadata::Metadata::default()),
            OverlayAction::Values => self.open_page(values::Values::on(cx)?),
            OverlayAction::TopK => self.open_page(top_k::TopK::on(argument, cx)?),
            OverlayAction::PickAxes => match argument {
                Some(names) => return picker::set_axes(names, cx),
                None => self.open_page(picker::Picker::on(cx.view)?),
            },
            OverlayAction::Palette => self.open_prompt(Purpose::Palette, ""),
            OverlayAction::TypeCommand => self.open_prompt(Purpose::Command, ""),
            // They mean something only to the open picker.
            OverlayAction::UseAsRows | OverlayAction::UseAsColumns => {}
        }
        Ok(Vec::new())
    }

    fn open_page(&mut self, page: impl Page + 'static) {
        self.open = Open::Page(Box::new(page));
    }

    pub fn open_prompt(&mut self, purpose: Purpose, line: &str) {
        self.open = Open::Prompt(Prompt::new(purpose, line));
    }

    pub fn close(&mut self) {
        self.open = Open::Nothing;
    }

    pub fn close_if_stale(&mut self, cx: &Context<'_>) {
        if self.page().is_some_and(|page| page.is_stale(cx)) {
            self.close();
        }
    }

    /// Call [`Self::conclude`] once the effects have been applied.
    pub fn press(&mut self, key: Key, action: Option<Action>, cx: &Context<'_>) -> Vec<Effect> {
        let response = match &mut self.open {
            Open::Nothing => return Vec::new(),
            Open::Page(page) if action == Some(AppAction::Quit.into()) && !page.takes_text() => {
                Response::Close(vec![Effect::Request(Request::Quit)])
            }
            Open::Page(page) => page.press(key, action, cx),
            Open::Prompt(prompt) => match prompt.press(key, &self.history, cx) {
                Typed::Edited(effect) => Response::Stay(Vec::from_iter(effect)),
                Typed::Dismissed(effect) => Response::Close(Vec::from_iter(effect)),
                Typed::Submitted(effect) => {
                    self.submitted = Some(prompt.clone());
                    Response::Close(vec![effect])
                }
            },
        };
        match response {
            Response::Stay(effects) => effects,
            Response::Close(effects) => {
                self.close();
                effects
            }
        }
    }

    /// The line that is being run is about to be refused, for a mistake in `text`, with which it ends.
    pub fn point_at(&mut self, text: &str, mistake: &Mistake) {
        if let Some(prompt) = &mut self.submitted {
            prompt.point_at(text, mistake);
        }
    }

    /// Takes what came of a key's effects. Returns an error that no prompt is there to show.
    pub fn conclude(&mut self, error: Option<String>) -> Option<String> {
        let Some(mut prompt) = self.submitted.take() else { return error };
        match error {
            None => self.history.add(&prompt),
            Some(error) => {
                prompt.refuse(error);
                self.open = Open::Prompt(prompt);
            }
        }
        None
    }

    pub fn paste(&mut self, text: &str) {
        if let Open::Prompt(prompt) = &mut self.open {
            prompt.paste(text);
        }
    }

    pub fn point(&mut self, mouse: Mouse, cx: &Context<'_>) {
        match (mouse, &mut self.open) {
            (Mouse::Press, _) => self.close(),
            (Mouse::Wheel(notches, _), Open::Page(page)) => {
                page.scroll(ROWS_PER_NOTCH * notches, cx)
            }
            (Mouse::Wheel(..) | Mouse::Drag, _) => {}
        }
    }

    pub fn want(&self, cx: &Context<'_>, wanted: &mut Wanted) {
        if let Some(page) = self.page() {
            page.want(cx, wanted);
        }
    }

    /// The footer draws the prompt's own line.
    pub fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        match &self.open {
            Open::Nothing => {}
            Open::Page(page) => page.draw(cx, screen),
            Open::Prompt(prompt) => prompt.draw_choices(cx, screen),
        }
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.open, Open::Nothing)
    }

    pub fn prompt(&self) -> Option<&Prompt> {
        if let Open::Prompt(prompt) = &self.open { Some(prompt) } else { None }
    }

    pub fn hints(&self) -> Option<Vec<Hint>> {
        self.page().map(Page::hints)
    }

    pub fn own_keys(&self) -> Option<Group> {
        self.page()?.own_keys()
    }

    pub fn measures_in_depth(&self) -> bool {
        self.page().is_some_and(Page::measures_in_depth)
    }

    fn page(&self) -> Option<&dyn Page> {
        if let Open::Page(page) = &self.open { Some(page.as_ref()) } else { None }
    }
}
