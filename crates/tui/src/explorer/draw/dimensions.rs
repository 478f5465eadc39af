//! The bar that shows what each axis is doing.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::widgets::{padded, two_ends};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::state::State;

/// A piece of the bar, its axis, and the step that a click on it makes.
type Piece = (Span<'static>, Option<(usize, isize)>);

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    Full,
    Short,
    Bare,
}

pub fn draw(state: &State, area: Rect, screen: &mut Buffer) {
    if state.tensors.subject().is_some() {
        let line = Line::from_iter(pieces(state).into_iter().map(|piece| piece.0));
        let slice = if state.view.shape.len() > 2 {
            state.view.plane().slice().to_string()
        } else {
            String::new()
        };
        two_ends(screen, padded(area), line, Line::styled(slice, state.theme.faint()));
    }
}

/// The axis drawn at a column, and the step that a click there makes.
pub fn axis_under(state: &State, x: u16) -> Option<(usize, isize)> {
    let mut end = 1;
    let mut pieces = pieces(state).into_iter();
    let under = pieces.find(|piece| {
        end += piece.0.width();
        end > x.into()
    });
    under?.1
}

/// The fullest wording that fits. If none does, the axes from the chosen one on.
fn pieces(state: &State) -> Vec<Piece> {
    let rank = state.view.shape.len();
    if rank == 0 {
        return vec![(Span::styled("a scalar: no axes", state.theme.faint()), None)];
    }
    let room = usize::from(state.size.width.saturating_sub(2));
    let fits =
        |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.0.width()).sum::<usize>() <= room;
    let bar = |first: usize, wording: Wording| {
        let mut pieces = Vec::from_iter((first > 0).then(|| (Span::raw("… "), None)));
        for axis in first..rank {
            pieces.extend(axis_pieces(state, axis, wording));
            pieces.push((Span::raw(["    ", "   ", "  "][wording as usize]), None));
        }
        pieces.pop();
        pieces
    };
    let latest = state.view.chosen.unwrap_or(0);
    let shorter = (0..=latest).map(|first| bar(first, Wording::Bare));
    let whole = [Wording::Full, Wording::Short].map(|wording| bar(0, wording));
    whole.into_iter().chain(shorter).find(fits).unwrap_or_else(|| bar(latest, Wording::Bare))
}

fn axis_pieces(state: &State, axis: usize, wording: Wording) -> Vec<Piece> {
    let (view, theme) = (&state.view, &state.theme);
    let (len, at) = (view.shape[axis], view.cursor[axis]);
    let piece = |text: String, style: Style, step| (Span::styled(text, style), Some((axis, step)));
    let either = |long: String, short: String| if wording == Wording::Full { long } else { short };
    let name = if wording == Wording::Bare { format!("{axis}:") } else { format!("axis {axis} ") };
    let mut pieces = vec![piece(name, theme.faint(), 0)];
    if view.axes[ROWS] == Some(axis) {
        pieces.push(piece(either(format!("rows ↓ {len}"), format!("↓ {len}")), Style::new(), 0));
    } else if view.axes[COLUMNS] == Some(axis) {
        pieces.push(piece(either(format!("columns → {len}"), format!("→ {len}")), Style::new(), 0));
    } else {
        let (arrows, number) = match view.chosen == Some(axis) {
            true => (theme.accent(), theme.accent().underlined()),
            false => (theme.border(), Style::new().bold()),
        };
        let width = len.saturating_sub(1).to_string().len();
        pieces.extend([
            piece(either("◂ ".into(), "◂".into()), arrows, -1),
            piece(format!("{at:>width$}"), number, 0),
            piece(either(" ▸".into(), "▸".into()), arrows, 1),
            piece(
                format!("{}{len}", if wording == Wording::Bare { "/" } else { " of " }),
                theme.faint(),
                0,
            ),
        ]);
    }
    pieces
}
