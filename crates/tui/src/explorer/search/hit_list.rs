//! What is known so far of the selected tensor's hits, also while they are still being counted.

use std::ops::Range;

use tensor_tui_core::{Hits, Pattern, Scalar};

use super::Search;
use super::queries::{Describe, HitNumber, HitPage, HitProfile, HitScan, Ranking};
use crate::explorer::document::Document;
use crate::explorer::document::measurement::Measurement;
use crate::explorer::plane::Window;
use crate::explorer::query::{Answers, Shared, Status, Subject, Wanted};
use crate::explorer::reference::findings::Findings;
use crate::text::{counted, grouped, percent, wrapped};

/// Fewer hits are as well described by the list.
const FEWEST_IN_A_PATTERN: usize = 3;
const MOST_PATTERN_LINES: usize = 4;

/// What makes an element of the selected tensor a hit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HitSource {
    Check,
    /// A `break_if!` closure flagged it.
    Closure,
    /// It differs from the reference.
    Mismatch,
}

#[derive(Clone, Copy)]
pub struct HitList<'a> {
    pub search: &'a Search,
    pub document: &'a Document,
    pub findings: Findings<'a>,
    pub cursor: &'a [usize],
    pub answers: &'a Answers,
}

impl<'a> HitList<'a> {
    /// `rows` is the height of the list.
    pub fn want(&self, rows: u16, wanted: &mut Wanted) {
        wanted.add(self.ranking_query());
        wanted.add(self.scan());
        wanted.add(self.number_query());
        wanted.add(self.listed(rows).filter_map(|number| self.page_query(number)));
        wanted.add(self.describe_query());
    }

    pub fn source(&self) -> HitSource {
        match self.flags() {
            None => HitSource::Check,
            Some(_) if self.document.compared().is_some() => HitSource::Mismatch,
            Some(_) => HitSource::Closure,
        }
    }

    /// Truth values that say where the hits are, if the check does not.
    pub fn flags(&self) -> Option<&'a Subject> {
        if self.search.uses_check { None } else { self.document.sides()?.flags.as_ref() }
    }

    /// What the hits are hits of.
    pub fn name(&self) -> String {
        match self.source() {
            _ if self.scan().is_none() => self.search.check.to_string(),
            HitSource::Check => self.search.check.to_string(),
            HitSource::Closure => "closure".into(),
            HitSource::Mismatch if self.is_ranked() => "worst first".into(),
            HitSource::Mismatch => "mismatch".into(),
        }
    }

    /// The query that counts the hits. `None` if there are no numbers to check.
    pub fn scan(&self) -> Option<HitScan> {
        let measurement = self.document.compared().map(|compared| &compared.measurement);
        let is_worth_sharing = |measurement: &&Shared<Measurement>| {
            self.source() == HitSource::Mismatch && measurement.pair.got().is_remote()
        };
        Some(HitScan {
            marks_from: measurement.filter(is_worth_sharing).cloned(),
            subject: self.document.numbers()?.clone(),
            check: self.search.check.clone(),
            flags: self.flags().cloned(),
        })
    }

    pub fn counts(&self) -> Status<'a, Shared<Hits<'static>>> {
        self.answers.get_if(self.scan())
    }

    pub fn has_any_so_far(&self) -> bool {
        self.counts().so_far().is_some_and(|hits| hits.count() > 0)
    }

    /// Whether the whole tensor has been read, and has no hit.
    pub fn is_known_empty(&self) -> bool {
        self.counts().done().is_some_and(|hits| hits.count() == 0)
    }

    /// How many hits have a number so far. Of the worst, only so many are ranked.
    pub fn numbered(&self) -> usize {
        match self.ranking() {
            Some(ranking) => ranking.len(),
            None => self.counts().so_far().map_or(0, |hits| hits.count()),
        }
    }

    /// A hit's index and value.
    pub fn hit(&self, number: usize) -> Option<&'a (Vec<usize>, Scalar)> {
        if self.is_ranked() {
            return self.ranking()?.get(number);
        }
        let page = self.page_query(number)?;
        self.answers.get(&page).done()?.get(number - page.numbers.start)
    }

    pub fn page_query(&self, number: usize) -> Option<HitPage> {
        HitPage::holding(&self.scan()?, self.counts().so_far()?, number)
    }

    /// `Ok` with the number of the hit under the cursor, or `Err` with that of the next hit.
    pub fn at_cursor(&self) -> Option<Result<usize, usize>> {
        if self.is_ranked() {
            let number = self.ranking()?.iter().position(|(index, _)| index == self.cursor);
            return Some(number.ok_or(0));
        }
        self.answers.get(&self.number_query()?).done().copied()
    }

    /// Whether the scan has passed the cursor, and only the number of its hit is yet to come.
    pub fn is_looking_up_cursor(&self) -> bool {
        self.number_query().is_some() && self.at_cursor().is_none()
    }

    fn number_query(&self) -> Option<HitNumber> {
        HitNumber::at(&self.scan()?, self.counts().so_far()?, self.cursor)
    }

    /// The numbers of the hits in view, in a list of this height.
    pub fn listed(&self, rows: u16) -> Range<usize> {
        let first = self.search.first_listed;
        first..self.numbered().min(first + usize::from(rows))
    }

    /// The first hit to list, so that the cursor's is in view with the least scrolling.
    pub fn first_to_list(&self, rows: u16) -> usize {
        let rows = usize::from(rows);
        match self.at_cursor() {
            Some(Ok(number) | Err(number)) if rows > 0 => {
                let first =
                    self.search.first_listed.clamp((number + 1).saturating_sub(rows), number);
                first.min(self.numbered().saturating_sub(rows))
            }
            _ => self.search.first_listed,
        }
    }

    /// Whether the hits are numbered from the worst mismatch down.
    pub fn is_ranked(&self) -> bool {
        self.search.lists_worst_first && self.source() == HitSource::Mismatch
    }

    fn ranking(&self) -> Option<&'a [(Vec<usize>, Scalar)]> {
        self.answers.get(&self.ranking_query()?).done().map(Vec::as_slice)
    }

    fn ranking_query(&self) -> Option<Ranking> {
        if !self.is_ranked() {
            return None;
        }
        let compared = self.document.compared()?;
        Some(Ranking {
            severity: compared.severity.clone(),
            difference: compared.difference.clone(),
            count: self.counts().done()?.count(),
        })
    }

    /// How the search stands. It says "no hits" only once everything has been read.
    pub fn summary(&self) -> String {
        let Some(scan) = self.scan() else { return String::new() };
        let total = |count| match self.at_cursor() {
            Some(Ok(number)) => format!("hit {} of {}", grouped(number + 1), grouped(count)),
            _ => counted(count, "hit"),
        };
        match self.counts() {
            Status::Pending => match self.answers.share_computed() {
                Some(share) => format!("computing {:.0}%", (100.0 * share).floor()),
                None => "scanning…".into(),
            },
            Status::Failed(error) => format!("the scan failed: {error}"),
            Status::Done(hits) if hits.count() == 0 => "no hits".into(),
            Status::Done(hits) => total(hits.count()),
            Status::Partial(hits) => {
                let share = percent(hits.scanned(), scan.subject.len());
                match hits.count() {
                    0 => format!("scanning {share}"),
                    count => format!("{} so far, scanning {share}", total(count)),
                }
            }
        }
    }

    /// Where the hits lie, in words, wrapped for a panel of this width.
    pub fn pattern_lines(&self, panel_width: u16) -> Vec<String> {
        let Some(pattern) = self.pattern() else { return Vec::new() };
        let room = usize::from(panel_width.saturating_sub(4));
        wrapped(&pattern.to_string(), room, MOST_PATTERN_LINES)
    }

    fn pattern(&self) -> Option<&'a Pattern> {
        let pattern = match self.source() {
            HitSource::Mismatch => &self.findings.comparison().done()?.1.pattern,
            HitSource::Check | HitSource::Closure => {
                self.answers.get(&self.describe_query()?).done()?
            }
        };
        let count = self.counts().done()?.count();
        match pattern.as_ref()? {
            // A slice for each hit would only repeat the list.
            Pattern::Slices { slices, .. } if slices.len() == count => None,
            pattern => Some(pattern),
        }
    }

    fn describe_query(&self) -> Option<Describe> {
        let hits = self.counts().done()?;
        // The comparison describes its own mismatches.
        let is_needed = hits.count() >= FEWEST_IN_A_PATTERN && self.source() != HitSource::Mismatch;
        is_needed.then(|| Describe(hits.clone()))
    }

    /// Asks which indices of a window hold hits, in at most `slots(axis)` blocks along each axis.
    pub fn profile_query(
        &self,
        window: Window,
        slots: impl Fn(usize) -> usize,
    ) -> Option<HitProfile> {
        if self.counts().done()?.count() == 0 {
            return None;
        }
        let block_along = |axis: usize| window[axis].len().div_ceil(slots(axis).max(1));
        let block = (0..window.len()).map(block_along).collect();
        Some(HitProfile { scan: self.scan()?, window, block })
    }
}
