use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Widget;

use super::widgets::{frame, padded, put, row, two_ends};
use crate::colour::{Class, Theme};
use crate::explorer::query::Standing;
use crate::explorer::state::State;
use crate::text::{clip_start, grouped, printable};

pub fn draw(state: &State, area: Rect, screen: &mut Buffer) {
    let (theme, standings, inside) =
        (&state.theme, state.standings(), area.inner(Margin::new(1, 1)));
    frame(theme).title(Span::styled(" tensors ", theme.faint())).render(area, screen);
    for (y, place) in state.listed_tensors().enumerate() {
        let is_selected = place == state.tensors.place().0;
        let (line, badge) = (row(padded(inside), y), badge(standings.get(place), theme));
        let room = usize::from(line.width).saturating_sub(badge.width() + 1);
        let name = clip_start(&printable(state.tensors.items()[place].entry.name()), room);
        put(screen, inside, [y, 0], if is_selected { "▸" } else { " " }, theme.accent());
        two_ends(
            screen,
            line,
            Span::styled(name, if is_selected { theme.accent() } else { Style::new() }).into(),
            badge.into(),
        );
    }
}

/// The worst that is known of a tensor.
fn badge(standing: Option<&Standing>, theme: &Theme) -> Span<'static> {
    let (text, style) = match standing {
        None => ("…".into(), theme.faint()),
        Some(Standing::Unreadable) => ("unreadable".into(), theme.warning()),
        Some(&Standing::Measured { nan: nan @ 1.., .. }) => {
            (format!("{} NaN", grouped(nan)), theme.ink(Class::Nan))
        }
        Some(&Standing::Measured { inf: inf @ 1.., .. }) => {
            (format!("{} Inf", grouped(inf)), theme.ink(Class::PosInf))
        }
        Some(&Standing::Measured { nearness: Some(share @ 0.5..), .. }) => {
            (format!("▲ {:.0}%", 100.0 * share), theme.warning())
        }
        Some(&Standing::Measured { nearness: Some(share @ 0.01..), .. }) => {
            (format!("{:.0}%", 100.0 * share), theme.faint())
        }
        Some(_) => (String::new(), theme.faint()),
    };
    Span::styled(text, style)
}
