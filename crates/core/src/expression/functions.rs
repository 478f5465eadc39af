//! The one table of functions. The binder, the prompt's completions and the palette all read it.

use std::ops::RangeInclusive;

use super::along::Along;
use super::kernels::{Binary, Unary};
use super::slips::nearest;
use crate::grammar::{Call, Mistake, Property};
use crate::layout::MAX_RANK;
use crate::tensor::ComplexPart;

/// These are no slips, although each is a letter or two from a function that is here.
const ONLY_IN_NUMPY: [&str; 9] =
    ["median", "sin", "tan", "log2", "log1p", "exp2", "expm1", "sort", "sinh"];

/// A function of the expressions.
#[derive(Debug)]
pub struct Function {
    /// A call of it, as one might type it.
    pub example: &'static str,
    /// What it gives, in a few words.
    pub description: &'static str,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Kind {
    Unary(Unary),
    Binary(Binary),
    /// The parser has turned every proper call into a test.
    Test,
    IsMissing,
    Clip,
    Where,
    RoundTo,
    Along(Along),
    Permute,
    Reshape,
    Reinterpret,
    Part(ComplexPart),
}

const fn function(example: &'static str, description: &'static str, kind: Kind) -> Function {
    Function { example, description, kind }
}

/// Every function.
pub static FUNCTIONS: [Function; 34] = [
    function("softmax(x, -1)", "probabilities along an axis", Kind::Along(Along::Softmax)),
    function("log_softmax(x, -1)", "log-probabilities", Kind::Along(Along::LogSoftmax)),
    function("sum(x, -1)", "total along an axis", Kind::Along(Along::Sum)),
    function("mean(x, -1)", "average along an axis", Kind::Along(Along::Mean)),
    function("std(x, -1)", "standard deviation", Kind::Along(Along::Std)),
    function("min(x, -1)", "smallest along an axis", Kind::Along(Along::Min)),
    function("max(x, -1)", "largest along an axis", Kind::Along(Along::Max)),
    function("norm(x, -1)", "Euclidean length", Kind::Along(Along::Norm)),
    function("argmin(x, -1)", "index of the smallest", Kind::Along(Along::ArgMin)),
    function("argmax(x, -1)", "index of the largest", Kind::Along(Along::ArgMax)),
    function("cumsum(x, -1)", "running total", Kind::Along(Along::CumSum)),
    function("abs(x)", "magnitude", Kind::Unary(Unary::Abs)),
    function("sqrt(x)", "square root", Kind::Unary(Unary::Sqrt)),
    function("exp(x)", "exponential", Kind::Unary(Unary::Exp)),
    function("log(x)", "natural logarithm", Kind::Unary(Unary::Log)),
    function("log10(x)", "decimal logarithm", Kind::Unary(Unary::Log10)),
    function("tanh(x)", "hyperbolic tangent", Kind::Unary(Unary::Tanh)),
    function("sign(x)", "-1, 0 or 1", Kind::Unary(Unary::Sign)),
    function("isnan(x)", "true where NaN", Kind::Test),
    function("isinf(x)", "true where infinite", Kind::Test),
    function("isfinite(x)", "true where neither", Kind::Test),
    function("ismissing(x)", "true where there is no data", Kind::IsMissing),
    function("minimum(x, 0)", "the smaller of two", Kind::Binary(Binary::Minimum)),
    function("maximum(x, 0)", "the larger of two", Kind::Binary(Binary::Maximum)),
    function("clip(x, -1, 1)", "keep within a range", Kind::Clip),
    function("where(x > 0, x, 0)", "choose by a condition", Kind::Where),
    function("round_to(x, bf16)", "round as a narrower float does", Kind::RoundTo),
    function("permute(x, 1, 0)", "reorder the axes", Kind::Permute),
    function("reshape(x, 4, -1)", "another shape", Kind::Reshape),
    function("view(x, bf16)", "the same bits as another dtype", Kind::Reinterpret),
    function("real(x)", "real part", Kind::Part(ComplexPart::Real)),
    function("imag(x)", "imaginary part", Kind::Part(ComplexPart::Imaginary)),
    function("angle(x)", "phase in radians", Kind::Part(ComplexPart::Phase)),
    function("square(x)", "x times x", Kind::Unary(Unary::Square)),
];

impl Function {
    /// As it is typed.
    pub fn name(&self) -> &'static str {
        self.example.split('(').next().unwrap_or_default()
    }

    fn argument_counts(&self) -> RangeInclusive<usize> {
        match self.kind {
            Kind::Unary(_) | Kind::Test | Kind::IsMissing | Kind::Part(_) => 1..=1,
            Kind::Binary(_) | Kind::RoundTo | Kind::Reinterpret => 2..=2,
            Kind::Clip | Kind::Where => 3..=3,
            Kind::Along(Along::ArgMin | Along::ArgMax | Along::CumSum) => 1..=2,
            Kind::Along(_) | Kind::Permute | Kind::Reshape => 1..=1 + MAX_RANK,
        }
    }
}

/// The function of a call, if there is one that takes such arguments.
pub(super) fn called(call: &Call) -> Result<&'static Function, Mistake> {
    let name = call.name.as_str();
    let mistake = |message: String| Mistake::new(call.name_place.clone(), message);
    let Some(function) = FUNCTIONS.iter().find(|function| function.name() == name) else {
        return Err(mistake(unknown_function(name)));
    };
    if !function.argument_counts().contains(&call.arguments.len()) {
        return Err(mistake(format!("{name} is called as in {}", function.example)));
    }
    if call.keeps_axes && !matches!(function.kind, Kind::Along(_)) {
        return Err(mistake(format!("{name} removes no axis, so it takes no keepdims")));
    }
    Ok(function)
}

fn unknown_function(name: &str) -> String {
    let names = || FUNCTIONS.iter().map(Function::name);
    if Property::named(name).is_some() {
        return format!("{name} takes one argument");
    }
    if let Some((_, method)) = name.rsplit_once('.')
        && let Some(function) = FUNCTIONS.iter().find(|function| function.name() == method)
    {
        return format!("{method} is a function here, called as in {}", function.example);
    }
    if let Some(plain) = name.strip_prefix("nan").filter(|plain| names().any(|name| name == *plain))
    {
        return format!("use {plain}, and leave NaN out with `--missing nan` or `:missing nan`");
    }
    match nearest(name, names()).filter(|_| !ONLY_IN_NUMPY.contains(&name)) {
        Some(meant) => format!("no function is named {name}; did you mean {meant}?"),
        None => format!(
            "no function is named {name}; there are {}",
            names().collect::<Vec<_>>().join(" ")
        ),
    }
}

pub(super) fn require_pointwise(call: &Call) -> Result<(), Mistake> {
    match called(call)?.kind {
        Kind::Along(_) | Kind::Permute | Kind::Reshape | Kind::Reinterpret | Kind::Part(_) => {
            let message = format!(
                "a check sees one value at a time, so it cannot use {}; an expression can",
                call.name
            );
            Err(Mistake::new(call.name_place.clone(), message))
        }
        Kind::IsMissing => Err(Mistake::new(
            call.name_place.clone(),
            "a missing value is never a hit; an expression can ask this",
        )),
        Kind::Unary(_)
        | Kind::Binary(_)
        | Kind::Test
        | Kind::Clip
        | Kind::Where
        | Kind::RoundTo => Ok(()),
    }
}

/// Whether the last argument is the name of a dtype, and not of a tensor.
pub(super) fn takes_dtype(call: &Call) -> bool {
    called(call).is_ok_and(|function| matches!(function.kind, Kind::RoundTo | Kind::Reinterpret))
}
