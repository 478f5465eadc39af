//! Tensors that span many chunks and pieces, and so use threads.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use tensor_tui_core::{ByteOrder, Check, DType, Error, Layout, Result, Storage, Tensor};

const SHAPE: [usize; 3] = [5, 1000, 1000];
const NANS: [[usize; 3]; 5] =
    [[0, 65, 535], [0, 65, 536], [2, 97, 152], [3, 0, 999], [4, 999, 999]];

fn tensor() -> Tensor<'static> {
    let mut values: Vec<f32> = (0..5_000_000).map(|i| (i % 1009) as f32).collect();
    for [i, j, k] in NANS {
        values[(i * 1000 + j) * 1000 + k] = f32::NAN;
    }
    Tensor::from_vec(values, &SHAPE).unwrap()
}

#[test]
fn hits_are_numbered_in_storage_order_and_listed_in_row_major_order() {
    let hits = tensor().transpose().check(Check::Nan).unwrap();
    let mut expected = NANS.map(|[i, j, k]| [k, j, i]);
    assert_eq!(hits.range(0..9).unwrap(), expected);
    assert_eq!(hits.number_of(&expected[3]), Ok(Ok(3)));
    assert_eq!(hits.number_of(&[0, 0, 1]), Ok(Err(2)));
    expected.sort();
    assert_eq!(hits.first(3).unwrap(), expected[..3]);
}

#[test]
fn strided_views_agree_with_their_copies() {
    for slice in ["::-1, ::3, 1::2", ":, :, 152", "::2, 65::32"] {
        let view = tensor().slice(&slice.parse().unwrap()).unwrap().transpose();
        let copy = Tensor::from_vec(view.to_vec::<f32>().unwrap(), view.shape()).unwrap();
        let (ours, theirs) = (view.stats().unwrap(), copy.stats().unwrap());
        assert_eq!(
            (ours.nan, ours.zero, ours.min, ours.max),
            (theirs.nan, theirs.zero, theirs.min, theirs.max)
        );
        assert!((ours.std.unwrap() / theirs.std.unwrap() - 1.0).abs() < 1e-12);
        let first = |tensor: &Tensor<'_>| tensor.check(Check::Zero).unwrap().first(50).unwrap();
        assert_eq!(first(&view), first(&copy));
    }
}

#[test]
fn progress_shows_a_growing_prefix_and_can_cancel() {
    let mut seen = Vec::new();
    let cancelled = tensor().check_in_steps(&Check::Nan, |hits| {
        seen.push((hits.scanned(), hits.count(), hits.covers(&NANS[2])));
        if seen.len() == 5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(cancelled.err(), Some(Error::Cancelled));
    let found = [(2, false), (2, false), (2, false), (2, false), (3, true)];
    let expected = (1..).zip(found).map(|(pieces, (hits, covers))| (pieces << 19, hits, covers));
    assert_eq!(seen, expected.collect::<Vec<_>>());
}

struct BadSector;

impl Storage for BadSector {
    fn size(&self) -> usize {
        40 << 20
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        if range.contains(&(30 << 20)) {
            return Err(Error::Read("bad sector".into()));
        }
        visit(&vec![0; range.len()]);
        Ok(())
    }
}

#[test]
fn a_failed_read_is_never_a_clean_result() {
    let layout = Layout::row_major(&[10 << 20], 4).unwrap();
    let tensor =
        Tensor::new(Arc::new(BadSector), DType::Float32, ByteOrder::NATIVE, layout).unwrap();
    assert_eq!(tensor.check(Check::Nan).err(), Some(Error::Read("bad sector".into())));
    assert_eq!(tensor.stats().err(), Some(Error::Read("bad sector".into())));
}
