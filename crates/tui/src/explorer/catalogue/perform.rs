use ratatui::layout::Position;

use super::Catalogue;
use super::action::CatalogueAction;
use super::sort::{SORTS, Sort};
use crate::explorer::action::{Action, AppAction};
use crate::explorer::choice::pick;
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, FindStep, Performed, Purpose};
use crate::explorer::input::Mouse;
use crate::explorer::layout::Focus;
use crate::explorer::navigation::action::Movement;

impl Catalogue {
    pub fn perform(
        &mut self,
        action: CatalogueAction,
        argument: Option<&str>,
        cx: &Context<'_>,
    ) -> Performed {
        let effect = match action {
            CatalogueAction::NextTensor => Some(self.step(1, cx)?),
            CatalogueAction::PreviousTensor => Some(self.step(-1, cx)?),
            CatalogueAction::Toggle if cx.focus == Focus::Tensors => {
                self.is_wanted = Some(false);
                Some(Effect::Focus(Focus::Cells))
            }
            CatalogueAction::Toggle => {
                self.is_wanted = None;
                Some(Effect::Focus(Focus::Tensors))
            }
            CatalogueAction::Find | CatalogueAction::Filter => match argument {
                Some(words) => self.set_filter(words, cx),
                None => {
                    return Ok(vec![Effect::Focus(Focus::Tensors), Effect::Prompt(Purpose::Find)]);
                }
            },
            CatalogueAction::Sort => {
                self.sort = pick(&SORTS, self.sort, argument.unwrap_or_default())?.0;
                self.study_tensors(cx.document);
                self.arrange(cx);
                if self.sort == Sort::Order { None } else { self.go_to_row(0) }
            }
            CatalogueAction::Tree => {
                self.wants_tree = Some(!self.is_tree(cx.document));
                self.arrange(cx);
                None
            }
        };
        Ok(Vec::from_iter(effect))
    }

    /// What an action does while the list has the focus. `None` if it does what it always does.
    pub fn intercept(&mut self, action: Action, cx: &Context<'_>) -> Option<Vec<Effect>> {
        let effect = match action {
            Action::Move(movement) => self.travel(movement, cx),
            Action::App(AppAction::Accept) if self.is_row_open().is_some() => {
                self.toggle_row();
                None
            }
            Action::App(AppAction::Close) if self.is_filtered() => self.set_filter("", cx),
            Action::App(AppAction::Accept | AppAction::Close) => Some(Effect::Focus(Focus::Cells)),
            _ => return None,
        };
        Some(Vec::from_iter(effect))
    }

    pub fn find(&mut self, step: FindStep, cx: &Context<'_>) -> Performed {
        Ok(match step {
            FindStep::Typed(words) => Vec::from_iter(self.set_filter(&words, cx)),
            FindStep::Moved(by) => {
                Vec::from_iter(self.go_to_row(self.row.saturating_add_signed(by)))
            }
            FindStep::Accepted(words) => {
                let selection = self.set_filter(&words, cx);
                self.outline.row(0).ok_or("no name matches")?;
                selection.into_iter().chain([Effect::Focus(Focus::Cells)]).collect()
            }
        })
    }

    pub fn point(&mut self, mouse: Mouse, position: Position, cx: &Context<'_>) -> Option<Effect> {
        let strip = cx.regions.run_strip;
        match mouse {
            Mouse::Press if strip.contains(position) => {
                let x = usize::from(position.x - strip.x);
                let nth = x * self.in_run_order.len() / usize::from(strip.width);
                self.in_run_order.get(nth).copied().map(Effect::SelectTensor)
            }
            Mouse::Press => {
                let y = position.y.checked_sub(cx.regions.tensor_list.y)?;
                let selection = self.go_to_row(self.rows_in_view(cx).nth(y.into())?);
                self.toggle_row();
                selection
            }
            Mouse::Wheel(notches, 0) => self.go_to_row(self.row.saturating_add_signed(notches)),
            Mouse::Wheel(..) | Mouse::Drag => None,
        }
    }

    /// Through the list, as it is sorted and filtered.
    fn step(&self, by: isize, cx: &Context<'_>) -> Result<Effect, String> {
        let listed = &self.outline.positions;
        let here = listed.iter().position(|position| *position == cx.document.selected());
        let next = here.map_or(Some(0), |here| here.checked_add_signed(by));
        if let Some(position) = next.and_then(|next| listed.get(next)) {
            return Ok(Effect::SelectTensor(*position));
        }
        let end = if by > 0 { "last" } else { "first" };
        Err(if cx.document.count() <= 1 {
            "there is no other tensor".into()
        } else if self.is_filtered() {
            format!("this is the {end} tensor that matches {:?}", self.filter)
        } else {
            format!("this is the {end} tensor")
        })
    }

    /// Up and down move through the rows. Right unfolds a group, and left folds it or leaves it.
    fn travel(&mut self, movement: Movement, cx: &Context<'_>) -> Option<Effect> {
        match movement.distance([cx.regions.tensor_list.height.into(), 1]) {
            [down, 0] => return self.go_to_row(self.row.saturating_add_signed(down)),
            [_, right] if right > 0 => self.set_row_open(true),
            _ if self.is_row_open() == Some(true) => self.set_row_open(false),
            _ => self.row = self.outline.parent(self.row).unwrap_or(self.row),
        }
        None
    }

    /// Selects the best match, unless the selected tensor is among the matches.
    fn set_filter(&mut self, words: &str, cx: &Context<'_>) -> Option<Effect> {
        self.filter = words.trim().into();
        self.arrange(cx);
        self.go_to_row(self.row)
    }

    /// Selects the row's tensor, unless the row is a group.
    fn go_to_row(&mut self, row: usize) -> Option<Effect> {
        self.row = row.min(self.outline.len().saturating_sub(1));
        let node = self.outline.row(self.row)?;
        let position = self.outline.positions[node.members.start];
        node.is_open.is_none().then_some(Effect::SelectTensor(position))
    }

    /// `None` if the row is a tensor.
    fn is_row_open(&self) -> Option<bool> {
        self.outline.row(self.row)?.is_open
    }

    fn toggle_row(&mut self) {
        self.set_row_open(self.is_row_open() != Some(true));
    }

    fn set_row_open(&mut self, is_open: bool) {
        self.outline.set_open(self.row, is_open);
        self.measure_widths();
    }
}
