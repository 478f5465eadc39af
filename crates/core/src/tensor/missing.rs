//! Values that mean "no data".

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::Tensor;
use crate::grammar::{Number, Property, Relation};
use crate::simple_check::{SimpleCheck, SimpleMatcher};
use crate::{Error, Result};

const MOST_VALUES: usize = 16;

/// Stands for "no data" among computed values. No arithmetic makes a NaN with these bits, so one
/// that is computed from real data stays a hit.
pub(crate) const COMPUTED_MISSING: f64 = f64::from_bits(0x7ff8_0000_0bad_da7a);

/// A list of values that mean "no data", as a user types it: `nan,-999`.
#[derive(Debug, Clone, PartialEq)]
pub struct Missing {
    text: String,
    check: SimpleCheck,
}

impl Missing {
    /// Just this value.
    pub fn only(value: f64) -> Result<Self> {
        format!("{value:e}").parse()
    }
}

impl FromStr for Missing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.to_lowercase().replace('−', "-");
        let words = plain.split(|c: char| c.is_whitespace() || ",;[]()".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let test = |word: &&str| match *word {
            "nan" | "-nan" => Some(SimpleCheck::Is(Property::Nan)),
            _ => Number::parse(word).map(|number| SimpleCheck::Compare {
                absolute: false,
                relation: Relation::EQUAL,
                number,
            }),
        };
        match words.iter().map(test).collect() {
            Some(tests) if (1..=MOST_VALUES).contains(&words.len()) => {
                Ok(Self { text: words.join(","), check: SimpleCheck::Any(tests) })
            }
            _ => Err(Error::Syntax(format!(
                "give up to {MOST_VALUES} values that mean \"no data\", as in nan,-999"
            ))),
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Tensor<'_> {
    /// The same elements, of which these values are no hits, and are left out of all measures.
    /// A tensor that knows its missing values already, as a computed one does, stays as it is.
    #[doc(hidden)]
    pub fn with_missing(&self, missing: &Missing) -> Self {
        let listed = || SimpleMatcher::of_listed(&missing.check, self.dtype).ok().map(Arc::new);
        Self { missing: self.missing.clone().or_else(listed), ..self.clone() }
    }

    /// For float64 values, among which [`COMPUTED_MISSING`] stands for no data.
    pub(crate) fn with_computed_missing(self) -> Self {
        Self { missing: Some(Arc::new(SimpleMatcher::of_nan(COMPUTED_MISSING.to_bits()))), ..self }
    }

    pub(crate) fn without_missing(self) -> Self {
        Self { missing: None, ..self }
    }

    /// Whether any values were declared to mean "no data".
    #[doc(hidden)]
    pub fn has_missing(&self) -> bool {
        self.missing.is_some()
    }

    /// Whether the native bytes of one element mean "no data".
    #[doc(hidden)]
    pub fn is_missing(&self, element: &[u8]) -> bool {
        self.missing.as_ref().is_some_and(|missing| missing.matches_bytes(element))
    }

    /// Those of some native elements that are not missing.
    pub(crate) fn present<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        self.missing.as_ref().map_or(bytes.into(), |missing| missing.others(bytes))
    }

    pub(crate) fn missing(&self) -> Option<&Arc<SimpleMatcher>> {
        self.missing.as_ref()
    }
}
