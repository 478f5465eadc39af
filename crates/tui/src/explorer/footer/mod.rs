//! The status line, and under it the hints, a notice or the prompt.

mod hints;
mod likeness;
mod status;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::action::AppAction;
use super::catalogue::Catalogue;
use super::context::Context;
use super::navigation::jump::waits_for_scan;
use super::overlay::{Overlay, Prompt};
use super::picture::cells::Cells;
use super::widgets::padded;
use crate::text::{clip_middle, printable};

pub fn draw(
    cx: &Context<'_>,
    cells: &Cells<'_>,
    catalogue: &Catalogue,
    overlay: &Overlay,
    screen: &mut Buffer,
) {
    let upper = padded(cx.regions.status);
    let lower = padded(cx.regions.hints);
    let warning = |text: &str, area: Rect| {
        Line::styled(clip_middle(&printable(text), area.width.into()), cx.theme.warning())
    };
    let prompt = overlay.prompt();
    match (prompt, prompt.and_then(Prompt::error)) {
        (Some(prompt), _) if lower.is_empty() => return prompt.draw_line(cx.theme, upper, screen),
        (Some(prompt), _) if prompt.has_placed_mistake() => {
            prompt.draw_line(cx.theme, upper, screen);
            return prompt.draw_mistake(cx.theme, lower, screen);
        }
        (_, Some(error)) => warning(error, upper).render(upper, screen),
        (_, None) => status::draw(cx, cells, upper, screen),
    }
    let cancel = cx.keys.hint(AppAction::Close);
    let line = match (prompt, cx.notice) {
        (Some(prompt), _) => return prompt.draw_line(cx.theme, lower, screen),
        (None, Some(notice)) => warning(notice, lower),
        (None, None) if cx.navigation.playing.is_some() => {
            Line::styled("playing; any key stops", cx.theme.faint())
        }
        (None, None) if waits_for_scan(cx) => {
            warning(&format!("waiting for the scan to reach the next hit; {cancel} cancels"), lower)
        }
        (None, None) if is_computing(cx, cells) => {
            warning(&format!("this needs a pass over the data first; {cancel} cancels"), lower)
        }
        (None, None) => hints::line(cx, cells, catalogue, overlay.hints(), lower.width.into()),
    };
    line.render(lower, screen);
}

/// Whether even the cursor's value waits for an expression's long work.
fn is_computing(cx: &Context<'_>, cells: &Cells<'_>) -> bool {
    cx.document.selected_expression().is_some()
        && cx.answers.share_computed().is_some()
        && cells.tiles.value(cx.view.cell()).is_none()
}
