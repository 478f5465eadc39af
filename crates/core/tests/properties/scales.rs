//! Comparisons of values that are very large, alone or beside ordinary ones.

use std::sync::Arc;

use half::bf16;
use tensor_tui_core::{ByteOrder, DType, Layout, Tensor};
use tensor_tui_test_helpers::twin::indices;

use crate::compare::{compare, diverges, noise, tensor};

const SHAPE: [usize; 3] = [2, 24, 24];

/// What is added to a score, by its place.
const MASKS: [fn(&[usize]) -> f32; 8] = [
    |i| if i[2] > i[1] { -1e9 } else { 0.0 },
    |i| if i[2] > i[1] { -1e4 } else { 0.0 },
    |i| if i[2] >= 2 { -1e30 } else { 0.0 },
    // Most queries are padding.
    |i| if i[1] >= 5 || i[2] >= 5 { -1e9 } else { 0.0 },
    |i| -1e9 * (f32::from(i[2] > i[1]) + f32::from(i[2] > 15)),
    |i| -1e9 * f32::from(i[2] > i[1]) - 1e4 * f32::from(i[2] > 15),
    |i| if i[2] == 0 { f32::MAX } else { 0.0 },
    |i| [1e12, 3e9, 7e10, 0.0][i[2].min(3)],
];

#[test]
fn shared_fills_neither_hide_an_error_nor_make_one() {
    for (nth, mask) in MASKS.into_iter().enumerate() {
        let scores = |factor: f32| move |i: &[usize]| factor * noise(i) + mask(i);
        let want = tensor(&SHAPE, scores(1.0));
        let (found, cause) = compare(&tensor(&SHAPE, scores(1.125)), &want);
        assert!(diverges(&found) && found.row_rel_l2 > 0.12, "mask {nth}: {found:?}");
        assert!((found.rel_l2 - 0.125).abs() < 1e-3, "mask {nth}: {found:?}");
        // A mask that is added changes with the scores, which blurs the cause.
        assert!(
            cause.contains("scaled by 1.125") || mask(&[0, 0, 23]) % 1e9 != 0.0,
            "mask {nth}: {cause}"
        );

        let found = compare(&tensor(&SHAPE, scores(1.0 + 2e-7)), &want).0;
        assert!(!diverges(&found) && found.rel_l2 < 1e-6, "mask {nth}: {found:?}");
        for (factor, expected) in [(1.0, false), (2.0, true)] {
            let rounded = |i: &[usize]| bf16::from_f32(scores(factor)(i).min(bf16::MAX.into()));
            let found = compare(&tensor(&SHAPE, rounded), &want).0;
            assert_eq!(diverges(&found), expected, "mask {nth}: {found:?}");
        }
    }
}

#[test]
fn small_values_beside_a_fill_are_not_taken_for_its_rounding() {
    let side =
        |seed| tensor(&SHAPE, |i| if i[2] == 0 { -1e9 } else { 1e-4 * noise(&[i[1], i[2], seed]) });
    assert!(diverges(&compare(&side(1), &side(2)).0));
}

#[test]
fn a_large_value_beside_far_larger_fills_keeps_its_own_scale() {
    let scores = |first: f32| tensor(&SHAPE, |i| if i[2] == 0 { first } else { -1e9 });
    assert_eq!(compare(&scores(1010.0), &scores(1000.0)).0.mismatches, 2 * 24);
}

#[test]
fn a_fill_is_still_compared() {
    let scores = |fill: f32| tensor(&SHAPE, |i| if i[2] > i[1] { fill } else { noise(i) });
    assert_eq!(compare(&scores(-1e4), &scores(-1e9)).0.mismatches, 24 * 23);
    let found = compare(&scores(-1e9 - 64.0), &scores(-1e9)).0;
    assert!(!found.is_identical && !diverges(&found) && found.max_abs.unwrap().error == 64.0);
    let mask = |open: f32| tensor(&SHAPE, |i| if i[2] > i[1] { -1e9 } else { open });
    assert_eq!(compare(&mask(1.0), &mask(0.0)).0.mismatches, 24 * 25);
}

#[test]
fn large_values_that_are_the_data_set_the_scale() {
    for size in [1.0, 2048.0] {
        let identity = |seed| {
            tensor(&SHAPE, |i| size * (f32::from(i[1] == i[2]) + 1e-7 * noise(&[i[1], i[2], seed])))
        };
        assert!(!diverges(&compare(&identity(1), &identity(2)).0));
    }
    let wide =
        |error: f32| tensor(&[20_000, 8], |i| 1e6 * (noise(i) + error * noise(&[i[0], i[1], 5])));
    assert!(!diverges(&compare(&wide(3e-7), &wide(0.0)).0));
    let field =
        |factor: f32| tensor(&SHAPE, |i| factor * (101_325.0 + noise(i)) * f32::from(i[2] > 3));
    assert!((compare(&field(1.00001), &field(1.0)).0.rel_l2 / 1e-5 - 1.0).abs() < 0.02);
}

#[test]
fn errors_do_not_depend_on_the_size_of_float64_values() {
    for size in [1e-300, 1e-160, 1.0, 1e160, 1e300, 1.7e308] {
        for (factor, error) in [(1.0 - 4e-16, 0.0), (0.75, 0.25), (-1.0, 2.0)] {
            let side = |factor: f64| {
                tensor(&SHAPE, |i| size * factor * (0.5 + f64::from(noise(i)).abs() / 2.1))
            };
            let found = compare(&side(factor), &side(1.0)).0;
            assert_eq!((diverges(&found), found.non_finite), (error > 0.0, 0), "{size} {factor}");
            assert!((found.rel_l2 - error).abs() < 1e-9, "{size} {factor}: {found:?}");
            assert!(found.cosine.is_some_and(|cosine| cosine * factor > 0.0));
        }
    }
}

fn of_bytes(dtype: DType, bytes: Vec<u8>) -> Tensor<'static> {
    let layout = Layout::row_major(&[1], dtype.size()).unwrap();
    Tensor::new(Arc::new(bytes), dtype, ByteOrder::Little, layout).unwrap()
}

#[test]
fn complex_values_are_equal_only_if_both_parts_are() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let complex =
        |parts: [f64; 2]| of_bytes(DType::Complex128, parts.map(f64::to_le_bytes).concat());
    let values = [
        [inf, 0.0],
        [-inf, 0.0],
        [0.0, inf],
        [inf, 1.0],
        [nan, 0.0],
        [1.7e308; 2],
        [1.7e308, -1.7e308],
    ];
    for (first, got) in values.into_iter().enumerate() {
        for (second, want) in values.into_iter().enumerate() {
            let found = compare(&complex(got), &complex(want)).0;
            assert_eq!(
                (found.is_identical, diverges(&found)),
                (first == second, first != second),
                "{got:?} {want:?}"
            );
        }
    }
    assert!(compare(&tensor(&[1], |_| -inf), &complex([-inf, 0.0])).0.is_identical);
}

#[test]
fn long_doubles_past_float64_are_compared_by_their_ratio() {
    let quad = |exponent: u128, fraction: u128| {
        of_bytes(DType::Binary128, ((16383 + exponent) << 112 | fraction).to_le_bytes().into())
    };
    assert!(diverges(&compare(&quad(2001, 0), &quad(2000, 0)).0));
    let found = compare(&quad(2000, 1), &quad(2000, 0)).0;
    assert!(!diverges(&found) && !found.is_identical);
}

#[test]
fn a_fill_on_one_side_only_is_called_a_mask() {
    for fill in [-1e4, -1e9] {
        let scores = |ahead| move |i: &[usize]| if i[2] > i[1] + ahead { fill } else { noise(i) };
        let (found, cause) = compare(&tensor(&SHAPE, scores(1)), &tensor(&SHAPE, scores(0)));
        assert!(diverges(&found) && cause.contains("masks differ"), "{fill}: {cause}");
    }
}

fn complex(shape: &[usize], parts: impl Fn(&[usize]) -> [f32; 2]) -> Tensor<'static> {
    let cells = indices(shape).into_iter().flat_map(|index| parts(&index));
    let bytes: Vec<u8> = cells.flat_map(f32::to_ne_bytes).collect();
    let layout = Layout::row_major(shape, 8).unwrap();
    Tensor::new(Arc::new(bytes), DType::Complex64, ByteOrder::NATIVE, layout).unwrap()
}

fn complex_noise(index: &[usize]) -> [f32; 2] {
    [0, 1].map(|part| noise(&[index, &[part]].concat()))
}

#[test]
fn the_peaks_of_a_complex_spectrum_set_the_scale_of_its_rounding() {
    for (batch, period) in [(1, 128), (40, 128), (1, 16), (40, 16)] {
        let spectra = |rounding: f32| {
            complex(&[batch, 256], |i| match complex_noise(i).map(|part| rounding * part) {
                [_, im] if i[1] % period == 7 => [2e5, im],
                parts => parts,
            })
        };
        assert!(!diverges(&compare(&spectra(0.01), &spectra(-0.01)).0), "{batch}");
    }
}

#[test]
fn a_mask_hides_no_error_among_complex_values() {
    let masks: [fn(&[usize]) -> bool; 3] = [|i| i[1] >= 40, |i| i[1] > i[0], |i| i[1] >= 60];
    for (is_masked, fill) in masks.into_iter().zip([-1e9, f32::MIN, -9999.0]) {
        let scores = |factor: f32, error: f32| {
            complex(&[64, 64], |i| match complex_noise(i).map(|part| factor * part) {
                _ if is_masked(i) => [fill, 0.0],
                [re, im] if i == [62, 7] => [re, im + error],
                parts => parts,
            })
        };
        let want = scores(1.0, 0.0);
        let (found, cause) = compare(&scores(1.0, 0.01), &want);
        assert!(diverges(&found) && found.mismatches == 1 && cause.is_empty(), "{fill}: {cause}");
        assert!(!diverges(&compare(&scores(1.0 + 2e-7, 0.0), &want).0), "{fill}");
    }
}

#[test]
fn a_missing_value_among_complex_ones_is_that_value_and_not_its_magnitude() {
    let cells = [[-999.0, 0.0], [999.0, 0.0], [0.0, -999.0], [-999.0, 1.0], [1.0, f32::NAN]];
    let values = complex(&[cells.len()], |i| cells[i[0]]);
    let present = |missing: &str| {
        let values = values.with_missing(&missing.parse().unwrap());
        let is_present =
            |cell: &[f32; 2]| !values.is_missing(cell.map(f32::to_ne_bytes).as_flattened());
        cells.each_ref().map(is_present)
    };
    assert_eq!(present("-999"), [false, true, true, true, true]);
    assert_eq!(present("999,nan"), [true, false, true, true, false]);
}

#[test]
fn a_factor_is_blamed_for_complex_mismatches_only_if_it_can_make_them() {
    let scaled = |factor: f32, cell: f32| {
        complex(&[32, 32], |i| match complex_noise(i).map(|part| factor * part) {
            [re, im] if i == [3, 4] => [re + cell, im],
            parts => parts,
        })
    };
    let want = scaled(1.0, 0.0);
    assert!(compare(&scaled(-2.0, 0.0), &want).1.contains("scaled by -2"));
    assert!(compare(&scaled(1.0 + 1e-6, f32::NAN), &want).1.contains("NaN"));
}

#[test]
fn rows_of_nan_do_not_turn_a_field_of_large_values_into_fills() {
    // The second land mask also covers most of the row that is wrong.
    let lands: [fn(&[usize]) -> bool; 2] = [|i| i[0] == 0, |i| i[0] == 20 && i[1] > 10];
    for is_land in lands {
        let field = |error: f32| {
            tensor(&[40, 360], |i| match i {
                _ if is_land(i) => f32::NAN,
                [20, 5] => 101_325.0 + error,
                _ => 101_325.0 + 500.0 * noise(i),
            })
        };
        let (found, cause) = compare(&field(100.0), &field(0.0));
        let expected = 100.0 / 101_325.0 / (39.0_f64 * 360.0).sqrt();
        assert!((found.rel_l2 / expected - 1.0).abs() < 0.01, "{found:?}");
        assert!(found.row_rel_l2 == 0.0 && !cause.contains("scaled"), "{cause}");
        // Too much for a shared value, and too little for a mismatch.
        assert!(!diverges(&compare(&field(3.3), &field(0.0)).0));
    }
    let field = |error: f32| {
        tensor(&[40, 360], |i| 101_325.0 + 500.0 * noise(i) + error * f32::from(i[1] == 5))
    };
    let found = compare(&field(100.0), &field(0.0)).0;
    assert!((found.rel_l2 * 101_325.0 * 360_f64.sqrt() / 100.0 - 1.0).abs() < 0.01, "{found:?}");
}

#[test]
fn a_score_that_a_mask_leaves_alone_in_its_row_is_held_to_a_typical_row() {
    for (mask, is_excused) in
        [(f32::NEG_INFINITY, true), (f32::MIN, true), (-1e9, true), (0.0, false)]
    {
        let scores = |first: f32| {
            tensor(&SHAPE, |i| match i {
                [1, 0, 0] => first,
                _ if i[2] > i[1] => mask,
                _ => noise(i),
            })
        };
        let found = compare(&scores(1e-4 + 2e-7), &scores(1e-4)).0;
        assert_eq!((found.mismatches, diverges(&found)), (1, !is_excused), "{mask}");
        for wrong in [2e-4, f32::NAN, f32::MIN] {
            assert!(diverges(&compare(&scores(wrong), &scores(1e-4)).0), "{mask} {wrong}");
        }
    }
    // A full row says that its values are small on purpose.
    let scores = |error: f32| {
        tensor(&SHAPE, |i| match i {
            _ if i[2] > i[1] => f32::NEG_INFINITY,
            [1, 9, 0] => 1e-4 + error,
            [1, 9, _] => 1e-4 * noise(i),
            _ => noise(i),
        })
    };
    assert!(diverges(&compare(&scores(2e-7), &scores(0.0)).0));
}

#[test]
fn a_mask_that_one_side_adds_twice_is_no_factor() {
    let masks = |i: &[usize]| f32::from(i[2] > i[1]) + f32::from(i[2] > 15);
    let added = tensor(&SHAPE, |i| noise(i) - 1e9 * masks(i));
    let filled = tensor(&SHAPE, |i| noise(i) - 1e9 * masks(i).min(1.0));
    let cause = compare(&added, &filled).1;
    assert!(cause.contains("masks differ"), "{cause}");
}

#[test]
fn one_wrong_cell_is_not_blamed_on_a_narrower_type() {
    let want = tensor(&[180, 360], |i| 3.0 + noise(i));
    let got = tensor(&[180, 360], |i| (3.0 + noise(i)).next_up() + 0.3 * f32::from(i == [90, 100]));
    let (found, cause) = compare(&got, &want);
    assert!(found.mismatches == 1 && !cause.contains("tf32"), "{cause}");
}
