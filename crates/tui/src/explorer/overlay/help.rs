//! The page that lists the keys.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::page::{Page, Response};
use crate::explorer::action::{Action, AppAction, BINDINGS, Group};
use crate::explorer::context::Context;
use crate::explorer::input::Key;
use crate::explorer::keymap::Hint;
use crate::explorer::navigation::action::Movement;
use crate::explorer::search::action::SearchAction;
use crate::explorer::widgets::{fade, popup, row};
use crate::text::printable;

const KEY_WIDTH: usize = 9;
const COLUMN_WIDTH: usize = 38;

/// The keys that a newcomer needs, by the names of their actions.
const FIRST_KEYS: [(&[&str], &str); 10] = [
    (&["left", "down", "up", "right"], "move through the values"),
    (&["next-hit"], "next hit: a NaN or an Inf"),
    (&["heatmap"], "heatmap, or numbers again"),
    (&["zoom-in", "zoom-out"], "zoom in and out"),
    (&["previous-slice", "next-slice"], "previous and next slice"),
    (&["tensors"], "the list of all tensors"),
    (&["check"], "find other values: x > 100"),
    (&["values"], "histogram and outliers"),
    (&["go-to"], "go to 1,3,6, or a command"),
    (&["quit"], "quit"),
];

/// What is typed, which the table of actions does not hold.
const TYPED: [(&str, &[(&str, &str)]); 3] = [
    (
        "Checks to type",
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
    /// What is being searched for, once a search has begun.
    search: Option<String>,
}

/// One line of the page.
struct Entry {
    keys: String,
    text: &'static str,
    /// That of its action, which a search finds too.
    name: &'static str,
}

impl Page for Help {
    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let bounds = cx.regions.above_hints();
        fade(screen, cx.theme, bounds);
        let columns = self.columns(cx);
        let size = [height(&columns).max(1), columns.len() * COLUMN_WIDTH];
        let title = match &self.search {
            Some(typed) => format!("search the help: {}▏", printable(typed)),
            None if self.first < self.scroll_limit(cx) => {
                format!("help: {} for more", cx.keys.hint(Movement::Down))
            }
            None => "help".into(),
        };
        let inside = popup(screen, cx.theme, bounds, &title, size);
        if height(&columns) == 0 {
            Line::styled("nothing matches", cx.theme.faint()).render(inside, screen);
        }
        for (nth, lines) in columns.into_iter().enumerate() {
            let x = inside.x + (nth * COLUMN_WIDTH) as u16;
            let area = Rect { x, width: COLUMN_WIDTH as u16, ..inside }.intersection(inside);
            for (y, line) in lines.into_iter().skip(self.first).enumerate() {
                line.render(row(area, y), screen);
            }
        }
    }

    fn scroll(&mut self, rows: isize, cx: &Context<'_>) {
        self.first = self.first.saturating_add_signed(rows).min(self.scroll_limit(cx));
    }

    fn press(&mut self, key: Key, action: Option<Action>, cx: &Context<'_>) -> Response {
        match (&mut self.search, key) {
            (None, _) if action == Some(SearchAction::TypeCheck.into()) => {
                self.search = Some(String::new())
            }
            (Some(typed), Key::Char(letter)) => typed.push(letter),
            (Some(typed), Key::Backspace) => _ = typed.pop(),
            (Some(_), Key::Enter) => {}
            _ => return self.scroll_or_close(action, cx),
        }
        self.first = 0;
        Response::Stay(Vec::new())
    }

    fn hints(&self) -> Vec<Hint> {
        let mut hints = vec![Hint::new([Movement::Up, Movement::Down], "scroll")];
        hints.extend(self.search.is_none().then(|| Hint::new([SearchAction::TypeCheck], "search")));
        hints.push(Hint::new([AppAction::Close], "close"));
        hints
    }

    fn takes_text(&self) -> bool {
        self.search.is_some()
    }
}

impl Help {
    fn scroll_limit(&self, cx: &Context<'_>) -> usize {
        (height(&self.columns(cx)) + 2).saturating_sub(cx.regions.above_hints().height.into())
    }

    /// Whole sections, each put in the column that is shortest so far.
    fn columns(&self, cx: &Context<'_>) -> Vec<Vec<Line<'static>>> {
        let typed = self.search.as_deref().unwrap_or_default().trim();
        let words = typed.to_lowercase().replace("color", "colour");
        let count = (usize::from(cx.size.width).saturating_sub(4) / COLUMN_WIDTH).clamp(1, 4);
        let mut columns = vec![Vec::new(); count];
        for (title, mut entries) in sections(cx) {
            entries.retain(|entry| {
                let text = format!("{title} {} {}", entry.name, entry.text).to_lowercase();
                entry.keys.split(' ').any(|key| key == typed)
                    || words.split(' ').all(|word| text.contains(word))
            });
            let shortest = columns.iter_mut().min_by_key(|column| column.len());
            if let Some(column) = shortest.filter(|_| !entries.is_empty()) {
                column.push(Line::styled(title, cx.theme.accent()));
                column.extend(entries.iter().map(|Entry { keys, text, .. }| {
                    Line::from(vec![
                        Span::styled(format!("{keys:KEY_WIDTH$} "), Style::new().bold()),
                        (*text).into(),
                    ])
                }));
                column.push(Line::default());
            }
        }
        columns
    }
}

fn height(columns: &[Vec<Line<'_>>]) -> usize {
    columns.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1)
}

fn sections(cx: &Context<'_>) -> Vec<(&'static str, Vec<Entry>)> {
    let first_key = |(names, text): (&[&str], &'static str)| {
        let keys: Vec<_> = names
            .iter()
            .filter_map(|name| Action::named(name))
            .map(|action| cx.keys.hint(action))
            .collect();
        Entry { keys: keys.join(" "), text, name: "" }
    };
    let mut sections = vec![("Start here", FIRST_KEYS.map(first_key).into())];
    for group in Group::ALL.into_iter().filter(|group| group.is_listed(cx.session.is_attached())) {
        let bindings = BINDINGS.iter().filter(|binding| binding.group == group);
        let entries = bindings.map(|binding| Entry {
            keys: cx.keys.trigger(binding.action),
            text: binding.description,
            name: binding.name,
        });
        sections.push((group.title(), entries.collect()));
    }
    let typed_entry =
        |(keys, text): &(&str, &'static str)| Entry { keys: (*keys).into(), text, name: "" };
    sections.extend(TYPED.map(|(title, rows)| (title, rows.iter().map(typed_entry).collect())));
    sections
}
