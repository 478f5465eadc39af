//! The largest values of one row, by sign, and their probabilities.

use tensor_tui_core::internal::compare::floats;
use tensor_tui_core::{Error, Result, Scalar, Slice, SliceItem};

use crate::explorer::query::{Lane, Query, Reporter, Subject};

const READ_AT_ONCE: usize = 1 << 16;
/// How far from 1 the sum of probabilities may be. bfloat16 rounds each by up to 0.4%.
const SUM_TOLERANCE: f64 = 0.01;

#[derive(Debug, Clone, PartialEq)]
pub struct RankRow {
    pub subject: Subject,
    /// The index of the row's first element.
    pub first: Vec<usize>,
    pub along: usize,
    pub count: usize,
}

pub struct Ranked {
    /// The largest first, and the earliest among equals.
    pub entries: Vec<RankedEntry>,
    pub nan: usize,
    pub holds_probabilities: bool,
}

pub struct RankedEntry {
    pub index: Vec<usize>,
    pub value: Scalar,
    pub probability: Option<f64>,
}

impl RankRow {
    pub fn slice(&self) -> Slice {
        let item = |(axis, at): (usize, &usize)| {
            if axis == self.along { (..).into() } else { SliceItem::from(*at) }
        };
        self.first.iter().enumerate().map(item).collect()
    }
}

impl Query for RankRow {
    type Answer = Ranked;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.subject.shape()[self.along])
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Ranked> {
        let row = self.subject.slice(&self.slice())?;
        let mut kept: Vec<(f64, usize)> = Vec::new();
        let mut totals = Totals::default();
        for start in (0..row.len()).step_by(READ_AT_ONCE) {
            if !reporter.is_wanted() {
                return Err(Error::Cancelled);
            }
            let positions = start..row.len().min(start + READ_AT_ONCE);
            let elements = row.read(positions.clone())?;
            let is_present =
                |at: usize| !elements.bytes(at - start).is_some_and(|bytes| row.is_missing(bytes));
            let cutoff = kept.get(self.count - 1).map(|last| last.0);
            for (value, at) in floats(&row, positions.clone())?.into_iter().zip(positions) {
                if is_present(at) {
                    totals.add(value);
                    if !value.is_nan() && cutoff.is_none_or(|cutoff| value > cutoff) {
                        kept.push((value, at));
                    }
                }
            }
            let by_rank =
                |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            if kept.len() > self.count {
                kept.select_nth_unstable_by(self.count, by_rank);
                kept.truncate(self.count);
            }
            kept.sort_by(by_rank);
        }
        let holds_probabilities = row.dtype().is_float() && totals.are_probabilities();
        let entry = |(value, at): (f64, usize)| {
            let mut index = self.first.clone();
            index[self.along] = at;
            let probability = if holds_probabilities { Some(value) } else { totals.softmax(value) };
            Ok(RankedEntry { index, value: row.get(&[at])?, probability })
        };
        Ok(Ranked {
            entries: kept.into_iter().map(entry).collect::<Result<_>>()?,
            nan: totals.nan,
            holds_probabilities,
        })
    }
}

#[derive(Default)]
struct Totals {
    nan: usize,
    has_negative: bool,
    sum: f64,
    /// The largest value so far, and the sum of `exp(value - largest)`.
    powers: Option<(f64, f64)>,
}

impl Totals {
    fn add(&mut self, value: f64) {
        self.nan += usize::from(value.is_nan());
        self.has_negative |= value < 0.0;
        self.sum += value;
        if value > f64::NEG_INFINITY {
            self.powers = Some(match self.powers {
                None => (value, 1.0),
                Some((largest, sum)) if value > largest => {
                    (value, sum * (largest - value).exp() + 1.0)
                }
                Some((largest, sum)) => (largest, sum + (value - largest).exp()),
            });
        }
    }

    fn are_probabilities(&self) -> bool {
        !self.has_negative && (self.sum - 1.0).abs() <= SUM_TOLERANCE
    }

    fn softmax(&self, value: f64) -> Option<f64> {
        let (largest, sum) = self.powers?;
        (self.nan == 0 && largest.is_finite()).then(|| (value - largest).exp() / sum)
    }
}
