//! Shapes and layouts that have fast paths of their own, at sizes that reach those paths.

use std::ops::ControlFlow::Continue;

use tensor_tui_core::internal::compare::{Comparison, Derived, Pair, Rules};
use tensor_tui_core::internal::{Bin, Measure};
use tensor_tui_core::{Check, DType, Element, Tensor};

use crate::compare::noise;

/// `values` are in row-major order.
fn in_fortran_order<T: Element + Copy>(values: &[T], shape: &[usize]) -> Tensor<'static> {
    let reversed: Vec<_> = shape.iter().rev().copied().collect();
    // In storage the first axis runs fastest.
    let rank = |stored: usize| {
        shape.iter().fold((0, stored), |(at, rest), len| (at * len + rest % len, rest / len)).0
    };
    let stored = (0..values.len()).map(|at| values[rank(at)]).collect();
    Tensor::from_vec(stored, &reversed).unwrap().transpose()
}

#[test]
fn each_short_row_is_judged_by_its_own_size() {
    for shape in [vec![700, 8], vec![5, 3, 41, 11], vec![90, 100]] {
        let (len, width) = (shape.iter().product::<usize>(), shape[shape.len() - 1]);
        let size = |at: usize| [1e-3, 1.0, 30.0][at / width % 3];
        let want: Vec<f32> = (0..len).map(|at| size(at) * (2.0 + noise(&[at]))).collect();
        // That is far beyond the rounding of the smallest rows, and within that of the others.
        let mut got: Vec<_> =
            (0..len).map(|at| want[at] + if at % 7 == 0 { 1e-5 } else { 0.0 }).collect();
        got[len - 1] = f32::NAN;
        let expected: Vec<_> =
            (0..len).map(|at| (at % 7 == 0 && size(at) < 1.0) || at == len - 1).collect();

        let plain = [&got, &want].map(|values| Tensor::from_vec(values.clone(), &shape).unwrap());
        let turned = [&got, &want].map(|values| in_fortran_order(values, &shape));
        let medians = [plain, turned].map(|[got, want]| {
            let pair = Pair::new(&got, &want, Rules::default()).unwrap();
            let (found, marks) = pair.measure(|_| Continue(())).unwrap();
            assert_eq!(found.mismatches, expected.iter().filter(|is| **is).count());
            assert_eq!(marks.to_vec::<bool>().unwrap(), expected);
            assert_eq!(pair.derive(Derived::Mismatch).unwrap().to_vec::<bool>().unwrap(), expected);
            found.row_rel_l2
        });
        let norm = |values: &mut dyn Iterator<Item = f32>| {
            values.map(|x| f64::from(x).powi(2)).sum::<f64>().sqrt()
        };
        let error = |(got, want): (&[f32], &[f32])| {
            let mut gaps = got.iter().zip(want).map(|(a, b)| a - b).filter(|gap| !gap.is_nan());
            norm(&mut gaps) / norm(&mut want.iter().copied())
        };
        let mut errors: Vec<_> = got.chunks(width).zip(want.chunks(width)).map(error).collect();
        errors.sort_by(f64::total_cmp);
        let median = errors[(errors.len() - 1) / 2];
        assert!(
            medians.iter().all(|found| (found / median - 1.0).abs() < 0.01),
            "{medians:?} {median}"
        );
    }
}

#[test]
fn a_fill_in_one_short_row_hides_no_error_beside_it() {
    let mut want: Vec<f32> = (0..800).map(|at| 2.0 + noise(&[at])).collect();
    want[403] = -1e9;
    let mut got = want.clone();
    got[404] += 0.01;
    let [got, want] = [got, want].map(|values| Tensor::from_vec(values, &[100, 8]).unwrap());
    let pair = Pair::new(&got, &want, Rules::default()).unwrap();
    let found = pair.measure(|_| Continue(())).unwrap().0;
    assert_eq!((found.mismatches, found.worst_index()), (1, Some(&vec![50, 4])));
}

#[test]
fn short_rows_with_fills_are_judged_together_as_each_is_alone() {
    for width in [8, 13, 64] {
        let value = |at: usize| match (at / width % 7, at % width) {
            (0, 2) | (1, 3..) | (3 | 4, _) => -1e9,
            (5, _) => 1000.0 * noise(&[at]),
            (6, column) => {
                if column < 2 {
                    -1e4
                } else {
                    0.0
                }
            }
            _ => 2.0 + noise(&[at]),
        };
        let want: Vec<f32> = (0..300 * width).map(value).collect();
        // About as large as what a cell may differ by, so that a wrong size of a row shows.
        let got: Vec<_> = (0..want.len()).map(|at| want[at] + 2e-4 * noise(&[at, 1])).collect();
        let marks = |rows: std::ops::Range<usize>| {
            let [got, want] = [&got, &want].map(|values| {
                let cells = &values[rows.start * width..rows.end * width];
                Tensor::from_slice(cells, &[rows.len(), width]).unwrap()
            });
            let pair = Pair::new(&got, &want, Rules::default()).unwrap();
            pair.measure(|_| Continue(())).unwrap().1.to_vec::<bool>().unwrap()
        };
        let together = marks(0..300);
        assert!(together.contains(&true));
        for row in 0..300 {
            assert_eq!(together[row * width..][..width], marks(row..row + 1), "{width} {row}");
        }
    }
}

#[test]
fn a_reshaped_fortran_array_measures_as_it_does_in_row_order() {
    // In the first three the rows fit the stored axes, and in the others they straddle them.
    // The last takes several tiles.
    for (stored, shape) in [
        (vec![40, 4096], vec![40 * 4096]),
        (vec![64, 8, 512], vec![128, 2048]),
        (vec![33, 5, 64], vec![33 * 5 * 4, 16]),
        (vec![48, 6, 512], vec![72, 2048]),
        (vec![40, 3072], vec![40 * 3072]),
        (vec![37, 300], vec![111, 100]),
        (vec![24, 35, 110], vec![35 * 110, 24]),
        (vec![70, 210, 190], vec![70 * 210 * 190]),
    ] {
        let len = shape.iter().product::<usize>();
        let size = |at: usize| [1e-3, 1.0, 30.0][at / 700 % 3];
        let want: Vec<f32> = (0..len).map(|at| size(at) * noise(&[at])).collect();
        let rounded: Vec<_> = want.iter().map(|value| value.next_up()).collect();
        let wrong: Vec<_> = (0..len).map(|at| want[at] + 1e-3 * noise(&[at, 1])).collect();
        for (got, has_mismatches) in [(&rounded, false), (&wrong, true)] {
            let plain = [got, &want].map(|values| Tensor::from_slice(values, &shape).unwrap());
            let turned = [got, &want]
                .map(|values| in_fortran_order(values, &stored).reshape(&shape).unwrap());
            let other_axes: Vec<_> = stored.iter().rev().copied().collect();
            let unlike = in_fortran_order(got, &other_axes).reshape(&shape).unwrap();
            let measure = |got, want| {
                let pair = Pair::new(got, want, Rules::default()).unwrap();
                let (found, marks) = pair.measure(|_| Continue(())).unwrap();
                (found, marks.shape().to_vec(), marks.to_vec::<bool>().unwrap())
            };
            let (expected, _, expected_marks) = measure(&plain[0], &plain[1]);
            assert_eq!(expected.mismatches > 0, has_mismatches);
            for other in [&turned[0], &plain[0], &unlike] {
                let (found, marked_shape, marks) = measure(other, &turned[1]);
                assert!(marked_shape == shape && marks == expected_marks, "{stored:?}");
                assert!((found.row_rel_l2 / expected.row_rel_l2 - 1.0).abs() < 0.01, "{stored:?}");
                let worst = found.max_abs.unwrap();
                let at = worst.index.iter().zip(&shape).fold(0, |at, (i, len)| at * len + i);
                assert_eq!(
                    f64::from((got[at] - want[at]).abs()),
                    expected.max_abs.as_ref().unwrap().error
                );
            }
        }
    }
}

#[test]
fn a_reshaped_fortran_array_of_several_tiles_reduces_as_it_does_in_row_order() {
    let [depth, height, width] = [70, 210, 190];
    let value = |at: usize| if at % 99_991 == 7 { f32::NAN } else { noise(&[at]) };
    let len = depth * height * width;
    let stored = (0..len).map(|at| {
        value((at % depth * height + at / depth % height) * width + at / (depth * height))
    });
    let turned = Tensor::from_vec(stored.collect(), &[width, height, depth]).unwrap().transpose();
    let plain = Tensor::from_vec((0..len).map(value).collect(), &[len]).unwrap();
    for (shape, block) in [(vec![len], vec![3001]), (vec![len / 700, 700], vec![9, 11])] {
        let [turned, plain] = [&turned, &plain].map(|tensor| {
            let tensor = tensor.reshape(&shape).unwrap();
            let whole =
                tensor.reduce(&block, Measure::Largest, &Check::Nan, |_| Continue(())).unwrap();
            let briefs = tensor
                .reduce_briefly(&block, (Measure::Largest, false), &Check::Nan, || Continue(()))
                .unwrap();
            let bins = whole.bins().copied().chain(briefs.bins().map(|brief| Bin::from(*brief)));
            bins.map(|bin| (bin.extremes(), bin.has_hit())).collect::<Vec<_>>()
        });
        assert!(turned == plain, "{shape:?}");
    }
}

#[test]
fn a_reshaped_fortran_array_is_read_and_searched_in_its_new_shape() {
    for shape in [vec![530, 301], vec![70, 33, 9, 8]] {
        let len = shape.iter().product::<usize>();
        let is_bad = |at: usize| at % 9973 == 5000;
        let values: Vec<_> =
            (0..len).map(|at| if is_bad(at) { -1.0 } else { (at % 1000) as f32 }).collect();
        let flat = in_fortran_order(&values, &shape).reshape(&[len / 2, 2]).unwrap();
        assert_eq!(flat.to_vec::<f32>().unwrap(), values);

        let hits = flat.check(Check::Negative).unwrap();
        let expected: Vec<_> =
            (0..len).filter(|at| is_bad(*at)).map(|at| vec![at / 2, at % 2]).collect();
        assert_eq!(hits.first(len).unwrap(), expected);
        for (number, index) in hits.iter().enumerate() {
            assert_eq!(hits.number_of(&index.unwrap()).unwrap(), Ok(number));
        }
        assert_eq!(flat.stats().unwrap().max.unwrap().index, [499, 1]);
    }
}

#[test]
fn the_strays_of_a_large_plane_are_found_beside_its_mask() {
    let (height, width) = (900, 700);
    let strays = [[300, 12], [899, 650]];
    let is_low = |row: usize, column: usize| {
        column > row + 5 || column == 77 || strays.contains(&[row, column])
    };
    let value = |at: usize| if is_low(at / width, at % width) { f32::NEG_INFINITY } else { 1.0 };
    let values: Vec<_> = (0..height * width).map(value).collect();
    let lows = values.iter().filter(|value| value.is_infinite()).count();
    for tensor in [
        in_fortran_order(&values, &[height, width]),
        Tensor::from_vec(values, &[height, width]).unwrap(),
    ] {
        let found = tensor.strays_beside_mask(|| Continue(())).unwrap().unwrap();
        assert_eq!((found.masked, found.count), (lows - 2, 2));
        assert_eq!(found.first, strays);
    }
}

/// Measures a pair in both orders of storage, and gives its number of mismatches.
fn mismatches_in_either_order<T: Element + Copy + Into<f64>>(
    sides: [&[T]; 2],
    shape: &[usize],
) -> usize {
    let plain = sides.map(|values| Tensor::from_vec(values.to_vec(), shape).unwrap());
    let turned = sides.map(|values| in_fortran_order(values, shape));
    let [plain, turned] = [plain, turned].map(|[got, want]| {
        let pair = Pair::new(&got, &want, Rules::default()).unwrap();
        pair.measure(|_| Continue(())).unwrap().0
    });
    assert_eq!((turned.mismatches, turned.non_finite), (plain.mismatches, plain.non_finite));
    assert_eq!((turned.is_identical, turned.has_fills), (plain.is_identical, plain.has_fills));
    // Among equal errors, each order of reading may name another place.
    let largest = |found: &Comparison| {
        [&found.max_abs, &found.max_rel].map(|worst| worst.as_ref().map(|worst| worst.error))
    };
    assert_eq!(largest(&turned), largest(&plain));
    if let Some(worst) = &turned.max_abs {
        let at = worst.index.iter().zip(shape).fold(0, |at, (index, len)| at * len + index);
        let gap: f64 = sides[0][at].into() - sides[1][at].into();
        assert!((gap.abs() - worst.error).abs() <= 1e-7 * worst.error);
    }
    for [turned, plain] in [
        [turned.rel_l2, plain.rel_l2],
        [turned.row_rel_l2, plain.row_rel_l2],
        [turned.norm_ratio, plain.norm_ratio],
    ] {
        assert!((turned - plain).abs() <= 0.01 * plain, "{turned} {plain} {shape:?}");
    }
    plain.mismatches
}

#[test]
fn fortran_arrays_that_nearly_agree_measure_as_they_do_in_row_order() {
    for shape in [vec![5000, 40], vec![7, 3, 41, 11], vec![40, 4500]] {
        let len = shape.iter().product::<usize>();
        let want: Vec<f32> = (0..len).map(|at| 2.0 + noise(&[at])).collect();
        let rounded = |at: usize| if at.is_multiple_of(3) { want[at] } else { want[at].next_up() };
        let mut got: Vec<_> = (0..len).map(rounded).collect();
        let place = len - len / 9;
        assert_eq!(mismatches_in_either_order([&want, &want], &shape), 0);
        for (value, expected) in [(want[place] + 2e-6, 0), (9.0, 1), (f32::NAN, 1)] {
            got[place] = value;
            assert_eq!(mismatches_in_either_order([&got, &want], &shape), expected);
        }

        // The squares of the second size vanish.
        for size in [1.0, 1e-200] {
            let want: Vec<_> = want.iter().map(|value| f64::from(*value) * 1.1 * size).collect();
            let mut got: Vec<_> = want.iter().map(|value| value.next_up()).collect();
            for (factor, expected) in [(1.0 + 2e-15, 0), (1.5, 1)] {
                got[place] = want[place] * factor;
                assert_eq!(mismatches_in_either_order([&got, &want], &shape), expected);
            }
        }
    }
}

#[test]
fn fortran_arrays_that_share_masks_or_nan_measure_as_they_do_in_row_order() {
    let shape = [300, 70];
    for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MIN] {
        let value = |at: usize| if at % 37 == 5 { special } else { 2.0 + noise(&[at]) };
        let want: Vec<_> = (0..300 * 70).map(value).collect();
        assert_eq!(mismatches_in_either_order([&want, &want], &shape), 0);
        // The next float above the lowest is a mask too, though not an equal one.
        let mut got: Vec<_> =
            want.iter().map(|x| if x.is_finite() { x.next_up() } else { *x }).collect();
        assert_eq!(mismatches_in_either_order([&got, &want], &shape), 0);
        for (at, wrong) in [(37 * 500 + 5, 1.0), (37 * 500 + 6, special), (37 * 500 + 6, 9.0)] {
            let right = std::mem::replace(&mut got[at], wrong);
            assert_eq!(mismatches_in_either_order([&got, &want], &shape), 1, "{special} {wrong}");
            got[at] = right;
        }
    }
}

#[test]
fn complex_fortran_arrays_measure_as_they_do_in_row_order() {
    let shape = [300, 70];
    let want: Vec<_> = (0..300 * 70).map(|at| [noise(&[at]), noise(&[at, 1])]).collect();
    let mut got: Vec<_> = want.iter().map(|[re, im]| [re.next_up(), *im]).collect();
    let [re, im] = want[9000];
    // The conjugate has the same magnitude.
    for (value, expected) in [([re, im], 0), ([re, -im], 1), ([f32::NAN, im], 1)] {
        got[9000] = value;
        let words = [&got, &want]
            .map(|values| values.iter().copied().map(bytemuck::cast).collect::<Vec<u64>>());
        let plain = words.each_ref().map(|words| Tensor::from_slice(words, &shape).unwrap());
        let turned = words.each_ref().map(|words| in_fortran_order(words, &shape));
        let [plain, turned] = [plain, turned].map(|sides| {
            let [got, want] = sides.map(|side| side.reinterpret(DType::Complex64).unwrap());
            let pair = Pair::new(&got, &want, Rules::default()).unwrap();
            pair.measure(|_| Continue(())).unwrap().0
        });
        assert_eq!([plain.mismatches, turned.mismatches], [expected; 2]);
        assert!((turned.rel_l2 / plain.rel_l2 - 1.0).abs() < 1e-6);
    }
}
