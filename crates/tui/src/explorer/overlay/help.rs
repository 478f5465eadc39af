//! The page that lists the keys.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::page::Page;
use crate::explorer::action::{BINDINGS, Group};
use crate::explorer::context::Context;
use crate::explorer::widgets::{fade, popup, row};

const KEY_WIDTH: usize = 9;
const COLUMN_WIDTH: usize = 38;

/// What is typed, which the table of actions does not hold.
const TYPED: [(&str, &[(&str, &str)]); 3] = [
    (
        "Checks, after /",
        &[
            ("names", "nan inf pos-inf neg-inf"),
            ("", "abnormal normal finite"),
            ("", "zero positive negative"),
            ("", "subnormal"),
            ("compare", "x > 1e4, 0 < abs(x) <= 1"),
            ("compute", "abs(x - 290) > 50"),
            ("combine", "and  or  not  ( )"),
        ],
    ),
    (
        "Expressions, after :=",
        &[
            ("x", "this tensor; others by name"),
            ("examples", "softmax(x, -1), a - b"),
            ("", "sum(x > 0, -1), x[:, 1:]"),
            ("Tab", "complete a name"),
            ("nothing", "remove this expression"),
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

#[derive(Default)]
pub struct Help {
    /// The first line in view.
    first: usize,
}

impl Page for Help {
    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let bounds = cx.regions.above_hints();
        fade(screen, cx.theme, bounds);
        let columns = columns(cx);
        let size = [height(&columns), columns.len() * COLUMN_WIDTH];
        let title = if self.first < scroll_limit(cx) { "help: ↓ for more" } else { "help" };
        let inside = popup(screen, cx.theme, bounds, title, size);
        for (nth, lines) in columns.into_iter().enumerate() {
            let x = inside.x + (nth * COLUMN_WIDTH) as u16;
            let area = Rect { x, width: COLUMN_WIDTH as u16, ..inside }.intersection(inside);
            for (y, line) in lines.into_iter().skip(self.first).enumerate() {
                line.render(row(area, y), screen);
            }
        }
    }

    fn scroll(&mut self, rows: isize, cx: &Context<'_>) {
        self.first = self.first.saturating_add_signed(rows).min(scroll_limit(cx));
    }
}

fn scroll_limit(cx: &Context<'_>) -> usize {
    (height(&columns(cx)) + 2).saturating_sub(cx.regions.above_hints().height.into())
}

fn height(columns: &[Vec<Line<'_>>]) -> usize {
    columns.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1)
}

/// Whole sections, each put in the column that is shortest so far.
fn columns(cx: &Context<'_>) -> Vec<Vec<Line<'static>>> {
    let entry = |keys: &str, text: &'static str| {
        Line::from(vec![
            Span::styled(format!("{keys:KEY_WIDTH$} "), Style::new().bold()),
            text.into(),
        ])
    };
    let bound = Group::ALL
        .into_iter()
        .filter(|group| group.is_listed(cx.session.is_attached()))
        .map(|group| {
            let bindings = BINDINGS.iter().filter(|binding| binding.group == group);
            (
                group.title(),
                bindings
                    .map(|b| entry(&cx.keys.trigger(b.action), b.description))
                    .collect::<Vec<_>>(),
            )
        });
    let typed =
        TYPED.map(|(title, rows)| (title, rows.iter().map(|row| entry(row.0, row.1)).collect()));

    let count = (usize::from(cx.size.width).saturating_sub(4) / COLUMN_WIDTH).clamp(1, 4);
    let mut columns = vec![Vec::new(); count];
    for (title, lines) in bound.chain(typed) {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.push(Line::styled(title, cx.theme.accent()));
            column.extend(lines);
            column.push(Line::default());
        }
    }
    columns
}
