use insta::assert_snapshot;

use super::*;

fn weights(scale: f32) -> Vec<Entry> {
    vec![entry("weight", &[2, 3], move |i| scale * i as f32), entry("bias", &[3], |_| 1_i32)]
}

#[test]
fn an_expression_is_a_tensor_that_follows_its_inputs() {
    let mut explorer = Explorer::on(weights(1.0), 80, 24);
    explorer.runs("= sum(x + bias, -1)").shows("sum(weight + bias, -1)[0] = 6.0");
    explorer.shows("tensor 3 of 3").keys("/ x>10 Enter n").shows("[1] = 15.0").shows("hit 1 of 1");
    explorer.0.update(|scene| scene.reload(Ok(weights(2.0).into())));
    explorer.answer().shows("[1] = 27.0");
    explorer.runs("= x / 3").shows("(sum(weight + bias, -1) / 3)[1] = 9.0");
    explorer.runs("=").shows("removed").shows("of 3");
}

#[test]
fn x_includes_the_slice() {
    let mut explorer = Explorer::on(weights(1.0), 80, 24);
    explorer.runs("slice 1, 1:").runs("= sum(x)").shows("sum(weight[1, 1:])").shows("= 9.0");
}

#[test]
fn the_prompt_completes_names_and_points_at_mistakes() {
    let mut explorer = Explorer::on(weights(1.0), 80, 12);
    explorer.types("= cums").keys("Tab").shows(":= cumsum(").keys("bi Tab").shows("cumsum(bias");
    explorer.keys("Esc").runs("= 2 * bais").shows("did you mean");
    assert_snapshot!(explorer.text().lines().skip(10).collect::<Vec<_>>().join("\n"));
    explorer.keys("Esc").runs("= x + bias[:2]").shows("[2, 3] and [2]");
    explorer.keys("Esc Ctrl-p softmax Enter").shows(":= softmax(x, -1)");
}

#[test]
fn missing_values_are_grey_and_left_out() {
    let values = [f32::NAN, -999.0, 280.0, 300.0];
    let mut explorer = Explorer::on(vec![entry("t", &[2, 2], |i| values[i])], 100, 24);
    explorer.shows("hit 1 of 1").runs("missing nan,-999").shows("no hits").shows("NaN, no data");
    assert_snapshot!(explorer.keys("m").shows("280 ").styled());
    explorer.runs("missing").shows("hit 1 of 1");
}
