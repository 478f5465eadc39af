use half::{bf16, f16};
use num_complex::Complex;

use super::{Scalar, decode_f32, decode_plain, decode_scalar};
use crate::{DType, Error, Result};

/// A Rust type that a tensor can be made of or read as.
///
/// Reading widens where no value can change: a float16 or float8 tensor can be read as `f32`, and
/// an int8 one as `i64`. This trait is sealed.
pub trait Element: Copy + Send + Sync + sealed::Plain + 'static {
    /// The dtype whose bytes are this type's.
    const DTYPE: DType;
}

mod sealed {
    use crate::{DType, Scalar};

    /// Implemented only for types with no padding, whose bytes may therefore be read.
    pub trait Plain: Sized {
        fn decode_own(bytes: &[u8], out: &mut Vec<Self>);

        /// Called only on values of a dtype that widens to this one.
        fn widen(value: &Scalar) -> Self;

        fn decode_narrower(dtype: DType, bytes: &[u8], out: &mut Vec<Self>) {
            let values = bytes.chunks_exact(dtype.size()).map(|b| super::decode_scalar(dtype, b));
            out.clear();
            out.extend(values.map(|value| Self::widen(&value)));
        }
    }
}

pub(crate) fn require_lossless<T: Element>(actual: DType) -> Result<()> {
    let requested = T::DTYPE;
    actual.widens_to(requested).then_some(()).ok_or(Error::ElementType { actual, requested })
}

/// Replaces `out` with the values of a dtype that [`require_lossless`] accepts.
pub(crate) fn decode_elements<T: Element>(dtype: DType, bytes: &[u8], out: &mut Vec<T>) {
    if dtype == T::DTYPE {
        T::decode_own(bytes, out)
    } else {
        T::decode_narrower(dtype, bytes, out)
    }
}

macro_rules! element {
    ($type:ty, $dtype:expr, $own:expr, $widen:expr $(, $narrower:path)?) => {
        impl Element for $type {
            const DTYPE: DType = $dtype;
        }

        impl sealed::Plain for $type {
            #[inline]
            fn decode_own(bytes: &[u8], out: &mut Vec<Self>) {
                decode_plain::<Self, { size_of::<$type>() }>(bytes, out, $own);
            }

            fn widen(value: &Scalar) -> Self {
                $widen(value)
            }

            $(fn decode_narrower(dtype: DType, bytes: &[u8], out: &mut Vec<Self>) {
                $narrower(dtype, bytes, out);
            })?
        }
    };
}

macro_rules! integers {
    ($($type:ty => $dtype:expr),*) => {
        $(element!($type, $dtype, <$type>::from_ne_bytes, |v| int(v) as $type);)*
    };
}

macro_rules! complex {
    ($part:ty, $dtype:expr) => {
        element!(
            Complex<$part>,
            $dtype,
            |bytes| {
                let parts = bytes.as_chunks().0;
                Complex::new(<$part>::from_ne_bytes(parts[0]), <$part>::from_ne_bytes(parts[1]))
            },
            |v| Complex::new(parts(v).0 as $part, parts(v).1 as $part)
        );
    };
}

fn int(value: &Scalar) -> i128 {
    value.to_int().unwrap_or_default()
}

fn parts(value: &Scalar) -> (f64, f64) {
    value.parts().unwrap_or_default()
}

const POINTERS_ARE_64_BIT: bool = usize::BITS == 64;

integers!(
    i8 => DType::Int8, i16 => DType::Int16, i32 => DType::Int32, i64 => DType::Int64,
    u8 => DType::UInt8, u16 => DType::UInt16, u32 => DType::UInt32, u64 => DType::UInt64,
    isize => if POINTERS_ARE_64_BIT { DType::Int64 } else { DType::Int32 },
    usize => if POINTERS_ARE_64_BIT { DType::UInt64 } else { DType::UInt32 }
);
element!(bool, DType::Bool, |[byte]| byte != 0, |v| int(v) != 0);
element!(f16, DType::Float16, f16::from_ne_bytes, |v| f16::from_f64(parts(v).0));
element!(bf16, DType::BFloat16, bf16::from_ne_bytes, |v| bf16::from_f64(parts(v).0));
element!(f32, DType::Float32, f32::from_ne_bytes, |v| parts(v).0 as f32, decode_f32);
element!(f64, DType::Float64, f64::from_ne_bytes, |v| parts(v).0);
complex!(f32, DType::Complex64);
complex!(f64, DType::Complex128);
