//! The list of tensors at the left.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use tensor_tui_formats::internal::natural_key;
use tensor_tui_formats::{Entry, Order};
use unicode_width::UnicodeWidthStr;

use super::looks::pick;
use super::movement::distance;
use super::{Focus, Purpose, State};
use crate::diff::rank;
use crate::explorer::action::Action;
use crate::explorer::outline::{Outline, matching};
use crate::explorer::plane::{COLUMNS, ROWS};
use crate::explorer::query::{Census, Standing};
use crate::text::{byte_size, printable};

/// For fewer tensors, or in fewer columns, the list waits for its key.
const FEWEST_TENSORS: usize = 4;
const NARROWEST_SCREEN: u16 = 100;
/// From here on, a checkpoint is listed as a tree, and a tree starts folded.
const MANY_TENSORS: usize = 30;
/// Borders, margins, and a badge such as `5632 NaN`.
const BESIDE_NAMES: usize = 14;
/// What the grid and the side panel keep before the list shows dtypes, shapes and sizes unasked.
const BESIDE_FULL_LIST: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Sort {
    #[default]
    Order,
    Name,
    Size,
    Trouble,
    Magnitude,
}

pub const SORTS: [(Sort, &str); 5] = [
    (Sort::Order, "order"),
    (Sort::Name, "name"),
    (Sort::Size, "size"),
    (Sort::Trouble, "trouble"),
    (Sort::Magnitude, "magnitude"),
];

#[derive(Default)]
pub struct List {
    pub outline: Outline,
    /// The row that the keys act on.
    pub row: usize,
    pub sort: Sort,
    pub filter: String,
    /// Of the dtypes, the shapes and the sizes.
    pub column_widths: [usize; 3],
    pub name_width: usize,
    /// `None` leaves it to the tensors, and to the screen.
    wants_tree: Option<bool>,
    pub(super) is_wanted: Option<bool>,
    /// The groups that were open when the list was last a whole tree.
    open_groups: HashSet<String>,
    /// How many measurements the sorting knew of.
    sorted_with: usize,
}

/// A tensor's dtype, shape and size.
pub fn columns(entry: &Entry) -> [String; 3] {
    let lengths: Vec<_> = entry.shape().iter().map(usize::to_string).collect();
    let size = entry.size_in_bytes();
    let shape =
        if lengths.is_empty() && size.is_some() { "scalar".into() } else { lengths.join("×") };
    [printable(&entry.dtype_name()), shape, size.map(byte_size).unwrap_or_default()]
}

impl State {
    pub(super) fn catalogue_width(&self) -> u16 {
        let (list, screen) = (&self.list, usize::from(self.size.width));
        let is_worth_it =
            self.tensors.place().1 >= FEWEST_TENSORS && self.size.width >= NARROWEST_SCREEN;
        let brief = (list.name_width + BESIDE_NAMES).max(28);
        let full = brief + list.column_widths.iter().map(|width| width + 2).sum::<usize>();
        (match self.focus {
            Focus::Tensors if full + 24 <= screen => full,
            Focus::Tensors => screen,
            _ if !list.is_wanted.unwrap_or(is_worth_it) => 0,
            _ if full + BESIDE_FULL_LIST <= screen => full,
            _ => brief.min((screen / 4).max(28)).min(screen / 2),
        }) as u16
    }

    pub fn lists_tree(&self) -> bool {
        let is_checkpoint =
            self.order == Some(Order::Unknown) && self.tensors.place().1 >= MANY_TENSORS;
        self.list.wants_tree.unwrap_or(is_checkpoint && self.list.sort == Sort::Order)
    }

    /// Before the tensors or the arrangement change.
    pub(super) fn remember_folds(&mut self) {
        if self.lists_tree() && self.list.filter.is_empty() {
            self.list.open_groups = self.list.outline.open_groups(self.tensors.items());
        }
    }

    pub(super) fn arrange_list(&mut self) {
        let (items, standings) = (self.tensors.items(), self.standings());
        let mut places: Vec<_> = (0..items.len()).collect();
        let descending = |key: &dyn Fn(&Standing) -> (usize, usize, f64), places: &mut [usize]| {
            // The bits of floats that are not negative order as the floats do.
            places.sort_by_key(|place| {
                Reverse(standings.get(*place).map(key).map(|key| (key.0, key.1, key.2.to_bits())))
            });
        };
        match self.list.sort {
            Sort::Order => {}
            Sort::Name => {
                places.sort_by_cached_key(|place| natural_key(items[*place].entry.name()))
            }
            Sort::Size => {
                places.sort_by_cached_key(|place| Reverse(items[*place].entry.size_in_bytes()))
            }
            Sort::Trouble if self.is_comparing() => {
                let judged = self.verdicts().so_far();
                places.sort_by_key(|place| {
                    Reverse(judged.and_then(|judged| {
                        Some(rank(judged.outcomes.get(*place)?, judged.diverges[*place]))
                    }))
                });
            }
            Sort::Trouble => descending(&Standing::alarm, &mut places),
            Sort::Magnitude => {
                descending(&|standing| (0, 0, standing.largest().unwrap_or(0.0)), &mut places)
            }
        }
        let places = matching(items, places, &self.list.filter);
        let is_all_open = items.len() < MANY_TENSORS || !self.list.filter.is_empty();
        let outline = match self.lists_tree() && self.list.filter.is_empty() {
            true => Outline::tree(items, places, |group| {
                is_all_open || self.list.open_groups.contains(group)
            }),
            false => Outline::flat(items, places),
        };
        (self.list.sorted_with, self.list.outline) = (self.measured_count(), outline);
        self.list.row = 0;
        self.reveal_selected();
        self.measure_list();
    }

    /// From some of the tensors, so that it takes no longer for many. A wider cell is cut.
    fn measure_list(&mut self) {
        let (items, list) = (self.tensors.items(), &mut self.list);
        let rows = (0..list.outline.len())
            .step_by(list.outline.len() / 500 + 1)
            .filter_map(|row| list.outline.row(row));
        let widths = rows.map(|node| {
            2 * node.depth + 2 * usize::from(node.is_open.is_some()) + node.label.len()
        });
        list.name_width = widths.max().unwrap_or(0).max(list.name_width).min(60);
        if list.column_widths == [0; 3] {
            for item in items.iter().step_by(items.len() / 500 + 1) {
                let widths = columns(&item.entry).map(|text| text.width().min(20));
                list.column_widths = [0, 1, 2].map(|nth| widths[nth].max(list.column_widths[nth]));
            }
        }
    }

    pub(super) fn reveal_selected(&mut self) {
        let before = self.list.outline.len();
        let row = self.list.outline.reveal(self.tensors.place().0);
        self.list.row = row.unwrap_or(self.list.row);
        if self.list.outline.len() != before {
            self.measure_list();
        }
    }

    fn measured_count(&self) -> usize {
        self.standings().len() + self.verdicts().so_far().map_or(0, |judged| judged.outcomes.len())
    }

    /// A sorting by what the scan finds follows the scan.
    pub(super) fn keep_list_sorted(&mut self) {
        if matches!(self.list.sort, Sort::Trouble | Sort::Magnitude)
            && self.list.sorted_with != self.measured_count()
        {
            self.remember_folds();
            self.arrange_list();
        }
    }

    /// The rows in view.
    pub fn listed_rows(&self) -> Range<usize> {
        let (room, count) =
            (usize::from(self.regions().tensor_list.height), self.list.outline.len());
        let first = self.list.row.saturating_sub(room / 2).min(count.saturating_sub(room));
        first..count.min(first + room)
    }

    pub(super) fn go_to_row(&mut self, row: usize) {
        self.list.row = row.min(self.list.outline.len().saturating_sub(1));
        let tensor = self.list.outline.row(self.list.row).filter(|node| node.is_open.is_none());
        if let Some(place) = tensor.map(|node| self.list.outline.places[node.members.start]) {
            self.select_tensor(place);
        }
    }

    /// `None` toggles.
    pub(super) fn fold_row(&mut self, is_open: Option<bool>) {
        let was_open = self.list.outline.row(self.list.row).and_then(|node| node.is_open);
        self.list.outline.set_open(self.list.row, is_open.unwrap_or(was_open != Some(true)));
        self.measure_list();
    }

    /// While the list has the focus. False if the action is not the list's.
    pub(super) fn act_in_list(&mut self, action: Action) -> bool {
        let (outline, row) = (&self.list.outline, self.list.row);
        let is_open = outline.row(row).and_then(|node| node.is_open);
        match (action, distance(action, [self.regions().tensor_list.height.into(), 1])) {
            (Action::Accept, _) if is_open.is_some() => self.fold_row(None),
            (Action::Close, _) if !self.list.filter.is_empty() => self.filter_list(""),
            (Action::Accept | Action::Close, _) => self.focus = Focus::Cells,
            (_, None) => return false,
            (_, Some([by, 0])) => self.go_to_row(row.saturating_add_signed(by)),
            (_, Some(by)) if by[COLUMNS] < 0 && is_open != Some(true) => {
                self.list.row = outline.parent(row).unwrap_or(row)
            }
            (_, Some(by)) => self.fold_row(Some(by[COLUMNS] > by[ROWS])),
        }
        true
    }

    /// Shows the list and moves into it, or from there hides it.
    pub(super) fn toggle_list(&mut self) {
        match self.focus {
            Focus::Tensors => (self.focus, self.list.is_wanted) = (Focus::Cells, Some(false)),
            _ => {
                (self.focus, self.list.is_wanted) =
                    (Focus::Tensors, self.list.is_wanted.filter(|is| *is))
            }
        }
    }

    pub(super) fn begin_search(&mut self) {
        self.focus = Focus::Tensors;
        self.open_prompt(Purpose::Find);
    }

    /// Selects the best match, unless the selected tensor is among the matches.
    pub(super) fn filter_list(&mut self, typed: &str) {
        self.remember_folds();
        self.list.filter = typed.trim().into();
        self.arrange_list();
        self.go_to_row(self.list.row);
    }

    pub(super) fn sort_list(&mut self, typed: &str) -> Result<(), String> {
        self.remember_folds();
        self.list.sort = pick(&SORTS, self.list.sort, typed)?.0;
        self.arrange_list();
        if self.list.sort != Sort::Order {
            self.go_to_row(0);
        }
        Ok(())
    }

    pub(super) fn toggle_tree(&mut self) {
        self.remember_folds();
        self.list.wants_tree = Some(!self.lists_tree());
        self.arrange_list();
    }

    pub(super) fn census_query(&self) -> Census {
        Census { items: self.tensors.items().clone(), lens: self.tensors.lens().clone() }
    }

    pub(super) fn needs_census(&self) -> bool {
        let is_listed = !self.regions().catalogue.is_empty() || self.list.sort == Sort::Trouble;
        (is_listed && !self.is_comparing()) || self.list.sort == Sort::Magnitude
    }

    /// Of the first tensors: those that have been measured.
    pub fn standings(&self) -> &[Standing] {
        self.answers.get(&self.census_query()).so_far().map_or(&[], Vec::as_slice)
    }
}
