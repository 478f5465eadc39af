use std::ops::Range;

use tensor_tui_core::{Check, Hits, Pattern, Result, Scalar};

use super::{Lane, Query, Reporter, Shared, Subject};

const HITS_PER_PAGE: usize = 16;

/// Counts the hits of a check.
#[derive(Debug, Clone, PartialEq)]
pub struct Search {
    pub subject: Subject,
    pub check: Check,
    /// If there is one, the hits are where it is true.
    pub mask: Option<Subject>,
}

impl Search {
    /// The tensor that is scanned, and the check that it is scanned with.
    pub fn tested(&self) -> (&Subject, Check) {
        self.mask
            .as_ref()
            .map_or((&self.subject, self.check.clone()), |mask| (mask, Check::Positive))
    }
}

impl Query for Search {
    type Answer = Shared<Hits<'static>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.subject.len())
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let report = |hits: &Hits<'static>| reporter.partial(|| Shared::new(hits.clone()));
        let (tested, check) = self.tested();
        tested.check_in_steps(&check, report).map(Shared::new)
    }
}

/// A search and its counts so far. A scan only appends, so what was asked of earlier counts holds
/// for later ones, and they take no part in equality.
#[derive(Debug, Clone)]
struct Progress(Search, Shared<Hits<'static>>);

impl PartialEq for Progress {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// The number of the hit at an index, or else of the next one.
#[derive(Debug, Clone, PartialEq)]
pub struct HitNumber {
    progress: Progress,
    index: Vec<usize>,
}

impl HitNumber {
    /// `None` until the scan has reached `index`.
    pub fn at(search: &Search, hits: &Shared<Hits<'static>>, index: &[usize]) -> Option<Self> {
        let progress = Progress(search.clone(), hits.clone());
        hits.covers(index).then(|| Self { progress, index: index.to_vec() })
    }
}

impl Query for HitNumber {
    type Answer = Result<usize, usize>;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        self.progress.1.number_of(&self.index)
    }
}

/// The places and values of a few consecutive hits.
#[derive(Debug, Clone, PartialEq)]
pub struct HitPage {
    progress: Progress,
    pub numbers: Range<usize>,
}

impl HitPage {
    pub fn holding(search: &Search, hits: &Shared<Hits<'static>>, number: usize) -> Option<Self> {
        let start = number / HITS_PER_PAGE * HITS_PER_PAGE;
        let numbers = start..hits.count().min(start + HITS_PER_PAGE);
        let progress = Progress(search.clone(), hits.clone());
        numbers.contains(&number).then_some(Self { progress, numbers })
    }
}

impl Query for HitPage {
    type Answer = Vec<(Vec<usize>, Scalar)>;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        let Progress(search, hits) = &self.progress;
        let indices = hits.range(self.numbers.clone())?;
        let run = |index: &Vec<usize>| {
            let position =
                index.iter().zip(search.subject.shape()).fold(0, |at, (i, len)| at * len + i);
            position..position + 1
        };
        let values = search.subject.read_runs(indices.iter().map(run).collect())?;
        Ok(indices.into_iter().zip(values.iter()).collect())
    }
}

/// The shape that all the hits of a finished search form.
#[derive(Debug, Clone, PartialEq)]
pub struct Describe(pub Shared<Hits<'static>>);

impl Query for Describe {
    type Answer = Option<Pattern>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.scanned())
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        self.0.pattern()
    }
}
