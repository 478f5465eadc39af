use std::io::{self, Write};

use super::{Formatted, Style};
use crate::{Scalar, Tensor};

const SHORT_VECTOR: usize = 10;

pub(super) fn write(formatted: &Formatted<'_>, out: &mut dyn Write) -> io::Result<()> {
    let tensor = &formatted.tensor;
    write!(out, "Tensor({:?}, {}, {}", tensor.shape(), tensor.dtype(), tensor.device())?;
    let rank = tensor.shape().len();
    if rank <= 1 && (tensor.len() <= SHORT_VECTOR || formatted.full) {
        out.write_all(if rank == 0 { b", " } else { b", [" })?;
        for (position, value) in tensor.values().enumerate() {
            let separator = if position == 0 { "" } else { ", " };
            match value? {
                Scalar::Float(real) => write!(out, "{separator}{}", formatted.real(&real))?,
                other => write!(out, "{separator}{other}")?,
            }
        }
        out.write_all(if rank == 0 { b"" } else { b"]" })?;
    }
    out.write_all(b")")
}

/// The one-line form of a tensor, or of tuples, lists and options of tensors, to any depth.
///
/// ```
/// use tensor_tui_core::{Compact, Tensor};
///
/// let bias = Tensor::from_slice(&[0.5_f32, 1.0], &[2])?;
/// let cache = Tensor::from_vec(vec![0_u8; 6], &[2, 3])?;
/// assert_eq!(
///     (&bias, (&cache, None::<Tensor>)).compact(),
///     "(Tensor([2], float32, cpu, [0.5, 1.0]), (Tensor([2, 3], uint8, cpu), None))"
/// );
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
pub trait Compact {
    /// The line, with no newline.
    fn compact(&self) -> String;
}

impl Compact for Tensor<'_> {
    fn compact(&self) -> String {
        self.display(Style::Compact).to_string()
    }
}

impl<T: Compact + ?Sized> Compact for &T {
    fn compact(&self) -> String {
        T::compact(self)
    }
}

impl<T: Compact> Compact for Option<T> {
    fn compact(&self) -> String {
        self.as_ref().map_or_else(|| "None".into(), T::compact)
    }
}

impl<T: Compact> Compact for [T] {
    fn compact(&self) -> String {
        format!("[{}]", self.iter().map(T::compact).collect::<Vec<_>>().join(", "))
    }
}

impl<T: Compact> Compact for Vec<T> {
    fn compact(&self) -> String {
        self.as_slice().compact()
    }
}

macro_rules! tuples {
    ($(($($type:ident $field:tt),+))+) => {$(
        impl<$($type: Compact),+> Compact for ($($type,)+) {
            fn compact(&self) -> String {
                format!("({})", [$(self.$field.compact()),+].join(", "))
            }
        }
    )+};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
