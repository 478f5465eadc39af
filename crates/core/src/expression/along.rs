//! The functions along axes, built from sums, minima, maxima and pointwise arithmetic.

use std::ops::Range;

use super::kernels::{Binary, Total, Unary};
use super::lazy::{Formula, Lazy};
use super::reduction::Reduction;
use super::row_softmax::RowSoftmax;
use super::running_sum::RunningSum;
use super::term::Term;
use crate::grammar::{Property, Relation};
use crate::tensor::Missing;
use crate::{DType, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Along {
    Sum,
    Mean,
    Std,
    Min,
    Max,
    Norm,
    ArgMin,
    ArgMax,
    Softmax,
    LogSoftmax,
    CumSum,
}

/// With no axes, it goes over everything.
pub(super) fn along<'a>(
    function: Along,
    x: Term<'a>,
    axes: &[usize],
    keeps_axes: bool,
) -> Result<Term<'a>> {
    // Refuses what is no real number, before anything is built on it.
    x.clone().floats()?;
    let all: Vec<_> = (0..x.shape().len()).collect();
    let over = Axes(if axes.is_empty() { &all } else { axes });
    // What is used twice becomes a tensor, so that nesting does not multiply the steps.
    let x = x.viewed(Ok)?;
    let reduced = match function {
        Along::Sum => over.total(Total::Sum, x)?,
        Along::Min => over.total(Total::Min, x)?,
        Along::Max => over.total(Total::Max, x)?,
        Along::Mean => over.mean(x)?,
        Along::Std => {
            let deviations = x.clone().zip(Binary::Subtract, over.mean(x)?)?;
            over.mean(deviations.map(Unary::Square)?)?.map(Unary::Sqrt)?
        }
        Along::Norm => over.total(Total::Sum, x.floats()?.map(Unary::Square)?)?.map(Unary::Sqrt)?,
        Along::ArgMin => over.place_of(Total::Min, x)?,
        Along::ArgMax => over.place_of(Total::Max, x)?,
        Along::Softmax | Along::LogSoftmax => return over.softmax(x.floats()?, function),
        Along::CumSum => return running_sum(x, axes.first().copied()),
    };
    if keeps_axes {
        return Ok(reduced);
    }
    let kept = all.iter().filter(|axis| !over.0.contains(axis));
    let shape: Vec<_> = kept.map(|axis| reduced.shape()[*axis]).collect();
    reduced.viewed(|tensor| tensor.reshape(&shape))
}

/// The axes to reduce. Every result keeps them, with length 1.
struct Axes<'s>(&'s [usize]);

impl Axes<'_> {
    fn len_in(&self, x: &Term<'_>) -> usize {
        self.0.iter().map(|axis| x.shape()[*axis]).product()
    }

    /// Of the values that are present. Where there is none, the total is missing too.
    fn total<'a>(&self, total: Total, x: Term<'a>) -> Result<Term<'a>> {
        if total != Total::Sum && self.len_in(&x) == 0 {
            return Err(Error::Shape("an empty axis has no smallest or largest value".into()));
        }
        let sources = x.sources();
        let reduce = |tensor| {
            Reduction::tensor(total, tensor, self.0, &sources)
                .map(|tensor| Term::reading(tensor, sources.clone()))
        };
        if !x.has_missing() {
            return reduce(x.into_narrow_tensor()?);
        }
        reduce(x.clone().filled(total.identity())?)?.zip(Binary::First, self.count(x)?)
    }

    /// Of the values that are present. It is missing where it would be 0.
    fn count<'a>(&self, x: Term<'a>) -> Result<Term<'a>> {
        if !x.has_missing() {
            return Ok(Term::float(self.len_in(&x) as f64));
        }
        let sources = x.sources();
        let ones = Term::float(1.0).zip(Binary::First, x)?.filled(0.0)?;
        let counts = Reduction::tensor(Total::Sum, ones, self.0, &sources)?;
        Ok(Term::reading(counts.with_missing(&Missing::only(0.0)?), sources))
    }

    fn mean<'a>(&self, x: Term<'a>) -> Result<Term<'a>> {
        // A sum of integers could overflow where their mean does not.
        self.total(Total::Sum, x.clone().floats()?)?.zip(Binary::Divide, self.count(x)?)
    }

    fn softmax<'a>(&self, x: Term<'a>, function: Along) -> Result<Term<'a>> {
        if self.len_in(&x) == 0 {
            return Ok(x);
        }
        let stored = x.clone().into_narrow_tensor()?;
        if function == Along::Softmax && RowSoftmax::suits(&stored, self.0) {
            return Ok(Term::reading(RowSoftmax::tensor(&stored, x.sources())?, x.sources()));
        }
        let shifted = x.clone().zip(Binary::Subtract, self.total(Total::Max, x)?)?;
        let powers = shifted.clone().map(Unary::Exp)?;
        let sums = self.total(Total::Sum, powers.clone())?;
        if function == Along::Softmax {
            return powers.zip(Binary::Divide, sums);
        }
        // As a tensor, so that there is one logarithm for each sum, and not one for each value.
        shifted.zip(Binary::Subtract, sums.map(Unary::Log)?.viewed(Ok)?)
    }

    /// The least position that holds the extreme. As in NumPy, a NaN is the extreme.
    fn place_of<'a>(&self, extreme: Total, x: Term<'a>) -> Result<Term<'a>> {
        let lengths = x.shape().iter().enumerate();
        let shape: Vec<_> =
            lengths.map(|(axis, len)| if self.0.contains(&axis) { *len } else { 1 }).collect();
        let order: Vec<_> = (0..shape.len()).collect();
        let positions = Lazy::tensor(Positions, DType::Float64, &shape, &order, x.sources())?;
        let positions = Term::reading(positions, x.sources());
        let is_equal =
            x.clone().zip(Binary::Compare(Relation::EQUAL), self.total(extreme, x.clone())?)?;
        let is_extreme = is_equal.join_truths(Binary::Maximum, x.has(Property::Nan)?)?;
        let candidates = is_extreme.choose(positions, Term::float(f64::INFINITY))?;
        Ok(self.total(Total::Min, candidates)?.integers())
    }
}

/// Without an axis it runs over the flattened tensor, as in NumPy.
fn running_sum(x: Term<'_>, axis: Option<usize>) -> Result<Term<'_>> {
    let x = if axis.is_some() { x } else { x.viewed(|tensor| tensor.reshape(&[tensor.len()]))? };
    let sources = x.sources();
    let sum = |tensor| {
        RunningSum::tensor(tensor, axis.unwrap_or(0), &sources)
            .map(|tensor| Term::reading(tensor, sources.clone()))
    };
    if x.has_missing() {
        sum(x.clone().filled(0.0)?)?.zip(Binary::First, x)
    } else {
        sum(x.into_narrow_tensor()?)
    }
}

/// 0, 1, 2 and so on.
struct Positions;

impl Formula for Positions {
    fn compute(&self, positions: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let values: Vec<_> = positions.map(|position| position as f64).collect();
        out.extend(bytemuck::cast_slice(&values));
        Ok(())
    }
}
