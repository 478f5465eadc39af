//! Tensors that are computed from a pair as they are read, so that every view and scan works on them.

use std::ops::Range;
use std::sync::Arc;

use super::Pair;
use super::row::Judge;
use super::tiling::Rows;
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

struct Lazy<'a> {
    pair: Pair<'a>,
    kind: Derived,
    dtype: DType,
}

impl Lazy<'_> {
    fn append(&self, judge: &Judge, len: usize, out: &mut Vec<u8>) {
        let (marks, end) = (&judge.row.marks, out.len() + len * self.dtype.size());
        let severity =
            |(gap, mark): (f64, &u8)| if *mark == 0 { 0.0 } else { gap.abs().min(f64::MAX) };
        match (self.kind, self.dtype) {
            (Derived::Mismatch, _) => out.extend(marks),
            (Derived::Severity, _) if marks.is_empty() => {}
            (Derived::Severity, _) => out.extend(
                judge.gaps().into_iter().zip(marks).map(severity).flat_map(f64::to_ne_bytes),
            ),
            (_, DType::Float32) => {
                out.extend(judge.gaps().into_iter().flat_map(|gap| (gap as f32).to_ne_bytes()))
            }
            _ => out.extend(judge.gaps().into_iter().flat_map(f64::to_ne_bytes)),
        }
        out.resize(end, 0);
    }
}

impl Storage for Lazy<'_> {
    fn size(&self) -> usize {
        self.pair.got.len() * self.dtype.size()
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (Pair { got, want, .. }, size, mut out) = (&self.pair, self.dtype.size(), Vec::new());
        if range.is_empty() {
            visit(&out);
            return Ok(());
        }
        let rows = Rows::of(got.shape());
        let all = rows.around(range.start / size).start..rows.around((range.end - 1) / size).end;
        let (bytes, mut judge) = (
            [got.read_bytes(all.clone())?, want.read_bytes(all.clone())?],
            Judge::new(&self.pair)?,
        );
        let sizes = [got.dtype().size(), want.dtype().size()];
        let mut at = 0;
        while at < all.len() {
            let len = rows.around(all.start + at).len();
            judge.judge(
                [0, 1].map(|side| &bytes[side][at * sizes[side]..][..len * sizes[side]]),
                [f64::INFINITY; 3],
            );
            self.append(&judge, len, &mut out);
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

/// Truth values, eight to a byte.
pub(super) struct Bits {
    bytes: Vec<u8>,
    len: usize,
}

impl Bits {
    pub fn new(len: usize) -> Self {
        Self { bytes: vec![0; len / 8 + 16], len }
    }

    /// Takes bytes that are 0 or 1, and gives the words that are not zero, each with its first position.
    pub fn pack(start: usize, marks: &[u8]) -> impl Iterator<Item = (usize, u64)> {
        let word = |marks: &[u8]| {
            let (eights, rest) = marks.as_chunks();
            let last = rest.iter().rev().fold(0, |word, mark| word << 1 | u64::from(*mark));
            // The product gathers the low bit of each byte in the top one.
            let gather = |eight: &[u8; 8]| {
                u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
            };
            eights.iter().rev().fold(last, |word, eight| word << 8 | gather(eight))
        };
        (start..)
            .step_by(64)
            .zip(marks.chunks(64))
            .filter(|(_, marks)| *marks != [0; 64])
            .map(move |(at, marks)| (at, word(marks)))
    }

    pub fn set(&mut self, start: usize, word: u64) {
        if let Some(bytes) = self.bytes[start / 8..].first_chunk_mut() {
            *bytes = (u128::from_le_bytes(*bytes) | u128::from(word) << (start % 8)).to_le_bytes();
        }
    }
}

impl Storage for Bits {
    fn size(&self) -> usize {
        self.len
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        // Each byte of the product keeps a different bit, which the sum carries to its top.
        let spread = |byte: &u8| {
            ((((u64::from(*byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201)
                + 0x7f7f_7f7f_7f7f_7f7f)
                >> 7
                & 0x0101_0101_0101_0101)
                .to_le_bytes()
        };
        let marks: Vec<_> =
            self.bytes[range.start / 8..range.end.div_ceil(8)].iter().map(spread).collect();
        visit(&marks.as_flattened()[range.start % 8..][..range.len()]);
        Ok(())
    }

    /// A column would otherwise unpack every row that it crosses.
    fn gather(&self, layout: &Layout, mut out: &mut [u8]) -> Result<()> {
        let mut done = Ok(());
        layout.for_each_run(|start, step, len| {
            let run = out.split_off_mut(..len).unwrap_or_default();
            if step == 1 && len >= 64 {
                done = done.clone().and(self.copy(start, run));
                return;
            }
            for (mark, nth) in run.iter_mut().zip(0..) {
                let at = start.wrapping_add_signed(nth * step);
                *mark = self.bytes[at / 8] >> (at % 8) & 1;
            }
        });
        done
    }
}
