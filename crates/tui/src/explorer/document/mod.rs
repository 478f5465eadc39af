//! The tensors that are explored: which there are, which one is selected, and how it is seen.

pub mod action;
pub mod contents;
mod expressions;
pub mod header;
pub mod health;
pub mod measurement;
pub mod perform;
pub mod sides;
mod steps;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tensor_tui_core::internal::{ComplexPart, Missing};
use tensor_tui_core::{Expression, Tolerance};
use tensor_tui_formats::{Entry, Order, PassedOver, Unreadable};

use super::choice::name_of;
use super::query::{Shared, Subject};
use crate::diff::Counterpart;
use crate::lens::Lens;
use crate::opened::Opened;
use crate::text::{counted, printable};
use contents::{Contents, Item, Monitored};
use sides::{Compared, Side, Sides};

const NO_TENSOR: &str = "There is no tensor here yet.";

pub const PARTS: [(Option<ComplexPart>, &str); 5] = [
    (None, "complex"),
    (Some(ComplexPart::Real), "real"),
    (Some(ComplexPart::Imaginary), "imag"),
    (Some(ComplexPart::Magnitude), "magnitude"),
    (Some(ComplexPart::Phase), "phase"),
];

/// Counts changes, so that the list of tensors can tell when to follow them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Revision {
    pub of_items: u64,
    pub of_selection: u64,
}

/// A tensor's *position* is its number among the items, in the order of the run.
pub struct Document {
    /// Without the lens. The stored ones come first, and then one for each expression.
    items: Shared<Vec<Item>>,
    /// They outlive the items, and are computed anew from the next ones.
    expressions: Vec<Expression>,
    selected: usize,
    lens: Lens,
    side: Side,
    tolerance: Option<Tolerance>,
    /// The selected entry through the lens. It outlives the items, to keep the header in place.
    current: Option<Entry>,
    /// Why no tensor can be shown.
    problem: Option<String>,
    /// By position. Kept so that going back to a tensor finds its answers again.
    visited: HashMap<usize, Sides>,
    revision: Revision,

    /// What the order of the tensors means, if they come from files.
    order: Option<Order>,
    metadata: Vec<(String, String)>,
    passed_over: Vec<PassedOver>,
    opened: Opened,
    /// The stored items stacked while they are shown singly, and the other way round.
    other_form: Option<Vec<Item>>,
    is_stacked: bool,
    monitored: Monitored,
}

impl Document {
    /// Selects the first tensor that can be read.
    pub fn new(contents: Contents, lens: Lens, opened: Opened) -> Self {
        let readable =
            |item: &Item| lens.apply(&item.entry).is_ok_and(|entry| entry.tensor().is_ok());
        let selected = contents.items.iter().position(readable).unwrap_or(0);
        let mut document = Self {
            items: Shared::new(contents.items),
            expressions: Vec::new(),
            selected,
            lens,
            side: Side::default(),
            tolerance: None,
            current: None,
            problem: Some(NO_TENSOR.into()),
            visited: HashMap::new(),
            revision: Revision::default(),
            order: contents.order,
            metadata: contents.metadata,
            passed_over: contents.passed_over,
            opened,
            other_form: contents.stacked,
            is_stacked: false,
            monitored: contents.monitored,
        };
        document.look_at(selected);
        document
    }

    pub fn select(&mut self, position: usize) {
        self.look_at(position);
        self.revision.of_selection += 1;
    }

    fn look_at(&mut self, position: usize) {
        let Some(stored) = self.items.get(position) else { return };
        let viewed = stored.through(&self.lens);
        self.problem = viewed.as_ref().err().map(ToString::to_string);
        let Item { entry, flags, .. } = viewed.unwrap_or_else(|_| stored.clone());
        match entry.tensor() {
            Ok(tensor) => {
                let sides =
                    || Sides::new(stored, tensor.clone(), flags, &self.lens, self.tolerance);
                self.visited.entry(position).or_insert_with(sides);
            }
            Err(why) => self.problem = Some(why.to_string()),
        }
        self.selected = position;
        self.current = Some(entry);
    }

    /// Changes nothing if the lens does not fit the selected tensor.
    pub fn set_lens(&mut self, lens: Lens) -> Result<(), String> {
        let item = self.selected_item().ok_or("there is no tensor")?;
        lens.apply(&item.entry).map_err(|error| error.to_string())?;
        let needs_computing = lens.missing != self.lens.missing && !self.expressions.is_empty();
        self.lens = lens;
        self.visited.clear();
        if needs_computing {
            let stored = self.stored().to_vec();
            self.items = Shared::new(stored.clone());
            self.replace(stored, None);
        }
        self.select(self.selected);
        Ok(())
    }

    /// Selects the expression's tensor and shows it whole. It is added unless the list has it.
    pub fn add_expression(&mut self, expression: Expression) {
        let name = expression.to_string();
        if self.items.iter().all(|item| item.entry.name() != name) {
            self.expressions.push(expression);
        }
        if self.lens != self.lens.reset() {
            self.lens = self.lens.reset();
            self.visited.clear();
        }
        self.replace(self.stored().to_vec(), Some(&name));
    }

    /// Goes back to the first tensor that it named.
    pub fn remove_expression(&mut self, expression: &Expression) {
        self.expressions.retain(|kept| kept != expression);
        let names = expression.names();
        self.replace(self.stored().to_vec(), names.first().map(|(name, _)| name.as_str()));
    }

    /// Takes up what an earlier stop had. It applies from the next tensors on.
    pub fn restore(&mut self, expressions: Vec<Expression>, missing: Option<Missing>) {
        self.expressions = expressions;
        self.lens.missing = missing;
    }

    pub fn show_side(&mut self, side: Side) {
        self.side = side;
    }

    /// Takes the files' new contents, and stays on the tensor of the same name.
    pub fn reload(&mut self, contents: Contents) {
        self.order = contents.order;
        self.metadata = contents.metadata;
        self.passed_over = contents.passed_over;
        let name = self.current().map(|entry| entry.name().to_owned());
        self.monitored = contents.monitored;
        let items;
        (items, self.other_form) = match contents.stacked {
            Some(stacked) if self.is_stacked => (stacked, Some(contents.items)),
            stacked => (contents.items, stacked),
        };
        self.is_stacked &= self.other_form.is_some();
        self.replace(items, name.as_deref());
    }

    /// Takes a stop's tensors, and shows them whole.
    pub fn show_stop(&mut self, items: Vec<Item>, preferred: Option<&str>) {
        self.lens = self.lens.reset();
        self.replace(items, preferred);
    }

    /// Takes the stored items. Selects the tensor named `preferred`, or else the one at the same
    /// position. Whatever is known of a tensor that has not changed is kept.
    fn replace(&mut self, mut items: Vec<Item>, preferred: Option<&str>) {
        if !items.is_empty() {
            let computed = |expression| expressions::item_of(expression, &items, &self.lens);
            items.extend(self.expressions.iter().map(computed).collect::<Vec<_>>());
        }
        let old_positions: HashMap<_, _> =
            self.items.iter().map(|item| item.entry.name()).zip(0_usize..).collect();
        let mut unchanged = HashSet::new();
        let mut visited = HashMap::new();
        for (position, item) in items.iter_mut().enumerate() {
            let Some((name, old)) = old_positions.get_key_value(item.entry.name()) else {
                continue;
            };
            let is_unchanged = match &item.expression {
                Some(expression) => {
                    expression.names().iter().all(|(name, _)| unchanged.contains(&name.as_str()))
                }
                None => self.items[*old].entry.is_same_as(&item.entry),
            };
            if is_unchanged {
                unchanged.insert(*name);
                *item = self.items[*old].clone();
                visited.extend(self.visited.remove(old).map(|sides| (position, sides)));
            }
        }
        let named = items.iter().position(|item| Some(item.entry.name()) == preferred);
        let position = named.unwrap_or(self.selected.min(items.len().saturating_sub(1)));
        self.items = Shared::new(items);
        self.visited = visited;
        self.problem = Some(NO_TENSOR.into());
        self.revision.of_items += 1;
        self.look_at(position);
    }

    /// Shows `why` in place of any tensor.
    pub fn withdraw(&mut self, why: String) {
        self.items = Shared::new(Vec::new());
        self.visited.clear();
        self.problem = Some(why);
        self.revision.of_items += 1;
    }

    /// Takes one counterpart for each item.
    pub fn compare(
        &mut self,
        counterparts: Vec<Option<Counterpart>>,
        tolerance: Option<Tolerance>,
    ) {
        let paired = |(item, paired): (&Item, Option<Counterpart>)| Item {
            counterpart: paired.map(Arc::new),
            ..item.clone()
        };
        self.items = Shared::new(self.items.iter().zip(counterparts).map(paired).collect());
        self.tolerance = tolerance;
        let before = std::mem::take(&mut self.visited).remove(&self.selected);
        self.look_at(self.selected);
        // Keeping the subject keeps its statistics, whose scan would compete with the comparison.
        if let Some((sides, before)) = self.visited.get_mut(&self.selected).zip(before)
            && self.items[self.selected].entry.scaled().is_none()
        {
            sides.values = before.values;
        }
    }

    pub fn items(&self) -> &Shared<Vec<Item>> {
        &self.items
    }

    /// The items that come from a file or a program.
    pub fn stored(&self) -> &[Item] {
        &self.items[..self.items.partition_point(|item| item.expression.is_none())]
    }

    pub fn expressions(&self) -> &[Expression] {
        &self.expressions
    }

    /// What the selected tensor is computed by, if it is.
    pub fn selected_expression(&self) -> Option<&Expression> {
        self.selected_item()?.expression.as_ref()
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// The selected tensor's position.
    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn selected_item(&self) -> Option<&Item> {
        self.items.get(self.selected)
    }

    pub fn current(&self) -> Option<&Entry> {
        self.current.as_ref()
    }

    pub fn sides(&self) -> Option<&Sides> {
        if self.problem.is_some() { None } else { self.visited.get(&self.selected) }
    }

    /// The tensor on screen: the chosen side of the selected one, through the lens.
    pub fn subject(&self) -> Option<&Subject> {
        self.sides().map(|sides| sides.side(self.side))
    }

    /// The subject, if it holds at least one number.
    pub fn numbers(&self) -> Option<&Subject> {
        self.subject().filter(|subject| subject.dtype().is_numeric() && !subject.is_empty())
    }

    pub fn compared(&self) -> Option<&Compared> {
        self.sides()?.compared.as_ref().ok()
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub fn lens(&self) -> &Lens {
        &self.lens
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn order(&self) -> Option<Order> {
        self.order
    }

    pub fn metadata(&self) -> &[(String, String)] {
        &self.metadata
    }

    pub fn passed_over(&self) -> &[PassedOver] {
        &self.passed_over
    }

    pub fn opened(&self) -> &Opened {
        &self.opened
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.items.iter().filter_map(|item| item.entry.file()).collect();
        files.dedup();
        files.into_iter().map(PathBuf::from).collect()
    }

    /// The selected tensor's name, in brackets if an index after it would apply only to its end.
    pub fn indexable_name(&self) -> String {
        match self.selected_expression() {
            Some(expression) => printable(&expression.as_operand()),
            None => printable(self.current().map_or("", Entry::name)),
        }
    }

    /// What is shown, ready to take an index.
    pub fn indexable_label(&self) -> String {
        if self.lens.slice.is_none() && self.selected_expression().is_some() {
            self.indexable_name()
        } else {
            self.label()
        }
    }

    /// An expression for what is shown, safe to print.
    pub fn label(&self) -> String {
        let mut label = match &self.lens.slice {
            Some(slice) => format!("{}{slice}", self.indexable_name()),
            None => printable(self.current().map_or("", Entry::name)),
        };
        let may_be_complex = self.lens.dtype.is_some()
            || self.selected_item().is_some_and(|item| item.entry.dtype_name().contains("complex"));
        if may_be_complex && self.lens.part.is_some() {
            label += &format!(".{}", name_of(&PARTS, &self.lens.part));
        }
        label
    }

    /// To end an all-clear with, since that covers only what was read.
    pub fn unread_caveat(&self) -> String {
        let is_lost = |item: &&Item| {
            matches!(item.entry.tensor(), Err(Unreadable::Damaged(_) | Unreadable::Untyped(_)))
        };
        let lost = self.items.iter().filter(is_lost).count();
        let mut caveat = String::new();
        if lost > 0 {
            caveat += &format!("; {} could not be read", counted(lost, "tensor"));
        }
        if !self.passed_over.is_empty() {
            caveat += &format!("; {} passed over", counted(self.passed_over.len(), "path"));
        }
        caveat
    }

    /// What to say on opening, if some paths were not read. `key` opens the page that lists them.
    pub fn passed_over_notice(&self, key: &str) -> Option<String> {
        match &self.passed_over[..] {
            [] => None,
            [only] => Some(format!("passed over {}; {key} says why", only.path.display())),
            all => Some(format!("passed over {} paths; {key} lists them", all.len())),
        }
    }
}
