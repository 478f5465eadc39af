//! Checks that only compare a value with numbers. They need no arithmetic, and so no decoding.

mod kernel;
mod matcher;
mod predicate;
mod spelling;
mod words;

pub(crate) use matcher::SimpleMatcher;
pub(crate) use predicate::Predicate;

use crate::grammar::{Call, Form, Node, Number, Property, Relation};

/// `N` is a number as typed, or as converted for one dtype.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SimpleCheck<N = Number> {
    Is(Property),
    Compare { absolute: bool, relation: Relation, number: N },
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl SimpleCheck {
    /// `None` if the check computes anything.
    pub fn of(node: &Node) -> Option<Self> {
        let each = |parts: &[Node]| parts.iter().map(Self::of).collect::<Option<_>>();
        match &node.form {
            Form::Is(property, inner) => {
                matches!(inner.form, Form::Selected).then_some(Self::Is(*property))
            }
            Form::Not(inner) => Some(Self::Not(Box::new(Self::of(inner)?))),
            Form::All(parts) => each(parts).map(Self::All),
            Form::Any(parts) => each(parts).map(Self::Any),
            Form::Comparison(first, rest) => {
                let lefts = [&**first].into_iter().chain(rest.iter().map(|(_, right)| right));
                let links = lefts.zip(rest).map(|(left, (relation, right))| {
                    Self::comparison(left, *relation, right)
                        .or_else(|| Self::comparison(right, relation.mirrored(), left))
                });
                links.collect::<Option<_>>().map(Self::All)
            }
            _ => None,
        }
    }

    /// If `value` is `x` or `abs(x)`, and `number` is one.
    fn comparison(value: &Node, relation: Relation, number: &Node) -> Option<Self> {
        let Form::Number(number) = &number.form else { return None };
        let (absolute, value) = match &value.form {
            Form::Call(Call { name, arguments, .. }) if name == "abs" => (true, arguments.first()?),
            _ => (false, value),
        };
        let number = number.clone();
        matches!(value.form, Form::Selected).then_some(Self::Compare { absolute, relation, number })
    }
}
