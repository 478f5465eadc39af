use std::io;
use std::path::PathBuf;

use crate::condition::Test;
use crate::dump::{dump_next, dump_visit};
use crate::protocol::{Against, Hit};
use crate::site::{Named, Visit};
use crate::{Check, Result, Tensor};

/// A stop that is happening: what there is to look at, and why.
pub struct Pause<'a> {
    pub visit: &'a Visit,
    pub tensors: Vec<Given<'a>>,
    pub hit: Option<Hit>,
    pub against: Option<Against>,
    /// How the tensors diverge from that reference.
    pub divergence: Option<String>,
}

/// One of the tensors that the macro was given.
pub struct Given<'a> {
    pub name: &'a str,
    pub tensor: Result<Tensor<'a>>,
    /// Where the closure that caused the stop holds.
    pub mask: Option<Tensor<'a>>,
}

impl<'a> Pause<'a> {
    pub fn new(
        visit: &'a Visit,
        tensors: &'a [Named<'a>],
        test: Option<&'a Test<'a>>,
        hit: Option<Hit>,
    ) -> Self {
        let closure = match test {
            Some(Test::Closure(closure)) if hit.as_ref().is_some_and(|hit| hit.check.is_none()) => {
                Some(closure)
            }
            _ => None,
        };
        let given = |(place, (name, inspector)): (usize, &'a Named<'a>)| {
            let tensor = inspector.tensor();
            let mask = closure
                .zip(tensor.as_ref().ok())
                .and_then(|(closure, t)| closure.mask(place, t).ok());
            Given { name: name.trim_start_matches('&').trim_start(), tensor, mask }
        };
        Self {
            visit,
            tensors: tensors.iter().enumerate().map(given).collect(),
            hit,
            against: None,
            divergence: None,
        }
    }

    /// The check whose hits are of interest, unless a closure's are.
    pub fn check(&self) -> Check {
        self.hit.as_ref().and_then(|hit| hit.check.clone()).unwrap_or_default()
    }

    /// Dumps one of the tensors under `tag`, or with no tag as this visit of this stop.
    pub fn dump(&self, place: usize, tag: &str) -> io::Result<PathBuf> {
        let given = &self.tensors[place];
        let visit = self.visit;
        let name = (self.tensors.len() > 1).then_some(given.name);
        let tensor = given.tensor.clone()?;
        if tag.is_empty() {
            dump_visit(&visit.tag, name, visit.number, &tensor)
        } else {
            dump_next(tag, &tensor)
        }
    }

    /// One line: where the stop is, what it holds, and its first hit or its divergence.
    pub fn summary(&self) -> String {
        let Visit { site, tag, number, .. } = self.visit;
        let tensors = self.tensors.iter().map(|given| match &given.tensor {
            Ok(tensor) => format!("{} {} {:?}", given.name, tensor.dtype(), tensor.shape()),
            Err(error) => format!("{} ({error})", given.name),
        });
        let tensors = tensors.collect::<Vec<_>>().join(", ");
        let mut line = format!("{tag:?} visit {number} at {}:{}: {tensors}", site.file, site.line);
        if let Some(Hit { tensor, index, count, check }) = &self.hit {
            let given = &self.tensors[*tensor];
            let value = given.tensor.clone().and_then(|tensor| tensor.get(index));
            let value = value.map_or_else(|error| error.to_string(), |value| value.to_string());
            let test = check.as_ref().map_or("the closure".into(), Check::to_string);
            let hits = if *count == 1 { "hit" } else { "hits" };
            line += &format!("; {count} {hits} of {test}, first {}{index:?} = {value}", given.name);
        }
        if let Some(divergence) = &self.divergence {
            line += &format!("; {divergence}");
        }
        line.replace('\n', " ")
    }
}
