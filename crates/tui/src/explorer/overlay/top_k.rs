//! The page that lists the largest values of the cursor's row, as a model's predictions.

use ratatui::buffer::Buffer;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::action::OverlayAction;
use super::page::{Page, Response};
use super::ranked_row::{RankRow, Ranked, Reading};
use crate::explorer::action::{Action, AppAction};
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::input::Key;
use crate::explorer::keymap::Hint;
use crate::explorer::navigation::action::Movement;
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Status, Wanted};
use crate::explorer::widgets::{fade, popup, put};
use crate::text::{clip_end, counted, fit};

const USUAL_COUNT: usize = 10;
const MOST: usize = 1000;
const WIDTH: usize = 70;
const LABEL_WIDTH: usize = 22;

pub struct TopK {
    count: usize,
    selected: usize,
}

impl TopK {
    pub fn on(argument: Option<&str>, cx: &Context<'_>) -> Result<Self, String> {
        let is_real =
            cx.document.numbers().is_some_and(|values| values.dtype().complex_part().is_none());
        if !is_real || cx.view.shape().is_empty() {
            return Err("there is no row of real numbers here".into());
        }
        let count = argument.map_or(Some(USUAL_COUNT), |typed| typed.parse().ok());
        let count = count.filter(|count| (1..=MOST).contains(count));
        Ok(Self { count: count.ok_or(format!("give a number from 1 to {MOST}"))?, selected: 0 })
    }

    fn query(&self, cx: &Context<'_>) -> Option<RankRow> {
        let along = cx.view.axes()[side_of_row(cx)]?;
        let mut first = cx.view.cursor().to_vec();
        first[along] = 0;
        let is_last = cx.view.shape()[along + 1..].iter().all(|len| *len == 1);
        let is_whole_prediction =
            cx.labels.is_whole(along) && (is_last || cx.labels.names_classes(along));
        Some(RankRow {
            subject: cx.document.numbers()?.clone(),
            first,
            along,
            count: self.count,
            is_whole_prediction,
        })
    }

    /// The row as NumPy would take it, and the labels of its place.
    fn title(query: &RankRow, cx: &Context<'_>) -> String {
        let others = (0..query.first.len()).filter(|axis| *axis != query.along);
        let labels: String = others
            .filter_map(|axis| cx.labels.along(axis, &query.first))
            .map(|label| format!(" {label}"))
            .collect();
        clip_end(&format!("largest of {}{labels}", query.slice()), WIDTH - 2)
    }
}

/// A lone column is taken for the row.
fn side_of_row(cx: &Context<'_>) -> usize {
    let [rows, columns] = cx.view.plane().size;
    if columns == 1 && rows > 1 { ROWS } else { COLUMNS }
}

impl Page for TopK {
    fn want(&self, cx: &Context<'_>, wanted: &mut Wanted) {
        wanted.add(self.query(cx));
    }

    fn press(&mut self, _: Key, action: Option<Action>, cx: &Context<'_>) -> Response {
        let ranked = cx.answers.get_if(self.query(cx)).done();
        let entries = ranked.map_or(&[][..], |ranked| &ranked.entries);
        match action {
            Some(Action::App(AppAction::Accept)) => {
                let leap =
                    entries.get(self.selected).map(|entry| Effect::LeapTo(entry.index.clone()));
                Response::Close(Vec::from_iter(leap))
            }
            Some(Action::App(AppAction::Close) | Action::Overlay(OverlayAction::TopK)) => {
                Response::Close(Vec::new())
            }
            Some(Action::Move(movement)) => {
                let [down, right] = movement.distance([USUAL_COUNT, USUAL_COUNT]);
                self.selected =
                    self.selected.saturating_add_signed(down).min(entries.len().saturating_sub(1));
                let mut view = cx.view.clone();
                if let Some(axis) = view.axes()[1 - side_of_row(cx)] {
                    view.step(axis, right);
                }
                Response::Stay(vec![Effect::SetView(view)])
            }
            _ => Response::Stay(Vec::new()),
        }
    }

    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let Some(query) = self.query(cx) else { return };
        let bounds = cx.regions.above_hints();
        fade(screen, cx.theme, bounds);
        let height = self.count.min(cx.view.shape()[query.along]) + 3;
        let inside = popup(screen, cx.theme, bounds, &Self::title(&query, cx), [height, WIDTH]);
        let ranked = match cx.answers.get(&query) {
            Status::Done(ranked) => ranked,
            Status::Failed(error) => {
                return put(screen, inside, [0, 0], &error.to_string(), cx.theme.warning());
            }
            _ => return put(screen, inside, [0, 0], "reading the row…", cx.theme.faint()),
        };
        let has_labels = cx.labels.has_names(query.along);
        let line = |index: &str, label: &str, value: &str, probability: &str| {
            let room = if has_labels { LABEL_WIDTH } else { 0 };
            let label = clip_end(label, room);
            let padding = " ".repeat(room - label.width());
            format!("{index:>8}  {label}{padding}{value:>11}{probability:>13} ")
        };
        put(
            screen,
            inside,
            [0, 0],
            &line("index", "label", "value", "probability"),
            cx.theme.faint(),
        );
        let room = usize::from(inside.height).saturating_sub(3).max(1);
        let first = (self.selected + 1).saturating_sub(room);
        for (y, (nth, entry)) in (1..=room).zip(ranked.entries.iter().enumerate().skip(first)) {
            let label = cx.labels.along(query.along, &entry.index).unwrap_or_default();
            let share = entry.probability.map_or("-".into(), as_percent);
            let text =
                line(&entry.index[query.along].to_string(), &label, &fit(&entry.value, 6), &share);
            let style =
                if nth == self.selected { cx.theme.accent().reversed() } else { Style::new() };
            put(screen, inside, [y, 0], &text, style);
            let bar_room = WIDTH.saturating_sub(text.width() + 1);
            let share_of_first = entry
                .probability
                .zip(ranked.entries[0].probability)
                .map(|(own, first)| own / first);
            let bar = bar(share_of_first.unwrap_or(0.0), bar_room);
            put(screen, inside, [y, text.width() + 1], &bar, cx.theme.accent());
        }
        let style = if ranked.nan > 0 { cx.theme.warning() } else { cx.theme.faint() };
        put(screen, inside, [room + 2, 0], &footnote(ranked), style);
    }

    fn hints(&self) -> Vec<Hint> {
        vec![
            Hint::new([Movement::Left, Movement::Right], "previous or next row"),
            Hint::new([Movement::Up, Movement::Down], "choose"),
            Hint::new([AppAction::Accept], "go there"),
            Hint::new([AppAction::Close], "close"),
        ]
    }

    fn is_stale(&self, cx: &Context<'_>) -> bool {
        self.query(cx).is_none()
    }
}

fn footnote(ranked: &Ranked) -> String {
    if ranked.nan > 0 {
        return format!(
            "The row has NaN in {}, so it has no probabilities.",
            counted(ranked.nan, "place")
        );
    }
    let is_finite = ranked.entries.first().is_some_and(|first| first.probability.is_some());
    match ranked.reading {
        Reading::Probabilities => "The row sums to 1, so its values are taken as probabilities.",
        Reading::Logits if is_finite => "The probabilities are the softmax of the whole row.",
        Reading::Logits => "The largest value is infinite, so there are no probabilities.",
        Reading::Shares => "These values lie from 0 to 1, so no softmax is taken of them.",
        Reading::Part => "No softmax is taken of a part of a row, or across rows.",
    }
    .into()
}

fn as_percent(probability: f64) -> String {
    match 100.0 * probability {
        0.0 => "0%".into(),
        ..0.01 => "<0.01%".into(),
        percent => format!("{percent:.2}%"),
    }
}

fn bar(share: f64, width: usize) -> String {
    let eighths = (share * (8 * width) as f64).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
