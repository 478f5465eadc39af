//! The side panel: figures on the tensor above, and the search's list of hits below.

pub mod action;
mod cell;
pub mod draw;
mod figures;
pub mod folded;
pub mod insights;
pub mod measures;
mod statistics;

use ratatui::layout::Position;

use super::context::Context;
use super::document::Document;
use super::effect::{Effect, Performed};
use super::input::Mouse;
use super::labels::Labels;
use super::layout::{Focus, Parts, Regions};
use super::navigation::jump::move_in_list;
use super::query::Wanted;
use action::PanelAction;

/// Beside a hit's index: its value, the borders and the margins.
const BESIDE_INDEX: usize = 14;
/// The statistics need this much, and two columns more for the 20 digits of a 64-bit integer.
const NARROWEST: usize = 27;
const WIDEST: usize = 44;
const LABEL_WIDTH: usize = 10;

/// What the upper part of the panel shows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Card {
    /// The statistics, or with a reference the errors.
    #[default]
    Figures,
    /// The bits of the element under the cursor.
    Cell,
}

#[derive(Default)]
pub struct Panel {
    /// `None` leaves it to the width of the screen.
    is_wanted: Option<bool>,
    card: Card,
    /// Whether the statistics cover the slice on screen, and not the whole tensor.
    measures_slice: bool,
}

impl Panel {
    pub fn is_wanted(&self) -> Option<bool> {
        self.is_wanted
    }

    pub fn measures_slice(&self) -> bool {
        self.measures_slice
    }

    pub fn perform(&mut self, action: PanelAction, cx: &Context<'_>) -> Performed {
        match action {
            PanelAction::Toggle => self.toggle(cx)?,
            PanelAction::Area => {
                self.measures_slice = !self.measures_slice;
                self.card = Card::Figures;
            }
            PanelAction::Inspect => self.toggle_card(Card::Cell),
            PanelAction::NextFocus => return self.next_focus(cx),
            PanelAction::GoToMax => return go_to_extreme(true, cx),
            PanelAction::GoToMin => return go_to_extreme(false, cx),
        }
        Ok(Vec::new())
    }

    pub fn want(&self, cx: &Context<'_>, wanted: &mut Wanted) {
        // With no hits to list, there is room to list the unusual channels.
        let is_shown = !cx.regions.panel.is_empty() || !cx.regions.figures.is_empty();
        let has_room = is_shown && cx.hits.is_known_empty();
        cx.measures.want(has_room && !cx.comparing.has_reference(), wanted);
        match self.card {
            // The body already asks for the cursor's cell, and the measures for the figures.
            Card::Figures | Card::Cell => {}
        }
    }

    fn toggle(&mut self, cx: &Context<'_>) -> Result<(), &'static str> {
        let is_hidden = cx.regions.panel.is_empty();
        self.is_wanted = Some(is_hidden);
        let after = Regions::new(Parts { wants_panel: self.is_wanted, ..cx.regions.parts });
        if is_hidden && after.panel.is_empty() {
            cx.document.numbers().ok_or("there are no numbers to measure")?;
            return Err("the terminal is too short for the panel");
        }
        Ok(())
    }

    /// Shows a card, or from it goes back to the figures.
    fn toggle_card(&mut self, card: Card) {
        if self.card == card {
            self.card = Card::Figures;
        } else {
            self.card = card;
            self.is_wanted.get_or_insert(true);
        }
    }

    /// From the cells to the hits, to the tensors, and back, passing over lists that are empty.
    fn next_focus(&mut self, cx: &Context<'_>) -> Performed {
        let focus = match cx.focus {
            Focus::Cells if cx.hits.has_any_so_far() => {
                self.is_wanted = Some(true);
                return Ok(vec![Effect::Focus(Focus::Hits), move_in_list(0, cx)]);
            }
            Focus::Cells | Focus::Hits if cx.document.count() > 1 => Focus::Tensors,
            Focus::Cells => return Err("there are no hits to list".into()),
            Focus::Hits | Focus::Tensors => Focus::Cells,
        };
        Ok(vec![Effect::Focus(focus)])
    }
}

/// The width that the panel needs for a tensor of this shape, whether it is shown or not.
pub fn width(document: &Document, shape: &[usize], labels: &Labels<'_>) -> u16 {
    let Some(dtype) = document.numbers().map(|subject| subject.dtype()) else { return 0 };
    let has_long_integers = dtype.size() == 8 && !dtype.is_float();
    let narrowest = if has_long_integers { NARROWEST + 2 } else { NARROWEST };
    let last_index: Vec<_> = shape.iter().map(|len| len.saturating_sub(1)).collect();
    let labelled = (0..shape.len()).filter(|axis| labels.has_names(*axis)).count();
    (format!("{last_index:?}").len() + labelled.min(2) * LABEL_WIDTH + BESIDE_INDEX)
        .clamp(narrowest, WIDEST) as u16
}

pub fn point(mouse: Mouse, position: Position, cx: &Context<'_>) -> Option<Effect> {
    let list = cx.regions.hit_list;
    match mouse {
        Mouse::Wheel(notches, 0) => Some(move_in_list(notches, cx)),
        Mouse::Press => {
            let row = position.y.checked_sub(list.y)?;
            cx.hits.listed(list.height).nth(row.into()).map(Effect::GoToHit)
        }
        Mouse::Wheel(..) | Mouse::Drag => None,
    }
}

fn go_to_extreme(largest: bool, cx: &Context<'_>) -> Performed {
    cx.document.numbers().ok_or("there is no finite value")?;
    let stats = cx.measures.stats().done().ok_or("the statistics are not finished")?;
    let extreme = if largest { &stats.max } else { &stats.min };
    let extreme = extreme.as_ref().ok_or("there is no finite value")?;
    Ok(vec![Effect::LeapTo(cx.measures.index_of(extreme))])
}
