//! From a parsed expression and its tensors to a term. It settles shapes and dtypes, and reads nothing.

use super::along::along;
use super::functions::{Kind, called};
use super::kernels::{Binary, Unary};
use super::slips::no_such_tensor;
use super::term::Term;
use crate::dtype::FloatFormat;
use crate::grammar::{Call, Form, Mistake, Node, Operator, Relation};
use crate::tensor::Shape;
use crate::{DType, Result, Tensor};

type Bound<T> = Result<T, Mistake>;

/// What the names stand for.
pub(super) struct Scope<'s, 'a> {
    pub selected: Option<&'s Tensor<'a>>,
    pub named: &'s [(&'s str, &'s Tensor<'a>)],
}

/// Puts the blame for an error on a node.
fn at<T>(node: &Node, result: Result<T>) -> Bound<T> {
    result.map_err(|error| node.mistake(error))
}

impl<'a> Scope<'_, 'a> {
    pub fn bind(&self, node: &Node) -> Bound<Term<'a>> {
        match &node.form {
            Form::Number(number) => Ok(Term::literal(number)),
            Form::Nan => Ok(Term::float(f64::NAN)),
            Form::Selected => self
                .selected
                .map(Term::of)
                .ok_or_else(|| node.mistake("no tensor is selected as x")),
            Form::Name(name) => self.tensor_named(name, node).map(Term::of),
            Form::Call(call) => self.call(call, node),
            Form::Tuple(_) => {
                Err(node.mistake("a list can only give a function its axes or lengths"))
            }
            Form::Index(inner, slice) => {
                at(node, self.bind(inner)?.viewed(|tensor| tensor.slice(slice)))
            }
            Form::Is(property, inner) => at(inner, self.bind(inner)?.has(*property)),
            Form::Negate(inner) => at(inner, self.bind(inner)?.map(Unary::Negate)),
            Form::Not(inner) => at(inner, self.bind(inner)?.not()),
            Form::Truth(inner) => match self.bind(inner)? {
                truths if truths.dtype() == DType::Bool => Ok(truths),
                _ => Err(node.mistake(
                    "&, | and ~ take truth values such as x != 0, and never work on bits",
                )),
            },
            Form::All(parts) => self.logic(Binary::Minimum, parts, node),
            Form::Any(parts) => self.logic(Binary::Maximum, parts, node),
            Form::Arithmetic(first, rest) => {
                rest.iter().try_fold(self.bind(first)?, |left, (operator, right)| {
                    at(right, arithmetic(left, *operator, self.bind(right)?, right))
                })
            }
            Form::Comparison(first, rest) => self.comparison(first, rest, node),
        }
    }

    fn tensor_named(&self, name: &str, node: &Node) -> Bound<&Tensor<'a>> {
        let found = self.named.iter().find(|(known, _)| *known == name);
        let names = self.named.iter().map(|(known, _)| *known);
        found.map(|(_, tensor)| *tensor).ok_or_else(|| node.mistake(no_such_tensor(name, names)))
    }

    /// On truth values, the minimum is `and` and the maximum `or`.
    fn logic(&self, join: Binary, parts: &[Node], node: &Node) -> Bound<Term<'a>> {
        let truths = parts.iter().map(|part| at(part, self.bind(part)?.truth()));
        joined(join, truths, node)
    }

    fn comparison(&self, first: &Node, rest: &[(Relation, Node)], node: &Node) -> Bound<Term<'a>> {
        let mut left = (first, self.bind(first)?);
        let links = rest.iter().map(|(relation, right)| {
            let term = self.bind(right)?;
            let (left_node, left_term) = std::mem::replace(&mut left, (right, term.clone()));
            let compared = match (&left_node.form, &right.form) {
                (_, Form::Number(number)) => left_term.compared_with(*relation, number),
                (Form::Number(number), _) => term.compared_with(relation.mirrored(), number),
                _ => left_term.zip(Binary::Compare(*relation), term),
            };
            at(right, compared)
        });
        joined(Binary::Minimum, links, node)
    }

    fn call(&self, call: &Call, node: &Node) -> Bound<Term<'a>> {
        let kind = called(call)?.kind;
        let rest = &call.arguments[1..];
        let first = self.bind(&call.arguments[0])?;
        let other = |nth: usize| self.bind(&rest[nth]);
        let rank = first.shape().len();
        let result = match kind {
            Kind::Unary(operation) => first.map(operation),
            Kind::Binary(operation) => first.zip(operation, other(0)?),
            Kind::Test => unreachable!("the parser has turned a test with one argument into `Is`"),
            Kind::IsMissing => first.lacks_data(),
            Kind::Clip => {
                at(&rest[0], first.zip(Binary::Maximum, other(0)?))?.zip(Binary::Minimum, other(1)?)
            }
            Kind::Where => first.choose(other(0)?, other(1)?),
            Kind::RoundTo => first.map(Unary::Round(format_named(&rest[0])?)),
            Kind::Along(function) => along(function, first, &axes_of(rest, rank)?, call.keeps_axes),
            Kind::Permute if rest.is_empty() => first.viewed(|tensor| Ok(tensor.transpose())),
            Kind::Permute => {
                let axes = axes_of(rest, rank)?;
                first.viewed(|tensor| tensor.permute(&axes))
            }
            Kind::Reshape => {
                let shape = shape_of(rest, node)?;
                first.viewed(|tensor| tensor.reshape(&shape.resolve(tensor.len())?))
            }
            Kind::Reinterpret => {
                let dtype = dtype_named(&rest[0])?;
                first.viewed(|tensor| tensor.reinterpret(dtype))
            }
            Kind::Part(_) if first.dtype().complex_part().is_none() => {
                return Err(call.arguments[0].mistake("these values are not complex"));
            }
            Kind::Part(part) => first.viewed(|tensor| tensor.complex_part(part)),
        };
        at(node, result)
    }
}

fn joined<'a>(
    join: Binary,
    mut truths: impl Iterator<Item = Bound<Term<'a>>>,
    node: &Node,
) -> Bound<Term<'a>> {
    let first = truths.next().expect("the parser makes no empty list")?;
    truths.try_fold(first, |all, next| at(node, all.join_truths(join, next?)))
}

fn arithmetic<'a>(
    left: Term<'a>,
    operator: Operator,
    right: Term<'a>,
    node: &Node,
) -> Result<Term<'a>> {
    let exponent = whole_number(node).ok();
    match operator {
        Operator::Add => left.zip(Binary::Add, right),
        Operator::Subtract => left.zip(Binary::Subtract, right),
        Operator::Multiply => left.zip(Binary::Multiply, right),
        Operator::Divide => left.zip(Binary::Divide, right),
        Operator::Power if exponent == Some(2) => left.map(Unary::Square),
        // As in Python, 10 ** -3 is a float.
        Operator::Power if exponent.is_some_and(|exponent| exponent < 0) => {
            left.floats()?.zip(Binary::Power, right)
        }
        Operator::Power => left.zip(Binary::Power, right),
    }
}

fn whole_number(node: &Node) -> Bound<i128> {
    let number = if let Form::Number(number) = &node.form { number.to_integer() } else { None };
    number.ok_or_else(|| node.mistake("an axis or a length must be a whole number"))
}

/// Negative ones count from the end.
fn axes_of(nodes: &[Node], rank: usize) -> Bound<Vec<usize>> {
    let mut axes = Vec::new();
    for node in nodes {
        let typed = whole_number(node)?;
        let axis = usize::try_from(if typed < 0 { typed + rank as i128 } else { typed }).ok();
        let Some(axis) = axis.filter(|axis| *axis < rank) else {
            return Err(node.mistake(format!("a tensor of rank {rank} has no axis {typed}")));
        };
        if axes.contains(&axis) {
            return Err(node.mistake(format!("axis {axis} is given twice")));
        }
        axes.push(axis);
    }
    Ok(axes)
}

fn shape_of(lengths: &[Node], call: &Node) -> Bound<Shape> {
    let lengths = lengths.iter().map(|length| whole_number(length).map(|len| len.to_string()));
    at(call, lengths.collect::<Bound<Vec<_>>>()?.join(",").parse())
}

fn dtype_named(node: &Node) -> Bound<DType> {
    match &node.form {
        Form::Name(name) => at(node, name.parse()),
        _ => Err(node.mistake("name a dtype here, such as bf16")),
    }
}

fn format_named(node: &Node) -> Bound<FloatFormat> {
    if matches!(&node.form, Form::Name(name) if name.eq_ignore_ascii_case("tf32")) {
        return Ok(FloatFormat::TF32);
    }
    let dtype = dtype_named(node)?;
    // The bare exponent has neither zero nor a sign to round to.
    let is_ordinary_float = dtype.is_float() && dtype != DType::Float8E8M0Fnu;
    let format = dtype.float_format().filter(|format| is_ordinary_float && format.fits_f64());
    format
        .ok_or_else(|| node.mistake("name a float of up to 64 bits, such as bf16, tf32 or e4m3fn"))
}
