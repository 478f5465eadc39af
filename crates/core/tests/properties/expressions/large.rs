//! Tensors that take several blocks, steps and threads, and one that could never be read whole.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tensor_tui_core::internal::task::{on_this_thread, overseen};
use tensor_tui_core::{ByteOrder, DType, Error, Layout, Storage, Tensor};

use super::evaluate;

fn value_at(position: usize) -> f32 {
    (position.wrapping_mul(2_654_435_761) % 1009) as f32 - 500.0
}

#[test]
fn totals_agree_with_plain_loops_across_blocks() {
    for [rows, columns] in [[700, 4100], [3, 900_000], [800_000, 3]] {
        let x = Tensor::from_vec((0..rows * columns).map(value_at).collect(), &[rows, columns])
            .unwrap();
        let mut down = vec![0.0; rows * columns];
        let mut across = vec![0.0; rows * columns];
        for position in 0..rows * columns {
            let value = f64::from(value_at(position));
            down[position] =
                value + if position < columns { 0.0 } else { down[position - columns] };
            across[position] =
                value + if position % columns == 0 { 0.0 } else { across[position - 1] };
        }
        let all = |text: &str| evaluate(text, &x).unwrap().to_vec::<f64>().unwrap();
        let row_sums: Vec<_> = across.chunks(columns).map(|row| row[columns - 1]).collect();
        assert!(all("sum(x, 0)") == down[(rows - 1) * columns..]);
        assert!(all("sum(permute(x), 0)") == row_sums);
        assert!(all("sum(x)") == [row_sums.iter().sum::<f64>()]);
        assert!(all("cumsum(x, 0)") == down && all("cumsum(x, 1)") == across);
        // With no mark in the cache yet.
        assert!(all("cumsum(x, 0)[-1, -2:]") == down[rows * columns - 2..]);
    }
}

#[test]
fn a_sum_does_not_depend_on_the_threads() {
    let x = Tensor::from_vec((0..5_000_000).map(value_at).collect(), &[5_000_000]).unwrap();
    let total = || evaluate("sum(x / 7)", &x).unwrap().to_scalar::<f64>().unwrap();
    assert_eq!(total(), on_this_thread(total));
}

/// A terabyte of zeros, which counts the bytes that are read.
#[derive(Default)]
struct Counted(AtomicUsize);

impl Storage for Counted {
    fn size(&self) -> usize {
        1 << 40
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        self.0.fetch_add(range.len(), Relaxed);
        visit(&vec![0; range.len()]);
        Ok(())
    }
}

fn huge() -> (Arc<Counted>, Tensor<'static>) {
    let storage = Arc::new(Counted::default());
    let layout = Layout::row_major(&[1 << 28, 1 << 10], 4).unwrap();
    (storage.clone(), Tensor::new(storage, DType::Float32, ByteOrder::NATIVE, layout).unwrap())
}

#[test]
fn only_what_is_looked_at_is_read() {
    let (storage, x) = huge();
    let softmax = evaluate("softmax(x, -1)", &x).unwrap();
    evaluate("x - mean(x)", &x).unwrap();
    assert_eq!(storage.0.load(Relaxed), 0);
    assert_eq!(softmax.get(&[1 << 27, 5]).unwrap().to_f64(), Some(1.0 / 1024.0));
    assert!(storage.0.load(Relaxed) < 1 << 20);
}

#[test]
fn long_work_reports_its_progress_and_can_be_cancelled() {
    for text in ["mean(x)", "sum(x, 0)[7]", "cumsum(x, 0)[-1, 0]", "sum(x - mean(x))"] {
        let (storage, x) = huge();
        let stop = |share: f64| {
            if share < 2e-5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let result = overseen(Some(Arc::new(stop)), || evaluate(text, &x).unwrap().get(&[]));
        assert_eq!(result, Err(Error::Cancelled), "{text}");
        assert!(storage.0.load(Relaxed) < 1 << 28, "{text}");
    }
}

#[test]
fn nesting_does_not_multiply_the_work() {
    let x = Tensor::from_vec(vec![1.0_f32, 1.0], &[2]).unwrap();
    let nested = "softmax(".repeat(30) + "x" + &")".repeat(30);
    assert_eq!(evaluate(&nested, &x).unwrap().to_vec::<f64>().unwrap(), [0.5; 2]);
}

#[test]
fn a_long_rows_softmax_has_the_same_bits_however_it_is_read() {
    let [rows, len] = [5, 3001];
    let value =
        |position: usize| if position == 7 { f32::NEG_INFINITY } else { value_at(position) / 50.0 };
    let x = Tensor::from_vec((0..rows * len).map(value).collect(), &[rows, len]).unwrap();
    let whole = evaluate("softmax(x, -1)", &x).unwrap().to_vec::<f64>().unwrap();
    let by_cells = evaluate("softmax(permute(x), 0)", &x).unwrap();
    for row in 0..rows {
        let power = |column: usize| f64::from(value(row * len + column)).exp();
        let sum: f64 = (0..len).map(power).sum();
        for column in [0, 7, 1500, len - 1] {
            let found = whole[row * len + column];
            assert!((found - power(column) / sum).abs() <= 1e-12 * found);
            assert_eq!(by_cells.get(&[column, row]).unwrap().to_f64(), Some(found));
        }
    }
}
