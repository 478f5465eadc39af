//! The inner loops of the statistics: one batch of decoded values at a time.

use multiversion::target::target_cfg_f;

use super::moments::Moments;

/// What one batch holds. `extremes` are over its finite values.
pub(super) struct Tally<T> {
    pub counts: Counts,
    pub extremes: Option<(T, T)>,
    pub moments: Moments,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    pub nan: usize,
    pub pos_inf: usize,
    pub neg_inf: usize,
    pub zero: usize,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.nan += other.nan;
        self.pos_inf += other.pos_inf;
        self.neg_inf += other.neg_inf;
        self.zero += other.zero;
    }
}

/// Independent accumulators, which the compiler keeps in vector registers.
const LANES: usize = 16;

pub(crate) trait Float: Copy + PartialOrd + Into<f64> {
    const ZERO: Self;
    const INF: Self;
    const NEG_INF: Self;
    const LOWEST: Self;
    /// An integer that orders as the floats do.
    type Key: Copy + Ord;

    fn narrow(value: f64) -> Self;
    fn to_key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! float {
    ($float:ty, $key:ty) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const INF: Self = Self::INFINITY;
            const NEG_INF: Self = Self::NEG_INFINITY;
            const LOWEST: Self = Self::MIN;
            type Key = $key;

            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_key(self) -> $key {
                let bits = self.to_bits() as $key;
                bits ^ ((bits >> (<$key>::BITS - 1)) & <$key>::MAX)
            }

            #[inline(always)]
            fn from_key(key: $key) -> Self {
                Self::from_bits(Self::from_bits(key as _).to_key() as _)
            }
        }
    };
}

float!(f32, i32);
float!(f64, i64);

#[inline(always)]
pub(crate) fn is_finite<T: Float>(value: T) -> bool {
    (value > T::NEG_INF) & (value < T::INF)
}

#[inline(always)]
fn count<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> usize {
    values.iter().fold(0_u32, |count, value| count.wrapping_add(test(*value).into())) as usize
}

/// What one sweep over some values finds.
struct Sweep<T> {
    min: T,
    max: T,
    sum: f64,
    squares: f64,
}

/// `deviation` must be 0 for `origin`, which must be one of the values.
#[inline(always)]
fn sweep<T: Copy + PartialOrd>(values: &[T], origin: T, deviation: impl Fn(T) -> f64) -> Sweep<T> {
    sweep_with(values, origin, deviation, |sum, x| sum + x * x)
}

/// Unless the values fill whole rows of lanes, `deviation` must be 0 for `origin`.
#[inline(always)]
fn sweep_with<T: Copy + PartialOrd>(
    values: &[T],
    origin: T,
    deviation: impl Fn(T) -> f64,
    add_square: impl Fn(f64, f64) -> f64,
) -> Sweep<T> {
    let lower = |a: T, b: T| if a < b { a } else { b };
    let higher = |a: T, b: T| if a > b { a } else { b };
    let mut min = [origin; LANES];
    let mut max = [origin; LANES];
    let mut sum = [0.0; LANES];
    let mut squares = [0.0; LANES];
    let (rows, rest) = values.as_chunks::<LANES>();
    let padded: [T; LANES] = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(origin));
    for rows in [rows, &[padded][..rest.len().min(1)]] {
        for row in rows {
            crate::cpu::prefetch_past(row);
            for lane in 0..LANES {
                let deviation = deviation(row[lane]);
                min[lane] = lower(min[lane], row[lane]);
                max[lane] = higher(max[lane], row[lane]);
                sum[lane] += deviation;
                squares[lane] = add_square(squares[lane], deviation);
            }
        }
    }
    // Without this barrier the compiler fits the loop to the folds below and drops the vectors.
    let (min, max, sum, squares) = std::hint::black_box((min, max, sum, squares));
    Sweep {
        min: min.into_iter().fold(origin, lower),
        max: max.into_iter().fold(origin, higher),
        sum: sum.iter().sum(),
        squares: squares.iter().sum(),
    }
}

/// Whether the first few values differ by a fair share of their size. Measuring from zero then
/// bounds the cancellation about as well as measuring from one of them.
#[inline(always)]
fn is_spread_out<T: Float>(values: &[T]) -> bool {
    let Some([first, others @ ..]) = values.first_chunk::<LANES>() else { return false };
    let first: f64 = (*first).into();
    others.iter().any(|x| 2.0 * ((*x).into() - first).abs() >= first.abs())
}

/// Measures from a value of the batch, which bounds the cancellation by the batch's length.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2+fma"))]
pub(super) fn tally_floats<T: Float>(values: &[T], spare: &mut Vec<T>) -> Tally<T> {
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    let mut origin = values.first().copied().unwrap_or(T::ZERO);
    // A NaN soon spreads over a whole tensor, so batches of nothing else are common, and need no sums.
    if is_nan(origin) && count(values, is_nan) == values.len() {
        let counts = Counts { nan: values.len(), ..Counts::default() };
        return Tally { counts, extremes: None, moments: Moments::default() };
    }
    let mut found =
        if size_of::<T>() == 4 && values.len().is_multiple_of(LANES) && is_spread_out(values) {
            // The square of an `f32` is exact in `f64`, so fusing changes no result.
            let add_square = |sum: f64, x: f64| {
                let is_fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
                if is_fused { x.mul_add(x, sum) } else { sum + x * x }
            };
            sweep_with(values, std::mem::replace(&mut origin, T::ZERO), Into::into, add_square)
        } else {
            sweep(values, origin, |x| x.into() - origin.into())
        };
    let mut counts = Counts { zero: count(values, |x| x == T::ZERO), ..Counts::default() };
    let mut finite = values;
    // Nearly every batch is finite, and a finite sum proves it.
    if !found.sum.is_finite() {
        counts.nan = count(values, is_nan);
        counts.pos_inf = count(values, |x| x == T::INF);
        counts.neg_inf = count(values, |x| x == T::NEG_INF);
    }
    let finite_count = values.len() - counts.nan - counts.pos_inf - counts.neg_inf;
    if finite_count == 0 {
        return Tally { counts, extremes: None, moments: Moments::default() };
    }
    if finite_count < values.len() {
        // Copies of the origin change neither the sums nor the extremes.
        origin = values.iter().copied().find(|x| is_finite(*x)).unwrap_or(origin);
        spare.clear();
        spare.extend(values.iter().map(|&x| if is_finite(x) { x } else { origin }));
        finite = spare;
        found = sweep(finite, origin, |x| x.into() - origin.into());
    }

    let largest = found.min.into().abs().max(found.max.into().abs());
    // Squares of such values would overflow or vanish. Powers of two scale exactly.
    let scale = match largest {
        1e130.. => f64::from_bits((1023 - 600) << 52),
        ..1e-130 if largest > 0.0 => f64::from_bits((1023 + 600) << 52),
        _ => 1.0,
    };
    if scale != 1.0 {
        found = sweep(finite, origin, |x| x.into() * scale - origin.into() * scale);
    }
    let Sweep { min, max, sum, squares } = found;
    let moments = Moments::from_sums(finite_count, origin.into(), scale, sum, squares);
    Tally { counts, extremes: Some((min, max)), moments }
}

/// 64-bit integers, which `f64` cannot hold. They are subtracted before they are rounded.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq", "x86_64+avx2"))]
pub(super) fn tally_integers<T: Copy + Ord + Into<i128>>(values: &[T]) -> Tally<T> {
    let counts = Counts { zero: count(values, |x| x.into() == 0), ..Counts::default() };
    let Some(&first) = values.first() else {
        return Tally { counts, extremes: None, moments: Moments::default() };
    };
    let base: i128 = first.into();
    let mut found = sweep(values, first, |x| (x.into() as i64).wrapping_sub(base as i64) as f64);
    if found.max.into() - found.min.into() > i64::MAX.into() {
        found = sweep(values, first, |x| (x.into() - base) as f64);
    }
    let Sweep { min, max, sum, squares } = found;
    let origin = base as f64;
    let moments = Moments::from_sums(values.len(), origin, 1.0, sum, squares)
        .shifted((base - origin as i128) as f64);
    Tally { counts, extremes: Some((min, max)), moments }
}
