use insta::assert_snapshot;

use super::*;

#[test]
fn numbers_with_the_cursor_on_a_hit() {
    assert_snapshot!(Explorer::on(vec![three_hits()], 80, 24).keys("n").styled());
}

#[test]
fn heatmap_of_the_demo() {
    assert_snapshot!(Explorer::on(crate::demo::entries().unwrap(), 80, 24).keys("n m").styled());
}

#[test]
fn each_special_value_has_its_own_text_and_style() {
    let values = [1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e-40];
    let mut explorer = Explorer::on(vec![entry("x", &[2, 3], |i| values[i])], 44, 9);
    explorer.0.update(|scene| scene.screen.theme.depth = Depth::True);
    assert_snapshot!("specials_in_colour", explorer.styled());
    explorer.0.update(|scene| scene.screen.theme.depth = Depth::None);
    assert_snapshot!("specials_without_colour", explorer.styled() + &explorer.keys("m").text());
}

#[test]
fn the_picker_and_the_help() {
    let mut explorer = Explorer::on(vec![three_hits()], 80, 24);
    assert_snapshot!(explorer.keys("d").text() + &explorer.keys("Esc ?").text());
}

#[test]
fn tiny_terminals_keep_the_cursor_and_its_value() {
    let screens = [(30, 6), (24, 3), (20, 1)];
    let screens = screens.map(|(w, h)| Explorer::on(vec![three_hits()], w, h).keys("n n").text());
    assert_snapshot!(screens.join("\n"));
}

#[test]
fn odd_ranks_are_ordinary() {
    let entries = [
        entry("scalar", &[], |_| 2.5),
        entry("empty", &[0, 3], |_| 0.0),
        entry("vector", &[23], |i| i as u8),
        entry("ids", &[1, 2], |i| u64::MAX - i as u64),
    ];
    assert_snapshot!(entries.map(|entry| Explorer::on(vec![entry], 60, 8).text()).join("\n"));
}

#[test]
fn a_run_opens_on_its_origin_beside_the_list_of_tensors() {
    let half = |name, last: f32| {
        entry(name, &[2, 2], move |i| half::f16::from_f32(if i == 3 { last } else { 1.0 }))
    };
    let run = vec![
        half("norm", 2.0),
        half("projection", 63_500.0),
        half("sum", 7e4),
        half("next", f32::NAN),
    ];
    let mut explorer = Explorer::on(run, 100, 18);
    assert_snapshot!(explorer.shows("sum[1, 1] = +Inf").shows("97% of max").styled());
    explorer.mouse_on(Mouse::Press, "projection").shows("projection[1, 1] = 63488.0");
}
