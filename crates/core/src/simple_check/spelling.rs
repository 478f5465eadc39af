//! The one spelling in which a check travels, so that a program need not know all that users type.

use super::SimpleCheck;
use crate::grammar::{Number, Relation};

impl SimpleCheck {
    /// In lower-case words, with `x` or `abs(x)` on the left of each comparison, and decimal numbers.
    pub fn canonical(&self) -> String {
        spell(self, Binding::Or)
    }
}

/// How tightly an operator holds its operands.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Not,
}

/// `outer` is the operator that the tree is an operand of.
fn spell(tree: &SimpleCheck, outer: Binding) -> String {
    let (parts, binding, separator) = match tree {
        SimpleCheck::Is(property) => return property.name().into(),
        SimpleCheck::Compare { absolute, relation, number } => {
            let value = if *absolute { "abs(x)" } else { "x" };
            return format!("{value} {} {}", symbol(*relation), digits(number));
        }
        SimpleCheck::Not(inner) => return format!("not {}", spell(inner, Binding::Not)),
        SimpleCheck::All(parts) | SimpleCheck::Any(parts) if parts.len() == 1 => {
            return spell(&parts[0], outer);
        }
        SimpleCheck::All(parts) => (parts, Binding::And, " and "),
        SimpleCheck::Any(parts) => (parts, Binding::Or, " or "),
    };
    let text = parts.iter().map(|part| spell(part, binding)).collect::<Vec<_>>().join(separator);
    if binding < outer { format!("({text})") } else { text }
}

fn symbol(Relation { less, equal, greater }: Relation) -> &'static str {
    match (less, equal, greater) {
        (true, _, true) => "!=",
        (true, true, false) => "<=",
        (true, false, false) => "<",
        (false, true, true) => ">=",
        (false, false, true) => ">",
        (false, _, false) => "==",
    }
}

fn digits(number: &Number) -> String {
    match number {
        Number::Finite { digits, .. } => digits.plain().trim_end_matches(".0").into(),
        Number::Infinite { negative: true } => "-inf".into(),
        Number::Infinite { negative: false } => "inf".into(),
    }
}
