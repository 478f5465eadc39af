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
    let x87_part = |word: u128| word % (1 << 80);

    // x87 sets the mantissa's leading bit exactly when the exponent is not 0.
    let breaks_x87 = |word: u128| ((word >> 64) & 0x7fff != 0) != ((word >> 63) & 1 == 1);
    // Round numbers such as 1.5 in binary128 leave the x87 part empty. Its padding may hold anything.
    let is_round_binary128 = |word: u128| ((word >> 112) & 0x7fff).abs_diff(0x3fff) < 128;
    let is_binary128 = words().any(breaks_x87)
        || (words().all(|word| x87_part(word) == 0) && words().any(is_round_binary128));
    is_binary128.then(|| tensor.reinterpret(other)).transpose()
}
