//! The inner loops of a comparison: one row of finite values at a time.

use std::ops::{Add, Div, Mul, Sub};

use crate::cpu::prefetch_past;
use crate::scan::{Float, is_finite};

const LANES: usize = 16;

pub(super) trait Lane:
    Float + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn magnitude(self) -> Self;
    /// The power of two at or below the magnitude, and 0 for a subnormal value.
    fn binade(self) -> Self;
}

macro_rules! lane {
    ($($float:ty),+) => {$(
        impl Lane for $float {
            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn binade(self) -> Self {
                Self::from_bits(self.to_bits() & Self::INFINITY.to_bits())
            }
        }
    )+};
}

lane!(f32, f64);

/// The last lanes of a row, filled up with zeros.
#[inline(always)]
fn padded<T: Lane>(values: &[T]) -> [T; LANES] {
    let (rest, mut lanes) = (values.as_chunks::<LANES>().1, [T::ZERO; LANES]);
    lanes[..rest.len()].copy_from_slice(rest);
    lanes
}

#[inline(always)]
fn higher<T: Lane>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn subtract<T: Lane>(got: &[T], want: &[T], gaps: &mut Vec<T>) {
    gaps.resize(got.len(), T::ZERO);
    let (got, want, gaps) =
        (got.as_chunks::<LANES>(), want.as_chunks::<LANES>(), gaps.as_chunks_mut::<LANES>());
    for ((got, want), gaps) in got.0.iter().zip(want.0).zip(gaps.0) {
        prefetch_past(got);
        prefetch_past(want);
        *gaps = std::array::from_fn(|lane| got[lane] - want[lane]);
    }
    got.1.iter().zip(want.1).zip(gaps.1).for_each(|((got, want), gap)| *gap = *got - *want);
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn sum_of_squares<T: Lane>(values: &[T]) -> f64 {
    let mut sums = padded(values).map(|x| x * x);
    for values in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + values[lane] * values[lane];
        }
    }
    // Without this barrier the compiler fits the loop to the fold below and drops the vectors.
    std::hint::black_box(sums).into_iter().map(Into::into).sum()
}

/// A gap's size: as it is, relative to the reference, and in units of the reference's binade.
#[inline(always)]
fn errors<T: Lane>(gap: T, want: T, min_normal: T) -> [T; 3] {
    let (gap, size) = (gap.magnitude(), want.magnitude());
    [gap, gap / if size > T::ZERO { size } else { T::INF }, gap / higher(size.binade(), min_normal)]
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn largest_errors<T: Lane>(gaps: &[T], want: &[T], min_normal: T) -> [T; 3] {
    let mut largest = [[T::ZERO; LANES]; 3];
    let last = ([padded(gaps)], [padded(want)]);
    for (gaps, want) in
        [(gaps.as_chunks::<LANES>().0, want.as_chunks::<LANES>().0), (&last.0, &last.1)]
    {
        for (gaps, want) in gaps.iter().zip(want) {
            for lane in 0..LANES {
                let found = errors(gaps[lane], want[lane], min_normal);
                for kind in 0..3 {
                    largest[kind][lane] = higher(found[kind], largest[kind][lane]);
                }
            }
        }
    }
    std::hint::black_box(largest).map(|lanes| lanes.into_iter().fold(T::ZERO, higher))
}

/// The first place at which one kind of error has this size.
pub(super) fn find_error<T: Lane>(
    gaps: &[T],
    want: &[T],
    min_normal: T,
    kind: usize,
    size: T,
) -> Option<usize> {
    const STRETCH: usize = 128;
    let start = STRETCH
        * gaps
            .chunks(STRETCH)
            .zip(want.chunks(STRETCH))
            .position(|(gaps, want)| largest_errors(gaps, want, min_normal)[kind] == size)?;
    (start..gaps.len()).find(|at| errors(gaps[*at], want[*at], min_normal)[kind] == size)
}

/// Sets 1 where a gap exceeds `absolute + relative * |want|`, and otherwise 0. Returns the number of ones.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn mark<T: Lane>(
    gaps: &[T],
    want: &[T],
    absolute: T,
    relative: T,
    marks: &mut Vec<u8>,
) -> usize {
    marks.resize(gaps.len(), 0);
    for ((mark, gap), want) in marks.iter_mut().zip(gaps).zip(want) {
        *mark = u8::from(gap.magnitude() > absolute + relative * want.magnitude());
    }
    marks.iter().fold(0, |count: u16, mark| count.wrapping_add((*mark).into())).into()
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn largest_magnitude<T: Lane>(values: &[T]) -> T {
    T::from_key(values.iter().fold(T::ZERO.to_key(), |most, x| most.max(x.magnitude().to_key())))
}

/// Whether a cell is left out of the errors: it is a mask on both sides, or its gap is not finite.
#[inline(always)]
pub(super) fn is_aside<T: Lane>([got, want, gap]: [T; 3], floors: [T; 2]) -> bool {
    ((got <= floors[0]) & (want <= floors[1])) | !is_finite(gap)
}

#[inline(always)]
pub(super) fn are_equal<T: Lane>(got: T, want: T) -> bool {
    (got == want) | (got.partial_cmp(&got).is_none() & want.partial_cmp(&want).is_none())
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn any_unequal_aside<T: Lane>([got, want, gaps]: &[Vec<T>; 3], floors: [T; 2]) -> bool {
    let cells = got.iter().zip(want).zip(gaps);
    cells.fold(0, |any, ((&got, &want), &gap)| {
        any | u32::from(is_aside([got, want, gap], floors) & !are_equal(got, want))
    }) != 0
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn zero_aside<T: Lane>([got, want, gaps]: &mut [Vec<T>; 3], floors: [T; 2]) {
    for ((got, want), gap) in got.iter_mut().zip(want).zip(gaps) {
        let is_kept = !is_aside([*got, *want, *gap], floors);
        for value in [got, want, gap] {
            *value = if is_kept { *value } else { T::ZERO };
        }
    }
}
