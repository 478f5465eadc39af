//! The bar that shows what each axis is doing.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::widgets::{padded, put, two_ends};
use crate::explorer::geometry::Regions;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::state::{MEASURES, State, name_of};

/// A piece of the bar, its axis, and the step that a click on it makes.
type Piece = (Span<'static>, Option<(usize, isize)>);

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    Full,
    Short,
    Bare,
}

pub fn draw(state: &State, regions: &Regions, screen: &mut Buffer) {
    if state.tensors.subject().is_some() {
        let area = regions.dimensions;
        draw_strips(state, padded(regions.strips), screen);
        let line = Line::from_iter(pieces(state).into_iter().map(|piece| piece.0));
        let slice =
            if state.view.shape.len() > 2 { state.view.slice().to_string() } else { String::new() };
        two_ends(screen, padded(area), line, Line::styled(slice, state.theme.faint()));
    }
}

/// Under each axis's label, a strip that is bright where that axis has hits.
fn draw_strips(state: &State, area: Rect, screen: &mut Buffer) {
    let Some((profile, _)) = state.tensor_profile() else { return };
    let (pieces, mut x) = (pieces(state), 0);
    let axis_of = |piece: &Piece| piece.1.map(|(axis, _)| axis);
    for label in pieces.chunk_by(|a, b| axis_of(a) == axis_of(b)) {
        let width: usize = label.iter().map(|piece| piece.0.width()).sum();
        for (hits, step) in axis_of(&label[0])
            .iter()
            .flat_map(|axis| (0..width).map(|step| (&profile[*axis], step)))
        {
            let first = step * hits.len() / width;
            let has_hit =
                hits[first..((step + 1) * hits.len() / width).max(first + 1)].contains(&true);
            let (symbol, style) = if has_hit {
                ("━", state.theme.warning())
            } else {
                ("─", state.theme.border())
            };
            put(screen, area, [0, x + step], symbol, style);
        }
        x += width;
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
    let name =
        if wording == Wording::Bare { format!("{axis}:") } else { view.axis_name(axis) + " " };
    let mut pieces = vec![piece(name, theme.faint(), 0)];
    if view.axes[ROWS] == Some(axis) {
        pieces.push(piece(either(format!("rows ↓ {len}"), format!("↓ {len}")), Style::new(), 0));
    } else if view.axes[COLUMNS] == Some(axis) {
        pieces.push(piece(either(format!("columns → {len}"), format!("→ {len}")), Style::new(), 0));
    } else if let Some(role) = role_of_whole_axis(state, axis) {
        let style =
            if view.chosen == Some(axis) { theme.accent().underlined() } else { Style::new() };
        pieces
            .extend([piece(role.into(), style, 0), piece(format!(" of {len}"), theme.faint(), 0)]);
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

fn role_of_whole_axis(state: &State, axis: usize) -> Option<&'static str> {
    let reduced =
        state.view.reduced.contains(&axis).then(|| name_of(&MEASURES, &state.view.measure));
    reduced.or((state.rgb_axis() == Some(axis)).then_some("RGB"))
}
