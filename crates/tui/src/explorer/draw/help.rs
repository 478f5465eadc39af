use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::widgets::{above_hints, backdrop, popup, row};
use crate::explorer::action::{BINDINGS, Group};
use crate::explorer::state::State;

const KEY_WIDTH: usize = 9;
const COLUMN_WIDTH: usize = 38;

/// What is typed, which the table of actions does not hold.
const TYPED: [(&str, &[(&str, &str)]); 2] = [
    (
        "Checks, after /",
        &[
            ("names", "nan inf pos-inf neg-inf"),
            ("", "abnormal normal finite"),
            ("", "zero positive negative"),
            ("", "subnormal"),
            ("compare", "x > 1e4, 0 < abs(x) <= 1"),
            ("combine", "and  or  not  ( )"),
        ],
    ),
    (
        "Places, after :",
        &[
            ("1,3,6", "go to an index"),
            (":,5,:", "show that plane"),
            ("0,2:9,::2", "narrow to a slice"),
        ],
    ),
];

pub fn draw(state: &State, scroll: usize, screen: &mut Buffer) {
    backdrop(state, screen);
    let columns = columns(state);
    let size = [height(&columns), columns.len() * COLUMN_WIDTH];
    let title = if scroll < help_scroll_limit(state) { "help: ↓ for more" } else { "help" };
    let inside = popup(screen, &state.theme, above_hints(state), title, size);
    for (nth, lines) in columns.into_iter().enumerate() {
        let x = inside.x + (nth * COLUMN_WIDTH) as u16;
        let area = Rect { x, width: COLUMN_WIDTH as u16, ..inside }.intersection(inside);
        for (y, line) in lines.into_iter().skip(scroll).enumerate() {
            line.render(row(area, y), screen);
        }
    }
}

pub fn help_scroll_limit(state: &State) -> usize {
    (height(&columns(state)) + 2).saturating_sub(above_hints(state).height.into())
}

fn height(columns: &[Vec<Line<'_>>]) -> usize {
    columns.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1)
}

/// Whole sections, each put in the column that is shortest so far.
fn columns(state: &State) -> Vec<Vec<Line<'static>>> {
    let entry = |keys: &str, text: &'static str| {
        Line::from(vec![
            Span::styled(format!("{keys:KEY_WIDTH$} "), Style::new().bold()),
            text.into(),
        ])
    };
    let bound = Group::ALL
        .into_iter()
        .filter(|group| {
            *group != Group::Picker && (*group != Group::Breakpoint || state.live.is_some())
        })
        .map(|group| {
            let bindings = BINDINGS.iter().filter(|binding| binding.group == group);
            (
                group.title(),
                bindings
                    .map(|b| entry(&state.keys.trigger(b.action), b.description))
                    .collect::<Vec<_>>(),
            )
        });
    let typed =
        TYPED.map(|(title, rows)| (title, rows.iter().map(|row| entry(row.0, row.1)).collect()));

    let count = (usize::from(state.size.width).saturating_sub(4) / COLUMN_WIDTH).clamp(1, 4);
    let mut columns = vec![Vec::new(); count];
    for (title, lines) in bound.chain(typed) {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.push(Line::styled(title, state.theme.accent()));
            column.extend(lines);
            column.push(Line::default());
        }
    }
    columns
}
