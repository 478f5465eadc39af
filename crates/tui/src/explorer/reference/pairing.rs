//! Finding each tensor's counterpart in the reference.

use tensor_tui_formats::Entry;

use super::queries::Align;
use crate::computed::Computation;
use crate::diff::{self, Counterpart, Links, Side, Standard, pair_up};
use crate::explorer::document::Document;
use crate::explorer::document::contents::{Item, Reference};
use crate::explorer::query::{Answers, Shared, Status};
use crate::explorer::session::Session;

/// The pairs that only the values show. They are found off the drawing thread.
#[derive(Default)]
pub struct Alignment {
    /// Of the document's items, when this was asked for.
    revision: u64,
    query: Option<Align>,
    links: Option<Links>,
}

impl Alignment {
    /// While the answer is yet to come.
    pub fn query(&self) -> Option<&Align> {
        self.query.as_ref()
    }

    pub fn finish(&mut self, answers: &Answers) -> bool {
        let Some(query) = &self.query else { return false };
        self.links = Some(match answers.get(query) {
            Status::Pending | Status::Partial(_) => return false,
            Status::Done(links) => links.clone(),
            Status::Failed(_) => query.0.2.clone(),
        });
        self.query = None;
        true
    }
}

pub struct Rules<'a> {
    pub standard: &'a Standard,
    pub is_run: bool,
    /// The name of the tensor that was selected when a stop was made the reference.
    pub marked: Option<&'a str>,
    pub is_at_marked_stop: bool,
}

/// One for each of the document's tensors. All are `None` until an alignment has been found.
pub fn counterparts(
    rules: &Rules<'_>,
    reference: &Reference,
    document: &Document,
    session: &Session,
    alignment: &mut Alignment,
) -> Vec<Option<Counterpart>> {
    let entries: Vec<_> = document.stored().iter().map(|item| item.entry.clone()).collect();
    let results = Side {
        dump_names: session
            .last_stop()
            .map(|stop| entries.iter().map(|entry| stop.recorded_name(entry.name())).collect()),
        entries: entries.into(),
        metadata: document.metadata().to_vec().into(),
        is_run: rules.is_run,
    };
    let wanted = reference.side();
    let mut links = pair_up(&results, &wanted, rules.standard);
    if rules.standard.aligns {
        let revision = document.revision().of_items;
        let Some(found) = alignment.links.clone().filter(|_| alignment.revision == revision) else {
            let query = Align(Shared::new((results, wanted.into_owned(), links)));
            *alignment = Alignment { revision, query: Some(query), links: None };
            return vec![None; document.count()];
        };
        links = found;
    }
    let mut counterparts = diff::counterparts(&results, &wanted, links, rules.standard);
    let is_any_paired = counterparts.iter().any(Option::is_some);
    for item in &document.items()[counterparts.len()..] {
        counterparts.push(computed_counterpart(item, document, &counterparts));
    }
    let all_entries = || document.items().iter().map(|item| &item.entry);

    let if_same_shape = |position: usize, result: &Entry| {
        let paired = Counterpart::chosen(position, &reference.entries[position], result);
        (paired.entry.shape() == result.shape()).then_some(paired)
    };
    // A lone reference stands for every tensor of its shape, unless one has its name.
    if reference.entries.len() == 1 && (reference.is_marked || !is_any_paired) {
        counterparts = all_entries().map(|result| if_same_shape(0, result)).collect();
    }
    // At its own stop every tensor's namesake is itself, which says nothing.
    if rules.is_at_marked_stop {
        counterparts.fill(None);
    }
    let marked = reference.entries.iter().position(|entry| Some(entry.name()) == rules.marked);
    if let Some(marked) = marked {
        for (counterpart, result) in counterparts.iter_mut().zip(all_entries()) {
            if counterpart.is_none() {
                *counterpart = if_same_shape(marked, result);
            }
        }
    }
    counterparts
}

/// The same expression of the counterparts of the tensors that it names, if all have one.
fn computed_counterpart(
    item: &Item,
    document: &Document,
    stored: &[Option<Counterpart>],
) -> Option<Counterpart> {
    let expression = item.expression.as_ref()?;
    let counterpart_of = |(name, _): (String, _)| {
        let position = document.stored().iter().position(|item| item.entry.name() == name)?;
        let counterpart = stored[position].as_ref()?;
        Some((counterpart.link.place, counterpart.entry.renamed(name)))
    };
    let operands =
        expression.names().into_iter().map(counterpart_of).collect::<Option<Vec<_>>>()?;
    let entries = operands.iter().map(|(_, entry)| entry);
    let computation =
        Computation::new(expression, entries, document.lens().missing.as_ref()).ok()?;
    Some(Counterpart::chosen(operands.first()?.0, &computation.result(None).ok()?, &item.entry))
}

/// The names of the reference's tensors that are nobody's counterpart.
pub fn unpaired(reference: &Reference, counterparts: &[Option<Counterpart>]) -> Vec<String> {
    let mut is_paired = vec![false; reference.entries.len()];
    for paired in counterparts.iter().flatten() {
        is_paired[paired.link.place] = true;
    }
    let side = reference.side();
    let left_over = side.comparable().filter(|place| !is_paired[*place]);
    left_over.map(|place| reference.entries[place].name().into()).collect()
}
