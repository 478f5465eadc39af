//! What makes real data readable: marks, proportions, scales, labels and real pixels.

use ratatui::style::Color;

use super::super::document::contents::{Contents, Reference};
use super::super::effect::Request;
use super::super::graphics::{Graphics, Protocol};
use super::super::input::{Input, Key, Mouse};
use super::super::scene::Start;
use super::{Explorer, entry, three_hits};
use crate::colour::Class;
use crate::export::Format;

impl Explorer {
    fn cells_coloured(&self, class: Class) -> usize {
        let colour = self.0.scene().screen.theme.pixel(class);
        let body = self.0.context().regions.body;
        let frame = self.0.draw().cells;
        body.positions().filter(|at| [frame[*at].fg, frame[*at].bg].contains(&colour)).count()
    }

    /// The height and width of what has a background, in half rows and columns.
    fn picture_size(&self) -> [u16; 2] {
        let frame = self.0.draw().cells;
        let body = self.0.context().regions.body;
        let filled: Vec<_> = body.positions().filter(|at| frame[*at].bg != Color::Reset).collect();
        let (first, last) = (filled[0], filled[filled.len() - 1]);
        [2 * (last.y - first.y + 1), last.x - first.x + 1]
    }
}

fn against(got: impl Fn(usize) -> f32, want: impl Fn(usize) -> f32) -> Explorer {
    let reference = Reference::in_memory(vec![entry("x", &[16, 16], want)], "want");
    let contents =
        Contents { reference: Some(reference), ..vec![entry("x", &[16, 16], got)].into() };
    Explorer::started(Start { contents, ..Start::default() }, 120, 30)
}

#[test]
fn dense_hits_keep_their_values_and_sparse_ones_their_colour() {
    let wave = |i: usize| (i as f32).sin();
    let mut dense = against(|i| wave(i) + 3.0, wave);
    assert_eq!(dense.keys("m").shows("• mismatch").cells_coloured(Class::Mismatch), 0);
    assert!(dense.runs("marks full").cells_coloured(Class::Mismatch) > 256);
    dense.keys("*").shows("marks off").hides("•");

    let mut sparse = against(|i| wave(i) + f32::from(i == 100), wave);
    assert!(sparse.keys("m").shows("■ mismatch").cells_coloured(Class::Mismatch) > 0);
}

#[test]
fn side_by_side_one_scale_holds_both() {
    let mut explorer = against(|i| 5.0 + (i % 3) as f32, |i| (i % 2) as f32);
    explorer.keys("m V").hides("◀").hides("▶");
    let text = explorer.text();
    let legend = text.lines().find(|line| line.contains('▆')).unwrap();
    assert!(legend.trim_start().starts_with("0 ▆") && legend.contains("▆ 7"), "{legend}");
}

#[test]
fn a_field_fills_the_height_and_stays_square_and_a_table_fills_both_sides() {
    let size = |shape: &[usize]| {
        Explorer::on(vec![entry("x", shape, |i| i as f32)], 160, 45).keys("m").picture_size()
    };
    assert_eq!(size(&[96, 96]), [76, 76]);
    let [height, width] = size(&[80, 3000]);
    assert!(height >= 64 && width >= 110, "{height} by {width}");
}

#[test]
fn a_flipped_axis_keeps_its_numbers_and_keys_follow_the_screen() {
    let mut explorer = Explorer::on(vec![entry("x", &[3, 2], |i| 10 * i as i32 + 10)], 80, 24);
    let text = explorer.keys("_ |").shows("rows ↑").text();
    let rows: Vec<_> = text
        .lines()
        .skip(3)
        .take(4)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(rows, ["1 0", "2 60 50", "1 40 30", "0 20 10"]);
    explorer.keys("↑ ←").shows("x[1, 1] = 40").mouse_on(Mouse::Press, "50").shows("x[2, 0] = 50");
}

#[test]
fn each_row_can_have_its_own_scale() {
    let rows = entry("x", &[2, 4], |i| (i % 4 + 1) as f32 * if i < 4 { 1.0 } else { 1000.0 });
    let mut explorer = Explorer::on(vec![rows], 80, 24);
    explorer
        .runs("scale rows")
        .keys("g")
        .shows("▆ 4 in this row")
        .keys("↓")
        .shows("▆ 4000 in this row");
    explorer.keys("m ↑").shows("▆ 4 in this row");
}

#[test]
fn a_batch_of_images_is_a_mosaic_in_colour() {
    let batch = entry("x", &[4, 3, 8, 8], |i| f32::from(i / 64 % 3 == i / 192 % 3));
    let mut explorer = Explorer::on(vec![batch], 80, 24);
    explorer.shows("R as images").hides("next hit").keys("R");
    for colour in [[255, 0, 0], [0, 255, 0], [0, 0, 255]] {
        assert!(explorer.cells_coloured(Class::Colour(colour)) > 32, "{colour:?}");
    }
}

#[test]
fn labels_follow_a_slice_and_top_k_goes_by_sign() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my words.txt");
    std::fs::write(&path, "ant\n bee\ncat\x1b\ndog\nelk\n").unwrap();
    let scores = [-90.0, -1.0, -1.0 - 3_f32.ln(), -80.0, f32::NEG_INFINITY];
    let tensors =
        vec![entry("logits", &[2, 5], |i| scores[i % 5]), entry("ids", &[2], |i| 3 + i as i64)];
    let mut explorer = Explorer::on(tensors, 80, 24);
    explorer.runs(&format!("labels {}", path.display())).runs("labels ids").runs("0,0");
    explorer.shows("dog → ant").keys("#").shows("largest of [0, :] dog");
    insta::assert_snapshot!(explorer.text());
    explorer.keys("→ ↓ Enter").shows("logits[1, 2]").shows("elk → cat\\u{1b}");
    explorer.runs("slice :, ::-2").runs("0,2").shows("dog → ant").runs("labels").hides("ant");
    explorer.keys("#").shows("No softmax is taken of a part of a row").hides("%").keys("Esc");
    explorer.runs("labels logits").shows("holds no token ids");
    // The number is that of the whole tensor's axis, though the slice leaves only one.
    explorer.runs("slice 0").runs(&format!("labels {} 1", path.display())).runs("3").shows("dog");
}

#[test]
fn the_panel_leaves_masks_out_and_says_so() {
    let masked = entry("x", &[4, 4], |i| if i % 4 > i / 4 { f32::MIN } else { 2.0 });
    Explorer::on(vec![masked], 80, 24).shows("masked, left out 6   min 2   max 2   mean 2   std 0");
}

#[test]
fn the_help_starts_with_the_first_keys_and_can_be_searched() {
    let mut explorer = Explorer::on(vec![three_hits()], 80, 24);
    explorer.keys("?").shows("Start here").shows("← ↓ ↑ →").keys("/ quit");
    explorer.shows("q Ctrl-c").hides("next hit").keys("z").shows("nothing matches");
}

#[test]
fn real_pixels_show_one_nan_among_a_million_values_and_give_way_to_a_page() {
    let values =
        entry("x", &[1000, 1000], |i| if i == 999_999 { f32::NAN } else { (i % 7) as f32 });
    let mut explorer = Explorer::unanswered(vec![values], 60, 20);
    let graphics =
        Graphics { protocol: Protocol::Iterm2, cell: [16, 8], passes_through_tmux: false };
    explorer.0.update(|scene| scene.screen.set_graphics(Some(graphics)));
    explorer.keys("m");
    let pieces = explorer.0.draw().pieces;
    let nan = explorer.0.scene().screen.theme.rgb(Class::Nan);
    let nan_pixels = |placement: &str| {
        let encoded = placement.rsplit_once(':').unwrap().1.trim_end_matches('\x07');
        let image = image::load_from_memory(&base64_simd::STANDARD.decode_to_vec(encoded).unwrap());
        image.unwrap().into_rgb8().pixels().filter(|pixel| pixel.0 == nan).count()
    };
    let counts: Vec<_> = pieces.iter().map(|piece| nan_pixels(&piece.bytes.placement)).collect();
    assert_eq!((counts.iter().sum::<usize>(), counts.last()), (64, Some(&64)));
    assert_eq!(explorer.keys("→").0.draw().pieces, pieces);
    assert_eq!(explorer.keys("?").0.draw().pieces, []);
}

#[test]
fn token_ids_follow_the_one_axis_that_can_be_their_batch() {
    let open = |shape: &[usize]| {
        let tensors = vec![entry("x", shape, |_| 0_f32), entry("ids", &[2, 5], |i| 100 + i as i32)];
        let mut explorer = Explorer::on(tensors, 80, 24);
        explorer.runs("labels ids");
        explorer
    };
    open(&[3, 2, 5, 5]).runs("0,1,4,2").shows("109 → 107");
    open(&[2, 2, 5, 5]).shows("no one axis of [2, 2, 5, 5]").hides("101");
}

#[test]
fn negative_scores_can_show_their_highest() {
    let scores = entry("x", &[4, 4000], |i| if i == 3 { -2.0 } else { -50.0 - (i % 7) as f32 });
    let mut explorer = Explorer::on(vec![scores], 80, 24);
    explorer
        .keys("m")
        .shows("shown as -56")
        .shows("r show the highest")
        .keys("r")
        .shows("shown as -2.0");
}

#[test]
fn a_written_picture_shows_the_highest_if_the_screen_does() {
    let png = |measure: &str, peak: f32| {
        let scores = entry("x", &[4, 4000], |i| if i == 3 { peak } else { -50.0 });
        let mut explorer = Explorer::on(vec![scores], 80, 24);
        explorer.runs(&format!("measure {measure}")).keys("w x.png");
        let Some(Request::Write(asked)) = explorer.0.handle(Input::Key(Key::Enter)) else {
            panic!("nothing is written:\n{}", explorer.text());
        };
        let mut bytes = Vec::new();
        Format::Png.write(&[("x", &asked.tensor)], &asked.look, &mut bytes).unwrap();
        bytes
    };
    let shows_peak = |measure| png(measure, -2.0) != png(measure, -50.0);
    assert_eq!(["largest", "highest"].map(shows_peak), [false, true]);
}
