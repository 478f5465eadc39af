//! The page on a tensor's values: their distribution, their reach, and remarkable places.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_core::Scalar;
use tensor_tui_core::internal::Histogram;

use super::action::OverlayAction;
use super::page::{Page, Response};
use crate::explorer::action::{Action, AppAction};
use crate::explorer::context::Context;
use crate::explorer::effect::Effect;
use crate::explorer::input::Key;
use crate::explorer::keymap::Hint;
use crate::explorer::navigation::action::Movement;
use crate::explorer::panel::insights::{Narrowed, Unusual};
use crate::explorer::plane::ROWS;
use crate::explorer::widgets::{fade, groups_that_fit, popup, put, row, two_ends};
use crate::text::{brief, chart_row, edge_labels, fit, grouped, percentile_labels};

const WIDTH: usize = 74;
const WIDEST_BAR: usize = 6;
const LISTED_PER_AXIS: usize = 8;

pub struct Values {
    selected: usize,
}

/// A remarkable place: one line of the list.
struct Target {
    kind: &'static str,
    place: String,
    remark: String,
    /// Each axis that it sets, with its index.
    indices: Vec<(usize, usize)>,
}

/// The labels under the two ends of the histogram.
struct Edges {
    row: usize,
    chart_width: usize,
    left: String,
    right: String,
}

impl Values {
    pub fn on(cx: &Context<'_>) -> Result<Self, &'static str> {
        cx.document.numbers().ok_or("there are no numbers to measure")?;
        Ok(Self { selected: 0 })
    }
}

impl Page for Values {
    fn press(&mut self, _: Key, action: Option<Action>, cx: &Context<'_>) -> Response {
        let targets = targets(cx);
        let by = match action {
            Some(Action::App(AppAction::Accept)) => {
                let mut index = cx.view.cursor().to_vec();
                for &(axis, at) in targets.get(self.selected).iter().flat_map(|to| &to.indices) {
                    index[axis] = at;
                }
                return Response::Close(vec![Effect::LeapTo(index)]);
            }
            Some(Action::App(AppAction::Close) | Action::Overlay(OverlayAction::Values)) => {
                return Response::Close(Vec::new());
            }
            Some(Action::Move(movement)) => movement.distance([LISTED_PER_AXIS, 0])[ROWS],
            _ => 0,
        };
        self.selected =
            self.selected.saturating_add_signed(by).min(targets.len().saturating_sub(1));
        Response::Stay(Vec::new())
    }

    fn draw(&self, cx: &Context<'_>, screen: &mut Buffer) {
        let measures = &cx.measures;
        let bounds = cx.regions.above_hints();
        fade(screen, cx.theme, bounds);
        let mut lines = Vec::new();
        let histogram = measures.histogram().filter(|histogram| histogram.total() > 0);
        let edges = histogram.map(|histogram| add_distribution(histogram, &mut lines, cx));
        if let Some(reach) = measures.reach().filter(|reach| !reach.narrowed.is_empty()) {
            add_narrow_types(&reach.narrowed, &mut lines, cx);
        }
        let is_pending = measures.reach().is_none()
            || measures.unusual_channels().is_none()
            || measures.histogram().is_none();
        let progress = if is_pending { ", measuring…" } else { "" };
        let title = format!("values: {}{progress}", measures.name());
        let targets = targets(cx);
        let top = lines.len();
        let inside = popup(screen, cx.theme, bounds, &title, [top + targets.len(), WIDTH]);

        for (y, line) in lines.into_iter().enumerate() {
            line.render(row(inside, y), screen);
        }
        if let Some(Edges { row: y, chart_width, left, right }) = edges {
            let width = (chart_width.max(left.len() + right.len() + 1) as u16).min(inside.width);
            let [left, right] = [left, right].map(|label| Span::styled(label, cx.theme.faint()));
            two_ends(screen, row(Rect { width, ..inside }, y), left.into(), right.into());
        }
        let room = usize::from(inside.height).saturating_sub(top).max(1);
        let first = (self.selected + 1).saturating_sub(room);
        for (y, (nth, target)) in (top..).zip(targets.iter().enumerate().skip(first)) {
            let text = format!("{:14}{:28}{:32}", target.kind, target.place, target.remark);
            let is_selected = nth == self.selected;
            let style = if is_selected { cx.theme.accent().reversed() } else { Style::new() };
            put(screen, inside, [y, 0], &text, style);
        }
    }

    fn hints(&self) -> Vec<Hint> {
        vec![
            Hint::new([Movement::Up, Movement::Down], "choose"),
            Hint::new([AppAction::Accept], "go there"),
            Hint::new([AppAction::Close], "close"),
        ]
    }

    fn measures_in_depth(&self) -> bool {
        true
    }
}

/// Adds the histogram, an empty line for its edges, and the percentiles.
fn add_distribution(histogram: &Histogram, lines: &mut Vec<Line<'_>>, cx: &Context<'_>) -> Edges {
    let faint = |text: String| Span::styled(text, cx.theme.faint());
    let height = usize::from(cx.regions.above_hints().height / 6).clamp(1, 6);
    let bars = histogram.bars(WIDTH);
    let bar_width = (WIDTH / bars.len()).min(WIDEST_BAR);
    for y in 0..height {
        lines.push(Span::styled(chart_row(&bars, bar_width, y, height), cx.theme.accent()).into());
    }
    let labels = edge_labels(&bars);
    let [first_from, first_to] = &labels[0];
    let [last_from, last_to] = &labels[labels.len() - 1];
    let edges = Edges {
        row: lines.len(),
        chart_width: bars.len() * bar_width,
        left: if first_from.is_empty() { format!("< {first_to}") } else { first_from.clone() },
        right: if last_to.is_empty() { format!("> {last_from}") } else { last_to.clone() },
    };
    lines.push(Line::default());

    let percentiles = percentile_labels(histogram)
        .into_iter()
        .map(|(name, value)| vec![faint(name + " "), value.into()]);
    lines.push(groups_that_fit(percentiles, "  ", WIDTH));
    if let Some((_, nearness)) = cx.measures.nearness_to_maximum() {
        lines.push(faint(format!("the largest |x| is {nearness}")).into());
    }
    lines.push(Line::default());
    edges
}

fn add_narrow_types(narrowed: &[Narrowed], lines: &mut Vec<Line<'_>>, cx: &Context<'_>) {
    let table_row = |label: &str, cell: fn(&Narrowed) -> String| {
        let cells: String = narrowed.iter().map(|one| format!("{:>15}", cell(one))).collect();
        format!("{label:14}{cells}")
    };
    lines.extend([
        Span::styled(table_row("tensor as", |one| one.name.into()), cx.theme.faint()).into(),
        table_row("overflow", |one| grouped(one.overflows)).into(),
        table_row("flush to zero", |one| grouped(one.vanishes)).into(),
        Line::default(),
    ]);
}

fn targets(cx: &Context<'_>) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut add = |kind: &'static str, index: &[usize], value: &Scalar| {
        targets.push(Target {
            kind,
            place: format!("{index:?}"),
            remark: format!("{:11}{}", fit(value, 6), cx.labels.of_element(index).join(" ")),
            indices: index.iter().copied().enumerate().collect(),
        });
    };
    if let Some(stats) = cx.measures.stats().done() {
        for (kind, extreme) in [("highest", &stats.max), ("lowest", &stats.min)] {
            if let Some(extreme) = extreme {
                add(kind, &cx.measures.index_of(extreme), &extreme.value);
            }
        }
    }
    for (index, value) in cx.measures.reach().iter().flat_map(|reach| &reach.largest) {
        add("largest |x|", index, value);
    }
    for Unusual { axis, is_dead, indices } in cx.measures.unusual_channels().unwrap_or_default() {
        targets.extend(indices.iter().take(LISTED_PER_AXIS).map(|&(index, ratio)| Target {
            kind: if *is_dead { "near-dead" } else { "outlier" },
            place: format!("{} at {index}", cx.view.axis_name(*axis)),
            remark: format!("RMS {}× the median", brief(&ratio.into(), 3)),
            indices: vec![(*axis, index)],
        }));
    }
    targets
}
