//! Chunked tensors against the same values in memory.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;
use tensor_tui_core::internal::chunks::{Bounds, Chunks, chunked_storage};
use tensor_tui_core::internal::compare::{Pair, Rules};
use tensor_tui_core::internal::{Bin, Measure};
use tensor_tui_core::{ByteOrder, Check, DType, Layout, Result, Tensor};
use tensor_tui_test_helpers::seeded;

struct InMemory {
    whole: Tensor<'static>,
    decoded: Arc<AtomicUsize>,
}

impl Chunks for InMemory {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        self.decoded.fetch_add(1, Relaxed);
        let part = self.whole.slice(&bounds.iter().cloned().collect())?;
        part.read_bytes(0..part.len())
    }

    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}

/// Few enough values that extremes tie, with NaN here and there.
fn plain(shape: &[usize]) -> Tensor<'static> {
    let value = |at: usize| if at % 7919 == 5 { f32::NAN } else { (at * at % 1009) as f32 };
    Tensor::from_vec((0..shape.iter().product()).map(value).collect(), shape).unwrap()
}

/// Also counts the chunks that it decodes.
fn chunked(
    whole: &Tensor<'static>,
    chunk: Option<&[usize]>,
) -> (Tensor<'static>, Arc<AtomicUsize>) {
    let decoded = Arc::new(AtomicUsize::new(0));
    let source = Box::new(InMemory { whole: whole.clone(), decoded: decoded.clone() });
    let layout = Layout::row_major(whole.shape(), 4).unwrap();
    let storage = chunked_storage(layout.clone(), chunk, source).unwrap();
    (Tensor::new(storage, DType::Float32, ByteOrder::NATIVE, layout).unwrap(), decoded)
}

fn bytes(tensor: &Tensor<'_>) -> Vec<u8> {
    tensor.read_bytes(0..tensor.len()).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_view_has_the_same_bytes(
        axes in prop::collection::vec((0..9_usize, 1..7_usize, 0..3_usize, prop::sample::select(vec![1, 1, 2, 3, -1])), 0..4),
        is_cut: bool,
    ) {
        let (shape, chunk): (Vec<_>, Vec<_>) = axes.iter().map(|axis| (axis.0, axis.1)).unzip();
        let slice: Vec<_> = axes.iter().map(|axis| format!("{}::{}", axis.2, axis.3)).collect();
        let whole = plain(&shape);
        let views = |tensor: &Tensor<'static>| {
            let sliced = if slice.is_empty() { tensor.clone() } else { tensor.slice(&slice.join(",").parse().unwrap()).unwrap() };
            let flat = tensor.reshape(&[tensor.len()]).unwrap();
            let odd_bytes = flat.reinterpret(DType::UInt8).unwrap().slice(&"1::3".parse().unwrap()).unwrap();
            [sliced.transpose(), sliced, flat.slice(&"1::2".parse().unwrap()).unwrap(), odd_bytes].map(|view| bytes(&view))
        };
        prop_assert_eq!(views(&chunked(&whole, is_cut.then_some(&chunk[..])).0), views(&whole));
    }
}

#[test]
fn scans_in_the_order_of_chunks_find_the_same() {
    let whole = plain(&[90, 130, 250]);
    for chunk in [[90, 7, 9], [64, 100, 100], [50, 130, 1]] {
        for slice in [":", "3:, 5:-1, 11:", "::2, 17, :", "40:, :, 1::3"] {
            let [ours, twin] = [&chunked(&whole, Some(&chunk)).0, &whole]
                .map(|tensor| tensor.slice(&slice.parse().unwrap()).unwrap().transpose());
            let found = |tensor: &Tensor<'_>| {
                let stats = tensor.stats().unwrap();
                let hits = tensor.check(Check::Nan).unwrap();
                let mut all = hits.range(0..hits.count()).unwrap();
                for number in (0..all.len()).step_by(50) {
                    assert_eq!(hits.number_of(&all[number]), Ok(Ok(number)));
                }
                all.sort();
                let block: Vec<_> = tensor.shape().iter().map(|len| len.div_ceil(9)).collect();
                let reduced = tensor
                    .reduce(&block, Measure::Largest, &Check::Zero, |_| Continue(()))
                    .unwrap();
                let bins: Vec<_> = reduced.bins().map(|bin| (bin.value(), bin.has_nan())).collect();
                let briefs =
                    tensor
                        .reduce_briefly(&block, (Measure::Largest, false), &Check::Zero, || {
                            Continue(())
                        })
                        .unwrap();
                let briefs = briefs.bins().map(|brief| Bin::from(*brief));
                assert!(briefs.map(|bin| (bin.value(), bin.has_nan())).eq(bins.iter().copied()));
                (stats.zero, stats.min, stats.max, all, hits.first(9).unwrap(), bins)
            };
            assert!(found(&ours) == found(&twin), "{chunk:?} [{slice}]");
        }
    }
}

/// Every row crosses all of its 100 MiB, which is more than the cache holds.
#[test]
fn a_pass_decodes_each_chunk_about_once_however_wide_the_array() {
    let row = plain(&[1, 100_000]);
    let layout = Layout::new(&[256, 100_000], &[0, 4], 0, 4).unwrap();
    let wide =
        Tensor::new(Arc::new(bytes(&row)), DType::Float32, ByteOrder::NATIVE, layout).unwrap();
    let passes = |job: &dyn Fn(&Tensor<'static>)| {
        let (tensor, decoded) = chunked(&wide, Some(&[256, 1000]));
        job(&tensor);
        decoded.load(Relaxed) as f64 / 100.0
    };
    // Other tests share the cache, and may push out a chunk that two pieces have in common.
    let once = 1.0..1.3;
    assert!(once.contains(&passes(&|tensor| assert_eq!(tensor.stats().unwrap().nan, 13 * 256))));
    assert!(once.contains(&passes(&|tensor| {
        let pair = Pair::new(tensor, &wide, Rules::default()).unwrap();
        assert!(pair.measure(|_| Continue(())).unwrap().0.is_identical);
    })));
    let by_rows = passes(&|tensor| {
        for start in (0..tensor.len()).step_by(100_000) {
            assert!(tensor.read_bytes(start..start + 100_000).unwrap() == bytes(&row));
        }
    });
    assert!(by_rows < 16.0, "{by_rows}");
}
