mod large;
mod twin;

use proptest::prelude::*;
use tensor_tui_core::{Check, DType, Element, Error, Expression, Scalar, Tensor};
use tensor_tui_test_helpers::twin::{any_tensor, config, elements};
use twin::Generator;

fn evaluate<'a>(text: &str, x: &Tensor<'a>) -> Result<Tensor<'a>, Error> {
    text.parse::<Expression>()?.apply(x)
}

fn shown<T: Element>(text: &str, values: &[T]) -> String {
    let x = Tensor::from_slice(values, &[values.len()]).unwrap();
    let all = evaluate(text, &x).and_then(|result| result.values().collect::<Result<Vec<_>, _>>());
    all.map_or_else(
        |error| error.to_string(),
        |all| all.iter().map(Scalar::to_string).collect::<Vec<_>>().join(" "),
    )
}

fn is_close(got: f64, want: f64) -> bool {
    got == want
        || (got.is_nan() && want.is_nan())
        || (got - want).abs() <= 1e-12 * want.abs().clamp(1.0, f64::MAX)
}

fn any_expression() -> impl Strategy<Value = (twin::Naive, Vec<Tensor<'static>>)> {
    (any::<bool>(), 1..5_usize).prop_perturb(|(has_missing, depth), rng| {
        let mut generator = Generator { rng, has_missing, tensors: Vec::new() };
        let shape = generator.shape();
        (generator.expression(&shape, depth), generator.tensors)
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn expressions_agree_with_their_twin((naive, tensors) in any_expression()) {
        let names: Vec<_> = (0..tensors.len()).map(|nth| format!("t{nth}")).collect();
        let named: Vec<_> = names.iter().map(String::as_str).zip(&tensors).collect();
        let result = naive.text.parse::<Expression>().unwrap().evaluate(&named).unwrap();
        prop_assert_eq!(result.shape(), &naive.shape[..]);
        let all = result.read(0..result.len()).unwrap();
        for (position, ((_, single), want)) in elements(&result).iter().zip(&naive.values).enumerate() {
            prop_assert_eq!(single.to_string(), all.get(position).unwrap().to_string());
            let got = single.to_f64().filter(|_| !result.is_missing(all.bytes(position).unwrap()));
            let agrees = got.zip(*want).map_or(got == *want, |(got, want)| is_close(got, want));
            prop_assert!(agrees, "{got:?} for {want:?} at {position}");
        }
    }

    #[test]
    fn a_check_that_computes_finds_what_the_plain_one_does(tensor in any_tensor()) {
        let hits = |check: &str| tensor.check(check.parse().unwrap()).unwrap().first(200).unwrap();
        prop_assert_eq!(hits("abs(x) * 2 > 1 or nan"), hits("abs(x) > 0.5 or nan"));
    }

    #[test]
    fn missing_values_are_left_out_of_every_scan(tensor in any_tensor()) {
        let is_missing = |value: &Scalar| value.to_f64().is_some_and(|value| value == 0.0 || value.is_nan());
        let (missing, present): (Vec<_>, Vec<_>) = elements(&tensor).into_iter().partition(|(_, value)| is_missing(value));
        let is_nan_and_inf = |(_, value): &(_, Scalar)| matches!(value, Scalar::Complex(re, im) if re.to_f64().is_nan() != im.to_f64().is_nan());
        prop_assume!(!present.iter().any(is_nan_and_inf));
        let sparse = tensor.with_missing(&"nan, 0".parse().unwrap());

        let (stats, histogram) = sparse.stats_with_histogram(|_| std::ops::ControlFlow::Continue(())).unwrap();
        prop_assert_eq!((stats.missing, stats.nan, stats.zero), (missing.len(), 0, 0));
        prop_assert_eq!(histogram.total() + histogram.masked() + stats.pos_inf + stats.neg_inf, present.len());
        for extreme in stats.min.iter().chain(&stats.max) {
            prop_assert!(present.contains(&(extreme.index.clone(), extreme.value.clone())));
        }
        let everything = sparse.check("nan or not nan".parse().unwrap()).unwrap();
        prop_assert_eq!(everything.first(200).unwrap(), present.iter().map(|(index, _)| index.clone()).collect::<Vec<_>>());
        let ones = vec![1; tensor.shape().len()];
        let bins = sparse.reduce(&ones, Default::default(), &Check::Nan, |_| std::ops::ControlFlow::Continue(())).unwrap();
        for (index, _) in &missing {
            let bin = bins.get(index).unwrap();
            prop_assert!(bin.has_mask() && !bin.has_nan() && !bin.has_hit() && bin.value().is_none());
        }
    }

    #[test]
    fn any_text_is_refused_with_a_place_or_can_be_read(
        words in prop::collection::vec(prop::sample::select(&[
            "x", "x", "y", "1", "-", "+", "**", "2.5", "(", ")", ")", "[", "]", ",", ":", "`", "é", "|", "<", "=",
            "not ", " and ", "nan", "inf", "sum(", "softmax(", "where(", "cumsum(", "argmax(", "reshape(", "0", "-1", "e",
        ][..]), 0..9),
        tensor in any_tensor(),
    ) {
        let text = words.concat();
        match evaluate(&text, &tensor) {
            Err(Error::Mistake(mistake)) => prop_assert!(text.get(mistake.place()).is_some()),
            result => prop_assert!(matches!(result.unwrap().stats(), Ok(_) | Err(Error::Arithmetic(_)))),
        }
    }
}

#[test]
fn operators_bind_as_in_python() {
    for (text, expected) in [
        ("-x ** 2", "-9"),
        ("2 ** x ** 2", "512"),
        ("2 ** -1 + x", "3.5"),
        ("10 - x - 1", "6"),
        ("1 + x * 2 / 4", "2.5"),
        ("not x > 4 and x < 2 or x == 3", "true"),
        ("1 < x < 2", "false"),
        ("|x - 5| + 1e+1", "12.0"),
        ("np.sum(x, axis=0, keepdims=True)[0] - 0x10", "-13"),
    ] {
        assert_eq!(shown(text, &[3_i32]).to_lowercase(), expected, "{text}");
    }
}

#[test]
fn integers_are_exact_or_refused() {
    let big = (1_i64 << 53) + 1;
    assert_eq!(shown("x + 2", &[big]), "9007199254740995");
    assert_eq!(shown("sum(x)", &[i64::MAX, 5, -6]), (i64::MAX - 1).to_string());
    assert_eq!(shown("x * x - x * x + 1", &[big]), "1");
    assert_eq!(shown("max(x) + 0", &[u64::MAX, 1]), u64::MAX.to_string());
    assert_eq!(shown("x - 1", &[0_u8]), "-1");
    for (text, says) in [
        ("x * x", "does not fit int64"),
        ("x ** 3", "overflows"),
        ("2 ** -x", "negative"),
        ("sum(x * 1023)", "does not fit"),
    ] {
        assert!(shown(text, &[big, big]).contains(says), "{text}");
    }
    let x = Tensor::from_vec(vec![big], &[1]).unwrap();
    assert!(matches!(x.check("x ** 3 > 0".parse().unwrap()), Err(Error::Arithmetic(_))));
    let sparse = x.with_missing(&"-1".parse().unwrap());
    assert!(matches!(evaluate("x + 0", &sparse).unwrap().stats(), Err(Error::Arithmetic(_))));
}

#[test]
fn rounding_overflows_as_the_dtype_does() {
    assert_eq!(shown("round_to(x, bf16)", &[1.005_f64, 3.4e38]), "1.0078125 +Inf");
    assert_eq!(shown("round_to(x, f16)", &[65519.0_f32, -65520.0, 1e-8]), "65504.0 -Inf 0.0");
    assert_eq!(shown("round_to(x, e4m3fn)", &[464.0_f32, 465.0]), "448.0 NaN");
    assert_eq!(shown("round_to(x, tf32)", &[1e10_f32]), "9999220736.0");
}

#[test]
fn a_nan_that_is_computed_from_real_data_is_still_a_hit() {
    let x = Tensor::from_vec(vec![f32::NAN, -1.0, 1.0], &[3])
        .unwrap()
        .with_missing(&"nan".parse().unwrap());
    assert_eq!(
        evaluate("log(x)", &x).unwrap().check(Check::Abnormal).unwrap().first(9).unwrap(),
        [[1]]
    );
}

#[test]
fn empty_tensors_have_sums_but_no_extremes() {
    let x = Tensor::from_vec(Vec::<f32>::new(), &[2, 0]).unwrap();
    assert_eq!(evaluate("sum(x, 1)", &x).unwrap().to_vec::<f64>().unwrap(), [0.0; 2]);
    for text in ["softmax(x, 1)", "cumsum(x, 0)", "max(x, 0)", "x + 1"] {
        assert_eq!(evaluate(text, &x).unwrap().stats().unwrap().scanned, 0, "{text}");
    }
    assert!(evaluate("max(x, 1)", &x).is_err());
}

#[test]
fn a_mistake_has_its_place() {
    let x = Tensor::from_vec(vec![0.0_f32; 6], &[2, 3]).unwrap();
    let deep = "(".repeat(500);
    let chained = "0 < (".repeat(20) + "x" + &") < x".repeat(20);
    for (text, place, says) in [
        ("1 + sofmax(x)", "sofmax", "did you mean softmax?"),
        ("x + x[:, :2]", "x[:, :2]", "[2, 3] and [2, 2]"),
        ("x - mean(x, 1)", "mean(x, 1)", "keepdims"),
        ("sum(x, 2)", "2", "no axis 2"),
        ("x + wieght", "wieght", "did you mean weight?"),
        ("x.sum()", "x.sum", "sum(x, -1)"),
        ("clip(x, 1)", "clip", "clip(x, -1, 1)"),
        ("round_to(x, i8)", "i8", "name a float"),
        ("2x", "2x", "not a number"),
        ("x + `a", "`a", "not closed"),
        ("(x", "", "`)` at the end"),
        (&deep, "(", "at most 32 deep"),
        (&"x".repeat(2001), "", "at most 2000 bytes"),
    ] {
        let result = text
            .parse()
            .and_then(|parsed: Expression| parsed.evaluate(&[("x", &x), ("weight", &x)]));
        let Err(Error::Mistake(mistake)) = result else { panic!("{text}") };
        assert_eq!(&text[mistake.place()], place, "{text}");
        assert!(mistake.to_string().contains(says), "{text}: {mistake}");
    }
    assert!(evaluate(&chained, &x).unwrap_err().to_string().contains("steps"));
    assert!(evaluate("x + 1", &x.reinterpret(DType::Unicode(1)).unwrap()).is_err());
}

#[test]
fn a_check_is_a_pointwise_question_about_x() {
    for (text, says) in [
        ("x > mean(x)", "cannot use mean"),
        ("x[0] > 1", "cannot index"),
        ("x + 1", "true or false"),
        ("1 < 2", "true or false"),
        ("x > y", "no check"),
    ] {
        let error = text.parse::<Check>().unwrap_err();
        assert!(
            matches!(&error, Error::Syntax(message) if message.contains(says)),
            "{text}: {error}"
        );
    }
}

#[test]
fn x_can_be_spelt_out_even_where_it_is_left_unsaid() {
    for (text, expected) in [
        ("X + max(x)", "t + max(t)"),
        ("not -inf and nan", "not -inf(t) and nan(t)"),
        ("zero or > 1", "zero(t) or  t > 1"),
    ] {
        let spelt = text.parse::<Expression>().unwrap().with_selected("t");
        assert_eq!(spelt, expected);
        assert!(!spelt.parse::<Expression>().unwrap().uses_selected());
    }
}
