use super::Check;
use super::predicate::Predicate;
use super::words::WordRanges;
use crate::value::decode_scalar;
use crate::{DType, Error, Result, Scalar};

/// A [`Check`] compiled for one dtype.
#[derive(Debug, Clone)]
pub struct Matcher {
    predicate: Predicate,
    plan: Plan,
}

#[derive(Debug, Clone)]
enum Plan {
    Words(WordRanges),
    /// Complex values are decoded only where one of their parts lies in these ranges.
    Screened(WordRanges),
    Decode,
}

impl Matcher {
    /// Fails if the dtype is not numeric.
    pub fn new(check: &Check, dtype: DType) -> Result<Self> {
        if !dtype.is_numeric() {
            return Err(Error::NotNumeric(dtype));
        }
        let predicate = Predicate::new(check, dtype);
        let plan = match dtype.complex_part() {
            Some(part) if predicate.needs_nan_or_inf() => {
                WordRanges::new(&Predicate::new(&Check::Abnormal, part)).map(Plan::Screened)
            }
            _ => WordRanges::new(&predicate).map(Plan::Words),
        };
        Ok(Self { predicate, plan: plan.unwrap_or(Plan::Decode) })
    }

    /// Whether a value of this matcher's dtype is a hit.
    pub fn matches(&self, value: &Scalar) -> bool {
        self.predicate.holds(value)
    }

    pub(crate) fn word_ranges(&self) -> Option<(u64, &[(u64, u64)])> {
        if let Plan::Words(words) = &self.plan { Some((words.mask, &words.ranges)) } else { None }
    }

    pub(crate) fn needs_nan_or_inf(&self) -> bool {
        self.predicate.needs_nan_or_inf()
    }

    /// Whether the native bytes of one element are a hit.
    pub(crate) fn matches_bytes(&self, bytes: &[u8]) -> bool {
        match &self.plan {
            Plan::Words(ranges) => ranges.holds(bytes),
            _ => self.matches(&decode_scalar(self.predicate.dtype, bytes)),
        }
    }

    pub(crate) fn count(&self, bytes: &[u8]) -> usize {
        match &self.plan {
            Plan::Words(ranges) => ranges.count(bytes),
            Plan::Screened(parts) if parts.count(bytes) == 0 => 0,
            _ => {
                let elements = bytes.chunks_exact(self.predicate.dtype.size());
                elements.filter(|element| self.matches_bytes(element)).count()
            }
        }
    }
}
