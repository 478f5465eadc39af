//! The one grammar of expressions and checks: from text to a tree. It knows no tensor.

mod mistake;
mod number;
mod parse;
mod property;
mod tokens;

use std::ops::Range;

pub use mistake::Mistake;
pub(crate) use number::{Bound, Number};
pub(crate) use parse::{parse_check, parse_expression};
pub(crate) use property::Property;
pub use tokens::quoted_name;

use crate::Slice;

#[derive(Debug, Clone)]
pub(crate) struct Node {
    /// Its bytes in the text, without any brackets around it.
    pub place: Range<usize>,
    pub form: Form,
}

/// A run of operators of one precedence is one node, so that only nesting makes a tree deep.
#[derive(Debug, Clone)]
pub(crate) enum Form {
    Number(Number),
    Nan,
    /// `x`. Its place is empty where it is left unsaid, as in `> 1` and `not finite`.
    Selected,
    /// A tensor, or a word such as `bf16` that a function takes.
    Name(String),
    Call(Call),
    Tuple(Vec<Node>),
    Index(Box<Node>, Slice),
    Is(Property, Box<Node>),
    Negate(Box<Node>),
    Not(Box<Node>),
    /// An operand of `&`, `|` or `~` that may turn out to be no truth value.
    Truth(Box<Node>),
    Arithmetic(Box<Node>, Vec<(Operator, Node)>),
    /// A chain such as `0 <= x < 1`.
    Comparison(Box<Node>, Vec<(Relation, Node)>),
    All(Vec<Node>),
    Any(Vec<Node>),
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    /// In lower case, and without a prefix such as `np.`.
    pub name: String,
    pub name_place: Range<usize>,
    /// A tuple counts as its items, and `axis=1` as `1`.
    pub arguments: Vec<Node>,
    pub keeps_axes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

/// The outcomes of a comparison that make it true.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Relation {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Relation {
    pub const EQUAL: Self = Self { less: false, equal: true, greater: false };
    pub const UNEQUAL: Self = Self { less: true, equal: false, greater: true };

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        Self { less: self.greater, equal: self.equal, greater: self.less }
    }

    /// A NaN has no order, and passes only `!=`.
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        if self == Self::UNEQUAL {
            return left != right;
        }
        (self.less & (left < right))
            | (self.equal & (left == right))
            | (self.greater & (left > right))
    }
}

impl Node {
    /// Calls `visit` with this node and all below it, in the order of the text.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        match &self.form {
            Form::Number(_) | Form::Nan | Form::Selected | Form::Name(_) => {}
            Form::Index(inner, _)
            | Form::Is(_, inner)
            | Form::Negate(inner)
            | Form::Not(inner)
            | Form::Truth(inner) => {
                inner.walk(visit);
            }
            Form::Call(Call { arguments: parts, .. })
            | Form::Tuple(parts)
            | Form::All(parts)
            | Form::Any(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Form::Arithmetic(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, part)| part.walk(visit));
            }
            Form::Comparison(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, part)| part.walk(visit));
            }
        }
    }

    pub fn mistake(&self, message: impl ToString) -> Mistake {
        Mistake::new(self.place.clone(), message)
    }
}
