//! The inner loops of the expressions.

use super::exp::exp_each;
use crate::dtype::FloatFormat;
use crate::grammar::Relation;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Unary {
    Negate,
    Abs,
    Sign,
    Square,
    Sqrt,
    Exp,
    Log,
    Log10,
    Tanh,
    Round(FloatFormat),
}

impl Unary {
    pub fn keeps_integers(self) -> bool {
        matches!(self, Self::Negate | Self::Abs | Self::Sign | Self::Square)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Minimum,
    Maximum,
    Compare(Relation),
    /// The left value. The right one lends only its shape, and its places with no data.
    First,
}

/// A way to bring many values down to one, in any grouping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Total {
    Sum,
    Min,
    Max,
}

impl Total {
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        }
    }

    pub fn operation(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Min => Binary::Minimum,
            Self::Max => Binary::Maximum,
        }
    }
}

/// As in NumPy, NaN wins.
#[inline(always)]
fn minimum(a: f64, b: f64) -> f64 {
    if (b < a) | b.is_nan() { b } else { a }
}

#[inline(always)]
fn maximum(a: f64, b: f64) -> f64 {
    if (b > a) | b.is_nan() { b } else { a }
}

#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn map_floats(operation: Unary, values: &mut [f64]) {
    #[inline(always)]
    fn each(values: &mut [f64], function: impl Fn(f64) -> f64) {
        for value in values {
            *value = function(*value);
        }
    }
    match operation {
        Unary::Negate => each(values, |x| -x),
        Unary::Abs => each(values, f64::abs),
        Unary::Sign => each(values, |x| if x == 0.0 { 0.0 } else { x.signum() }),
        Unary::Square => each(values, |x| x * x),
        Unary::Sqrt => each(values, f64::sqrt),
        Unary::Exp => exp_each(values),
        Unary::Log => each(values, f64::ln),
        Unary::Log10 => each(values, f64::log10),
        Unary::Tanh => each(values, f64::tanh),
        Unary::Round(format) => {
            let largest = format.max_finite();
            let overflow = format.overflow();
            each(values, |x| match format.round(x) {
                rounded if rounded.abs() > largest => overflow.copysign(x),
                rounded => rounded,
            });
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn zip_floats(operation: Binary, left: &mut [f64], right: &[f64]) {
    #[inline(always)]
    fn each(left: &mut [f64], right: &[f64], function: impl Fn(f64, f64) -> f64) {
        for (left, right) in left.iter_mut().zip(right) {
            *left = function(*left, *right);
        }
    }
    match operation {
        Binary::Add => each(left, right, |a, b| a + b),
        Binary::Subtract => each(left, right, |a, b| a - b),
        Binary::Multiply => each(left, right, |a, b| a * b),
        Binary::Divide => each(left, right, |a, b| a / b),
        Binary::Power => each(left, right, f64::powf),
        Binary::Minimum => each(left, right, minimum),
        Binary::Maximum => each(left, right, maximum),
        Binary::Compare(relation) => each(left, right, |a, b| relation.holds(a, b).into()),
        Binary::First => {}
    }
}

/// Leaves the chosen values in `if_true`.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn choose<T: Copy>(truths: &[f64], if_true: &mut [T], if_false: &[T]) {
    for ((truth, if_true), if_false) in truths.iter().zip(if_true).zip(if_false) {
        *if_true = if *truth == 0.0 { *if_false } else { *if_true };
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn fold_floats<T: Copy + Into<f64>>(total: Total, so_far: f64, values: &[T]) -> f64 {
    /// Independent totals, which the compiler keeps in vector registers.
    const LANES: usize = 16;

    #[inline(always)]
    fn fold<T: Copy + Into<f64>>(
        mut so_far: f64,
        identity: f64,
        values: &[T],
        join: impl Fn(f64, f64) -> f64,
    ) -> f64 {
        let (rows, rest) = values.as_chunks::<LANES>();
        if !rows.is_empty() {
            let mut lanes = [identity; LANES];
            for row in rows {
                for lane in 0..LANES {
                    lanes[lane] = join(lanes[lane], row[lane].into());
                }
            }
            // Without this barrier the compiler fits the loop to the fold and drops the vectors.
            so_far = join(so_far, std::hint::black_box(lanes).into_iter().fold(identity, &join));
        }
        rest.iter().copied().map(Into::into).fold(so_far, join)
    }
    match total {
        Total::Sum => fold(so_far, total.identity(), values, |a, b| a + b),
        Total::Min => fold(so_far, total.identity(), values, minimum),
        Total::Max => fold(so_far, total.identity(), values, maximum),
    }
}

pub(super) fn map_integers(operation: Unary, values: &mut [i128]) -> Result<()> {
    for value in values {
        let result = match operation {
            Unary::Negate => value.checked_neg(),
            Unary::Abs => value.checked_abs(),
            Unary::Sign => Some(value.signum()),
            Unary::Square => value.checked_mul(*value),
            _ => unreachable!("{operation:?} does not keep integers"),
        };
        *value = result.ok_or_else(too_large)?;
    }
    Ok(())
}

pub(super) fn zip_integers(operation: Binary, left: &mut [i128], right: &[i128]) -> Result<()> {
    for (left, &right) in left.iter_mut().zip(right) {
        let result = match operation {
            Binary::Add => left.checked_add(right),
            Binary::Subtract => left.checked_sub(right),
            Binary::Multiply => left.checked_mul(right),
            Binary::Power if right < 0 => {
                let message = "an integer has no negative integer power; multiply it by 1.0 first";
                return Err(Error::Arithmetic(message.into()));
            }
            // Only 0, 1 and -1 survive so large an exponent, and they go by its parity.
            Binary::Power => {
                left.checked_pow(u32::try_from(right).unwrap_or(128 + (right % 2) as u32))
            }
            Binary::Minimum => Some(right.min(*left)),
            Binary::Maximum => Some(right.max(*left)),
            Binary::Compare(relation) => Some(relation.holds(*left, right).into()),
            Binary::First => Some(*left),
            Binary::Divide => unreachable!("a quotient is a float"),
        };
        *left = result.ok_or_else(too_large)?;
    }
    Ok(())
}

fn too_large() -> Error {
    Error::Arithmetic("an integer overflows; multiply by 1.0 to compute in floats".into())
}
