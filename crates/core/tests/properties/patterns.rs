use proptest::prelude::*;
use tensor_tui_core::{Check, Pattern, Tensor};

use tensor_tui_test_helpers::twin::{config, indices};

fn marked(shape: &[usize], is_hit: impl Fn(&[usize]) -> bool) -> Tensor<'static> {
    Tensor::from_vec(indices(shape).iter().map(|index| is_hit(index)).collect(), shape).unwrap()
}

fn pattern(shape: &[usize], is_hit: impl Fn(&[usize]) -> bool) -> String {
    marked(shape, is_hit).check(Check::Positive).unwrap().pattern().unwrap().unwrap().to_string()
}

fn noise(index: &[usize]) -> usize {
    let mixed = index.iter().fold(1, |state: u64, i| {
        (state ^ *i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    });
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % 1000
}

#[test]
fn kernel_bugs_are_named_both_from_a_list_and_from_a_sample() {
    for rows in [20, 700] {
        let shape = [rows, 400];
        assert_eq!(pattern(&shape, |i| i[1] >= 384), "[:, 384:400]");
        assert_eq!(pattern(&shape, |i| i[1] % 32 == 31), "[:, 31::32]");
        assert_eq!(pattern(&shape, |i| i[1] % 32 >= 30), "[:, 30::32] | [:, 31::32]");
        assert_eq!(pattern(&shape, |i| i[0] % 2 == 0 && i[1] < 300), "[::2, 0:300]");
        let tails = format!("[{}:{rows}, :] | [:, 384:400]", rows - 4);
        assert_eq!(pattern(&shape, |i| i[0] >= rows - 4 || i[1] >= 384), tails);
        let holed = pattern(&shape, |i| (100..200).contains(&i[1]) && noise(i) > 75);
        assert!(holed.starts_with('9') && holed.ends_with("% of [:, 100:200]"), "{holed}");
        for density in [5, 400] {
            assert_eq!(pattern(&shape, |i| noise(i) < density), "scattered");
        }
    }
}

#[test]
fn few_hits_and_long_runs_are_exact() {
    assert_eq!(pattern(&[9, 500], |i| i == [3, 6] || i == [3, 412]), "[3, 6] | [3, 412]");
    assert_eq!(pattern(&[], |_| true), "[]");
    let runs = pattern(&[300_000], |i| (7..90_000).contains(&i[0]) || i[0] >= 200_001);
    assert_eq!(runs, "[7:90000] | [200001:300000]");
    assert_eq!(pattern(&[200, 200], |i| i[0] < 90 || i == [150, 3]), "[0:90, :] | [150, 3]");
    let strays = pattern(&[200, 200], |i| i[0] < 90 || (i[0] > 100 && noise(i) < 5));
    assert!(strays.starts_with("[0:90, :]") && strays.ends_with(" elsewhere"), "{strays}");
}

#[test]
fn exact_unions_win_over_blocks_with_holes() {
    let bands =
        pattern(&[2, 6, 128, 20], |i| (33..47).contains(&i[2]) || (63..124).contains(&i[2]));
    assert_eq!(bands, "[:, :, 33:47, :] | [:, :, 63:124, :]");
    let step = pattern(&[8, 30, 4], |i| {
        ((2..5).contains(&i[0]) && (2..25).contains(&i[1])) || ((2..6).contains(&i[0]) && i[1] == 5)
    });
    assert!(step.starts_with("[2:5, 2:25, :] | [") && step.ends_with("5, :]"), "{step}");
}

#[test]
fn triangles_are_recognised() {
    let with_stray = pattern(&[2, 64, 64], |i| i[2] > i[1] || i == [1, 40, 3]);
    assert_eq!(with_stray, "upper triangle of axes 1 and 2, and 1 elsewhere");
    assert_eq!(pattern(&[3, 99, 99], |i| i[2] > i[1]), "upper triangle of axes 1 and 2");
    assert_eq!(
        pattern(&[3, 8, 12], |i| i[0] == 1 && i[2] <= i[1]),
        "lower triangle of axes 1 and 2 in [1, :, :]"
    );
    assert_eq!(pattern(&[30, 30], |i| i[0] == i[1]), "diagonal of axes 0 and 1");
}

#[test]
fn the_holes_of_a_triangle_do_not_cancel_the_hits_outside_it() {
    for side in [60, 300] {
        let is_hit = |i: &[usize]| if i[2] > i[1] { noise(i) >= 12 } else { noise(i) < 5 };
        let shape = [2, side, side];
        let outside = indices(&shape).iter().filter(|i| i[2] <= i[1] && is_hit(i)).count();
        let expected =
            format!("98% of the upper triangle of axes 1 and 2, and {outside} elsewhere");
        assert_eq!(pattern(&shape, is_hit), expected);
        // The same, with each axis in turn as the fastest in storage.
        for order in [[0, 2, 1], [2, 1, 0]] {
            let stored =
                marked(&order.map(|axis| shape[axis]), |i| is_hit(&order.map(|axis| i[axis])));
            let hits = stored.permute(&order).unwrap().check(Check::Positive).unwrap();
            assert_eq!(hits.pattern().unwrap().unwrap().to_string(), expected);
        }
    }
    let moved = pattern(&[64, 64], |i| (i[1] > i[0] && i != [3, 9]) || i == [40, 3]);
    assert_eq!(moved, "99% of the upper triangle of axes 0 and 1, and 1 elsewhere");
}

#[test]
fn whole_rows_and_columns_are_counted() {
    let chosen = [3, 17, 18, 26, 41, 47, 58, 66, 79, 95, 96];
    let listed = "3, 17, 18, 26, 41, 47, 58, 66, ...";
    for len in [64, 900] {
        assert_eq!(
            pattern(&[100, len], |i| chosen.contains(&i[0])),
            format!("11 whole rows: {listed}")
        );
        assert_eq!(
            pattern(&[len, 100], |i| chosen.contains(&i[1])),
            format!("11 whole columns: {listed}")
        );
        let strays =
            pattern(&[100, len], |i| chosen.contains(&i[0]) || (i[0] > 97 && i[1] == i[0] - 90));
        assert_eq!(strays, format!("11 whole rows: {listed}, and 2 elsewhere"));
        assert_eq!(
            pattern(&[3, 100, len], |i| chosen.contains(&i[1]) && i[1] % 3 == i[0]),
            "11 whole rows: [0, 3, :], [0, 18, :], [0, 66, :], ..."
        );
        let planes = pattern(&[100, 4, len], |i| chosen.contains(&i[0]));
        assert!(planes.starts_with("11 whole planes: [3, :, :], "), "{planes}");
    }
    let count = (0..150_000).filter(|row| noise(&[*row]) < 100).count();
    let many = pattern(&[150_000, 4], |i| noise(&i[..1]) < 100);
    assert!(many.starts_with(&format!("{count} whole rows: ")) && many.ends_with("..."), "{many}");
}

#[test]
fn a_blob_gets_its_bounding_box() {
    for radius in [9, 20, 70] {
        let distances = |i: &[usize]| [i[0].abs_diff(100), i[1].abs_diff(210)];
        let is_in_disc =
            |i: &[usize]| distances(i).iter().map(|d| d * d).sum::<usize>() <= radius * radius;
        let is_in_diamond = |i: &[usize]| distances(i).iter().sum::<usize>() <= radius;
        let is_in_cloud =
            |i: &[usize]| is_in_disc(i) && (noise(i) < 400 || distances(i).contains(&radius));
        let bounds =
            format!("[{}:{}, {}:{}], ", 100 - radius, 101 + radius, 210 - radius, 211 + radius);
        for is_hit in [&is_in_disc as &dyn Fn(&[usize]) -> bool, &is_in_diamond, &is_in_cloud] {
            let found = pattern(&[300, 500], |i| is_hit(i) || i == [299, 0]);
            assert!(
                found.ends_with(&format!(
                    "% of {}, and 1 elsewhere",
                    bounds.trim_end_matches([',', ' '])
                )),
                "{radius}: {found}"
            );
        }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_is_said_of_slices_is_true(blocks in prop::collection::vec(prop::array::uniform2((0..12_usize, 1..12_usize, 1..4_usize)), 1..4), holes in 0..60_usize) {
        let in_run = |i: usize, (first, len, step): (usize, usize, usize)| (first..first + len * step).step_by(step).any(|j| j == i);
        let is_hit = |i: &[usize]| noise(i) >= holes && blocks.iter().any(|b| in_run(i[0], b[0]) && in_run(i[1], b[1]));
        let hits = marked(&[14, 20], is_hit).check(Check::Positive).unwrap();
        if let Some(Pattern::Slices { slices, fill, outside, .. }) = hits.pattern().unwrap() {
            let numbered = Tensor::from_vec((0..280_usize).collect(), &[14, 20]).unwrap();
            let cells = slices.iter().flat_map(|slice| numbered.slice(slice).unwrap().to_vec::<usize>().unwrap());
            let cells: std::collections::BTreeSet<_> = cells.collect();
            let inside = cells.iter().filter(|n| is_hit(&[*n / 20, *n % 20])).count();
            prop_assert_eq!((fill, outside), (inside as f64 / cells.len() as f64, hits.count() - inside));
        }
    }
}

#[test]
fn rows_of_missing_values_are_no_rows_of_hits() {
    let value = |index: &Vec<usize>| match index[0] {
        3 | 7 | 19 | 40 | 46 | 71 | 101 | 134 | 150 => f32::NAN,
        160.. => -999.0,
        _ => 1.0,
    };
    // With few hits and with many.
    for shape in [[200, 100], [200, 1000]] {
        let tensor = Tensor::from_vec(indices(&shape).iter().map(value).collect(), &shape).unwrap();
        let hits = tensor.with_missing(&"-999".parse().unwrap()).check(Check::Nan).unwrap();
        let pattern = hits.pattern().unwrap().unwrap().to_string();
        assert!(pattern.starts_with("9 whole rows"), "{pattern}");
    }
}

#[test]
fn a_line_that_holds_barely_half_of_the_hits_is_named_in_either_layout() {
    for seed in 0..20 {
        let is_hit = |i: &[usize]| i[0] == 23 || noise(&[i[0], i[1], seed]) < 7;
        let turned = marked(&[190, 100], |i| is_hit(&[i[1], i[0]]));
        let describe = |tensor: &Tensor<'_>| {
            tensor.check(Check::Positive).unwrap().pattern().unwrap().unwrap().to_string()
        };
        let as_row = pattern(&[100, 190], is_hit);
        assert!(as_row.starts_with("1 whole row: 23, and"), "{seed}: {as_row}");
        assert_eq!(describe(&turned.transpose()), as_row);
        assert_eq!(describe(&turned), as_row.replace("row", "column"));
    }
}
