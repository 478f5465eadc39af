use ndarray::{ArrayD, array};
use serde_json::json;
use tensor_tui::Inspect;

use super::{Runs, random};

/// Two steps of generating. The first logits nearly tie between the tokens 3 and 5.
fn generate(runs: &Runs, folder: &str, token: usize, records_ids: bool) {
    let mut logits = random(1, &[1, 1, 64]);
    logits[[0, 0, 3]] = 4.0;
    logits[[0, 0, 5]] = 4.0;
    logits[[0, 0, token]] += 1e-6;
    let ids = [array![[7_i64]], array![[token as i64]]];
    let embedded = [7, token].map(|token| random(100 + token as u64, &[1, 1, 64]));
    let logits: [ArrayD<f32>; 2] = [logits, random(200 + token as u64, &[1, 1, 64])];
    let steps = (0..2).flat_map(|step| {
        [
            ("input", ids[step].inspect()),
            ("embed", embedded[step].inspect()),
            ("lm_head", logits[step].inspect()),
        ]
    });
    runs.record(folder, steps.filter(|(tag, _)| records_ids || *tag != "input"));
}

#[test]
fn runs_that_chose_different_tokens_are_not_blamed_on_the_embedding() {
    for records_ids in [true, false] {
        let runs = Runs::new();
        generate(&runs, "ref", 3, records_ids);
        generate(&runs, "got", 5, records_ids);
        let report = runs.report("", 1);
        let tokens = &report["tokens"];
        let choice = ["step", "ref_token", "got_token"].map(|key| tokens[key].clone());
        assert_eq!(choice, [json!(1), json!(3), json!(5)]);
        assert!((5e-7..2e-6).contains(&tokens["ref_margin"].as_f64().unwrap()));
        let text = runs.diff("").stdout;
        assert!(text.contains("chose different tokens") && !text.contains("weight"), "{text}");
    }
}

#[test]
fn logits_get_the_agreement_of_their_top_token_and_their_divergence() {
    let want = array![[0.0, 3_f32.ln()], [2.0, 0.0]].into_dyn();
    let got = array![[3_f32.ln(), 0.0], [2.0, 0.0]].into_dyn();
    let report = Runs::of(&[("logits", want)], &[("logits", got)]).report("", 1);
    let logits = &report["tensors"][0]["logits"];
    assert_eq!([&logits["rows"], &logits["same_top"]], [2, 1]);
    // From (1/4, 3/4) to (3/4, 1/4) in one row of two.
    assert!((logits["mean_kl"].as_f64().unwrap() - 3_f64.ln() / 4.0).abs() < 1e-6);
}

#[test]
fn a_single_number_is_no_logits_whatever_its_name() {
    let steps = |token: f32| {
        [
            ("logits_mean", ndarray::arr0(0.5).into_dyn()),
            ("next", array![[1.0], [token]].into_dyn()),
        ]
    };
    let report = Runs::of(&steps(2.0), &steps(3.0)).report("", 1);
    assert!(report["tensors"][0]["logits"].is_null() && report["tokens"].is_null());
}

#[test]
fn an_input_that_already_differs_is_said_first() {
    let steps = |error: f32| {
        let input = random(1, &[8, 64]) + random(2, &[8, 64]) * error;
        [("fc.input", input.clone()), ("other", random(3, &[8, 64])), ("fc", input * 2.0)]
    };
    let report = Runs::of(&steps(0.0), &steps(0.5)).report("", 1);
    let cause = |nth: usize| report["tensors"][nth]["cause"].as_str().unwrap();
    assert_eq!(cause(0), "this input already differs, before fc runs");
    assert!(cause(2).starts_with("its input, fc.input_1, already differs"), "{}", cause(2));
}

#[test]
fn a_different_choice_of_the_very_last_token_is_told() {
    let steps = |token: usize| {
        let mut last = random(2, &[1, 1, 64]);
        (last[[0, 0, 3]], last[[0, 0, 5]]) = (4.0, 4.0);
        last[[0, 0, token]] += 1e-6;
        last
    };
    let runs = Runs::new();
    for (folder, token) in [("ref", 3), ("got", 5)] {
        let logits = [random(1, &[1, 1, 64]), steps(token)];
        runs.record(folder, logits.iter().map(|each| ("lm_head", each.inspect())));
    }
    let tokens = &runs.report("", 0)["tokens"];
    assert_eq!([&tokens["step"], &tokens["ref_token"], &tokens["got_token"]], [2, 3, 5]);
}
