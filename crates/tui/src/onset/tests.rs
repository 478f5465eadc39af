use proptest::prelude::*;

use super::*;

/// Noise of up to a fifth either way, the same for each seed and step.
fn noise(seed: u32, step: u32) -> f32 {
    let mixed = (step ^ seed.wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
    0.8 + 0.4 * ((mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35) >> 16) as f32 / 65536.0
}

fn series(kind: Kind, name: &str, size: impl Fn(u32) -> f32) -> Series {
    let record = |step| Record {
        step,
        series: 0,
        largest: size(step),
        rms: size(step),
        non_finite: (!size(step).is_finite()).into(),
    };
    Series { kind, name: name.into(), records: (0..400).map(record).collect() }
}

fn sentence(series: Vec<Series>) -> Option<String> {
    Onset::of(&History { series, ..History::default() }, "").map(|onset| onset.to_string())
}

#[test]
fn each_rule_has_its_sentence() {
    let steady = || series(Kind::Activation, "h.0", |_| 1.0);
    let growing = |step: u32| {
        if step < 298 { 1.3_f32.powi(step.saturating_sub(264) as i32) } else { f32::INFINITY }
    };
    let leaping = |step| if step == 253 { 1000.0 } else { 1.0 };
    for (all, expected) in [
        (
            vec![
                steady(),
                series(Kind::Activation, "h.1", growing),
                series(Kind::Logged, "loss", |step| growing(step).powi(2)),
            ],
            "h.1 began to grow near step 265, and reached Inf at step 298",
        ),
        (
            vec![series(Kind::Activation, "h.0", leaping), series(Kind::Input, "input", leaping)],
            "the input of step 253 was 1,000 times its usual size",
        ),
        (
            vec![
                steady(),
                series(Kind::Gradient, "w", |step| if step < 70 { 1.0 } else { f32::NAN }),
            ],
            "the gradient of w was the first to hold NaN, at step 70, with no growth before it",
        ),
        (
            vec![series(Kind::Logged, "loss", |step| {
                if step < 5 { 4.0 * 100_f32.powi(step as i32) } else { 4.0 }
            })],
            "the loss began to grow near step 1, to 1e8 times its earlier size",
        ),
        (
            vec![series(
                Kind::Logged,
                "loss",
                |step| if (50..300).contains(&step) { 2.0 } else { 8.0 },
            )],
            "the loss began to rise near step 300, to 4 times its best",
        ),
    ] {
        assert_eq!(sentence(all).as_deref(), Some(expected));
    }
}

#[test]
fn an_earlier_layer_that_only_answers_the_growth_is_not_blamed() {
    let growing = |start: u32, rate: f32| {
        move |step: u32| {
            if step < 380 { rate.powi(step.saturating_sub(start) as i32) } else { f32::NAN }
        }
    };
    let all = vec![
        series(Kind::Activation, "h.0", growing(245, 1.012)),
        series(Kind::Activation, "h.1", growing(240, 1.05)),
    ];
    assert!(sentence(all).unwrap().starts_with("h.1 began to grow near step 241"));
}

proptest! {
    #![proptest_config(tensor_tui_test_helpers::seeded(200))]

    #[test]
    fn growth_by_a_power_of_time_is_healthy(seed: u32, power in 0.0..3.0_f32, floor in 0.0..1000.0_f32) {
        let size = |step: u32| (floor + (step as f32).powf(power)) * noise(seed, step);
        prop_assert_eq!(sentence(vec![series(Kind::Activation, "h", size)]), None);
    }

    #[test]
    fn the_noise_of_a_batch_of_one_is_no_relapse(seed: u32) {
        let squared_error = |step| ((noise(seed, step) - 1.0) * 5.0).powi(2);
        prop_assert_eq!(sentence(vec![series(Kind::Logged, "loss", squared_error)]), None);
    }

    #[test]
    fn exponential_growth_is_found_near_its_start(seed: u32, start in 60..300_u32, rate in 1.04..1.3_f32) {
        let size = |step: u32| (rate.powi(step.saturating_sub(start) as i32) * noise(seed, step)).min(1e30);
        let history = History { series: vec![series(Kind::Activation, "h", size)], ..History::default() };
        let onset = Onset::of(&history, "");
        prop_assert!(onset.as_ref().is_some_and(|onset| onset.step.abs_diff(start) <= 25), "{:?}", onset);
    }
}
