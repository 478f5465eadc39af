use num_complex::Complex;
use proptest::prelude::*;
use tensor_tui_core::{Check, DType, Element, Tensor};

use tensor_tui_test_helpers::twin::{any_tensor, config, elements};

const NAMES: &str =
    "negative positive zero nan inf pos-inf neg-inf finite normal abnormal subnormal";

fn any_check() -> impl Strategy<Value = Check> {
    let pick = |words: &'static str| prop::sample::select(words.split(' ').collect::<Vec<_>>());
    let numbers = pick("0 1 -1 0.5 1.5 -128 255 1e-40 65504 1e30 -1e300 inf -inf");
    let comparison = (pick("x abs(x)"), pick("< <= == != >= >"), numbers);
    let leaf = prop_oneof![
        pick(NAMES).prop_map(String::from),
        comparison.prop_map(|(x, relation, number)| format!("{x} {relation} {number}"))
    ];
    let tree = leaf.prop_recursive(2, 4, 2, move |inner| {
        (inner.clone(), pick("and or"), any::<bool>(), inner).prop_map(|(a, join, not, b)| {
            format!("({a}) {join} {} ({b})", if not { "not" } else { "" })
        })
    });
    tree.prop_map(|text| text.parse().unwrap())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn hits_are_the_elements_that_match(tensor in any_tensor(), check in any_check(), limit in 0..9_usize) {
        let all = elements(&tensor);
        let expected: Vec<_> = all.iter().filter(|e| check.holds_for(tensor.dtype(), &e.1)).map(|e| e.0.clone()).collect();
        let hits = tensor.check(check).unwrap();
        prop_assert_eq!(hits.count(), expected.len());
        prop_assert_eq!(&hits.first(limit).unwrap()[..], &expected[..limit.min(expected.len())]);

        let mut walked: Vec<_> = hits.iter().map(Result::unwrap).collect();
        for (index, _) in &all {
            prop_assert_eq!(hits.number_of(index).unwrap().ok(), walked.iter().position(|hit| hit == index));
        }
        walked.sort();
        prop_assert_eq!(walked, expected);
    }

    #[test]
    fn word_ranges_agree_with_decoding_on_every_byte(check in any_check()) {
        let bytes = Tensor::from_vec((0..=255_u8).collect(), &[256]).unwrap();
        for dtype in tensor_tui_test_helpers::twin::numeric_dtypes().into_iter().filter(|dtype| dtype.size() == 1) {
            let tensor = bytes.reinterpret(dtype).unwrap();
            let expected = tensor.values().filter(|value| check.holds_for(dtype, value.as_ref().unwrap())).count();
            prop_assert_eq!(tensor.check(check.clone()).unwrap().count(), expected, "{}", dtype);
        }
    }

    #[test]
    fn closures_find_what_expressions_find(tensor in any_tensor()) {
        if let Ok(by_closure) = tensor.check_with(|x: f64| x > 1.0) {
            let by_text = tensor.check("x > 1".parse().unwrap()).unwrap();
            prop_assert_eq!(by_closure.range(0..200).unwrap(), by_text.range(0..200).unwrap());
        }
    }

    #[test]
    fn any_text_is_refused_or_survives_printing(text in "[xabsnotrd0-9e.<>=!|&() -]{0,16}") {
        if let Ok(check) = text.parse::<Check>() {
            prop_assert_eq!(check.to_string().parse(), Ok(check));
        }
    }
}

fn found<T: Element>(values: &[T], check: &str) -> Vec<usize> {
    let hits = Tensor::from_slice(values, &[values.len()]).unwrap().check(check.parse().unwrap());
    hits.unwrap().iter().map(|index| index.unwrap()[0]).collect()
}

#[test]
fn each_name_has_its_meaning() {
    let values = [0.0, -0.0, 0.1, -2.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-40];
    let expected: [&[usize]; 11] = [
        &[3, 6],
        &[2, 5, 7],
        &[0, 1],
        &[4],
        &[5, 6],
        &[5],
        &[6],
        &[0, 1, 2, 3, 7],
        &[0, 1, 2, 3, 7],
        &[4, 5, 6],
        &[7],
    ];
    for (name, expected) in NAMES.split(' ').zip(expected) {
        assert_eq!(found(&values, name), expected, "{name}");
    }
    for (text, expected) in [
        ("x == 0.1", &[2][..]),
        ("X != 0", &[2, 3, 4, 5, 6, 7]),
        ("|x|>=2 && IsFinite(x)", &[3]),
        ("-3 < x <= - 2", &[3]),
        ("> 1e60", &[5]),
        ("nan or zero and not negative", &[0, 1, 4]),
        ("+Inf | NaN", &[4, 5]),
    ] {
        assert_eq!(found(&values, text), expected, "{text}");
    }
}

#[test]
fn integers_compare_exactly() {
    let values = [(1_u64 << 53) + 1, u64::MAX, 2];
    assert_eq!(found(&values, "x == 9007199254740992"), [0; 0]);
    assert_eq!(found(&values, "x == 9007199254740993"), [0]);
    assert_eq!(found(&values, "x > 0xffff_ffff_ffff_fffe or x < 2.5"), [1, 2]);
    assert_eq!(found(&[i8::MIN, 127], "abs(x) > 127"), [0]);
    assert_eq!(found(&values, "finite and x < inf").len(), 3);
}

#[test]
fn a_number_too_small_for_the_dtype_is_not_taken_as_zero() {
    assert_eq!(found(&[half::f16::ZERO], "abs(x) < 1e-10"), [0]);
}

#[test]
fn complex_values_go_by_their_parts_and_magnitude() {
    let values =
        [Complex::new(3.0, -4.0), Complex::new(0.0, f64::NAN), Complex::new(f64::MAX, f64::MAX)];
    assert_eq!(found(&values, "x == 5"), [0]);
    assert_eq!(found(&values, "abnormal"), [1]);
}

#[test]
fn mistakes_are_named() {
    let deep = "(".repeat(500);
    for (text, says) in [
        ("nans", "\"nans\""),
        ("x >", "a number at the end"),
        ("(nan", "`)`"),
        ("x == nan", "write `nan`"),
        ("nan inf", "`and` or `or`"),
        (&deep, "nest"),
    ] {
        let error = text.parse::<Check>().unwrap_err().to_string();
        assert!(error.contains(says), "{text}: {error}");
    }
    let text = Tensor::from_slice(&[65_u32], &[1]).unwrap().reinterpret(DType::Unicode(1)).unwrap();
    assert!(text.check(Check::Nan).is_err());
}

#[test]
fn truth_counts_take_any_nonzero_as_true() {
    let flags =
        Tensor::from_slice(&[0_u8, 1, 255], &[3]).unwrap().reinterpret(DType::Bool).unwrap();
    assert_eq!(flags.truth_counts(), Ok((2, 1)));
}
