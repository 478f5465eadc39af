use half::bf16;
use tensor_tui_formats::Order;

use super::*;
use crate::explorer::{Contents, Reference};

fn value(step: usize, i: usize) -> f32 {
    ((i * 37 + step * 11) % 101) as f32 / 7.0 - 7.1
}

/// Four steps in bfloat16. From the third on, columns 28 and up are zero, and `[5, 2]` is far off.
fn port(width: u16) -> Explorer {
    let got = |step: usize, i: usize| match i {
        _ if step >= 2 && i % 32 >= 28 => 0.0,
        162 if step == 3 => 500.0,
        _ => value(step, i),
    };
    let results: Vec<_> = (0..4)
        .map(|step| entry(&format!("step{step}"), &[8, 32], |i| bf16::from_f32(got(step, i))))
        .collect();
    let entries =
        (0..5).map(|step| entry(&format!("step{step}"), &[8, 32], |i| value(step, i))).collect();
    let reference = Reference {
        entries,
        metadata: Vec::new(),
        label: "ref".into(),
        path: Some("ref".into()),
        is_run: false,
        is_marked: false,
        problem: None,
    };
    let contents =
        Contents { order: Some(Order::RunIndex), reference: Some(reference), ..results.into() };
    Explorer::started(Start { contents, goes_to_origin: true, ..Start::default() }, width, 26)
}

#[test]
fn a_run_opens_on_its_first_divergence_and_says_why() {
    let mut explorer = port(120);
    explorer
        .shows("diverges first here  the result is all zeros there")
        .shows("4 tensors, 1 unpaired");
    insta::assert_snapshot!(explorer.styled());
    explorer
        .keys("<")
        .shows("noise  nothing above bfloat16 noise")
        .keys("n")
        .shows("step2[0, 29] = 0.0   reference");
}

#[test]
fn one_key_cycles_the_sides_and_another_shows_two() {
    let mut explorer = port(150);
    explorer.keys("> W").shows("step3[5, 2] = 500.0   reference 2.614286   off by 497.4");
    explorer
        .keys("X")
        .shows("497.4▴")
        .keys("X")
        .shows("true")
        .keys("X")
        .hides("500.0▴")
        .keys("X i")
        .shows("0x43fa");
    insta::assert_snapshot!(explorer.keys("V").text());
}

#[test]
fn the_tolerance_can_be_changed_and_a_check_typed_instead() {
    let mut explorer = port(120);
    explorer.keys("E 0 Space 1e3 Enter").shows("close  within rtol 0, atol 1000").shows("no hits");
    explorer.keys("E atol=1e-9 Enter O").shows("step0[").shows("diverges first here");
    explorer.keys("/x>7 Enter").shows("x>7: ").keys("/ Enter").shows("mismatch: ");
}

#[test]
fn an_all_clear_says_how_much_was_compared() {
    let against = |reference: Reference| {
        let results = vec![entry("a", &[4], |i| i as i32), entry("b", &[5], |i| i as i32)];
        let contents = Contents { reference: Some(reference), ..results.into() };
        Explorer::started(Start { contents, ..Start::default() }, 100, 24)
    };
    let lost = Reference::lost("ref".as_ref(), "ref: no such file".into());
    let holding = |name: &str, len: usize| Reference {
        entries: vec![entry(name, &[len], |i| i as i32)],
        problem: None,
        ..lost.clone()
    };
    against(holding("a", 4)).keys("O").shows("nothing diverges, but only 1 of 2 could be compared");
    against(holding("c", 9)).keys("O").shows("nothing could be compared");
    against(lost).keys("O").shows("not compared  ref: no such file").hides("nothing diverges");
}

#[test]
fn a_group_is_not_called_the_same_until_all_of_it_is_compared() {
    let names = || (0..40).map(|nth| format!("group{}.{}", nth / 10, nth % 10));
    let tensors = || names().map(|name| entry(&name, &[2], |i| i as i32)).collect::<Vec<_>>();
    let reference = Some(Reference::in_memory(tensors(), "ref"));
    let contents = Contents { order: Some(Order::Unknown), reference, ..tensors().into() };
    let mut explorer = Explorer::new(Start { contents, ..Start::default() }, 160, 30);
    for key in "Thh".chars() {
        explorer.0.handle(Input::Key(Key::Char(key)));
    }
    // A job's first reply comes after its first tensor.
    let mut later = Vec::new();
    for job in explorer.0.reconcile() {
        let mut replies = Vec::new();
        job.run(&mut |reply| replies.push(reply));
        explorer.0.update(|scene| scene.answers.accept(replies.remove(0)));
        later.extend(replies);
    }
    explorer.shows("+ group0").hides("same");
    later.into_iter().for_each(|reply| explorer.0.update(|scene| scene.answers.accept(reply)));
    explorer.shows("same");
}

#[test]
fn any_tensor_can_be_marked_as_the_reference() {
    let entries = vec![
        entry("a", &[20], |i| i as i32),
        entry("b", &[20], |i| i as i32 % 19),
        entry("c", &[3], |_| 0),
    ];
    let mut explorer = Explorer::on(entries, 80, 24);
    explorer.keys("X").shows("there is no reference").keys("Z n").shows("b[19] = 0   reference 19");
    explorer.keys(">").shows("not compared").keys("< < Z").hides("against");
}

#[test]
fn a_key_goes_to_the_next_divergent_tensor_and_wraps() {
    port(120).shows("step2[").keys("J").shows("step3[5, 2] = 500.0").keys("J").shows("step2[");
}

#[test]
fn tensors_can_be_renamed_or_aligned_until_they_pair() {
    let with_own_names = || {
        let step = |prefix: &str, step: usize, error: f32| {
            let wrong = |i| value(step, i) + if step == 1 && i == 40 { error } else { 0.0 };
            entry(&format!("{prefix}{step}"), &[8, 32], wrong)
        };
        let reference = Reference {
            entries: vec![step("layer", 0, 0.0), step("layer", 1, 0.0)],
            problem: None,
            ..Reference::lost("ref".as_ref(), String::new())
        };
        let results = vec![step("block", 0, 50.0), step("block", 1, 50.0)];
        let contents = Contents { reference: Some(reference), ..results.into() };
        Explorer::started(Start { contents, ..Start::default() }, 120, 24)
    };
    with_own_names().shows("not compared").keys(":align Enter").shows("block1[1, 8] = ");
    let mut explorer = with_own_names();
    explorer.keys(":rename Space block=layer Enter").shows("block1[1, 8] = ").shows("diverges");
}
