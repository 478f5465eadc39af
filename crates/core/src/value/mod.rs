//! Single values, and their decoding from bytes.

mod decimal;
mod decode;
mod element;
mod real;
mod scalar;
mod values;

pub(crate) use decimal::Decimal;
pub(crate) use decode::{decode_f32, decode_plain, decode_scalar, native_word};
pub use element::Element;
pub(crate) use element::{decode_elements, require_lossless};
pub use real::Real;
pub use scalar::Scalar;
pub(crate) use scalar::{magnitude, plain_magnitude};
pub use values::Values;
