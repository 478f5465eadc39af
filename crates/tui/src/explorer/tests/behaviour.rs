use super::*;
use crate::explorer::query::Lane;

fn explorer() -> Explorer {
    Explorer::on(vec![three_hits()], 100, 30)
}

#[test]
fn hits_are_walked_across_slices_and_wrap() {
    explorer()
        .shows("x[0, 0, 0] = -11.0   0xc1300000")
        .keys("n")
        .shows("x[0, 2, 3] = NaN")
        .shows("hit 1 of 3")
        .keys("n")
        .shows("x[2, 0, 1] = +Inf")
        .keys("n n")
        .shows("x[0, 2, 3] = NaN")
        .shows("wrapped around")
        .keys("N")
        .shows("x[2, 39, 49] = -Inf")
        .keys("k N")
        .shows("x[2, 0, 1] = +Inf")
        .keys("Tab G")
        .shows("hit 3 of 3");
}

#[test]
fn the_walk_carries_on_into_other_tensors() {
    let clean = |name| entry(name, &[2], |_| 0.0);
    let last = entry("z", &[2], |i| 1.0 / i as f32);
    Explorer::on(vec![clean("a"), three_hits(), clean("y"), last], 100, 30)
        .shows("x[0, 2, 3] = NaN")
        .keys("< n")
        .shows("x[0, 2, 3] = NaN")
        .keys("N")
        .shows("z[0] = +Inf")
        .keys("N")
        .shows("x[2, 39, 49] = -Inf")
        .keys("n")
        .shows("z[0] = +Inf");
}

#[test]
fn a_typed_check_replaces_the_default_and_a_mistake_can_be_mended() {
    explorer()
        .keys("/x>10 Enter n")
        .shows("x[0, 0, 22] = 11.0")
        .keys("/x< Enter")
        .shows("expected a name or a number")
        .keys("-99 Enter n")
        .shows("x[2, 39, 49] = -Inf")
        .keys("/subnormal Enter n")
        .shows("no hits for subnormal")
        .keys("/ ↑ ↑ ↑ Enter")
        .shows("x>10: 260");
}

#[test]
fn axes_change_without_moving_the_cursor() {
    explorer()
        .keys(":1,5,-1 Enter")
        .shows("x[1, 5, 49] =")
        .keys("t l")
        .shows("x[1, 6, 49] =")
        .keys("d r Enter j")
        .shows("x[2, 6, 49] =")
        .shows("[:, :, 49]")
        .keys("d ↓ ↓ 12 Enter [")
        .shows("x[2, 6, 11] =")
        .keys("::,7,: Enter")
        .shows("[:, 7, :]")
        .keys(":3 Enter")
        .shows("index 3 is outside axis 0");
}

#[test]
fn a_slice_narrows_the_tensor_until_escape() {
    explorer()
        .keys(":2,:5,1::2 Enter n")
        .shows("x[2, :5, 1::2][0, 0] = +Inf")
        .shows("hit 1 of 1")
        .keys("Esc")
        .shows("[3, 40, 50]")
        .keys(":dtype Space u32 Enter")
        .shows("uint32")
        .shows("no hits");
}

#[test]
fn the_mouse_selects_steps_and_scrolls() {
    explorer()
        .mouse_on(Mouse::Press, "-9.000")
        .shows("x[0, 0, 2] = -9.0")
        .mouse_on(Mouse::Wheel(2, 0), "-9.000")
        .shows("x[0, 6, 2] =")
        .mouse_on(Mouse::Press, "▸ of")
        .shows("x[1, 6, 2] =")
        .mouse_on(Mouse::Press, "[2, 39, 49]")
        .shows("x[2, 39, 49] = -Inf");
}

#[test]
fn old_values_are_never_shown_under_new_indices() {
    let mut explorer = explorer();
    explorer.0.handle(Input::Key(Key::Char(']')));
    explorer.shows("x[1, 0, 0] = …").hides("11.00").answer().shows("x[1, 0, 0] = 11.0");
}

#[test]
fn hits_can_be_walked_while_the_scan_runs() {
    let big = entry("big", &[5000, 1000], |i| if i % 4_000_000 == 7 { f32::NAN } else { 0.0 });
    let mut explorer = Explorer::unanswered(vec![big], 100, 30);
    let jobs = explorer.0.reconcile();
    let mut of_search = Vec::new();
    jobs.iter()
        .find(|job| job.lane() == Lane::Scan)
        .unwrap()
        .run(&mut |reply| of_search.push(reply));
    for job in jobs.iter().filter(|job| job.lane() != Lane::Scan) {
        job.run(&mut |reply| explorer.0.update(|scene| scene.answers.accept(reply)));
    }
    explorer.keys("n").shows("scanning…").hides("no hits");
    explorer.0.update(|scene| scene.answers.accept(of_search.remove(0)));
    explorer.answer().shows("big[0, 7] = NaN").shows("hit 1 of 1 so far, scanning 10%");
    explorer.keys("n n").shows("big[0, 7]").shows("waiting for the scan");
    explorer.0.update(|scene| scene.answers.accept(of_search.pop().unwrap()));
    explorer.answer().shows("big[4000, 7] = NaN").shows("hit 2 of 2");
}

#[test]
fn a_reload_keeps_the_place_through_a_broken_file() {
    let mut explorer = explorer();
    explorer.keys(":2,30,9 Enter t");
    explorer.0.update(|scene| scene.reload(Err("x.npy: the file is empty".into())));
    explorer.answer().shows("the file is empty").hides("11.00").keys("j n");
    explorer
        .0
        .update(|scene| scene.reload(Ok(vec![entry("x", &[3, 20, 50], |i| i as i32)].into())));
    explorer.answer().shows("x[2, 19, 10] = 2960").shows("axis 2 rows");
}

#[test]
fn text_from_files_is_shown_escaped() {
    let bytes = entry("a\x1b[2J", &[4], |i| b"\x1b]0;"[i]);
    let text = bytes.map(|tensor| tensor.reinterpret(tensor_tui_core::DType::Bytes(4))).unwrap();
    Explorer::on(vec![text], 80, 24).shows(r#"a\u{1b}[2J[0] = b"\x1b]0;""#).hides("\x1b");
}

#[test]
fn an_all_clear_names_the_tensors_that_the_slice_does_not_fit() {
    let tensors = vec![entry("cube", &[2, 3, 4], |_| 1_f32), entry("line", &[4], |_| f32::NAN)];
    let mut explorer = Explorer::unanswered(tensors, 80, 24);
    explorer
        .runs("slice 0, 0")
        .keys("n")
        .shows("no hits for abnormal; 1 tensor could not be searched");
    explorer.keys("O").shows("there is no hit outside a mask; 1 tensor could not be searched");
}
