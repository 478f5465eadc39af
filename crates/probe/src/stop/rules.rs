use std::collections::{BTreeMap, BTreeSet};

use crate::Check;
use crate::protocol::{Against, Resume};

/// What the user has asked of later stops.
#[derive(Default)]
pub struct Rules {
    tags: BTreeMap<String, Tag>,
    goal: Option<Goal>,
    /// From the environment. It holds whenever there is no goal.
    standing: Option<Against>,
    is_begun: bool,
    complaints: BTreeSet<String>,
}

#[derive(Default)]
struct Tag {
    visits: u64,
    skipped: bool,
}

/// Until it is met, plain stops are passed. A conditional stop that hits ends the run early.
enum Goal {
    Visit { tag: String, visit: u64 },
    Hit(Check),
    Divergence(Against),
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Pass,
    /// Subject to the stop's own condition, if it has one.
    Stop,
    /// If this check or the stop's own condition hits.
    StopOnHit(Check),
    /// If a tensor diverges from the reference, or the stop's own condition hits.
    StopOnDivergence,
}

impl Rules {
    /// Only the first call counts.
    pub fn begin(&mut self, against: Option<&Against>) {
        if !std::mem::replace(&mut self.is_begun, true) {
            self.standing = against.cloned();
        }
    }

    /// The reference that decides about the next stop.
    pub fn against(&mut self) -> Option<&mut Against> {
        match &mut self.goal {
            Some(Goal::Divergence(against)) => Some(against),
            Some(Goal::Visit { .. } | Goal::Hit(_)) => None,
            None => self.standing.as_mut(),
        }
    }

    /// For when the reference cannot be judged against. Stops then happen as they do without one.
    pub fn forget_reference(&mut self) {
        if self.goal.take().is_none() {
            self.standing = None;
        }
    }

    /// The last visit's number, counting from 1. `None` if the tag is skipped.
    pub fn count_visits(&mut self, tag: &str, count: u64) -> Option<u64> {
        let tag = match self.tags.get_mut(tag) {
            Some(known) => known,
            None => self.tags.entry(tag.into()).or_default(),
        };
        tag.visits += count;
        (!tag.skipped).then_some(tag.visits)
    }

    pub fn is_skipped(&self, tag: &str) -> bool {
        self.tags.get(tag).is_some_and(|tag| tag.skipped)
    }

    #[cfg(all(unix, feature = "helper"))]
    pub fn has_visits(&self) -> bool {
        !self.tags.is_empty()
    }

    /// Whether some verdict may be more than the stop's own condition.
    #[cfg(all(unix, feature = "helper"))]
    pub fn looks_at_every_visit(&self) -> bool {
        match self.goal {
            Some(Goal::Hit(_) | Goal::Divergence(_)) => true,
            Some(Goal::Visit { .. }) => false,
            None => self.standing.is_some(),
        }
    }

    pub fn verdict(&self, tag: &str, visit: u64, is_conditional: bool) -> Verdict {
        let stops = match &self.goal {
            _ if self.is_skipped(tag) => false,
            Some(Goal::Hit(check)) => return Verdict::StopOnHit(check.clone()),
            Some(Goal::Visit { tag: wanted, visit: first }) if wanted == tag => visit >= *first,
            Some(Goal::Visit { .. }) => is_conditional,
            Some(Goal::Divergence(_)) => return Verdict::StopOnDivergence,
            None if self.standing.is_some() => return Verdict::StopOnDivergence,
            None => true,
        };
        if stops { Verdict::Stop } else { Verdict::Pass }
    }

    pub fn resume(&mut self, tag: &str, how: Resume) {
        self.tags.entry(tag.into()).or_default().skipped = how == Resume::SkipTag;
        self.goal = match how {
            Resume::ToVisit { visit } => Some(Goal::Visit { tag: tag.into(), visit }),
            Resume::UntilHit { check } => Some(Goal::Hit(check)),
            Resume::UntilDivergence { against } => Some(Goal::Divergence(against)),
            _ => None,
        };
    }

    pub fn is_first_complaint(&mut self, complaint: &str) -> bool {
        self.complaints.insert(complaint.into())
    }
}

/// Whether resuming in this way passes every later stop of one kind.
pub fn skips_all(how: &Resume, is_conditional: bool) -> bool {
    let of_that_kind = if is_conditional { Resume::SkipConditional } else { Resume::SkipPlain };
    *how == Resume::SkipAll || *how == of_that_kind
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_way_to_resume_decides_the_later_stops() {
        for case in tensor_tui_test_helpers::vectors("resuming") {
            let how: Resume = serde_json::from_value(case["how"].clone()).unwrap();
            let mut rules = Rules::default();
            rules.resume("here", how.clone());
            for later in case["later"].as_array().unwrap() {
                let is_conditional = later["conditional"].as_bool().unwrap();
                let tag = later["tag"].as_str().unwrap();
                let decided =
                    match rules.verdict(tag, later["visit"].as_u64().unwrap(), is_conditional) {
                        _ if skips_all(&how, is_conditional) => json!("pass"),
                        Verdict::Pass => json!("pass"),
                        Verdict::Stop => json!("stop"),
                        Verdict::StopOnHit(check) => json!({ "on": check }),
                        Verdict::StopOnDivergence => json!("judge"),
                    };
                assert_eq!(decided, later["then"], "{how:?}: {later}");
            }
        }
    }
}
