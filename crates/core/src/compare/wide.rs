//! The cells of dtypes that `f64` cannot hold: 64-bit integers, complex numbers and long doubles.

use crate::scan::{Decoder, Float, Reals};
use crate::value::{magnitude, plain_magnitude};
use crate::{DType, Real, Scalar};

/// [`measured`] for two rows of complex values, all at once. False for other dtypes,
/// and where some value is not finite or is extreme.
pub(super) fn measure_complex(
    dtypes: [DType; 2],
    bytes: [&[u8]; 2],
    [first, second]: [&mut Decoder; 2],
    out: &mut [Vec<f64>; 3],
) -> bool {
    let is_narrow = |part: &DType| part.widens_to(DType::Float64);
    let [Some(of_got), Some(of_want)] = dtypes.map(|dtype| dtype.complex_part().filter(is_narrow))
    else {
        return false;
    };
    match (first.decode(of_got, bytes[0]), second.decode(of_want, bytes[1])) {
        (Reals::Singles(got), Reals::Singles(want)) => magnitudes(got, want, out),
        (Reals::Singles(got), Reals::Doubles(want)) => magnitudes(got, want, out),
        (Reals::Doubles(got), Reals::Singles(want)) => magnitudes(got, want, out),
        (Reals::Doubles(got), Reals::Doubles(want)) => magnitudes(got, want, out),
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn magnitudes<G: Float, W: Float>(got: &[G], want: &[W], out: &mut [Vec<f64>; 3]) -> bool {
    let cells = got.as_chunks::<2>().0.iter().zip(want.as_chunks::<2>().0);
    out.iter_mut().for_each(|part| part.resize(cells.len(), 0.0));
    let [got_sizes, want_sizes, gaps] = out;
    let mut are_plain = true;
    for ((got, want), ((got_size, want_size), gap)) in
        cells.zip(got_sizes.iter_mut().zip(want_sizes).zip(gaps))
    {
        let (got, want): ([f64; 2], [f64; 2]) =
            ([got[0].into(), got[1].into()], [want[0].into(), want[1].into()]);
        let found = [
            plain_magnitude(got[0], got[1]),
            plain_magnitude(want[0], want[1]),
            plain_magnitude(got[0] - want[0], got[1] - want[1]),
        ];
        (*got_size, *want_size, *gap) = (found[0].0, found[1].0, found[2].0);
        are_plain &= found[0].1 & found[1].1 & found[2].1;
    }
    are_plain
}

/// The result, the reference and their gap, as the comparison's kernels take them. For complex values
/// these are magnitudes. The gap is 0 only for equal values.
pub(super) fn measured(got: &Scalar, want: &Scalar) -> [f64; 3] {
    let [got_size, want_size] = [got, want].map(|value| value.to_f64().unwrap_or(f64::NAN));
    if let Some((got, want)) = got.to_int().zip(want.to_int()) {
        return [got_size, want_size, (got - want) as f64];
    }
    let ([got_re, got_im], [want_re, want_im]) = (parts(got), parts(want));
    let is_complex = [got, want].iter().any(|value| matches!(value, Scalar::Complex(..)));
    if !got_size.is_finite() || !want_size.is_finite() {
        let are_equal =
            (got_size.is_nan() && want_size.is_nan()) || (got_re == want_re && got_im == want_im);
        return match (is_complex, are_equal) {
            (false, _) => [got_size, want_size, got_size - want_size],
            (true, true) => [0.0; 3],
            // Their magnitudes may be equal, as those of +Inf and -Inf are.
            (true, false) => [f64::NAN, 0.0, f64::NAN],
        };
    }
    // Only the ratio of two long doubles past the range of `f64` can be measured.
    let cell = [got_re, got_im, want_re, want_im];
    let excess = cell.iter().map(|part| part.doublings_past_f64()).max().unwrap_or(0);
    let [got_re, got_im, want_re, want_im] = cell.map(|part| part.halved(excess));
    if is_complex {
        let size = |re: f64, im: f64| magnitude(re, im).min(f64::MAX);
        [
            size(got_re.to_f64(), got_im.to_f64()),
            size(want_re.to_f64(), want_im.to_f64()),
            size(got_re.minus(want_re), got_im.minus(want_im)),
        ]
    } else {
        [got_re.to_f64(), want_re.to_f64(), got_re.minus(want_re)]
    }
}

fn parts(value: &Scalar) -> [Real; 2] {
    match value {
        Scalar::Complex(re, im) => [*re, *im],
        Scalar::Int(number) => [Real::from_int(*number), 0.0.into()],
        _ => [value.to_ordered(), 0.0.into()],
    }
}
