use std::sync::{Arc, OnceLock};

use super::Check;
use crate::expression::Program;
use crate::simple_check::SimpleMatcher;
use crate::{DType, Error, Result, Tensor};

/// A [`Check`] compiled for one tensor. It takes that tensor's elements as native bytes.
#[derive(Debug)]
pub struct Matcher {
    dtype: DType,
    test: Test,
    /// What this matches is no hit.
    missing: Option<Arc<SimpleMatcher>>,
    /// Integer arithmetic can fail in the midst of a scan.
    failure: OnceLock<Error>,
}

#[derive(Debug)]
enum Test {
    Simple(SimpleMatcher),
    Computed(Program),
}

impl Matcher {
    /// Fails if the check does not suit the dtype.
    pub fn new(check: &Check, tensor: &Tensor<'_>) -> Result<Self> {
        tensor.require_numeric()?;
        let dtype = tensor.dtype();
        let test = match (check.simple(), check) {
            (Some(simple), _) => Test::Simple(SimpleMatcher::new(&simple, dtype)?),
            (None, Check::Expression(expression)) => {
                Test::Computed(expression.as_check(dtype).map_err(Error::Mistake)?)
            }
            (None, _) => unreachable!("every named check is simple"),
        };
        Ok(Self { dtype, test, missing: tensor.missing().cloned(), failure: OnceLock::new() })
    }

    pub(crate) fn word_ranges(&self) -> Option<(u64, &[(u64, u64)])> {
        if let Test::Simple(simple) = &self.test { simple.word_ranges() } else { None }
    }

    pub(crate) fn needs_nan_or_inf(&self) -> bool {
        matches!(&self.test, Test::Simple(simple) if simple.needs_nan_or_inf())
    }

    /// Whether one element is a hit.
    pub fn matches_bytes(&self, bytes: &[u8]) -> bool {
        match &self.test {
            Test::Simple(simple) if self.missing.is_none() => simple.matches_bytes(bytes),
            _ => self.count(bytes) == 1,
        }
    }

    pub(crate) fn count(&self, bytes: &[u8]) -> usize {
        let present = self.missing.as_ref().map_or(bytes.into(), |missing| missing.others(bytes));
        match &self.test {
            Test::Simple(simple) => simple.count(&present),
            Test::Computed(program) => {
                program.count_true(&present, self.dtype).unwrap_or_else(|error| {
                    self.failure.get_or_init(|| error);
                    0
                })
            }
        }
    }

    /// Fails if any count so far could not be computed. A scan calls it before it reports.
    pub(crate) fn confirm(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}
