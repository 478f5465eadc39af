//! A sparse tensor, shown whole, with zeros where nothing is stored.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tensor_tui_core::internal::{Finiteness, Hints};
use tensor_tui_core::{ByteOrder, DType, Layout, Result, Storage, Tensor};

use super::arithmetic::add_into;
use super::fault::Fault;

/// The stored values are sorted in memory, at about 50 bytes each while that lasts.
const MAX_STORED: usize = 20_000_000;

/// Gives, for each run of the values in turn, its first row-major position in the whole tensor.
pub(super) trait Locate: Fn() -> Result<Vec<usize>, Fault> + Send + Sync + 'static {}
impl<F: Fn() -> Result<Vec<usize>, Fault> + Send + Sync + 'static> Locate for F {}

/// `values` are runs of equal length, each of which lies gapless in the whole tensor. Runs that
/// start at one position are added. Nothing is read until the tensor is.
pub(super) fn tensor(
    shape: &[usize],
    values: Tensor<'static>,
    indices: &[&Tensor<'static>],
    locate: impl Locate,
) -> Result<Tensor<'static>, Fault> {
    let index_count = indices.iter().map(|indices| indices.len() / shape.len().max(1));
    if index_count.chain([values.len()]).any(|count| count > MAX_STORED) {
        return Err(Fault::OverLimit(format!(
            "it stores over {MAX_STORED} values, the limit for a sparse tensor"
        )));
    }
    let dtype = values.dtype();
    let layout = Layout::row_major(shape, dtype.size())?;
    let size = layout.span().end;
    let storage = Sparse { size, values, locate, sorted: OnceLock::new() };
    Ok(Tensor::new(Arc::new(storage), dtype, ByteOrder::NATIVE, layout)?)
}

/// The row-major position of an index, which comes from the file.
pub(super) fn position(index: impl Iterator<Item = i64>, shape: &[usize]) -> Result<usize, Fault> {
    let mut index = index.fuse();
    shape.iter().try_fold(0, |position, len| {
        let at = usize::try_from(index.next().unwrap_or(0)).ok().filter(|at| at < len);
        Ok(position * len + at.ok_or("one of its indices is outside its shape")?)
    })
}

struct Sparse<L> {
    size: usize,
    values: Tensor<'static>,
    locate: L,
    sorted: OnceLock<Result<Runs, Fault>>,
}

struct Runs {
    /// In bytes, ascending and distinct.
    starts: Vec<usize>,
    run_bytes: usize,
    values: Vec<u8>,
}

impl Runs {
    /// The numbers of those that reach into a range of bytes.
    fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        self.starts.partition_point(|start| start + self.run_bytes <= bytes.start)
            ..self.starts.partition_point(|start| *start < bytes.end)
    }
}

impl<L: Locate> Sparse<L> {
    fn sort(&self) -> Result<Runs, Fault> {
        let dtype = self.values.dtype();
        let positions = if self.values.is_empty() { Vec::new() } else { (self.locate)()? };
        let stored = self.values.read_bytes(0..self.values.len())?;
        let run_len = self.values.len().checked_div(positions.len()).unwrap_or(0);
        if run_len * positions.len() != self.values.len() {
            return Err("its indices do not fit its values".into());
        }
        let mut order: Vec<_> = positions.into_iter().zip(0_usize..).collect();
        order.sort_unstable();
        let mut runs =
            Runs { starts: Vec::new(), run_bytes: run_len * dtype.size(), values: Vec::new() };
        for (position, nth) in order {
            let run = &stored[nth * runs.run_bytes..][..runs.run_bytes];
            if runs.starts.last() == Some(&(position * dtype.size())) {
                let last = runs.values.len() - run.len();
                add_into(&mut runs.values[last..], run, dtype, ByteOrder::NATIVE)?;
            } else {
                runs.starts.push(position * dtype.size());
                runs.values.extend(run);
            }
        }
        Ok(runs)
    }

    fn runs(&self) -> Result<&Runs, Fault> {
        self.sorted.get_or_init(|| self.sort()).as_ref().map_err(Clone::clone)
    }
}

impl<L: Locate> Storage for Sparse<L> {
    fn size(&self) -> usize {
        self.size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let runs = self.runs()?;
        let mut bytes = vec![0; range.len()];
        for nth in runs.within(&range) {
            let start = runs.starts[nth];
            let shared = start.max(range.start)..range.end.min(start + runs.run_bytes);
            let run = &runs.values[nth * runs.run_bytes + shared.start - start..][..shared.len()];
            bytes[shared.start - range.start..][..run.len()].copy_from_slice(run);
        }
        visit(&bytes);
        Ok(())
    }

    fn hints(&self) -> Hints<'_> {
        Hints { finiteness: Some(self), ..Hints::default() }
    }

    fn confirm(&self) -> Result<()> {
        self.values.read_bytes(0..0).map(drop)
    }
}

impl<L: Locate> Finiteness for Sparse<L> {
    fn is_surely_finite(&self, bytes: Range<usize>, _: DType) -> bool {
        self.runs().is_ok_and(|runs| runs.within(&bytes).is_empty())
    }
}
