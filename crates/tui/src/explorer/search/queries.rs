use std::ops::Range;

use tensor_tui_core::internal::{Measure, ravel, unravel};
use tensor_tui_core::{Check, Hits, Pattern, Result, Scalar, Tensor};

use crate::explorer::document::measurement::Measurement;
use crate::explorer::plane::{Window, volume};
use crate::explorer::query::{Lane, Query, Reporter, Shared, Subject, proceed};

const HITS_PER_PAGE: usize = 16;
const MOST_RANKED: usize = 1000;

/// Counts the hits of a check.
#[derive(Debug, Clone, PartialEq)]
pub struct HitScan {
    pub subject: Subject,
    pub check: Check,
    /// If there are any, the hits are where they are true.
    pub flags: Option<Subject>,
    /// Its marks are counted in place of `flags`, which would fetch a program's tensor once more.
    pub marks_from: Option<Shared<Measurement>>,
}

impl HitScan {
    /// The tensor that is scanned, and the check that it is scanned with.
    pub fn tested(&self) -> (&Subject, Check) {
        self.flags
            .as_ref()
            .map_or((&self.subject, self.check.clone()), |flags| (flags, Check::Positive))
    }
}

impl Query for HitScan {
    type Answer = Shared<Hits<'static>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.subject.len())
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let (tested, check) = self.tested();
        let tested = match &self.marks_from {
            Some(measurement) => measurement.get(|_| proceed(reporter.is_wanted()))?.1,
            None => Tensor::clone(tested),
        };
        let report = |hits: &Hits<'static>| reporter.partial(|| Shared::new(hits.clone()));
        tested.check_in_steps(&check, report).map(Shared::new)
    }
}

/// A scan and its counts so far. A scan only appends, so what was asked of earlier counts holds
/// for later ones, and they take no part in equality.
#[derive(Debug, Clone)]
struct Progress(HitScan, Shared<Hits<'static>>);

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
    pub fn at(scan: &HitScan, hits: &Shared<Hits<'static>>, index: &[usize]) -> Option<Self> {
        let progress = Progress(scan.clone(), hits.clone());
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
    pub fn holding(scan: &HitScan, hits: &Shared<Hits<'static>>, number: usize) -> Option<Self> {
        let start = number / HITS_PER_PAGE * HITS_PER_PAGE;
        let numbers = start..hits.count().min(start + HITS_PER_PAGE);
        let progress = Progress(scan.clone(), hits.clone());
        numbers.contains(&number).then_some(Self { progress, numbers })
    }
}

impl Query for HitPage {
    type Answer = Vec<(Vec<usize>, Scalar)>;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        let Progress(scan, hits) = &self.progress;
        let indices = hits.range(self.numbers.clone())?;
        let run = |index: &Vec<usize>| {
            let position = ravel(index, scan.subject.shape());
            position..position + 1
        };
        let values = scan.subject.read_runs(indices.iter().map(run).collect())?;
        Ok(indices.into_iter().zip(values.iter()).collect())
    }
}

/// The shape that all the hits of a finished scan form.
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

/// The places and differences of the worst mismatches, worst first.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranking {
    pub severity: Subject,
    pub difference: Subject,
    pub count: usize,
}

impl Query for Ranking {
    type Answer = Vec<(Vec<usize>, Scalar)>;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let worst = self
            .severity
            .largest(self.count.min(MOST_RANKED), |_| proceed(reporter.is_wanted()))?;
        worst
            .into_iter()
            .take_while(|_| reporter.is_wanted())
            .map(|index| self.difference.get(&index).map(|gap| (index, gap)))
            .collect()
    }
}

/// Which indices of each axis hold hits, coarsely.
#[derive(Debug, Clone, PartialEq)]
pub struct HitProfile {
    pub scan: HitScan,
    pub window: Window,
    /// How many indices of each axis count as one.
    pub block: Vec<usize>,
}

impl Query for HitProfile {
    type Answer = Vec<Vec<bool>>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(volume(&self.window))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let Self { scan, window, block } = self;
        let (tested, check) = scan.tested();
        let tested = tested.slice(&window.iter().cloned().collect())?;
        let bins =
            tested.reduce(block, Measure::Largest, &check, |_| proceed(reporter.is_wanted()))?;
        let mut hits: Vec<_> = bins.shape().iter().map(|len| vec![false; *len]).collect();
        for (position, _) in bins.bins().enumerate().filter(|(_, bin)| bin.has_hit()) {
            for (along, at) in hits.iter_mut().zip(unravel(position, bins.shape())) {
                along[at] = true;
            }
        }
        Ok(hits)
    }
}
