//! The list of tensors at the left. It follows the document, and can be sorted, searched and folded.

mod abbreviations;
pub mod action;
mod census;
mod details;
pub mod draw;
mod outline;
mod perform;
mod run_strip;
mod sort;

use std::collections::HashSet;
use std::ops::Range;

use tensor_tui_formats::Order;

use super::context::Context;
use super::document::contents::Item;
use super::document::{Document, Revision};
use super::layout::Focus;
use super::query::{Shared, Wanted};
use abbreviations::Abbreviations;
use census::{Census, healths};
use details::Details;
use outline::{Outline, matching};
use sort::Sort;

/// For fewer tensors, or in fewer columns, the list waits for its key.
const FEWEST_TENSORS: usize = 4;
const NARROWEST_SCREEN: u16 = 100;
/// From here on, a checkpoint is listed as a tree, and a tree starts folded.
const MANY_TENSORS: usize = 30;
const NARROWEST_LIST: usize = 28;
/// Borders, margins, and a badge such as `5632 NaN`.
const BESIDE_NAMES: usize = 14;
/// What the grid and the side panel keep before the list shows dtypes, shapes and sizes unasked.
const BESIDE_FULL_LIST: usize = 100;
/// With less than this left beside it, the list takes the whole screen while it has the focus.
const BESIDE_FOCUSED_LIST: usize = 24;
/// Widths are measured on about this many rows, so that it takes no longer for more tensors.
const MEASURED_ROWS: usize = 500;
/// Abbreviations are learnt from about this many names, which is all of any one model.
const STUDIED_NAMES: usize = 2000;
const WIDEST_NAME: usize = 60;

#[derive(Default)]
pub struct Catalogue {
    outline: Outline,
    /// The tensors that the outline was made of.
    items: Shared<Vec<Item>>,
    /// The document's, when the list last followed it.
    revision: Option<Revision>,
    /// The row that the keys act on.
    row: usize,
    sort: Sort,
    /// How many measurements the sorting knew of.
    sorted_with: usize,
    filter: String,
    /// `None` leaves it to the tensors.
    wants_tree: Option<bool>,
    /// `None` leaves it to the tensors and the screen.
    is_wanted: Option<bool>,
    /// The groups that were open when the list was last a tree.
    open_groups: HashSet<String>,
    name_width: usize,
    /// The positions of the tensors that match the filter, in the order of the run.
    in_run_order: Vec<usize>,
    details: Details,
    abbreviations: Abbreviations,
}

impl Catalogue {
    /// Zero while the list is hidden.
    pub fn width(&self, tensors: usize, screen_width: u16, focus: Focus) -> u16 {
        let screen = usize::from(screen_width);
        let is_worth_it = tensors >= FEWEST_TENSORS && screen_width >= NARROWEST_SCREEN;
        let brief = (self.name_width + BESIDE_NAMES).max(NARROWEST_LIST);
        let full = brief + self.details.width();
        let width = match focus {
            Focus::Tensors if full + BESIDE_FOCUSED_LIST <= screen => full,
            Focus::Tensors => screen,
            _ if !self.is_wanted.unwrap_or(is_worth_it) => 0,
            _ if full + BESIDE_FULL_LIST <= screen => full,
            _ => brief.min((screen / 4).max(NARROWEST_LIST)).min(screen / 2),
        };
        width as u16
    }

    pub fn is_tree(&self, document: &Document) -> bool {
        let is_checkpoint =
            document.order() == Some(Order::Unknown) && document.count() >= MANY_TENSORS;
        self.wants_tree.unwrap_or(is_checkpoint && self.sort == Sort::Order)
    }

    pub fn is_filtered(&self) -> bool {
        !self.filter.is_empty()
    }

    pub fn want(&self, cx: &Context<'_>, wanted: &mut Wanted) {
        // With a reference the badges, and the order by trouble, come from the verdicts.
        let shows_health = (!cx.regions.catalogue.is_empty() || self.sort == Sort::Trouble)
            && !cx.comparing.has_reference();
        if shows_health || self.sort == Sort::Magnitude {
            wanted.add([Census::of(cx)]);
        }
    }

    /// Catches up with the document's tensors, its selection, and what the scans have found.
    pub fn follow(&mut self, cx: &Context<'_>) {
        let now = cx.document.revision();
        let before = self.revision.replace(now);
        if before.is_none_or(|before| before.of_items != now.of_items) {
            // While there are no tensors, as between two stops, the list keeps its width.
            if cx.document.count() > 0 {
                self.study_tensors(cx.document);
            }
            self.arrange(cx);
        } else if self.sort.follows_scan() && self.sorted_with != measured_count(cx) {
            self.arrange(cx);
        } else if before != Some(now) {
            self.reveal(cx.document.selected());
        }
    }

    fn study_tensors(&mut self, document: &Document) {
        let items = document.items();
        self.details = Details::of(items, self.sort == Sort::Size);
        let sample = items.iter().step_by(items.len() / STUDIED_NAMES + 1);
        self.abbreviations = Abbreviations::of(sample.map(|item| item.entry.name()));
    }

    fn arrange(&mut self, cx: &Context<'_>) {
        if self.outline.is_tree() {
            self.open_groups = self.outline.open_groups(&self.items);
        }
        self.items = cx.document.items().clone();
        let items = &self.items;
        let positions = matching(items, self.sort.positions(cx), &self.filter);
        self.in_run_order.clone_from(&positions);
        self.in_run_order.sort_unstable();
        self.outline = if self.is_tree(cx.document) && !self.is_filtered() {
            let is_open =
                |group: &str| items.len() < MANY_TENSORS || self.open_groups.contains(group);
            Outline::tree(items, positions, is_open)
        } else {
            Outline::flat(items, positions)
        };
        self.sorted_with = measured_count(cx);
        self.row = 0;
        self.reveal(cx.document.selected());
        self.measure_widths();
    }

    /// Unfolds the way to a tensor, and moves to its row.
    fn reveal(&mut self, position: usize) {
        let rows_before = self.outline.len();
        self.row = self.outline.reveal(position).unwrap_or(self.row);
        if self.outline.len() != rows_before {
            self.measure_widths();
        }
    }

    /// Widths only grow, so that the list stays put. A cell that is wider still is cut.
    fn measure_widths(&mut self) {
        let rows = (0..self.outline.len()).step_by(self.outline.len() / MEASURED_ROWS + 1);
        for node in rows.filter_map(|row| self.outline.row(row)) {
            let indent = 2 * node.depth + if node.is_open.is_some() { 2 } else { 0 };
            self.name_width = self.name_width.max(indent + node.label.len()).min(WIDEST_NAME);
        }
    }

    fn rows_in_view(&self, cx: &Context<'_>) -> Range<usize> {
        let room = usize::from(cx.regions.tensor_list.height);
        let count = self.outline.len();
        let first = self.row.saturating_sub(room / 2).min(count.saturating_sub(room));
        first..count.min(first + room)
    }
}

fn measured_count(cx: &Context<'_>) -> usize {
    healths(cx).len() + cx.findings.verdicts().so_far().map_or(0, |judged| judged.outcomes.len())
}
