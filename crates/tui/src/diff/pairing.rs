//! Which tensor of the reference each result is compared with, going by what they are called.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use tensor_tui_formats::{Catalogue, Entry, Order};

use super::arrangement::Arrangement;
use super::gguf::Model;
use super::map::{Map, PairedBy};
use super::names::Label;
use super::standard::Standard;

/// A tensor's *place* is its number among the entries of its side.
#[derive(Debug, Clone, Default)]
pub struct Side<'a> {
    pub entries: Cow<'a, [Entry]>,
    pub metadata: Cow<'a, [(String, String)]>,
    /// Whether the entries are in the order of execution.
    pub is_run: bool,
    /// If they are the tensors of a stop, the names that their dumps would have.
    pub dump_names: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Link {
    /// In the reference.
    pub place: usize,
    pub paired_by: PairedBy,
    pub arrangement: Option<Arrangement>,
}

/// One for each result.
pub type Links = Vec<Option<Link>>;

/// Two tensors pair if their keys are equal: a name, and the number of a visit.
type Key = (String, Option<u64>);
type Keys = Vec<Option<Key>>;

pub fn is_known(order: Option<Order>) -> bool {
    order != Some(Order::Unknown) && order.is_some()
}

impl<'a> Side<'a> {
    pub fn of(catalogue: &'a Catalogue) -> Self {
        Self {
            entries: catalogue.entries.as_slice().into(),
            metadata: catalogue.metadata.as_slice().into(),
            is_run: is_known(Some(catalogue.order)),
            dump_names: None,
        }
    }

    pub fn into_owned(self) -> Side<'static> {
        Side {
            entries: self.entries.into_owned().into(),
            metadata: self.metadata.into_owned().into(),
            is_run: self.is_run,
            dump_names: self.dump_names,
        }
    }

    /// A scale that is applied to its weight has no label: only their product counts.
    fn labels(&self) -> Vec<Option<Label>> {
        let mut labels = vec![None; self.entries.len()];
        for place in self.comparable() {
            let entry = &self.entries[place];
            labels[place] = Some(match &self.dump_names {
                Some(names) => Label::new(&names[place], entry.visit().cloned()),
                None => Label::of(entry),
            });
        }
        labels
    }

    /// The places of the tensors that ought to have a partner.
    pub fn comparable(&self) -> impl Iterator<Item = usize> {
        let has_weights = self.entries.iter().any(|entry| entry.scaled().is_some());
        (0..self.entries.len()).filter(move |at| !(has_weights && self.entries[*at].is_scale()))
    }

    /// The fields of a structured array have their file's name in front.
    fn fields(&self) -> Option<Keys> {
        let file = self.entries.first()?.file()?;
        let prefix = format!("{}.", file.file_stem()?.to_str()?);
        let field = |entry: &Entry| {
            let field = entry.name().strip_prefix(&prefix)?;
            (entry.file() == Some(file)).then(|| Some((field.into(), None)))
        };
        self.entries.iter().map(field).collect()
    }
}

/// It reads no values.
pub fn pair_up(results: &Side<'_>, reference: &Side<'_>, standard: &Standard) -> Links {
    let mut pairing = Pairing {
        links: vec![None; results.entries.len()],
        is_taken: vec![false; reference.entries.len()],
    };
    let ours = results.labels();
    let theirs = reference.labels();
    if let Some(map) = &standard.map {
        pairing.by_map(map, &ours, &theirs);
    }
    let renamed = |labels: &[Option<Label>]| {
        Vec::from_iter(labels.iter().map(|label| label.as_ref()?.renamed(&standard.renames)))
    };
    let mut namings = vec![(&ours, &theirs)];
    let new_names = (!standard.renames.is_empty()).then(|| (renamed(&ours), renamed(&theirs)));
    if let Some((new_ours, new_theirs)) = &new_names {
        namings.splice(0..0, [(new_ours, &theirs), (&ours, new_theirs)]);
    }
    for (ours, theirs) in &namings {
        pairing.by_visit_and_name(ours, theirs);
    }
    if results.dump_names.is_some() {
        pairing.by_variable(results, &theirs, standard);
    }
    for (ours, theirs) in &namings {
        pairing.by_convention(ours, theirs, [results, reference]);
    }
    if let (Some(ours), Some(theirs)) = (results.fields(), reference.fields()) {
        pairing.attempt(PairedBy::Name, || (ours, theirs));
    }
    if let ([result], [wanted]) = (&results.entries[..], &reference.entries[..])
        && pairing.links[0].is_none()
        // A program has other stops, which the one tensor may be meant for.
        && (results.dump_names.is_none()
            || wanted.visit().is_none() && has_shape_of(wanted, result))
    {
        pairing.link(0, 0, PairedBy::Order, None);
    }
    for (link, result) in pairing.links.iter_mut().zip(results.entries.iter()) {
        if let Some(link) = link
            && link.paired_by == PairedBy::Visit
            && reference.entries[link.place].name() == result.name()
        {
            link.paired_by = PairedBy::Name;
        }
    }
    pairing.links
}

/// Raw binary has any shape of its size.
fn has_shape_of(wanted: &Entry, result: &Entry) -> bool {
    match result.tensor().ok().and_then(|got| wanted.shaped_like(got)) {
        Some(raw) => raw.tensor().is_ok(),
        None => wanted.shape() == result.shape(),
    }
}

struct Pairing {
    links: Links,
    is_taken: Vec<bool>,
}

fn keys(labels: &[Option<Label>], key: impl Fn(&Label) -> Option<Key>) -> Keys {
    labels.iter().map(|label| key(label.as_ref()?)).collect()
}

fn by_name(label: &Label) -> Option<Key> {
    Some((label.name.clone(), None))
}

fn by_stem(label: &Label) -> Option<Key> {
    Some((label.stem.clone(), Some(label.number()?)))
}

/// A stop with several tensors gives them all one tag, which then says nothing.
fn by_unique_tag(labels: &[Option<Label>]) -> Keys {
    let all = keys(labels, |label| Some((label.visit.as_ref()?.tag.clone(), label.number())));
    let mut counts: HashMap<&Key, usize> = HashMap::new();
    all.iter().flatten().for_each(|key| *counts.entry(key).or_default() += 1);
    all.iter().map(|key| key.clone().filter(|key| counts[key] == 1)).collect()
}

/// For files with no index: `fc` is a first visit, and `fc_2` a second unless they count from 0.
fn by_likely_visit(labels: &[Option<Label>], has_number: bool) -> Keys {
    let from_zero: HashSet<_> =
        labels.iter().flatten().filter_map(|label| label.name.strip_suffix("_0")).collect();
    keys(labels, |label| match label.visit {
        Some(_) => by_stem(label),
        None if has_number => {
            let (stem, number) = label.name.rsplit_once('_')?;
            (!from_zero.contains(stem)).then_some((stem.into(), Some(number.parse().ok()?)))
        }
        None => Some((label.name.clone(), Some(1))),
    })
}

impl Pairing {
    fn link(&mut self, result: usize, place: usize, by: PairedBy, how: Option<Arrangement>) {
        self.links[result] = Some(Link { place, paired_by: by, arrangement: how });
        self.is_taken[place] = true;
    }

    /// `keys` gives those of the results and of the reference.
    fn attempt(&mut self, paired_by: PairedBy, keys: impl FnOnce() -> (Keys, Keys)) {
        if self.links.iter().all(Option::is_some) {
            return;
        }
        let (ours, theirs) = keys();
        let mut free: HashMap<Key, VecDeque<usize>> = HashMap::new();
        for (place, key) in theirs.into_iter().enumerate() {
            if let (Some(key), false) = (key, self.is_taken[place]) {
                free.entry(key).or_default().push_back(place);
            }
        }
        for (result, key) in ours.iter().enumerate() {
            if let (Some(key), None) = (key, &self.links[result])
                && let Some(place) = free.get_mut(key).and_then(VecDeque::pop_front)
            {
                self.link(result, place, paired_by, None);
            }
        }
    }

    /// A line names two tensors, or else two tags, and then it pairs all their visits.
    fn by_map(&mut self, map: &Map, ours: &[Option<Label>], theirs: &[Option<Label>]) {
        for (key, is_swapped) in
            [by_name, by_stem].into_iter().flat_map(|key| [(key, false), (key, true)])
        {
            let lines = map.lines.iter().map(|line| {
                if is_swapped {
                    (&line.reference, (&line.result, None))
                } else {
                    (&line.result, (&line.reference, line.arrangement.as_ref()))
                }
            });
            let partners: HashMap<_, _> = lines.collect();
            let places: HashMap<_, _> = keys(theirs, key)
                .into_iter()
                .zip(0..)
                .filter_map(|(key, at)| Some((key?, at)))
                .collect();
            for (result, own) in keys(ours, key).into_iter().enumerate() {
                if let (Some((name, visit)), None) = (own, &self.links[result])
                    && let Some(&(partner, arrangement)) = partners.get(&name)
                    && let Some(&place) = places.get(&(partner.clone(), visit))
                {
                    self.link(result, place, PairedBy::Map, arrangement.cloned());
                }
            }
        }
    }

    /// Visits come first, because a dump's `fc_1` may also be the name of another module.
    fn by_visit_and_name(&mut self, ours: &[Option<Label>], theirs: &[Option<Label>]) {
        let has_visits =
            |labels: &[Option<Label>]| labels.iter().flatten().any(|label| label.visit.is_some());
        let sides_with_visits = [has_visits(ours), has_visits(theirs)];
        if sides_with_visits == [true, true] {
            self.attempt(PairedBy::Visit, || (keys(ours, by_stem), keys(theirs, by_stem)));
            self.attempt(PairedBy::Visit, || (by_unique_tag(ours), by_unique_tag(theirs)));
        }
        self.attempt(PairedBy::Name, || (keys(ours, by_name), keys(theirs, by_name)));
        if sides_with_visits.contains(&true) {
            for has_number in [false, true] {
                self.attempt(PairedBy::Visit, || {
                    (by_likely_visit(ours, has_number), by_likely_visit(theirs, has_number))
                });
            }
        }
    }

    /// At a stop, by what the program calls each tensor. A recorded one must be of the same visit.
    fn by_variable(&mut self, stop: &Side<'_>, theirs: &[Option<Label>], standard: &Standard) {
        let variable = |entry: &Entry| {
            let name = entry.name();
            Label { name: name.into(), stem: name.into(), visit: entry.visit().cloned() }
        };
        let renamed = |label: &Label| label.renamed(&standard.renames);
        let own = |label: &Label| Some(label.clone());
        let ours: Vec<_> = stop.entries.iter().map(|entry| Some(variable(entry))).collect();
        type Naming<'a> = &'a dyn Fn(&Label) -> Option<Label>;
        let namings: [[Naming<'_>; 2]; 3] = [[&renamed, &own], [&own, &renamed], [&own, &own]];
        for [of_ours, of_theirs] in namings {
            let unvisited =
                |label: &Label| by_name(&of_theirs(label)?).filter(|_| label.visit.is_none());
            self.attempt(PairedBy::Name, || {
                (keys(&ours, |label| by_name(&of_ours(label)?)), keys(theirs, unvisited))
            });
            self.attempt(PairedBy::Name, || {
                (
                    keys(&ours, |label| by_stem(&of_ours(label)?)),
                    keys(theirs, |label| by_stem(&of_theirs(label)?)),
                )
            });
        }
    }

    fn by_convention(
        &mut self,
        ours: &[Option<Label>],
        theirs: &[Option<Label>],
        sides: [&Side<'_>; 2],
    ) {
        let converted = |labels, side: &Side<'_>| {
            let model = Model::new(&side.metadata);
            keys(labels, |label| Some((model.name_of(&label.name)?, None)))
        };
        let [results, reference] = sides;
        self.attempt(PairedBy::Name, || (converted(ours, reference), keys(theirs, by_name)));
        self.attempt(PairedBy::Name, || (keys(ours, by_name), converted(theirs, results)));
        // A checkpoint in a folder has its file's name in front.
        let in_model = |label: &Label| Some((label.name.trim_start_matches("model.").into(), None));
        self.attempt(PairedBy::Name, || (keys(ours, in_model), keys(theirs, in_model)));
    }
}

/// Whether the reference says more about the order of execution.
pub fn knows_better_order(reference: &Catalogue, results: &Catalogue) -> bool {
    let merit = |order: Order| {
        [Order::Unknown, Order::Time].iter().position(|poor| *poor == order).unwrap_or(2)
    };
    merit(reference.order) > merit(results.order)
}

/// Puts the results, and their links, in the reference's order.
pub fn follow_order(reference: &Catalogue, results: &mut Catalogue, links: &mut Links) {
    let mut placed: Vec<_> = links.drain(..).zip(results.entries.drain(..)).collect();
    placed.sort_by_key(|(link, _)| link.as_ref().map_or(usize::MAX, |link| link.place));
    (*links, results.entries) = placed.into_iter().unzip();
    results.order = reference.order;
}
