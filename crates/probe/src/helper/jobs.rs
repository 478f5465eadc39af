//! Doing what a call asks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex};

use super::lent::Described;
use super::request::{Job, Request};
use super::wire::{Ask, Connection};
use crate::assertion::Closeness;
use crate::condition::{MakeMask, Test};
use crate::dump::dump_next;
use crate::site::{Caller, Site, Visit};
use crate::switches::{CONDITIONAL, PLAIN};
use crate::unattended::Sparing;
use crate::{Check, Hits, Inspector, Result, Style, Tensor, lock, say, stop};

/// As many as `check` lists.
const HITS_LISTED: usize = 10;

static FAILURES: Sparing = Sparing::new("later failures of calls are not reported");

pub(super) fn perform(request: &Request, connection: &Arc<Connection>) {
    let Request { job, file, line, tag, tensors, .. } = request;
    let done = match (job, &tensors[..]) {
        (Job::Break | Job::BreakIf, _) => Ok(visit(request, connection)),
        (Job::Dump, [one]) => one
            .tensor()
            .map_err(io::Error::from)
            .and_then(|tensor| dump_next(tag, &tensor))
            .map(|_| 0),
        (Job::Print, [one]) => print(one, connection),
        (Job::Check, [one]) => check(request, one).map_err(io::Error::from),
        (Job::Find, [one]) => find(request, one, connection),
        (Job::Compare, [got, want]) => compare(request, got, want).map_err(io::Error::from),
        (Job::Compare, _) => Err(io::Error::other("TT_COMPARE takes a result and its reference")),
        _ => Err(io::Error::other("this macro takes one tensor")),
    };
    let result = done.unwrap_or_else(|error| {
        let names: Vec<_> = tensors.iter().map(|tensor| tensor.name.as_str()).collect();
        FAILURES.say(|| format!("{file}:{line}: {}: {error}", names.join(", ")));
        -1
    });
    // If this fails the program has ended, and the helper is about to.
    let _ =
        connection.turn().ask(Ask::Done, [result as u64, wishes(), stop::is_skipped(tag).into()]);
}

/// The bits that `helper.h` lists, under a number that grows with each answer.
fn wishes() -> u64 {
    static ANSWERS: Mutex<u64> = Mutex::new(0);
    let mut answers = lock(&ANSWERS);
    *answers += 1;
    let bits = [!PLAIN.is_on(), !CONDITIONAL.is_on(), stop::wants_every_visit(), true];
    bits.into_iter()
        .zip(0..)
        .fold(*answers << 8, |word, (is_set, bit)| word | u64::from(is_set) << bit)
}

struct Thread {
    number: usize,
    connection: Arc<Connection>,
}

impl Caller for Thread {
    fn thread_name(&self) -> String {
        self.number.to_string()
    }

    fn hold_output(&self, file: Option<&File>) {
        let _ = self.connection.turn().hold_output(file);
    }
}

struct Lambda<'a>(&'a [Described]);

impl MakeMask for Lambda<'_> {
    fn mask<'a>(&'a self, place: usize, _: &Tensor<'a>) -> Result<Tensor<'a>> {
        self.0[place].hits_of_lambda()
    }
}

/// Threads count from 1, in the order in which they first came.
fn thread_number(id: u64) -> usize {
    static NUMBERS: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());
    let mut numbers = lock(&NUMBERS);
    let next = numbers.len() + 1;
    *numbers.entry(id).or_insert(next)
}

/// A site's file lives as long as the program, and a program has few.
fn kept_for_good(file: &str) -> &'static str {
    static FILES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut files = lock(&FILES);
    let kept = files.get(file).copied().unwrap_or_else(|| String::from(file).leak());
    files.insert(kept);
    kept
}

fn visit(request: &Request, connection: &Arc<Connection>) -> i64 {
    let is_conditional = request.job == Job::BreakIf;
    let site = Site { file: kept_for_good(&request.file), line: request.line, explorer: None };
    let is_on = if is_conditional { &CONDITIONAL } else { &PLAIN }.is_on();
    let Some(visit) = is_on.then(|| site.visit_after(request.untold, &request.tag)).flatten()
    else {
        return 0;
    };
    let caller = Thread { number: thread_number(request.thread), connection: connection.clone() };
    let visit = Visit { caller: Some(Arc::new(caller)), ..visit };
    let tensors: Vec<_> =
        request.tensors.iter().map(|one| (one.name.as_str(), Inspector(one.tensor()))).collect();
    match &request.check {
        _ if !is_conditional => visit.stop(&tensors),
        Some(text) => visit.stop_if(text, &tensors),
        None => visit.stop_on(Ok(Test::Closure(Box::new(Lambda(&request.tensors)))), &tensors),
    }
    0
}

fn print(one: &Described, connection: &Connection) -> io::Result<i64> {
    let mut text = Vec::new();
    one.tensor()?.display(Style::Numpy).write_to(&mut text)?;
    connection.turn().write_out(&(String::from_utf8_lossy(&text) + "\n")).map(|()| 0)
}

fn hits_of(request: &Request, one: &Described) -> Result<Hits<'static>> {
    match &request.check {
        Some(text) => one.tensor()?.check(text.parse()?),
        None => one.hits_of_lambda()?.check(Check::Positive),
    }
}

/// It says nothing if there is no hit.
fn check(request: &Request, one: &Described) -> Result<i64> {
    let hits = hits_of(request, one)?;
    let Request { file, line, .. } = request;
    let (count, name) = (hits.count(), &one.name);
    if count > 0 {
        let tensor = one.tensor()?;
        let test = request.check.as_deref().unwrap_or("the lambda");
        let plural = if count == 1 { "" } else { "s" };
        let pattern = hits
            .pattern()?
            .filter(|_| count > 1)
            .map(|pattern| format!(": {pattern}"))
            .unwrap_or_default();
        let mut text = format!(
            "{file}:{line}: {name} {} {:?} has {count} hit{plural} of {test}{pattern}",
            tensor.dtype(),
            tensor.shape()
        );
        for index in hits.first(HITS_LISTED)? {
            text += &format!("\n  {name}{index:?} = {}", tensor.get(&index)?);
        }
        say(text);
    }
    Ok(count as i64)
}

fn find(request: &Request, one: &Described, connection: &Connection) -> io::Result<i64> {
    let hits = hits_of(request, one)?;
    let indices = hits.first(request.most_indices)?.concat();
    if !indices.is_empty() {
        let words = [indices.len()].into_iter().chain(indices).map(|word| word as u64);
        connection.turn().ask(Ask::StoreIndices, words)?;
    }
    Ok(hits.count() as i64)
}

fn compare(request: &Request, got: &Described, want: &Described) -> Result<i64> {
    let Some(failure) = Closeness::default().failure(&got.tensor()?, &want.tensor()?)? else {
        return Ok(0);
    };
    say(format!(
        "{}:{}: {} is not close to {}{failure}",
        request.file, request.line, got.name, want.name
    ));
    Ok(1)
}
