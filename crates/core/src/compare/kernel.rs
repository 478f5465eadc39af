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
    /// By its bits, because a choice becomes a masked store, which is slow on some processors.
    fn or_zero(self, is_kept: bool) -> Self;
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

            #[inline(always)]
            fn or_zero(self, is_kept: bool) -> Self {
                Self::from_bits(self.to_bits() & if is_kept { !0 } else { 0 })
            }
        }
    )+};
}

lane!(f32, f64);

/// The last lanes of a row, filled up with zeros.
#[inline(always)]
fn padded<T: Lane>(values: &[T]) -> [T; LANES] {
    let rest = values.as_chunks::<LANES>().1;
    let mut lanes = [T::ZERO; LANES];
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
    let got = got.as_chunks::<LANES>();
    let want = want.as_chunks::<LANES>();
    let gaps = gaps.as_chunks_mut::<LANES>();
    for ((got, want), gaps) in got.0.iter().zip(want.0).zip(gaps.0) {
        prefetch_past(got);
        prefetch_past(want);
        *gaps = std::array::from_fn(|lane| got[lane] - want[lane]);
    }
    got.1.iter().zip(want.1).zip(gaps.1).for_each(|((got, want), gap)| *gap = *got - *want);
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn sum_of_squares<T: Lane>(values: &[T]) -> f64 {
    let mut sums = padded(values);
    for sum in &mut sums {
        *sum = *sum * *sum;
    }
    for values in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + values[lane] * values[lane];
        }
    }
    // Without this barrier the compiler fits the loop to the fold below and drops the vectors.
    std::hint::black_box(sums).into_iter().map(Into::into).sum()
}

/// The three kinds of error, as places in an array.
pub(super) const ABSOLUTE: usize = 0;
pub(super) const RELATIVE: usize = 1;
/// In units of the power of two below the reference, from which the error in ULP follows.
pub(super) const IN_BINADES: usize = 2;
pub(super) const KINDS: [usize; 3] = [ABSOLUTE, RELATIVE, IN_BINADES];

/// A gap's size, as each kind of error.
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
    let mut highest = [T::ZERO; 3];
    for (highest, lanes) in highest.iter_mut().zip(&std::hint::black_box(largest)) {
        for lane in lanes {
            *highest = higher(*highest, *lane);
        }
    }
    highest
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
    marks: &mut [u8],
) -> usize {
    for ((mark, gap), want) in marks.iter_mut().zip(gaps).zip(want) {
        *mark = u8::from(gap.magnitude() > absolute + relative * want.magnitude());
    }
    marks.iter().fold(0, |count: u16, mark| count.wrapping_add((*mark).into())).into()
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn largest_magnitude<T: Lane>(values: &[T]) -> T {
    T::from_key(values.iter().fold(T::ZERO.to_key(), |most, x| most.max(x.magnitude().to_key())))
}

/// Gives the largest finite gap to two finite values whose difference overflowed. Returns whether
/// there were any.
pub(super) fn limit_overflows(got: &[f64], want: &[f64], gaps: &mut [f64]) -> bool {
    let mut has_overflowed = false;
    for ((got, want), gap) in got.iter().zip(want).zip(gaps) {
        if got.is_finite() && want.is_finite() && gap.is_infinite() {
            *gap = f64::MAX.copysign(*gap);
            has_overflowed = true;
        }
    }
    has_overflowed
}

/// Whether a cell is left out of the errors: it is a mask on both sides, or its gap is not finite.
#[inline(always)]
fn is_aside<T: Lane>([got, want, gap]: [T; 3], floors: [T; 2]) -> bool {
    ((got <= floors[0]) & (want <= floors[1])) | !is_finite(gap)
}

/// What may be true of a cell that is left out.
pub(super) mod aside {
    pub const MISMATCH: u8 = 1;
    /// Set only on a mismatch.
    pub const NOT_FINITE: u8 = 2;
    pub const UNEQUAL_MASKS: u8 = 4;
    /// Both values are finite, and their gap is not.
    pub const OVERFLOW: u8 = 8;
}

/// Gives each cell its [`aside`] flags, and returns all that are set in any. With no `[absolute, relative]`
/// tolerance, any two masks agree.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn flag_aside<T: Lane>(
    [got, want, gaps]: &[Vec<T>; 3],
    floors: [T; 2],
    tolerance: Option<[T; 2]>,
    flags: &mut Vec<u8>,
) -> u8 {
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    let is_unequal = |got: T, want: T, gap: T| {
        is_aside([got, want, gap], floors) & (got != want) & !(is_nan(got) & is_nan(want))
    };
    let cells = || got.iter().zip(want).zip(gaps);
    flags.clear();
    if cells().fold(0, |any, ((got, want), gap)| any | u32::from(is_unequal(*got, *want, *gap)))
        == 0
    {
        return 0;
    }
    let [absolute, relative] = tolerance.unwrap_or([T::ZERO; 2]);
    flags.resize(gaps.len(), 0);
    for (flags, ((&got, &want), &gap)) in flags.iter_mut().zip(cells()) {
        let is_close = is_finite(gap) & (gap.magnitude() <= absolute + relative * want.magnitude());
        let agree = (got <= floors[0]) & (want <= floors[1]) & (tolerance.is_none() | is_close);
        let flag = |is: bool, flag: u8| u8::from(is) * flag;
        let all = flag(!agree, aside::MISMATCH)
            | flag(!agree & !is_finite(gap), aside::NOT_FINITE)
            | flag(agree, aside::UNEQUAL_MASKS)
            | flag(is_finite(got) & is_finite(want) & !is_finite(gap), aside::OVERFLOW);
        *flags = flag(is_unequal(got, want, gap), all);
    }
    flags.iter().fold(0, |all, flags| all | flags)
}

/// Puts zeros in the cells that are left out, and returns whether there were any.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn zero_aside<T: Lane>([got, want, gaps]: &mut [Vec<T>; 3], floors: [T; 2]) -> bool {
    let mut count = 0;
    for ((got, want), gap) in got.iter_mut().zip(want).zip(gaps) {
        let is_kept = !is_aside([*got, *want, *gap], floors);
        count += u32::from(!is_kept);
        for value in [got, want, gap] {
            *value = value.or_zero(is_kept);
        }
    }
    count > 0
}
