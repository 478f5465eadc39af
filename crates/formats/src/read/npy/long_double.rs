//! `f16` means x87's 80 bits on x86 and IEEE binary128 on Arm, and the file does not say which.

use tensor_tui_core::{DType, Result, Tensor};

/// `tensor`, which was opened as x87, as binary128 if its first values show that it is.
pub(super) fn as_binary128(tensor: &Tensor<'static>) -> Result<Option<Tensor<'static>>> {
    let other = match tensor.dtype() {
        DType::Float128 => DType::Binary128,
        DType::Complex256 => DType::ComplexBinary128,
        _ => return Ok(None),
    };
    let bytes = tensor.read_bytes(0..tensor.len().min(4096))?;
    let words = || bytes.as_chunks().0.iter().map(|word| u128::from_ne_bytes(*word));

    // x87 sets the mantissa's leading bit exactly when the exponent is not 0.
    let breaks_x87 = |word: u128| ((word >> 64) & 0x7fff != 0) != ((word >> 63) & 1 == 1);
    // Its padding may hold anything, so otherwise go by which reading gives everyday exponents.
    let everyday =
        |at: u32| words().filter(|w| ((w >> at) & 0x7fff).abs_diff(0x3fff) < 256).count();

    let is_binary128 = words().any(breaks_x87) || (everyday(64) == 0 && everyday(112) > 0);
    is_binary128.then(|| tensor.reinterpret(other)).transpose()
}
