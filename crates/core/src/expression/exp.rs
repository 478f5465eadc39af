//! An exponential with no branch and no call, so that a loop over it is vectorised.
//!
//! The system's own takes most of a softmax's time. This one uses only sums and products, so it
//! also gives the same bits on every machine.

use std::f64::consts::LOG2_E;

/// ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
const LN_2_HIGH: f64 = 2_977_044_471.0 / 4_294_967_296.0;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this rounds a small number to an integer, and leaves that in the lowest bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// Beyond this on either side, the result is infinite or 0.
const REACH: f64 = 750.0;

/// 1/2!, 1/3! and so on. For `|r| <= ln 2 / 2` the first term left out is under 2⁻⁵⁷.
const TAYLOR: [f64; 12] = {
    let mut terms = [0.0; 12];
    let mut factorial = 1.0;
    let mut nth = 0;
    while nth < terms.len() {
        factorial *= (nth + 2) as f64;
        terms[nth] = 1.0 / factorial;
        nth += 1;
    }
    terms
};

/// Replaces each `x = k ln 2 + r` with `2ᵏ · eʳ`.
///
/// In three loops, because the processor overlaps the work on several values only if each is short.
#[inline(always)]
pub(super) fn exp_each(values: &mut [f64]) {
    const AT_ONCE: usize = 256;
    let mut exponents = [0.0; AT_ONCE];
    for values in values.chunks_mut(AT_ONCE) {
        for (value, k) in values.iter_mut().zip(&mut exponents) {
            let x = value.clamp(-REACH, REACH);
            *k = (x * LOG2_E + ROUNDER) - ROUNDER;
            *value = (x - *k * LN_2_HIGH) - *k * LN_2_LOW;
        }
        for value in values.iter_mut() {
            let r = *value;
            let square = r * r;
            let fourth = square * square;
            let two_terms = |first: usize| TAYLOR[first] + TAYLOR[first + 1] * r;
            let four_terms = |first: usize| two_terms(first) + two_terms(first + 2) * square;
            let series = four_terms(0) + fourth * (four_terms(4) + fourth * four_terms(8));
            *value = 1.0 + (r + square * series);
        }
        for (value, k) in values.iter_mut().zip(&exponents) {
            // In two factors, since 2ᵏ itself may lie outside the range of a normal float.
            let half = (k * 0.5 + ROUNDER) - ROUNDER;
            *value = *value * power_of_two(half) * power_of_two(k - half);
        }
    }
}

#[inline(always)]
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits((exponent + (ROUNDER + 1023.0)).to_bits() << 52)
}

#[cfg(test)]
mod tests {
    fn exp(x: f64) -> f64 {
        let mut values = [x];
        super::exp_each(&mut values);
        values[0]
    }

    #[test]
    fn it_is_within_one_step_of_the_systems() {
        let steps = (-76_000..=76_000).map(|step| f64::from(step) * 0.010_001);
        for x in steps.chain([0.0, 1e-300, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY]) {
            assert!(exp(x).to_bits().abs_diff(x.exp().to_bits()) <= 1, "{x}");
        }
        assert_eq!([exp(0.0), exp(f64::NEG_INFINITY), exp(710.0)], [1.0, 0.0, f64::INFINITY]);
        assert!(exp(f64::NAN).is_nan());
    }
}
