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
    /// Whether it is all the scores of one prediction, so that its softmax means something.
    pub is_whole_prediction: bool,
}

pub struct Ranked {
    /// The largest first, and the earliest among equals.
    pub entries: Vec<RankedEntry>,
    pub nan: usize,
    pub reading: Reading,
}

/// What the row's values are taken for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    Probabilities,
    Logits,
    /// They lie from 0 to 1 and have another sum, as some of a row's probabilities do.
    Shares,
    /// A part of a row, or a line across rows.
    Part,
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
        let reading = match (totals.has_other_than_shares, self.is_whole_prediction) {
            (false, _) if (totals.sum - 1.0).abs() <= SUM_TOLERANCE => Reading::Probabilities,
            (false, _) => Reading::Shares,
            (true, true) => Reading::Logits,
            (true, false) => Reading::Part,
        };
        let entry = |(value, at): (f64, usize)| {
            let mut index = self.first.clone();
            index[self.along] = at;
            let probability = match reading {
                Reading::Probabilities => Some(value),
                Reading::Logits => totals.softmax(value),
                Reading::Shares | Reading::Part => None,
            };
            Ok(RankedEntry { index, value: row.get(&[at])?, probability })
        };
        Ok(Ranked {
            entries: kept.into_iter().map(entry).collect::<Result<_>>()?,
            nan: totals.nan,
            reading,
        })
    }
}

#[derive(Default)]
struct Totals {
    nan: usize,
    has_other_than_shares: bool,
    sum: f64,
    /// The largest value so far, and the sum of `exp(value - largest)`.
    powers: Option<(f64, f64)>,
}

impl Totals {
    fn add(&mut self, value: f64) {
        self.nan += usize::from(value.is_nan());
        self.has_other_than_shares |= !(0.0..=1.0).contains(&value);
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

    fn softmax(&self, value: f64) -> Option<f64> {
        let (largest, sum) = self.powers?;
        (self.nan == 0 && largest.is_finite()).then(|| (value - largest).exp() / sum)
    }
}
