use tensor_tui_core::DType;

use super::*;
use crate::colour::Class;
use crate::explorer::effect::Request;
use crate::explorer::picture::Mode;

/// `[1500, 2000]` of 1, but for -9 at `[3, 1990]` and a NaN at `[1201, 777]`.
fn needle() -> Entry {
    entry("x", &[1500, 2000], |i| match (i / 2000, i % 2000) {
        (1201, 777) => f32::NAN,
        (3, 1990) => -9.0,
        _ => 1.0,
    })
}

impl Explorer {
    fn draws(&self, class: Class) -> bool {
        let frame = self.0.draw().cells;
        let colour = self.0.scene().screen.theme.pixel(class);
        self.0
            .context()
            .regions
            .body
            .positions()
            .any(|at| frame[at].fg == colour || frame[at].bg == colour)
    }

    fn copied(&mut self, key: Key) -> String {
        match self.0.handle(Input::Key(key)) {
            Some(Request::Copy(text)) => text,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn one_nan_shows_at_every_zoom_and_enter_lands_on_it() {
    let mut explorer = Explorer::on(vec![needle()], 80, 24);
    explorer.keys(":1201,776 Enter m");
    let mut levels = 0;
    while explorer.0.scene().picture.mode() == Mode::Heatmap {
        assert!(explorer.draws(Class::Nan), "{}", explorer.text());
        explorer.keys("+");
        levels += 1;
    }
    assert!(levels > 5);
    explorer.keys("m").shows("] shown as NaN").keys("Enter").shows("x[1201, 777] = NaN");
    explorer.keys("m g End Enter").shows("x[3, 1990] = -9.0").keys("b b").shows("x[1201, 776]");
}

#[test]
fn changing_colours_asks_for_nothing() {
    let mut explorer = Explorer::on(vec![three_hits()], 80, 24);
    explorer.keys("m");
    for key in ['C', 'e', 'K'] {
        explorer.0.handle(Input::Key(Key::Char(key)));
        assert!(explorer.0.reconcile().is_empty());
    }
    explorer.shows("log locked").keys(":range Space -2,5 Enter").shows(" -2 ◀");
}

#[test]
fn a_stray_neg_inf_stands_out_and_a_mask_does_not() {
    let causal =
        entry("x", &[20, 20], |i| if i % 20 > i / 20 { f32::NEG_INFINITY } else { i as f32 });
    let mut masked = Explorer::on(vec![causal], 80, 24);
    assert!(
        masked.keys("m").shows("upper triangle").draws(Class::Mask) && !masked.draws(Class::NegInf)
    );
    assert!(Explorer::on(vec![three_hits()], 80, 24).keys("]] m").draws(Class::NegInf));
}

#[test]
fn a_stray_neg_inf_inside_a_masked_slice_stands_out_and_enter_lands_on_it() {
    let is_masked = |row, column| column > row || column >= 380 || (row, column) == (301, 299);
    let scores =
        entry(
            "x",
            &[400, 400],
            |i| if is_masked(i / 400, i % 400) { f32::NEG_INFINITY } else { 1.0 },
        );
    let mut explorer = Explorer::on(vec![scores], 80, 24);
    assert!(explorer.keys(":300,298 Enter m").draws(Class::Mask) && explorer.draws(Class::NegInf));
    assert!(explorer.keys("Enter").shows("x[301, 299] = -Inf").draws(Class::NegInf));
    assert!(!explorer.keys(":10,10 Enter").draws(Class::NegInf));
    explorer
        .shows("a mask of triangles")
        .shows("O past the mask")
        .keys("O")
        .shows("x[301, 299] = -Inf");
}

#[test]
fn a_partly_masked_pixel_is_summed_up_by_its_ordinary_values() {
    let score = |i| if i % 400 > i / 400 { f32::NEG_INFINITY } else { 2.5 };
    let mut explorer = Explorer::on(vec![entry("x", &[400, 400], score)], 120, 24);
    explorer.keys(":200,200 Enter m").shows("] shown as 2.500");
    explorer.keys(":0,399 Enter").shows("] shown as -Inf");
}

#[test]
fn slices_with_hits_are_found_along_any_axes() {
    Explorer::on(vec![three_hits()], 100, 30)
        .keys(")")
        .shows("x[2, 0, 1] = +Inf")
        .keys(")")
        .shows("no later slice")
        .keys("(")
        .shows("x[0, 2, 3] = NaN")
        .keys(":axes Space 0,1 Enter )")
        .shows("x[2, 39, 49] = -Inf")
        .keys("( (")
        .shows("x[2, 0, 1] = +Inf");
}

#[test]
fn an_axis_can_be_reduced_named_and_laid_side_by_side() {
    Explorer::on(vec![entry("x", &[3, 2, 2], |i| i as f32 - 3.0)], 100, 30)
        .keys(":names Space head,q,k Enter f")
        .shows("head largest of 3")
        .shows("5.000     6.000")
        .keys("r r r")
        .shows("1.000     2.000")
        .keys("f a")
        .mouse_on(Mouse::Press, "◆")
        .shows("x[0, 0, 0]");
    insta::assert_snapshot!(Explorer::on(vec![three_hits()], 80, 24).keys("a").styled());
}

#[test]
fn no_view_leaves_out_a_hit_that_it_covers() {
    let rgba =
        || {
            Explorer::on(
                vec![entry("x", &[4, 30, 40], |i| {
                    if i == 3 * 1200 + 47 { f32::NAN } else { i as f32 }
                })],
                80,
                24,
            )
        };
    assert!(rgba().keys("R").draws(Class::Nan));
    assert_eq!(rgba().keys("f A").shows("slice [:, :, :]").copied(Key::Char('Y')), "x[:, :, :]");
    rgba()
        .keys("]]] m")
        .send(Input::Mouse(Mouse::Press, Position::new(11, 4)))
        .shows("x[3, 1, 7] = NaN");
}

#[test]
fn statistics_say_what_they_cover() {
    Explorer::on(vec![entry("x", &[2, 3, 4], |i| i as i32)], 100, 30)
        .shows("whole tensor")
        .shows("11.5")
        .keys("] A")
        .shows("slice [1, :, :]")
        .shows("17.5")
        .keys("l Space j l")
        .shows("selection, 2×2")
        .shows("15.5")
        .keys("M")
        .shows("x[1, 1, 2] = 18");
}

#[test]
fn outliers_dead_rows_and_narrow_types_are_listed() {
    let value = |i: usize| match (i / 100, i % 100) {
        (7, _) => 1e-12_f32,
        (_, 33) => 70_000.0,
        _ => 1e4 / (20 + i % 7) as f32 / 4.0,
    };
    let mut explorer = Explorer::on(vec![entry("x", &[12, 100], value)], 90, 36);
    explorer.shows("near-dead on axis 0").shows("outliers on axis 1");
    insta::assert_snapshot!(explorer.keys("o").text());
    explorer.keys("G Enter").shows("x[0, 33] = 70000.0");
}

#[test]
fn a_mask_is_not_counted_as_an_overflow() {
    let scores = entry("x", &[4], |i| [1.0, -70_000.0, f32::MIN, f32::MIN][i]);
    let text = Explorer::on(vec![scores], 90, 36).keys("o").text();
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("overflow 0 1 1 1 "), "{text}");
}

#[test]
fn bits_parts_and_plots_are_a_key_away() {
    let pairs = entry("z", &[1, 4], |i| [3.0_f32, -4.0, 0.0, 2.0][i]);
    Explorer::on(vec![pairs.map(|tensor| tensor.reinterpret(DType::Complex64)).unwrap()], 100, 30)
        .keys("z z")
        .shows("z.imag[0, 0] = -4.0")
        .keys("i x")
        .shows("exponent 10000001")
        .shows("c0800000  40000000")
        .keys("z")
        .shows("z.magnitude[0, 0] = 5.0");
    let wave = entry("v", &[400], |i| if i == 300 { f32::NAN } else { (i as f32 / 40.0).sin() });
    insta::assert_snapshot!(Explorer::on(vec![wave], 60, 14).keys("P").text());
}

#[test]
fn the_palette_runs_what_matches() {
    Explorer::on(vec![three_hits()], 100, 30)
        .keys("Ctrl-p trnsp")
        .shows("swap rows")
        .keys("Enter")
        .shows("axis 2 rows");
}

#[test]
fn the_copied_command_reopens_the_same_screen() {
    let mut explorer = Explorer::on(crate::demo::entries().unwrap(), 100, 30);
    explorer.keys("> /x>0.5 Enter :1,2,41,9 Enter t m + r C");
    assert_eq!(
        [Key::Char('y'), Key::Char('Y')].map(|key| explorer.copied(key)),
        ["NaN", "probs[1, 2, :, :]"]
    );
    let words = shlex::split(&explorer.copied(Key::Ctrl('y'))).unwrap();
    let commands = words[2..].chunks(2).map(|flag| flag[1].clone()).collect();
    let start =
        Start { contents: crate::demo::entries().unwrap().into(), commands, ..Start::default() };
    let mut reopened = Explorer::new(start, 100, 30);
    assert_eq!(reopened.keys("- +").styled(), explorer.keys("- +").styled());
}
