use std::cmp::Ordering;

use super::SimpleCheck;
use crate::grammar::{Bound, Property};
use crate::{DType, Scalar};

/// A check with its numbers converted for one dtype. This is the definition of every check:
/// the faster forms are derived from it.
#[derive(Debug, Clone)]
pub(crate) struct Predicate {
    pub dtype: DType,
    tree: SimpleCheck<Bound>,
    /// Whether a complex value equals a number only if it is that number, and not by its magnitude.
    pub is_literal: bool,
}

impl Predicate {
    pub fn new(check: &SimpleCheck, dtype: DType) -> Self {
        Self { dtype, tree: bind(check, dtype), is_literal: false }
    }

    pub fn holds(&self, value: &Scalar) -> bool {
        self.evaluate(&self.tree, value)
    }

    /// Whether it is known that no finite value passes.
    pub fn needs_nan_or_inf(&self) -> bool {
        use Property::{Abnormal, Inf, Nan, NegInf, PosInf};
        matches!(self.tree, SimpleCheck::Is(Abnormal | Nan | Inf | PosInf | NegInf))
    }

    /// Each number compared with, and whether it is compared with a magnitude.
    pub fn bounds(&self) -> Vec<(Bound, bool)> {
        let mut bounds = Vec::new();
        let mut pending = vec![&self.tree];
        while let Some(tree) = pending.pop() {
            match tree {
                SimpleCheck::Is(_) => {}
                SimpleCheck::Compare { absolute, number, .. } => bounds.push((*number, *absolute)),
                SimpleCheck::Not(inner) => pending.push(inner),
                SimpleCheck::All(parts) | SimpleCheck::Any(parts) => pending.extend(parts),
            }
        }
        bounds
    }

    fn evaluate(&self, tree: &SimpleCheck<Bound>, value: &Scalar) -> bool {
        match tree {
            SimpleCheck::Is(property) => self.is(*property, value),
            SimpleCheck::Compare { absolute, relation, number } => {
                let order = match value {
                    Scalar::Complex(re, im) if self.is_literal => number
                        .compare(&Scalar::Float(*re), *absolute)
                        .filter(|_| im.to_f64() == 0.0),
                    _ => number.compare(value, *absolute),
                };
                match order {
                    Some(Ordering::Less) => relation.less,
                    Some(Ordering::Equal) => relation.equal,
                    Some(Ordering::Greater) => relation.greater,
                    // NaN passes only `!=`.
                    None => relation.less && relation.greater,
                }
            }
            SimpleCheck::Not(inner) => !self.evaluate(inner, value),
            SimpleCheck::All(parts) => parts.iter().all(|part| self.evaluate(part, value)),
            SimpleCheck::Any(parts) => parts.iter().any(|part| self.evaluate(part, value)),
        }
    }

    fn is(&self, property: Property, value: &Scalar) -> bool {
        let Some((re, im)) = value.parts() else { return false };
        let (nan, inf) = (re.is_nan() || im.is_nan(), re.is_infinite() || im.is_infinite());
        let negative = re < 0.0 && !matches!(value, Scalar::Complex(..));
        let zero = re == 0.0 && im == 0.0;
        match property {
            Property::Negative => negative,
            Property::Positive => !negative && !zero && !nan,
            Property::Zero => zero,
            Property::Nan => nan,
            Property::Inf => inf,
            Property::PosInf => inf && !negative,
            Property::NegInf => inf && negative,
            Property::Finite | Property::Normal => !nan && !inf,
            Property::Abnormal => nan || inf,
            Property::Subnormal => {
                self.dtype.float_format().is_some_and(|f| value.to_ordered().is_subnormal_in(f))
            }
        }
    }
}

fn bind(tree: &SimpleCheck, dtype: DType) -> SimpleCheck<Bound> {
    let each = |parts: &[SimpleCheck]| parts.iter().map(|part| bind(part, dtype)).collect();
    match tree {
        SimpleCheck::Is(property) => SimpleCheck::Is(*property),
        &SimpleCheck::Compare { absolute, relation, ref number } => {
            SimpleCheck::Compare { absolute, relation, number: number.bound_for(dtype) }
        }
        SimpleCheck::Not(inner) => SimpleCheck::Not(Box::new(bind(inner, dtype))),
        SimpleCheck::All(parts) => SimpleCheck::All(each(parts)),
        SimpleCheck::Any(parts) => SimpleCheck::Any(each(parts)),
    }
}
