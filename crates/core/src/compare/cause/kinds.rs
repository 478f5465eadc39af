//! The causes, their kinds and their sentences.

use std::fmt;

use crate::DType;
use crate::compare::describe::digits;
use crate::compare::figure;

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    Zeros,
    /// NaN or Inf that the reference lacks.
    NonFinite,
    /// The same, where the reference is too large for the result's dtype.
    Overflow(DType),
    /// NaN or Inf that the result lacks.
    NonFiniteReference,
    /// Only one side is masked.
    Masks,
    /// One side adds a further mask, so that some cells hold -2e9 where the other side has -1e9.
    ExtraMask,
    Scaled(f64),
    Offset(f64),
    /// The difference is the same for all cells that share an index along this axis.
    Bias(usize),
    /// The result is the reference with its axes in this order.
    Permuted(Vec<usize>),
    /// The same, within the block of mismatches.
    PermutedBlock(Vec<usize>),
    Reshaped,
    /// Heads were merged or split by a reshape, with no transpose.
    HeadsNotTransposed,
    /// The same values in some other order.
    Rearranged,
    /// The result at `i` is the reference at `i - by`. With no axis, in row-major order.
    Shifted {
        axis: Option<usize>,
        by: isize,
    },
    Grows {
        axis: usize,
        from: f64,
        to: f64,
    },
    /// Each value lacks about this share of the terms of its sum.
    Incomplete(f64),
    /// As large as the reference, and uncorrelated with it.
    Unrelated,
    /// The least and the greatest factor among the rows that were sampled.
    RowScaled {
        least: f64,
        most: f64,
    },
    RowOffset,
    ColumnScaled,
    /// The error is a function of the reference's value, or of the tensor with this name.
    Pointwise(Option<String>),
    /// The result's scores were the reference's times this.
    Temperature(f64),
    SoftmaxAxis {
        got: usize,
        want: usize,
    },
    /// One repeated value, and its bytes from the most significant.
    Fill {
        value: f64,
        bytes: Vec<u8>,
    },
    /// The name of the narrower type.
    Rounding(&'static str),
}

impl Cause {
    /// Whether it gives the result's values from the reference's, and so shows that the two belong together.
    pub fn ties_values(&self) -> bool {
        !matches!(
            self.kind(),
            Some("zeros" | "non-finite" | "fill" | "unrelated" | "grows" | "missing-terms")
        )
    }

    /// As reports name it. `None` for a factor for each column, which they give only as a sentence.
    pub fn kind(&self) -> Option<&'static str> {
        Some(match self {
            Self::Zeros => "zeros",
            Self::NonFinite | Self::NonFiniteReference => "non-finite",
            Self::Overflow(_) => "overflow",
            Self::Masks | Self::ExtraMask => "mask",
            Self::Scaled(_) => "scaled",
            Self::Offset(_) | Self::Bias(_) | Self::RowOffset => "offset",
            Self::Permuted(_)
            | Self::PermutedBlock(_)
            | Self::Reshaped
            | Self::HeadsNotTransposed
            | Self::Rearranged => "rearranged",
            Self::Shifted { .. } => "shifted",
            Self::Grows { .. } => "grows",
            Self::Incomplete(_) => "missing-terms",
            Self::Unrelated => "unrelated",
            Self::RowScaled { .. } => "row-scaled",
            Self::Pointwise(_) => "pointwise",
            Self::Temperature(_) => "temperature",
            Self::SoftmaxAxis { .. } => "softmax-axis",
            Self::Fill { .. } => "fill",
            Self::Rounding(_) => "rounding",
            Self::ColumnScaled => return None,
        })
    }
}

/// A factor near 1 is given by its distance from 1.
fn factor_text(factor: f64) -> String {
    match factor - 1.0 {
        0.0 => "1".into(),
        excess @ -1e-3..0.0 => format!("1 - {}", figure(-excess)),
        excess @ 0.0..1e-3 => format!("1 + {}", figure(excess)),
        _ => digits(factor, 4),
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moved = |axes: &[usize]| match (0..axes.len())
            .filter(|axis| axes[*axis] != *axis)
            .collect::<Vec<_>>()[..]
        {
            [_, _] if axes.len() == 2 => "transposed".to_owned(),
            [a, b] => format!("with axes {a} and {b} swapped"),
            _ => format!("with its axes permuted as {axes:?}"),
        };
        match self {
            Self::Zeros => f.write_str("the result is all zeros there"),
            Self::NonFinite => f.write_str("the result is NaN or Inf there"),
            Self::Overflow(dtype) => {
                write!(f, "overflow: the reference there is too large for {dtype}")
            }
            Self::NonFiniteReference => f.write_str("the reference is NaN or Inf there"),
            Self::Masks => f.write_str("the masks differ: only one side is masked there"),
            Self::ExtraMask => f.write_str("the masks differ: one side adds one more there"),
            Self::Bias(axis) => {
                write!(
                    f,
                    "the error varies only along axis {axis}, as from a wrong or missing bias"
                )
            }
            Self::Scaled(factor) => {
                write!(f, "the result is the reference scaled by {}", factor_text(*factor))
            }
            Self::Offset(offset) => {
                let sign = if *offset < 0.0 { "minus" } else { "plus" };
                write!(f, "the result is the reference {sign} {}", figure(offset.abs()))
            }
            Self::Permuted(axes) => write!(f, "the result is the reference {}", moved(axes)),
            Self::PermutedBlock(axes) => write!(f, "that block is the reference's {}", moved(axes)),
            Self::Incomplete(share) => {
                write!(f, "each sum lacks about {:.0}% of its terms", (100.0 * share).max(1.0))
            }
            Self::Unrelated => f.write_str(
                "unrelated values of a similar size, as from a wrong or transposed weight",
            ),
            Self::HeadsNotTransposed => f.write_str(
                "the same values in other places: heads were merged or split without a transpose",
            ),
            Self::Rearranged => f.write_str("the same values in other places"),
            Self::RowScaled { least, most } => write!(
                f,
                "each row has its own factor, from {} to {}, as from a norm's eps",
                factor_text(*least),
                factor_text(*most)
            ),
            Self::RowOffset => f.write_str("each row is off by its own constant"),
            Self::ColumnScaled => f.write_str(
                "each column has its own factor, as from a norm's weight or a batch norm's eps",
            ),
            Self::Pointwise(input) => write!(
                f,
                "the error is a function of {}, as from another activation, sign or scale",
                input.as_deref().unwrap_or("the value")
            ),
            Self::Temperature(factor) => write!(
                f,
                "both are softmaxes, and the result's scores were the reference's times {}",
                factor_text(*factor)
            ),
            Self::SoftmaxAxis { got, want } => write!(
                f,
                "the result sums to 1 along axis {got}, and the reference along axis {want}"
            ),
            Self::Fill { value, bytes } => {
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                write!(
                    f,
                    "every mismatch is {} (0x{hex}), as in memory that was not written",
                    figure(*value)
                )
            }
            Self::Rounding(name) => write!(
                f,
                "the error is even, and as large as that of computing in {name}{}",
                if *name == "tf32" { " or float16" } else { "" }
            ),
            Self::Reshaped => {
                f.write_str("going by a sample, the values have the same order, in another shape")
            }
            Self::Shifted { axis: Some(axis), by } => {
                write!(f, "the result is shifted by {by:+} along axis {axis}")
            }
            Self::Shifted { axis: None, by } => {
                write!(f, "the result is shifted by {by:+} element in row-major order")
            }
            Self::Grows { axis, from, to } => write!(
                f,
                "the error grows along axis {axis}, from {} to {}",
                figure(*from),
                figure(*to)
            ),
        }
    }
}
