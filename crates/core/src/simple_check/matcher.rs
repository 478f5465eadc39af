use std::borrow::Cow;

use super::SimpleCheck;
use super::kernel::unflagged;
use super::predicate::Predicate;
use super::words::WordRanges;
use crate::grammar::Property;
use crate::value::decode_scalar;
use crate::{DType, Error, Result};

/// A simple check compiled for one dtype.
#[derive(Debug, Clone)]
pub(crate) struct SimpleMatcher {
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

impl SimpleMatcher {
    /// Fails if the dtype is not numeric.
    pub fn new(check: &SimpleCheck, dtype: DType) -> Result<Self> {
        if !dtype.is_numeric() {
            return Err(Error::NotNumeric(dtype));
        }
        let predicate = Predicate::new(check, dtype);
        let plan = match dtype.complex_part() {
            Some(part) if predicate.needs_nan_or_inf() => {
                WordRanges::new(&Predicate::new(&SimpleCheck::Is(Property::Abnormal), part))
                    .map(Plan::Screened)
            }
            _ => WordRanges::new(&predicate).map(Plan::Words),
        };
        Ok(Self { predicate, plan: plan.unwrap_or(Plan::Decode) })
    }

    /// For a list of values, in which -999 also stands for the complex -999+0j, and for no other.
    pub fn of_listed(check: &SimpleCheck, dtype: DType) -> Result<Self> {
        let mut matcher = Self::new(check, dtype)?;
        matcher.predicate.is_literal = true;
        Ok(matcher)
    }

    /// Matches the one float64 NaN that has these bits.
    pub fn of_nan(bits: u64) -> Self {
        let predicate = Predicate::new(&SimpleCheck::Is(Property::Nan), DType::Float64);
        Self { predicate, plan: Plan::Words(WordRanges::only(bits)) }
    }

    pub fn word_ranges(&self) -> Option<(u64, &[(u64, u64)])> {
        if let Plan::Words(words) = &self.plan { Some((words.mask, &words.ranges)) } else { None }
    }

    pub fn needs_nan_or_inf(&self) -> bool {
        self.predicate.needs_nan_or_inf()
    }

    /// Whether the native bytes of one element are a hit.
    pub fn matches_bytes(&self, bytes: &[u8]) -> bool {
        match &self.plan {
            Plan::Words(ranges) => ranges.holds(bytes),
            _ => self.predicate.holds(&decode_scalar(self.predicate.dtype, bytes)),
        }
    }

    pub fn count(&self, bytes: &[u8]) -> usize {
        match &self.plan {
            Plan::Words(ranges) => ranges.count(bytes),
            Plan::Screened(parts) if parts.count(bytes) == 0 => 0,
            _ => {
                let elements = bytes.chunks_exact(self.predicate.dtype.size());
                elements.filter(|element| self.matches_bytes(element)).count()
            }
        }
    }

    /// Sets the flag of each hit to 1, and leaves the other flags as they are.
    pub fn flag(&self, bytes: &[u8], flags: &mut [u8]) {
        if let Plan::Words(ranges) = &self.plan {
            return ranges.flag(bytes, flags);
        }
        for (flag, element) in flags.iter_mut().zip(bytes.chunks_exact(self.predicate.dtype.size()))
        {
            *flag |= u8::from(self.matches_bytes(element));
        }
    }

    /// One for each element: 1 for a hit, and otherwise 0.
    pub fn flags(&self, bytes: &[u8]) -> Vec<u8> {
        let mut flags = vec![0; bytes.len() / self.predicate.dtype.size()];
        self.flag(bytes, &mut flags);
        flags
    }

    /// The elements that are no hits.
    pub fn others<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.count(bytes) == 0 {
            return bytes.into();
        }
        unflagged(bytes, self.predicate.dtype.size(), &self.flags(bytes)).into()
    }
}
