use std::ops::ControlFlow::Continue;

use half::{bf16, f16};
use proptest::prelude::*;
use tensor_tui_core::internal::compare::{
    Comparison, Derived, Effort, Pair, Rules, explain, judge_alone, rearrangement,
};
use tensor_tui_core::{DType, Element, Scalar, Tensor, Tolerance};

use tensor_tui_test_helpers::twin::{any_tensor, config, indices};

pub fn noise(index: &[usize]) -> f32 {
    let mixed = index.iter().fold(1, |state: u64, i| {
        (state ^ *i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    });
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

pub fn tensor<T: Element>(shape: &[usize], value: impl Fn(&[usize]) -> T) -> Tensor<'static> {
    Tensor::from_vec(indices(shape).iter().map(|index| value(index)).collect(), shape).unwrap()
}

pub fn compare(got: &Tensor<'static>, want: &Tensor<'static>) -> (Comparison, String) {
    let pair = Pair::new(got, want, Rules::default()).unwrap();
    let (comparison, marks) = pair.measure(|_| Continue(())).unwrap();
    let cause = explain(&pair, &comparison, &marks, Effort::Thorough(&[])).unwrap().cause;
    (comparison, cause.map(|cause| cause.to_string()).unwrap_or_default())
}

fn is_close(got: &Scalar, want: &Scalar) -> bool {
    let parts = |value: &Scalar| match value {
        Scalar::Complex(re, im) => (re.to_f64(), im.to_f64()),
        _ => (value.to_f64().unwrap(), 0.0),
    };
    let (a, b, size) = (parts(got), parts(want), want.to_f64().unwrap());
    match got {
        Scalar::Int(_) | Scalar::Bool(_) => got == want,
        _ if !size.is_finite() => a == b || (size.is_nan() && got.to_f64().unwrap().is_nan()),
        _ => (a.0 - b.0).hypot(a.1 - b.1) <= 0.125 + 0.25 * size.abs(),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn mismatches_are_those_of_isclose(want in any_tensor()) {
        // The twin works in `f64`, which a long double may exceed.
        prop_assume!(want.dtype().size() != 16 || want.values().all(|x| x.unwrap().to_f64().unwrap().abs() != f64::MAX));
        let backwards = |_| tensor_tui_core::SliceItem::Range(None, None, -1);
        let got = want.slice(&(0..want.shape().len()).map(backwards).collect()).unwrap();
        let rules = Rules { tolerance: Some(Tolerance::new(0.25, 0.125)), ..Rules::default() };
        let pair = Pair::new(&got, &want, rules).unwrap();
        let (comparison, marks) = pair.measure(|_| Continue(())).unwrap();
        let differs = |index: &Vec<usize>| !is_close(&got.get(index).unwrap(), &want.get(index).unwrap());
        let expected: Vec<_> = indices(want.shape()).iter().map(differs).collect();
        prop_assert_eq!(comparison.mismatches, expected.iter().filter(|is| **is).count());
        prop_assert_eq!(&marks.to_vec::<bool>().unwrap(), &expected);
        prop_assert_eq!(pair.derive(Derived::Mismatch).unwrap().to_vec::<bool>().unwrap(), expected);
    }
}

#[test]
fn errors_are_the_same_in_every_layout_and_across_tiles() {
    for shape in [[700, 2100], [400_000, 3]] {
        let value = |i: usize| noise(&[i]) * 3.0;
        let wrong = |i: usize| value(i) + if i == 1_100_001 { 9.0 } else { 1e-6 * noise(&[i, 1]) };
        let all = || 0..shape[0] * shape[1];
        let want = Tensor::from_vec(all().map(value).collect(), &shape).unwrap();
        let by_columns = all().map(|i| wrong(i % shape[0] * shape[1] + i / shape[0])).collect();
        let fortran = Tensor::from_vec(by_columns, &[shape[1], shape[0]]).unwrap().transpose();
        let norm = |term: &dyn Fn(usize) -> f32| {
            all().map(|i| f64::from(term(i)).powi(2)).sum::<f64>().sqrt()
        };
        for got in [Tensor::from_vec(all().map(wrong).collect(), &shape).unwrap(), fortran] {
            let pair = Pair::new(&got, &want, Rules::default()).unwrap();
            let (found, marks) = pair.measure(|_| Continue(())).unwrap();
            let place = vec![1_100_001 / shape[1], 1_100_001 % shape[1]];
            assert_eq!((found.mismatches, found.worst_index()), (1, Some(&place)));
            assert_eq!(marks.get(&place).unwrap(), Scalar::Bool(true));
            assert!(
                (found.rel_l2 * norm(&value) / norm(&|i| wrong(i) - value(i)) - 1.0).abs() < 1e-5
            );
        }
    }
}

#[test]
fn rounding_is_no_divergence_even_when_it_was_saved_as_float32() {
    let want = tensor(&[40, 64], noise);
    let rounded = [
        tensor(&[40, 64], |i| bf16::from_f32(noise(i))),
        tensor(&[40, 64], |i| bf16::from_f32(noise(i)).to_f32()),
    ];
    for got in rounded {
        let found = compare(&got, &want).0;
        assert!(!diverges(&found) && !found.is_identical && found.max_ulp.unwrap().error <= 0.5);
        assert_eq!(
            (found.precision.to_string(), found.is_precision_inferred),
            ("bfloat16".into(), got.dtype() == DType::Float32)
        );
    }
    let counts = |off: f32| tensor(&[200], |i| i[0] as f32 + if i[0] == 150 { off } else { 0.0 });
    assert!(diverges(&compare(&counts(1.0), &counts(0.0)).0));
    let big = |off: i64| tensor(&[3], |_| i64::MAX - off);
    assert_eq!(compare(&big(1), &big(0)).0.mismatches, 3);
}

#[test]
fn masks_agree_across_dtypes_and_an_overflow_does_not() {
    let scores = |mask: f32| move |i: &[usize]| if i[1] > i[0] { mask } else { noise(i) };
    let got = tensor(&[20, 20], |i| f16::from_f32(scores(-65504.0)(i)));
    let found = compare(&got, &tensor(&[20, 20], scores(f32::MIN))).0;
    assert!(!diverges(&found) && found.rel_l2 > 1e-5 && found.rel_l2 < 1e-3);
    let overflowed =
        compare(&tensor(&[1], |_| f16::NEG_INFINITY), &tensor(&[1], |_| -70_000.0_f32));
    assert_eq!(
        (overflowed.0.non_finite, overflowed.1.as_str()),
        (1, "overflow: the reference there is too large for float16")
    );
    let unprovoked = compare(&tensor(&[1], |_| f16::INFINITY), &tensor(&[1], |_| 7.0_f32));
    assert_eq!(unprovoked.1, "the result is NaN or Inf there");
}

#[test]
fn a_mask_that_is_off_by_one_is_named() {
    let scores = |mask: f32, by: usize| {
        tensor(&[20, 20], |i| if i[1] > i[0] + by { mask } else { noise(i) })
    };
    for (mask, by) in [(f32::NEG_INFINITY, [1, 0]), (f32::MIN, [1, 0]), (f32::MIN, [0, 1])] {
        let cause = compare(&scores(mask, by[0]), &scores(mask, by[1])).1;
        assert!(cause.starts_with("the masks differ"), "{cause}");
    }
    let cause = compare(&scores(f32::NAN, 1), &scores(f32::NAN, 0)).1;
    assert_eq!(cause, "the reference is NaN or Inf there");
}

#[test]
fn the_place_to_look_is_a_mismatch_even_beside_a_larger_error() {
    let side = |large: f32, small: f32| {
        tensor(&[3, 4096], |i| match *i {
            [1, 3000] => large,
            [1, 3007] => small,
            _ => noise(i),
        })
    };
    let found = compare(&side(1e6 + 9.0, 2.6), &side(1e6, 0.1)).0;
    assert_eq!((found.mismatches, found.worst_index()), (1, Some(&vec![1, 3007])));
    assert_eq!(found.max_abs.unwrap().index, [1, 3000]);
}

#[test]
fn a_spike_counts_for_little_in_a_row_that_is_nearly_empty() {
    let spike = |row_size: f32| {
        let want = |i: &[usize]| noise(i) * if i[0] == 7 { row_size } else { 1.0 };
        let got = |i: &[usize]| if i == [7, 3] { 9.0 * row_size } else { want(i) };
        compare(&tensor(&[40, 64], got), &tensor(&[40, 64], want)).0.spike
    };
    assert!(spike(1.0) > 10.0 && spike(100.0) > 10.0 && spike(0.001) < 0.1);
}

#[test]
fn a_scale_is_no_cause_of_mismatches_that_it_does_not_explain() {
    let want = |i: &[usize]| noise(i) * if i[0] == 0 { 1e6 } else { 1.0 };
    let got = |i: &[usize]| want(i) * (1.0 + 1e-6) + if i == [2, 3, 4] { 0.01 } else { 0.0 };
    let (found, cause) = compare(&tensor(&[3, 32, 32], got), &tensor(&[3, 32, 32], want));
    assert!(found.scale.is_some());
    assert_eq!((found.mismatches, cause.as_str()), (1, ""));
}

#[test]
fn common_mistakes_are_named() {
    let shape = [6, 32, 32];
    let cause = |value: &dyn Fn(&[usize]) -> f32| {
        compare(&tensor(&shape, |i| bf16::from_f32(value(i))), &tensor(&shape, noise)).1
    };
    assert!(cause(&|i| noise(&[i[0], i[2], i[1]])).ends_with("axes 1 and 2 swapped"));
    assert!(cause(&|i| noise(i) * 1.05).contains("scaled by 1.05"));
    assert!(cause(&|i| noise(i) + 2.0).ends_with("plus 2"));
    assert!(cause(&|i| noise(i) - 2.0).ends_with("minus 2"));
    assert!(cause(&|i| noise(i) + noise(&[i[2], 9])).contains("varies only along axis 2"));
    assert!(cause(&|i| noise(i) + noise(&[i[0], 9])).contains("varies only along axis 0"));
    assert!(
        cause(&|i| if i[1] == 0 { 0.0 } else { noise(&[i[0], i[1] - 1, i[2]]) })
            .ends_with("by +1 along axis 1")
    );
    assert!(cause(&|i| if i[2] > 20 { 0.0 } else { noise(i) }).contains("zeros"));
    assert!(
        cause(&|i| noise(i) + 0.03 * i[1] as f32 * noise(&[i[2], i[1], i[0], 9]))
            .contains("grows along axis 1")
    );
    assert!(cause(&|i| noise(&[i[2], i[1], i[0], 9])).starts_with("unrelated"));
    assert_eq!(cause(&|i| noise(i) + noise(&[i[2], i[1], i[0], 9])), "");
    assert_eq!(cause(&|i| noise(&[i[2], i[1], i[0], 9]) / 50.0), "");
    let sums = |terms: usize| {
        tensor(&shape, |i| (0..terms).map(|k| noise(&[k, i[0], i[1], i[2]])).sum::<f32>())
    };
    let lacking = compare(&sums(8), &sums(10)).1;
    assert!(["19%", "20%", "21%"].iter().any(|share| lacking.contains(share)), "{lacking}");

    let want = tensor(&[4, 5, 6], noise);
    let found = rearrangement(&want.permute(&[2, 0, 1]).unwrap(), &want).unwrap();
    assert!(found.to_string().ends_with("permuted as [2, 0, 1]"));
    assert_eq!(rearrangement(&tensor(&[6, 4, 5], |i| noise(i) + 1.0), &want), None);
}

pub fn diverges(found: &Comparison) -> bool {
    judge_alone(found).is_some()
}
