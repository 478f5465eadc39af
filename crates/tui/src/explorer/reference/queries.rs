//! Comparing with the reference.

use std::path::PathBuf;

use tensor_tui_core::internal::compare::{
    Cause, Comparison, Effort, Explanation, Judge, explain, rearrangement,
};
use tensor_tui_core::{Error, Result, Tensor, Tolerance};
use tensor_tui_formats::OpenError;

use crate::diff::{
    self, Links, Outcome, Side, Verdict, align, judge_all, judge_with, rank, role_of,
};
use crate::explorer::document::contents::{Item, Reference};
use crate::explorer::document::measurement::Measurement;
use crate::explorer::query::{Lane, Query, Reporter, Shared, Subject, proceed};
use crate::lens::Lens;

/// How each tensor compares, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdicts {
    pub items: Shared<Vec<Item>>,
    pub lens: Lens,
    pub tolerance: Option<Tolerance>,
    pub is_run: bool,
    /// At a stop, the judge as the earlier stops left it.
    pub judge: Option<Judge>,
    pub selected: SelectedMeasurement,
}

/// The selected item's position and measurement. It saves a pass and changes no verdict, so it takes
/// no part in equality.
#[derive(Debug, Clone)]
pub struct SelectedMeasurement(pub Option<(usize, Shared<Measurement>)>);

impl PartialEq for SelectedMeasurement {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// For the tensors so far.
pub struct Judged {
    pub outcomes: Vec<Outcome>,
    pub verdicts: Vec<Verdict>,
    /// The first that diverges. With no order it is the worst, once all are known.
    pub culprit: Option<usize>,
}

impl Judged {
    /// The place to look at first in the tensor at this position.
    pub fn worst_index(&self, position: usize) -> Option<Vec<usize>> {
        self.outcomes[position].as_ref().ok()?.worst_index().cloned()
    }
}

impl Verdicts {
    fn judge(&self, outcomes: &[Outcome]) -> Judged {
        let role = |item: &Item| {
            role_of(&item.entry, item.counterpart.as_ref().map(|paired| &paired.entry))
        };
        let pairs = self.items.iter().filter(|item| item.counterpart.is_some()).count();
        let roles = self.items.iter().map(role);
        let verdicts = match self.judge.clone() {
            Some(mut judge) => judge_with(&mut judge, outcomes, roles),
            None => judge_all(outcomes, roles, pairs, self.is_run),
        };
        let mut divergent = (0..outcomes.len()).filter(|position| verdicts[*position].diverges());
        let culprit = if self.is_run || self.judge.is_some() {
            divergent.next()
        } else if outcomes.len() == self.items.len() {
            // Of several that are as wrong, the first.
            divergent.rev().max_by_key(|position| rank(&outcomes[*position], true))
        } else {
            None
        };
        Judged { outcomes: outcomes.into(), verdicts, culprit }
    }
}

impl Query for Verdicts {
    type Answer = Judged;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Judged> {
        let mut outcomes = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            let progress = |_| proceed(reporter.is_wanted());
            let measured = match &self.selected.0 {
                Some((selected, measurement)) if *selected == position => {
                    measurement.get(progress).map_err(Into::into)
                }
                _ => {
                    diff::pair(&item.entry, item.counterpart.as_deref(), &self.lens, self.tolerance)
                        .and_then(|pair| Ok(pair.measure(progress)?))
                }
            };
            outcomes.push(measured.map(|(comparison, _)| comparison));
            if !reporter.is_wanted() || reporter.partial(|| self.judge(&outcomes)).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(self.judge(&outcomes))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Explain {
    pub measurement: Shared<Measurement>,
    pub earlier: Shared<Vec<(String, Tensor<'static>)>>,
}

impl Query for Explain {
    type Answer = (Comparison, Explanation);

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.measurement.pair.got().len().saturating_mul(4))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer> {
        let (comparison, marks) = self.measurement.get(|_| proceed(reporter.is_wanted()))?;
        explain(&self.measurement.pair, &comparison, &marks, Effort::Thorough(&self.earlier))
            .map(|explanation| (comparison, explanation))
    }
}

/// Of a result and a reference whose shapes differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Rearrangement(pub [Subject; 2]);

impl Query for Rearrangement {
    type Answer = Option<Cause>;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        Ok(rearrangement(&self.0[0], &self.0[1]))
    }
}

/// Of the results, the reference, and the links that their names give.
#[derive(Debug, Clone, PartialEq)]
pub struct Align(pub Shared<(Side<'static>, Side<'static>, Links)>);

impl Query for Align {
    type Answer = Links;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Links> {
        let (results, reference, named) = &*self.0;
        let mut links = named.clone();
        align(results, reference, &mut links, &|| reporter.is_wanted()).map(|()| links)
    }
}

/// Each request opens the path afresh.
#[derive(Debug, Clone, PartialEq)]
pub struct OpenReference(pub Shared<PathBuf>);

impl Query for OpenReference {
    type Answer = Result<Reference, OpenError>;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        Ok(Reference::open(&self.0))
    }
}
