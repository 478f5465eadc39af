//! Judging a program's stops for it: against a reference, or by a check that it cannot evaluate.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::Continue;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Result, bail};
use tensor_tui_core::Check;
use tensor_tui_core::internal::compare::{Effort, Judge, Setting, explain, rearrangement};
use tensor_tui_formats::{Catalogue, Entry};
use tensor_tui_probe::protocol::{Against, Hit, Ruling, Stop};

use super::connection::{Connection, Link, News};
use super::remote::tensors_of;
use crate::diff::{
    self, Counterpart, Side, Standard, Unfit, arrange, counterparts, excess, pair_up, role_of,
};
use crate::folders::expand_home;
use crate::lens::Lens;
use crate::text::{counted, grouped, printable, with_causes};

/// Serves a program that asks for a ruling on each stop, until it ends.
pub fn judge_every_stop(link: Link) -> Result<()> {
    let (sender, news) = mpsc::channel();
    let connection = Connection::start(link, move |told| drop(sender.send(told)))?;
    let mut referee = Referee::default();
    for told in news {
        match told {
            News::Stopped(stop) => {
                let against = stop.against.clone().unwrap_or_default();
                let ruling = match &stop.check {
                    Some(check) => rule_by_check(check, &stop, &connection),
                    None => referee.rule(&stop, &against, &connection),
                };
                connection.rule(stop.id, ruling);
            }
            News::Waiting(_) => {}
            News::Ended => break,
        }
    }
    Ok(())
}

/// A tensor that cannot be checked is the failure, unless another has a hit.
fn rule_by_check(check: &str, stop: &Stop, connection: &Arc<Connection>) -> Ruling {
    let first_hit = |tensor: usize, entry: &Entry| -> Result<Option<Hit>> {
        let check: Check = check.parse()?;
        let hits = entry.tensor()?.check(check.clone())?;
        let index = hits.first(1)?.pop();
        Ok(index.map(|index| Hit { tensor, index, count: hits.count(), check: Some(check) }))
    };
    let mut failure = None;
    for (position, (entry, _)) in tensors_of(stop, connection).iter().enumerate() {
        match first_hit(position, entry) {
            Ok(None) => {}
            Ok(hit) => return Ruling { hit, ..Ruling::default() },
            Err(error) => {
                failure = failure.or(Some(printable(&format!("{}: {error}", entry.name()))))
            }
        }
    }
    Ruling { failure, ..Ruling::default() }
}

pub fn path_of(against: &Against) -> PathBuf {
    Path::new(&against.folder).join(expand_home(&against.reference))
}

/// The judge as the earlier stops left it.
pub fn judge_in(against: &Against) -> Option<Judge> {
    serde_json::from_str(against.history.as_ref()?).ok()
}

pub fn history_of(judge: &Judge) -> Option<String> {
    serde_json::to_string(judge).ok()
}

#[derive(Default)]
pub struct Referee {
    open: Option<Reference>,
    tally: Tally,
}

struct Reference {
    /// With no history.
    source: Against,
    catalogue: Catalogue,
    standard: Standard,
    /// The entries that a stop with each number may pair with, so that a long run costs no more.
    by_visit: HashMap<u64, Vec<Entry>>,
}

#[derive(Default)]
struct Tally {
    compared: usize,
    not_compared: usize,
    divergent_stops: usize,
    first_divergent: Option<String>,
    /// Each is remarked on once, since it may be in a loop.
    remarked_tags: HashSet<String>,
}

impl Referee {
    pub fn rule(&mut self, stop: &Stop, against: &Against, connection: &Arc<Connection>) -> Ruling {
        self.try_to_rule(stop, against, connection).unwrap_or_else(|error| Ruling {
            failure: Some(printable(&with_causes(&error))),
            ..Ruling::default()
        })
    }

    fn try_to_rule(
        &mut self,
        stop: &Stop,
        against: &Against,
        connection: &Arc<Connection>,
    ) -> Result<Ruling> {
        let source = Against { history: None, ..against.clone() };
        let reference = match self.open.take().filter(|open| open.source == source) {
            Some(open) => self.open.insert(open),
            None => self.open.insert(Reference::open(source)?),
        };
        let is_alone = reference.catalogue.entries.len() == 1;
        let mut judge = judge_in(against)
            .unwrap_or_else(|| Judge::new(if is_alone { Setting::Alone } else { Setting::Run }));
        let entries: Vec<_> =
            tensors_of(stop, connection).into_iter().map(|(entry, _)| entry).collect();
        let paired = reference.counterparts(stop, &entries);

        let mut ruling = Ruling::default();
        let tally = &mut self.tally;
        for (entry, counterpart) in entries.iter().zip(&paired) {
            let name = stop.recorded_name(entry.name());
            // Later tensors inherit the first one's error, so only that has a cause to find.
            let explains = tally.first_divergent.is_none();
            match divergence(entry, counterpart.as_ref(), &reference.standard, &mut judge, explains)
            {
                Ok(None) => tally.compared += 1,
                Ok(Some(how)) => {
                    tally.compared += 1;
                    tally.divergent_stops += 1;
                    let verb = if explains { "diverged first" } else { "diverged again" };
                    ruling.divergence = Some(printable(&format!("{verb} at {name}: {how}")));
                    tally.first_divergent.get_or_insert(name);
                    break;
                }
                Err(unfit) => {
                    tally.not_compared += 1;
                    if tally.remarked_tags.insert(stop.tag.clone()) {
                        ruling.remark =
                            Some(printable(&format!("{name} is not compared: {unfit}")));
                    }
                }
            }
        }
        ruling.history = history_of(&judge);
        ruling.summary = printable(&format!("against {}: {tally}", against.reference));
        Ok(ruling)
    }
}

impl Reference {
    fn open(source: Against) -> Result<Self> {
        let standard = Standard::parse(&source.flags, Path::new(&source.folder))?;
        let path = path_of(&source);
        let catalogue = Catalogue::open(&[&path], &diff::reference_options())?;
        if catalogue.entries.is_empty() {
            bail!("{}: there is no tensor in it", path.display());
        }
        Ok(Self { source, catalogue, standard, by_visit: HashMap::new() })
    }

    fn counterparts(&mut self, stop: &Stop, entries: &[Entry]) -> Vec<Option<Counterpart>> {
        let all = &self.catalogue.entries;
        let of_this_visit = || {
            let fits =
                |entry: &&Entry| entry.visit().is_none_or(|visit| visit.number == stop.visit);
            all.iter().filter(fits).cloned().collect()
        };
        let has_visits = all.last().is_some_and(|entry| entry.visit().is_some());
        let wanted = if has_visits {
            self.by_visit.entry(stop.visit).or_insert_with(of_this_visit)
        } else {
            all
        };
        let wanted = Side { entries: wanted.into(), ..Side::of(&self.catalogue) };
        let names = entries.iter().map(|entry| stop.recorded_name(entry.name()));
        let results =
            Side { entries: entries.into(), dump_names: Some(names.collect()), ..Side::default() };
        let mut links = pair_up(&results, &wanted, &self.standard);
        if self.standard.aligns {
            arrange(&results, &wanted, &mut links);
        }
        counterparts(&results, &wanted, links, &self.standard)
    }
}

/// How a tensor diverges, if it does.
fn divergence(
    result: &Entry,
    counterpart: Option<&Counterpart>,
    standard: &Standard,
    judge: &mut Judge,
    explains: bool,
) -> Result<Option<String>, Unfit> {
    let lens = Lens::default();
    let (how, cause) = match diff::pair(result, counterpart, &lens, standard.tolerance) {
        Ok(pair) => {
            let (comparison, marks) = pair.measure(|_| Continue(()))?;
            let role = role_of(result, None);
            let Some(breach) = judge.judge(role, &comparison) else { return Ok(None) };
            let earlier = counterpart.map(|paired| paired.earlier(&lens)).unwrap_or_default();
            let explained =
                explains.then(|| explain(&pair, &comparison, &marks, Effort::Thorough(&earlier)));
            (excess(&comparison, &breach), explained.and_then(|explained| explained.ok()?.cause))
        }
        Err(Unfit::Shapes(sides)) => {
            let cause = rearrangement(&sides[0], &sides[1]);
            (Unfit::Shapes(sides).to_string(), cause)
        }
        Err(unfit) => return Err(unfit),
    };
    Ok(Some(cause.map_or(how.clone(), |cause| format!("{how}; likely cause: {cause}"))))
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let compared = counted(self.compared, "tensor");
        match &self.first_divergent {
            Some(first) => {
                write!(
                    f,
                    "diverged first at {first}, and in {} of {compared}",
                    grouped(self.divergent_stops)
                )
            }
            None if self.compared == 0 => f.write_str("nothing was compared"),
            None => write!(f, "no divergence in {compared}"),
        }?;
        match self.not_compared {
            0 => Ok(()),
            count => write!(f, "; {} could not be compared", grouped(count)),
        }
    }
}
