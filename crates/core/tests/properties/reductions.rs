use std::ops::ControlFlow::Continue;

use proptest::prelude::*;
use tensor_tui_core::internal::{Bin, Measure, ravel};
use tensor_tui_core::{Check, Tensor};

use tensor_tui_test_helpers::twin::{any_tensor, config, elements, indices};

/// The indices and values of the elements that are neither NaN, Inf nor a mask.
fn ordinary(tensor: &Tensor<'_>) -> Vec<(Vec<usize>, f64)> {
    let all = elements(tensor).into_iter().map(|(index, value)| (index, value.to_f64().unwrap()));
    all.filter(|(_, x)| x.is_finite() && Some(*x) != tensor.dtype().mask_value()).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn each_bin_holds_what_its_block_holds(tensor in any_tensor(), block in prop::array::uniform3(1..7_usize)) {
        let block = &block[..tensor.shape().len()];
        let reduce = |measure| tensor.reduce(block, measure, &Check::Zero, |_| Continue(())).unwrap();
        let [largest, rms, mean, zeros] = [Measure::Largest, Measure::Rms, Measure::Mean, Measure::Zeros].map(reduce);
        for (bin, in_order) in indices(largest.shape()).iter().zip(largest.bins()) {
            let ranges = bin.iter().zip(block).map(|(bin, len)| bin * len..(bin + 1) * len);
            let part = tensor.slice(&ranges.collect()).unwrap();
            let (stats, got) = (part.stats().unwrap(), largest.get(bin).unwrap());
            prop_assert_eq!(got, in_order);
            prop_assert_eq!(
                [got.has_nan(), got.has_pos_inf(), got.has_neg_inf(), got.has_hit()],
                [stats.nan, stats.pos_inf, stats.neg_inf, stats.zero].map(|count| count > 0)
            );
            let values: Vec<_> = ordinary(&part).into_iter().map(|element| element.1).collect();
            let top = values.iter().map(|x| x.abs()).reduce(f64::max);
            prop_assert_eq!(got.value().map(f64::abs), top);
            if let Some(top) = top.filter(|top| top.is_normal()) {
                let average = |term: fn(f64) -> f64| values.iter().map(|x| term(*x / top)).sum::<f64>() / values.len() as f64;
                let [rms, mean, zeros] = [&rms, &mean, &zeros].map(|reduced| reduced.get(bin).unwrap().value().unwrap());
                prop_assert!((rms / top - average(|x| x * x).sqrt()).abs() + (mean / top - average(|x| x)).abs() < 1e-12);
                prop_assert_eq!(zeros, values.iter().filter(|x| **x == 0.0).count() as f64 / values.len() as f64);
            }
        }
    }

    /// Rows are folded onto each other here, and batches of the scan begin in the middle of one.
    #[test]
    fn tall_blocks_of_many_rows_keep_their_largest(seed: u32, columns in 1..700_usize, block in (3..40_usize, 1..70_usize)) {
        let rows = 20_000 / columns;
        let value = |at: usize| match (at as u32 ^ seed).wrapping_mul(0x9e37_79b9) >> 20 {
            0 => f32::NAN,
            1 => f32::MIN,
            2 => f32::NEG_INFINITY,
            other => other as f32 - 2048.25,
        };
        let tensor = Tensor::from_vec((0..rows * columns).map(value).collect(), &[rows, columns]).unwrap();
        let reduced = tensor.reduce(&[block.0, block.1], Measure::Largest, &Check::Abnormal, |_| Continue(())).unwrap();
        let across = columns.div_ceil(block.1);
        let mut expected = vec![(None::<f64>, [false; 3]); rows.div_ceil(block.0) * across];
        for at in 0..rows * columns {
            let (largest, [has_nan, has_mask, has_hit]) = &mut expected[at / columns / block.0 * across + at % columns / block.1];
            let x = f64::from(value(at));
            *has_nan |= x.is_nan();
            *has_mask |= x == f64::from(f32::MIN);
            *has_hit |= !x.is_finite();
            if x > f32::MIN.into() && largest.is_none_or(|largest| x.abs() > largest.abs()) {
                *largest = Some(x);
            }
        }
        prop_assert_eq!(reduced.bins().map(|bin| (bin.value(), [bin.has_nan(), bin.has_mask(), bin.has_hit()])).collect::<Vec<_>>(), expected);
    }

    /// Short rows are turned here, many at a time.
    #[test]
    fn blocks_of_many_short_rows_hold_what_they_should(
        seed: u32,
        inner in prop::array::uniform2(1..14_usize),
        block in (8..900_usize, 1..5_usize, 1..5_usize),
    ) {
        let shape = [2, 9000 / inner[0] / inner[1], inner[0], inner[1]];
        let value = |at: usize| match (at as u32 ^ seed).wrapping_mul(0x9e37_79b9) >> 19 {
            0 => f64::NAN,
            other => f64::from(other) - 1.0,
        };
        let tensor = Tensor::from_vec((0..shape.iter().product()).map(value).collect(), &shape).unwrap();
        let block = [1, block.0, block.1, block.2];
        let reduced = tensor.reduce(&block, Measure::Mean, &Check::Zero, |_| Continue(())).unwrap();
        let mut members = vec![Vec::new(); reduced.bins().count()];
        for (at, index) in indices(&shape).iter().enumerate() {
            let bin: Vec<_> = index.iter().zip(block).map(|(at, len)| at / len).collect();
            members[ravel(&bin, reduced.shape())].push(value(at));
        }
        for (bin, mut values) in reduced.bins().zip(members) {
            prop_assert_eq!([bin.has_nan(), bin.has_hit()], [values.iter().any(|x| x.is_nan()), values.contains(&0.0)]);
            values.retain(|x| !x.is_nan());
            prop_assert_eq!(bin.value(), (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64));
        }
    }

    #[test]
    fn the_largest_are_the_head_of_a_sort(tensor in any_tensor()) {
        let mut expected: Vec<_> = ordinary(&tensor).iter().map(|element| element.1.abs()).collect();
        expected.sort_by(|a, b| b.total_cmp(a));
        expected.truncate(5);
        let found = tensor.largest(5, |_| Continue(())).unwrap();
        let found: Vec<_> = found.iter().map(|index| tensor.get(index).unwrap().to_f64().unwrap().abs()).collect();
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn a_histogram_counts_every_ordinary_value_once(tensor in any_tensor()) {
        let (stats, histogram) = tensor.stats_with_histogram(|_| Continue(())).unwrap();
        prop_assert_eq!(format!("{stats:?}"), format!("{:?}", tensor.stats().unwrap()));
        let bars = histogram.bars(20);
        prop_assert!(bars.len() <= 20);
        prop_assert_eq!(bars.iter().map(|bar| bar.count).sum::<usize>(), ordinary(&tensor).len());
    }
}

#[test]
fn bars_are_exact_and_percentiles_close_also_far_from_zero() {
    for centre in [0.0, 1e9] {
        let values: Vec<_> =
            (0..10_001).map(|i| centre + (f64::from(i) - 5000.5) / 1000.0).collect();
        let (_, histogram) = Tensor::from_slice(&values, &[10_001])
            .unwrap()
            .stats_with_histogram(|_| Continue(()))
            .unwrap();
        assert!((histogram.percentile(0.75).unwrap() - centre - 2.5).abs() < 0.03);
        for bar in histogram.bars(16) {
            let range = bar.from.unwrap_or(f64::MIN)..bar.to.unwrap_or(f64::MAX);
            assert_eq!(bar.count, values.iter().filter(|x| range.contains(x)).count());
        }
    }
}

#[test]
fn means_of_huge_and_tiny_doubles_neither_overflow_nor_vanish() {
    for unit in [1e-300, 1e-200, 3e-141, 3e139, 1e200, 4e307] {
        let values = [0.0, 0.0, 3.0, 3.0, 4.0, 4.0].map(|x| x * unit);
        let tensor = Tensor::from_slice(&values, &[3, 2]).unwrap();
        for (measure, expected) in [(Measure::Mean, 7.0 / 3.0), (Measure::Rms, 5.0 / 3_f64.sqrt())]
        {
            for (columns, bins) in [(1, 2), (2, 1)] {
                let reduced =
                    tensor.reduce(&[3, columns], measure, &Check::Nan, |_| Continue(())).unwrap();
                let got = reduced.get(&[0, bins - 1]).unwrap().value().unwrap();
                assert!((got / unit - expected).abs() < 1e-12, "{measure:?} of {unit}: {got}");
            }
        }
    }
}

#[test]
fn a_brief_has_the_value_and_the_flags_of_its_whole_bin() {
    let value = |at: u32| match at.wrapping_mul(0x9e37_79b9) >> 18 {
        0 => f32::NAN,
        1 => f32::MIN,
        other => other as f32 - 8192.0,
    };
    // Several pieces, with bins that more than one of them adds to.
    let stored =
        Tensor::from_vec((0..5 * 1100 * 500).map(value).collect(), &[5, 1100, 500]).unwrap();
    let seen = |bin: Bin| (bin.value(), bin.has_nan(), bin.has_mask(), bin.has_hit());
    let measures = [(Measure::Largest, false), (Measure::Largest, true), (Measure::Zeros, false)];
    for tensor in [stored.transpose(), stored] {
        for block in [[1, 1, 3], [1, 7, 30], [2, 3, 50], [5, 1100, 1]] {
            for (measure, takes_highest) in measures {
                let block =
                    if tensor.shape()[0] == 5 { block } else { [block[2], block[1], block[0]] };
                let mut whole =
                    tensor.reduce(&block, measure, &Check::Nan, |_| Continue(())).unwrap();
                if takes_highest {
                    whole.keep_highest();
                }
                let briefs = tensor
                    .reduce_briefly(&block, (measure, takes_highest), &Check::Nan, || Continue(()))
                    .unwrap();
                let briefs = briefs.range(0..briefs.shape().iter().product());
                let briefs = briefs.iter().map(|brief| seen((*brief).into()));
                assert!(whole.bins().copied().map(seen).eq(briefs), "{block:?} {measure:?}");
            }
        }
    }
}

#[test]
fn one_nan_among_millions_marks_exactly_its_own_bin() {
    let mut values = vec![1.0_f32; 2500 * 2000];
    values[2097 * 2000 + 1153] = f32::NAN;
    let tensor = Tensor::from_vec(values, &[2500, 2000]).unwrap().transpose();
    let reduced = tensor.reduce(&[33, 70], Measure::Mean, &Check::Nan, |_| Continue(())).unwrap();
    assert!(reduced.get(&[1153 / 33, 2097 / 70]).unwrap().has_nan());
    assert_eq!(reduced.bins().filter(|bin| bin.has_hit() || bin.value() != Some(1.0)).count(), 1);
}

#[test]
fn a_mask_is_counted_apart_from_its_neighbours_in_the_same_bucket() {
    let values = [f32::MIN, f32::MIN.next_up(), f32::NAN, -1.0, 2.0].repeat(2000);
    let tensor = Tensor::from_slice(&values, &[values.len()]).unwrap();
    let (_, histogram) = tensor.stats_with_histogram(|_| Continue(())).unwrap();
    assert_eq!((histogram.masked(), histogram.total()), (2000, 6000));
}
