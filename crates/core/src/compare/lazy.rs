//! Tensors that are computed from a pair as they are read, so that every view and scan works on them.

use std::ops::Range;
use std::sync::Arc;

use super::Pair;
use super::meter::RowMeter;
use crate::{ByteOrder, DType, Layout, Result, Storage, Tensor};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Derived {
    /// The result less the reference.
    Difference,
    Mismatch,
    /// The size of each mismatch, and 0 elsewhere. One that is not finite is the largest float.
    Severity,
}

impl<'a> Pair<'a> {
    pub fn derive(&self, kind: Derived) -> Result<Tensor<'a>> {
        let is_narrow = |side: &Tensor<'_>| side.dtype().widens_to(DType::Float32);
        let dtype = match kind {
            Derived::Mismatch => DType::Bool,
            Derived::Difference if is_narrow(&self.got) && is_narrow(&self.want) => DType::Float32,
            _ => DType::Float64,
        };
        let layout = Layout::row_major(self.got.shape(), dtype.size())?;
        Tensor::new(
            Arc::new(Lazy { pair: self.clone(), kind, dtype }),
            dtype,
            ByteOrder::NATIVE,
            layout,
        )
    }
}

/// No error's place is looked for.
const UNBEATEN: [f64; 3] = [f64::INFINITY; 3];

struct Lazy<'a> {
    pair: Pair<'a>,
    kind: Derived,
    dtype: DType,
}

impl Lazy<'_> {
    fn append(&self, meter: &RowMeter, len: usize, out: &mut Vec<u8>) {
        let marks = &meter.row.marks;
        let end = out.len() + len * self.dtype.size();
        let severity =
            |(gap, mark): (f64, &u8)| if *mark == 0 { 0.0 } else { gap.abs().min(f64::MAX) };
        match (self.kind, self.dtype) {
            (Derived::Mismatch, _) => out.extend(marks),
            (Derived::Severity, _) if marks.is_empty() => {}
            (Derived::Severity, _) => out.extend(
                meter.gaps().into_iter().zip(marks).map(severity).flat_map(f64::to_ne_bytes),
            ),
            (_, DType::Float32) => {
                out.extend(meter.gaps().into_iter().flat_map(|gap| (gap as f32).to_ne_bytes()))
            }
            _ => out.extend(meter.gaps().into_iter().flat_map(f64::to_ne_bytes)),
        }
        out.resize(end, 0);
    }
}

impl Storage for Lazy<'_> {
    fn size(&self) -> usize {
        self.pair.got.len() * self.dtype.size()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let Pair { got, want, rows, .. } = &self.pair;
        let size = self.dtype.size();
        let mut out = Vec::new();
        if range.is_empty() {
            visit(&out);
            return Ok(());
        }
        let all = rows.around(range.start / size).start..rows.around((range.end - 1) / size).end;
        let bytes = [got.read_bytes(all.clone())?, want.read_bytes(all.clone())?];
        let mut meter = RowMeter::new(&self.pair)?;
        let sizes = [got.dtype().size(), want.dtype().size()];
        let mut at = 0;
        while at < all.len() {
            let len = (rows.around(all.start + at).len() * rows.at_once()).min(all.len() - at);
            let batch = [0, 1].map(|side| &bytes[side][at * sizes[side]..][..len * sizes[side]]);
            meter.measure(batch, UNBEATEN, |meter, cells, _| {
                self.append(meter, cells.len(), &mut out);
                UNBEATEN
            });
            at += len;
        }
        visit(&out[range.start - all.start * size..][..range.len()]);
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        self.dtype.size() << 19
    }

    fn confirm(&self) -> Result<()> {
        self.pair.confirm()
    }
}
