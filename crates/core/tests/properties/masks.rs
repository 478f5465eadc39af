use std::ops::ControlFlow::Continue;

use half::f16;
use proptest::prelude::*;
use tensor_tui_core::Tensor;

use tensor_tui_test_helpers::twin::{config, indices};

fn strays(shape: &[usize], is_neg_inf: impl Fn(&[usize]) -> bool) -> Option<Vec<Vec<usize>>> {
    let values =
        indices(shape).into_iter().map(|i| if is_neg_inf(&i) { f32::NEG_INFINITY } else { 1.0 });
    let tensor = Tensor::from_vec(values.collect(), shape).unwrap();
    let found = tensor.strays_beside_mask(|| Continue(())).unwrap()?;
    assert_eq!(found.count, found.first.len());
    Some(found.first)
}

#[test]
fn rows_corners_and_whole_planes_are_no_masks() {
    assert_eq!(strays(&[9, 9], |i| i[0] >= 6), None);
    assert_eq!(strays(&[9, 9], |i| i == [0, 8]), None);
    assert_eq!(strays(&[2, 9, 9], |i| i[0] == 1), None);
    assert_eq!(strays(&[1, 9], |i| i[1] > 4), None);
    assert_eq!(
        strays(&[4, 1, 9], |i| i[2] > 4 + i[0] || i == [2, 0, 3]),
        Some(vec![vec![2, 0, 3]])
    );
}

#[test]
fn the_smallest_masks_of_a_large_plane_are_not_ruled_out() {
    let shape = [2, 600, 500];
    assert_eq!(strays(&shape, |i| i[0] == 1 && i[2] > i[1] + 497), Some(vec![]));
    assert_eq!(strays(&shape, |i| i[1] > i[2] + 597), Some(vec![]));
    assert_eq!(strays(&shape, |i| i[2] == 9), Some(vec![]));
    assert_eq!(strays(&shape, |i| i[2] == 9 && i[1] != 300), None);
    assert_eq!(strays(&shape, |i| i[1] == 300), None);
}

#[test]
fn a_corner_that_the_planes_share_is_a_mask() {
    assert_eq!(strays(&[3, 2, 2], |i| i[2] > i[1]), Some(vec![]));
    assert_eq!(strays(&[1, 1, 2, 9], |i| i[3] > i[2] + 7), Some(vec![]));
    assert_eq!(strays(&[2, 9, 9], |i| i[2] > i[1] || i[2] + 7 < i[1]), Some(vec![]));
    assert_eq!(strays(&[3, 2, 2], |i| i == [0, 0, 1]), None);
    assert_eq!(strays(&[1, 2, 9], |i| i == [0, 0, 8]), None);
}

#[test]
fn a_float16_mask_that_overflows_in_places_is_still_a_mask() {
    let value =
        |i: usize| f16::from_f32(if i % 9 >= 6 { -65504.0 - (i % 4) as f32 * 9.0 } else { 1.0 });
    let tensor = Tensor::from_vec((0..81).map(value).collect(), &[9, 9]).unwrap();
    assert_eq!(tensor.strays_beside_mask(|| Continue(())).unwrap().unwrap().count, 0);
}

#[test]
fn nan_or_pos_inf_in_a_mask_leaves_it_a_mask() {
    let listed = |shape: &[usize], value: &dyn Fn(&[usize]) -> f32| {
        let values = indices(shape).iter().map(|i| value(i)).collect();
        let tensor = Tensor::from_vec(values, shape).unwrap();
        tensor.strays_beside_mask(|| Continue(())).unwrap().map(|found| found.first)
    };
    let causal = |i: &[usize], score| if i[2] > i[1] { f32::NEG_INFINITY } else { score };
    let nan_row = |i: &[usize]| match *i {
        [4500, 4, 2] => f32::NEG_INFINITY,
        [_, 2, _] => f32::NAN,
        _ => causal(i, 1.0),
    };
    assert_eq!(listed(&[5000, 6, 6], &nan_row), Some(vec![vec![4500, 4, 2]]));
    assert_eq!(listed(&[2, 6, 6], &|i| causal(i, f32::NAN)), Some(vec![]));
    let two_tokens = |i: &[usize]| match *i {
        [2, 0, 1] => f32::NAN,
        [_, 0, 1] => f32::NEG_INFINITY,
        _ => 1.0,
    };
    assert_eq!(listed(&[3, 2, 2], &two_tokens), Some(vec![]));
    let padded = |i: &[usize]| match *i {
        [4, 7] => f32::NAN,
        [5, 8] => f32::INFINITY,
        [_, 6..9] => f32::NEG_INFINITY,
        _ => 1.0,
    };
    assert_eq!(listed(&[20, 9], &padded), Some(vec![]));
}

#[test]
fn strays_past_the_list_are_still_counted() {
    let value = |at: usize| match (at / 36 % 3, at / 6 % 6, at % 6) {
        (0, 5, 0) => f32::NAN,
        (_, row, column) if column > row || (row, column) == (4, 2) => f32::NEG_INFINITY,
        _ => 1.0,
    };
    let tensor = Tensor::from_vec((0..9000 * 36).map(value).collect(), &[9000, 6, 6]).unwrap();
    let found = tensor.strays_beside_mask(|| Continue(())).unwrap().unwrap();
    assert_eq!((found.count, found.masked), (9000, 9000 * 15));
    assert_eq!(found.first, (0..4096).map(|plane| vec![plane, 4, 2]).collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn strays_are_what_a_mix_of_masks_leaves(
        side in 12..90_usize, window in 3..99_usize, padding in [0..5_usize, 0..5], row in 6..8_usize, back in 0..2_usize,
    ) {
        let is_masked = |i: &[usize]| i[2] > i[1] || i[2] + window < i[1] || i[2] < padding[i[0]];
        let stray = vec![1, row, row - back];
        prop_assert_eq!(strays(&[2, side, side], is_masked), Some(vec![]));
        prop_assert_eq!(strays(&[2, side, side], |i| is_masked(i) || i == stray), Some(vec![stray.clone()]));
    }
}
