//! What every popup has in common.

use ratatui::buffer::Buffer;

use crate::explorer::action::{Action, AppAction, Group};
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::input::Key;
use crate::explorer::keymap::Hint;
use crate::explorer::navigation::action::Movement;
use crate::explorer::plane::ROWS;
use crate::explorer::query::Wanted;

/// The border of a page, the hints under it, and one row of overlap.
const ROWS_BESIDE_A_PAGE: u16 = 4;

/// What becomes of a page after a key, and the effects that the key has.
pub enum Response {
    Stay(Vec<Effect>),
    Close(Vec<Effect>),
}

/// A popup that takes all keys while it is open. The defaults suit one that is only read.
pub trait Page {
    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer);

    /// Lists the queries whose answers it shows.
    fn want(&self, _: &Context<'_>, _: &mut Wanted) {}

    /// Scrolls by this many rows, as far as its content goes.
    fn scroll(&mut self, _rows: isize, _: &Context<'_>) {}

    /// `action` is what the key is bound to.
    fn press(&mut self, _: Key, action: Option<Action>, cx: &Context<'_>) -> Response {
        self.scroll_or_close(action, cx)
    }

    /// A movement scrolls, and any other key closes the page.
    fn scroll_or_close(&mut self, action: Option<Action>, cx: &Context<'_>) -> Response {
        let Some(Action::Move(movement)) = action else { return Response::Close(Vec::new()) };
        let rows = cx.size.height.saturating_sub(ROWS_BESIDE_A_PAGE);
        self.scroll(movement.distance([rows.into(), 0])[ROWS], cx);
        Response::Stay(Vec::new())
    }

    fn hints(&self) -> Vec<Hint> {
        vec![
            Hint::new([Movement::Up, Movement::Down], "scroll"),
            Hint::new([AppAction::Close], "close"),
        ]
    }

    /// Whether letters are being typed into it, so that none of them quits.
    fn takes_text(&self) -> bool {
        false
    }

    /// A group of keys that apply only while it is open.
    fn own_keys(&self) -> Option<Group> {
        None
    }

    /// Whether it shows every measure of the values, however much that takes to find.
    fn measures_in_depth(&self) -> bool {
        false
    }

    /// Whether what it was opened on is gone, so that it must close.
    fn is_stale(&self, _: &Context<'_>) -> bool {
        false
    }
}
