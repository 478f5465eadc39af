//! Measuring one row or several short ones, and marking the mismatches. The measurements and the lazy tensors both go through here, so they agree.

use std::ops::Range;

use super::fills::Fills;
use super::kernel::{aside, limit_overflows, subtract, sum_of_squares};
use super::limits::Limits;
use super::norm::{Norm, Norms};
use super::row::Row;
use super::{Pair, wide};
use crate::scan::{Decoder, Reals};
use crate::value::decode_scalar;
use crate::{DType, Result};

pub(super) struct RowMeter {
    limits: Limits,
    /// Of the result and of the reference, as are the other pairs here.
    dtypes: [DType; 2],
    decoders: [Decoder; 2],
    /// The result, the reference and their gaps, with zeros for what is set aside.
    singles: [Vec<f32>; 3],
    doubles: [Vec<f64>; 3],
    single_fills: Fills<f32>,
    double_fills: Fills<f64>,
    pub row: Row,
}

impl RowMeter {
    pub fn new(pair: &Pair<'_>) -> Result<Self> {
        Ok(Self {
            limits: Limits::new(pair)?,
            dtypes: [pair.got.dtype(), pair.want.dtype()],
            decoders: Default::default(),
            singles: Default::default(),
            doubles: Default::default(),
            single_fills: Fills::default(),
            double_fills: Fills::default(),
            row: Row::default(),
        })
    }

    pub fn row_len(&self) -> usize {
        self.limits.row_len
    }

    /// Measures one row, or up to `Rows::at_once` whole ones, and then calls `take`. That gets the
    /// cells that were measured, and the place among them of each error that beats `to_beat`. It
    /// returns what to beat from then on.
    pub fn measure(
        &mut self,
        bytes: [&[u8]; 2],
        mut to_beat: [f64; 3],
        mut take: impl FnMut(&Self, Range<usize>, [Option<usize>; 3]) -> [f64; 3],
    ) {
        let sizes = self.dtypes.map(DType::size);
        let (len, row_len) = (bytes[0].len() / sizes[0], self.limits.row_len);
        let places = self.measure_together(bytes, to_beat);
        if self.row.rows_of_fills.is_empty() {
            take(self, 0..len, places);
            return;
        }
        let runs = self.row.rows_of_fills.chunk_by(|row, next| row + 1 == *next);
        let ends = runs.flat_map(|run| [run[0] * row_len, (run[0] + run.len()) * row_len]);
        let mut cuts: Vec<_> = [0].into_iter().chain(ends).chain([len]).collect();
        cuts.dedup();
        for cells in cuts.windows(2).map(|ends| ends[0]..ends[1]) {
            let rows =
                [0, 1].map(|side| &bytes[side][cells.start * sizes[side]..cells.end * sizes[side]]);
            let places = self.measure_together(rows, to_beat);
            to_beat = take(self, cells, places);
        }
    }

    fn measure_together(&mut self, bytes: [&[u8]; 2], to_beat: [f64; 3]) -> [Option<usize>; 3] {
        let Self { limits, dtypes, decoders: [first, second], singles, doubles, row, .. } = self;
        if wide::measure_complex(*dtypes, bytes, [first, second], doubles) {
            return self.finish_doubles(false, to_beat);
        }
        let reals = [first.decode(dtypes[0], bytes[0]), second.decode(dtypes[1], bytes[1])];
        if let [Reals::Singles(got), Reals::Singles(want)] = reals
            && let Some(places) =
                limits.measure_singles([got, want], singles, &mut self.single_fills, to_beat, row)
        {
            return places;
        }
        for (side, values) in reals.into_iter().zip(doubles.iter_mut()) {
            side.widen_into(values);
        }
        let [got, want, gaps] = doubles;
        subtract(got, want, gaps);
        let mut has_overflowed =
            !sum_of_squares(gaps).is_finite() && limit_overflows(got, want, gaps);
        if !dtypes.iter().all(|dtype| dtype.widens_to(DType::Float64))
            && (dtypes[0], bytes[0]) != (dtypes[1], bytes[1])
        {
            let values = |side: usize| {
                let dtype = dtypes[side];
                bytes[side].chunks_exact(dtype.size()).map(move |bytes| decode_scalar(dtype, bytes))
            };
            for (at, (got_value, want_value)) in values(0).zip(values(1)).enumerate() {
                [got[at], want[at], gaps[at]] = wide::measured(&got_value, &want_value);
            }
            has_overflowed = false;
        }
        self.finish_doubles(has_overflowed, to_beat)
    }

    fn finish_doubles(&mut self, has_overflowed: bool, to_beat: [f64; 3]) -> [Option<usize>; 3] {
        let Self { limits, doubles, row, .. } = self;
        limits.set_aside(doubles, row);
        let parts = doubles.each_ref().map(Vec::as_slice);
        row.norms = Norms::of(parts);
        row.is_singles = false;
        if has_overflowed {
            row.norms.gap = Norm::of_large_gaps(parts[0], parts[1]);
        }
        limits.finish(parts, &mut self.double_fills, to_beat, row)
    }

    /// The size and the place of the last row's largest finite mismatch.
    pub fn largest_mismatch(&self) -> Option<(f64, usize)> {
        let gap = |at: usize| {
            if self.row.is_singles { self.singles[2][at].into() } else { self.doubles[2][at] }
        };
        let marked = self.row.marks.iter().enumerate().filter(|(_, mark)| **mark != 0);
        marked.map(|(at, _)| (gap(at).abs(), at)).reduce(|a, b| if b.0 > a.0 { b } else { a })
    }

    /// Of the last row. Where the two sides agree on a mask or on a value that is not finite, it is 0.
    pub fn gaps(&self) -> Vec<f64> {
        let mut gaps = if self.row.is_singles {
            self.singles[2].iter().copied().map(f64::from).collect()
        } else {
            self.doubles[2].clone()
        };
        if self.row.has_mismatch_aside() {
            let aside = gaps.iter_mut().zip(&self.row.whole_gaps).zip(&self.row.aside);
            aside
                .filter(|(_, flags)| *flags & aside::MISMATCH != 0)
                .for_each(|((gap, whole), _)| *gap = *whole);
        }
        gaps
    }
}
