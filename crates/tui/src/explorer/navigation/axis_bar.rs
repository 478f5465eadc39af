//! The bar that shows what each axis is doing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::explorer::choice::name_of;
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::input::Mouse;
use crate::explorer::picture::MEASURES;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::search::queries::HitProfile;
use crate::explorer::widgets::{padded, put, two_ends};

/// The strips' query has at most this many bins, however many axes there are.
const MOST_PROFILE_BINS: usize = 1 << 16;

/// A piece of the bar, its axis, and the step that a click on it makes.
type Piece = (Span<'static>, Option<(usize, isize)>);

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    Full,
    Short,
    Bare,
}

pub fn draw(cx: &Context<'_>, screen: &mut Buffer) {
    if cx.document.subject().is_some() {
        let area = cx.regions.axis_bar;
        draw_strips(cx, padded(cx.regions.strips), screen);
        let line = Line::from_iter(pieces(cx).into_iter().map(|piece| piece.0));
        let slice =
            if cx.view.shape().len() > 2 { cx.view.slice().to_string() } else { String::new() };
        two_ends(screen, padded(area), line, Line::styled(slice, cx.theme.faint()));
    }
}

/// A click on an axis that is on screen transposes. On a fixed one it chooses it, and steps.
pub fn point(mouse: Mouse, position: Position, cx: &Context<'_>) -> Option<Effect> {
    let (axis, arrow) = axis_under(cx, position.x)?;
    let mut view = cx.view.clone();
    match mouse {
        Mouse::Wheel(down, right) => view.step(axis, down + right),
        Mouse::Press if view.axes().contains(&Some(axis)) => view.transpose(),
        Mouse::Press => {
            view.choose(axis);
            view.step(axis, arrow);
        }
        Mouse::Drag => return None,
    }
    Some(Effect::SetView(view))
}

/// Where along each axis the whole tensor's hits are. `None` if there is no room to show it.
pub fn profile_query(cx: &Context<'_>) -> Option<HitProfile> {
    if cx.regions.strips.is_empty() {
        return None;
    }
    let bins = |slots: usize| {
        cx.view.shape().iter().fold(1_usize, |bins, len| bins.saturating_mul(slots.min(*len)))
    };
    let slots =
        [16, 12, 8, 6, 4, 3, 2].into_iter().find(|slots| bins(*slots) <= MOST_PROFILE_BINS)?;
    cx.hits.profile_query(cx.view.whole_window(), |_| slots)
}

/// Under each axis's label, a strip that is bright where that axis has hits.
fn draw_strips(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let Some(profile) = cx.answers.get_if(profile_query(cx)).done() else { return };
    let pieces = pieces(cx);
    let mut x = 0;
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
            let (symbol, style) =
                if has_hit { ("━", cx.theme.warning()) } else { ("─", cx.theme.border()) };
            put(screen, area, [0, x + step], symbol, style);
        }
        x += width;
    }
}

/// The axis drawn at a column, and the step that a click there makes.
fn axis_under(cx: &Context<'_>, x: u16) -> Option<(usize, isize)> {
    let mut end = 1;
    let mut pieces = pieces(cx).into_iter();
    let under = pieces.find(|piece| {
        end += piece.0.width();
        end > x.into()
    });
    under?.1
}

/// The fullest wording that fits. If none does, the axes from the chosen one on.
fn pieces(cx: &Context<'_>) -> Vec<Piece> {
    let rank = cx.view.shape().len();
    if rank == 0 {
        return vec![(Span::styled("a scalar: no axes", cx.theme.faint()), None)];
    }
    let room = usize::from(cx.size.width.saturating_sub(2));
    let fits =
        |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.0.width()).sum::<usize>() <= room;
    let bar = |first: usize, wording: Wording| {
        let mut pieces = Vec::from_iter((first > 0).then(|| (Span::raw("… "), None)));
        for axis in first..rank {
            pieces.extend(axis_pieces(cx, axis, wording));
            pieces.push((Span::raw(["    ", "   ", "  "][wording as usize]), None));
        }
        pieces.pop();
        pieces
    };
    let latest = cx.view.chosen().unwrap_or(0);
    let shorter = (0..=latest).map(|first| bar(first, Wording::Bare));
    let whole = [Wording::Full, Wording::Short].map(|wording| bar(0, wording));
    whole.into_iter().chain(shorter).find(fits).unwrap_or_else(|| bar(latest, Wording::Bare))
}

fn axis_pieces(cx: &Context<'_>, axis: usize, wording: Wording) -> Vec<Piece> {
    let view = cx.view;
    let theme = cx.theme;
    let (len, at) = (view.shape()[axis], view.cursor()[axis]);
    let piece = |text: String, style: Style, step| (Span::styled(text, style), Some((axis, step)));
    let either = |long: String, short: String| if wording == Wording::Full { long } else { short };
    let own_name = cx.labels.name_of_axis(axis).filter(|_| view.names().is_empty());
    let name = if wording == Wording::Bare {
        format!("{axis}:")
    } else {
        own_name.unwrap_or_else(|| view.axis_name(axis)) + " "
    };
    let mut pieces = vec![piece(name, theme.faint(), 0)];
    if view.axes()[ROWS] == Some(axis) {
        let short = format!("{} {len}", if view.flipped()[ROWS] { "↑" } else { "↓" });
        pieces.push(piece(either(format!("rows {short}"), short), Style::new(), 0));
    } else if view.axes()[COLUMNS] == Some(axis) {
        let short = format!("{} {len}", if view.flipped()[COLUMNS] { "←" } else { "→" });
        pieces.push(piece(either(format!("columns {short}"), short), Style::new(), 0));
    } else if let Some(role) = role_of_whole_axis(cx, axis) {
        let style =
            if view.chosen() == Some(axis) { theme.accent().underlined() } else { Style::new() };
        pieces
            .extend([piece(role.into(), style, 0), piece(format!(" of {len}"), theme.faint(), 0)]);
    } else {
        let (arrows, number) = if view.chosen() == Some(axis) {
            (theme.accent(), theme.accent().underlined())
        } else {
            (theme.border(), Style::new().bold())
        };
        let steps = cx.labels.steps(axis);
        let width = steps
            .as_ref()
            .map_or(len.saturating_sub(1) as u64, |steps| steps.last())
            .to_string()
            .len();
        let shown = steps.as_ref().and_then(|steps| steps.at(at)).unwrap_or(at as u64);
        let extent = match &steps {
            Some(steps) => format!(" up to {}", steps.last()),
            None if wording == Wording::Bare => format!("/{len}"),
            None => format!(" of {len}"),
        };
        pieces.extend([
            piece(either("◂ ".into(), "◂".into()), arrows, -1),
            piece(format!("{shown:>width$}"), number, 0),
            piece(either(" ▸".into(), "▸".into()), arrows, 1),
            piece(extent, theme.faint(), 0),
        ]);
    }
    pieces
}

fn role_of_whole_axis(cx: &Context<'_>, axis: usize) -> Option<&'static str> {
    let reduced = cx.view.reduced().contains(&axis).then(|| name_of(&MEASURES, &cx.view.measure()));
    reduced.or((cx.body.rgb_axis() == Some(axis)).then_some("RGB"))
}
