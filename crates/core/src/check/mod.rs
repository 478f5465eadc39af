//! Questions about a single value, and their compiled forms.

mod matcher;

use std::fmt;
use std::str::FromStr;

pub use matcher::Matcher;

use crate::grammar::{Form, Mistake, Property};
use crate::simple_check::{Predicate, SimpleCheck};
use crate::{DType, Error, Expression, Scalar};

/// A question asked of every element.
///
/// Besides the named checks, a check parses from any pointwise [`Expression`] in `x` that gives
/// true or false, such as `finite and abs(x - 290) > 50`.
///
/// A number that `x` or `abs(x)` is compared with is first rounded to a float tensor's dtype, so
/// `x == 0.1` finds float32's 0.1, unless rounding would turn it into 0 or overflow. Integers
/// compare exactly. A complex value is NaN or Inf if either part is, and is otherwise ordered by
/// magnitude.
///
/// ```
/// use tensor_tui_core::{Check, Tensor};
///
/// let tensor = Tensor::from_slice(&[0.1_f32, -3.0, f32::INFINITY], &[3])?;
/// assert_eq!(tensor.check(Check::Abnormal)?.count(), 1);
/// assert_eq!(tensor.check("finite and (x == 0.1 or abs(x) > 2)".parse()?)?.count(), 2);
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Check {
    /// Below zero, -Inf included.
    Negative,
    /// Above zero, +Inf included.
    Positive,
    /// Zero of either sign, or false.
    Zero,
    /// Not a number.
    Nan,
    /// Either infinity.
    Inf,
    /// +Inf.
    PosInf,
    /// -Inf.
    NegInf,
    /// Neither NaN nor Inf, as in IEEE 754 and NumPy. Every integer is finite.
    Finite,
    /// The opposite of [`Abnormal`](Self::Abnormal). Zero and subnormal values are normal.
    Normal,
    /// NaN or Inf.
    #[default]
    Abnormal,
    /// Nonzero, and smaller in magnitude than the dtype's smallest normal value.
    Subnormal,
    /// Any other parsed check.
    Expression(Expression),
}

const NAMED: [(Check, Property); 11] = [
    (Check::Negative, Property::Negative),
    (Check::Positive, Property::Positive),
    (Check::Zero, Property::Zero),
    (Check::Nan, Property::Nan),
    (Check::Inf, Property::Inf),
    (Check::PosInf, Property::PosInf),
    (Check::NegInf, Property::NegInf),
    (Check::Finite, Property::Finite),
    (Check::Normal, Property::Normal),
    (Check::Abnormal, Property::Abnormal),
    (Check::Subnormal, Property::Subnormal),
];

impl Check {
    /// As `from_str`, with the place of a mistake.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let expression = Expression::parse_check(text)?;
        let named = match &expression.root().form {
            Form::Is(property, inner) if matches!(inner.form, Form::Selected) => {
                NAMED.into_iter().find(|(_, named)| named == property)
            }
            _ => None,
        };
        Ok(named.map_or(Self::Expression(expression), |(check, _)| check))
    }

    fn property(&self) -> Option<Property> {
        NAMED.into_iter().find(|(check, _)| check == self).map(|(_, property)| property)
    }

    /// `None` if it computes anything.
    pub(crate) fn simple(&self) -> Option<SimpleCheck> {
        match self {
            Self::Expression(expression) => SimpleCheck::of(expression.root()),
            named => named.property().map(SimpleCheck::Is),
        }
    }

    /// Whether it only compares `x` or `abs(x)` with numbers, as every release of a probe can.
    pub(crate) fn is_simple(&self) -> bool {
        self.simple().is_some()
    }

    /// The definition of a simple check, on one decoded value. Tests hold the fast forms to it.
    #[doc(hidden)]
    pub fn holds_for(&self, dtype: DType, value: &Scalar) -> bool {
        self.simple().is_some_and(|simple| Predicate::new(&simple, dtype).holds(value))
    }

    /// The one spelling in which a simple check travels.
    pub(crate) fn canonical(&self) -> String {
        // It can be longer than the typed text, and so pass a limit that that kept.
        let spelt = self.simple().map(|simple| simple.canonical());
        spelt.filter(|text| Self::parse(text).is_ok()).unwrap_or_else(|| self.to_string())
    }

    /// It hits exactly where this one does not. A missing value is a hit of neither.
    pub(crate) fn negated(&self) -> Self {
        Self::Expression(match self {
            Self::Expression(expression) => expression.negated(),
            named => Expression::parse_check(&format!("not ({named})")).expect("a name is a check"),
        })
    }
}

impl FromStr for Check {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(|mistake| Error::Syntax(mistake.to_string()))
    }
}

/// Prints text that parses back to the same check.
impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expression(expression) => expression.fmt(f),
            named => f.pad(named.property().ok_or(fmt::Error)?.name()),
        }
    }
}
