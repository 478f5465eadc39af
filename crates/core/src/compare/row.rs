//! Judging one row. The measurements and the lazy tensors both go through here, so they agree.

use super::kernel::{Lane, find_error, largest_errors, mark, subtract, sum_of_squares};
use super::{Pair, Precision, Tolerance};
use crate::scan::{Decoder, Reals};
use crate::value::decode_scalar;
use crate::{DType, Result, Scalar};

/// Below this, the squares of float32 gaps may have vanished.
const SMALLEST_SQUARES: f64 = 1e-18;

pub(super) struct Judge {
    rule: Rule,
    /// Of the result and of the reference, as are the other pairs here.
    dtypes: [DType; 2],
    mask_floors: [f64; 2],
    decoders: [Decoder; 2],
    singles: Vec<f32>,
    /// The result, the reference and their gaps, with zeros for what is set aside.
    doubles: [Vec<f64>; 3],
    pub row: Row,
}

struct Rule {
    tolerance: Option<Tolerance>,
    precision: Precision,
    cell_tolerance: f64,
    min_normal: f64,
    /// The gap between subnormal values.
    least_gap: f64,
}

/// What the last row held. Masks and values that are not finite are set aside, and not measured.
#[derive(Default)]
pub(super) struct Row {
    /// Of the result, the reference and the gaps.
    pub norms: [f64; 3],
    pub largest: [f64; 3],
    /// 1 for each mismatch. It may be empty if there is none.
    pub marks: Vec<u8>,
    pub mismatches: usize,
    pub spike: f64,
    /// The place and the gap of each mismatch among what is set aside.
    pub aside: Vec<(usize, f64)>,
    pub has_unequal_masks: bool,
    is_singles: bool,
}

impl Judge {
    pub fn new(pair: &Pair<'_>) -> Result<Self> {
        let precision = pair.precision()?;
        let rule = Rule {
            tolerance: pair.rules.tolerance.filter(|_| precision != Precision::Exact),
            cell_tolerance: precision.cell_tolerance(),
            min_normal: precision.min_normal(),
            least_gap: precision.min_normal() * precision.epsilon().unwrap_or(0.0),
            precision,
        };
        let (decoders, singles, doubles, row) = Default::default();
        let mask_floors = pair.own_precisions()?.each_ref().map(Precision::mask_floor);
        Ok(Self {
            rule,
            dtypes: [pair.got.dtype(), pair.want.dtype()],
            mask_floors,
            decoders,
            singles,
            doubles,
            row,
        })
    }

    /// `to_beat` are the largest errors so far. It returns the place in the row of each that is beaten.
    pub fn judge(&mut self, bytes: [&[u8]; 2], to_beat: [f64; 3]) -> [Option<usize>; 3] {
        let Self { rule, dtypes, mask_floors, decoders: [first, second], singles, doubles, row } =
            self;
        row.aside.clear();
        row.has_unequal_masks = false;
        let reals = [first.decode(dtypes[0], bytes[0]), second.decode(dtypes[1], bytes[1])];
        if let [Reals::Singles(got), Reals::Singles(want)] = reals {
            subtract(got, want, singles);
            let squares = [got, want, &singles[..]].map(sum_of_squares);
            // A NaN, an Inf or a mask makes its sum fail this.
            let is_ordinary = |side: usize| squares[side] < mask_floors[side].powi(2);
            let is_equal = || {
                squares[2] == 0.0
                    && (bytemuck::cast_slice::<_, u8>(got) == bytemuck::cast_slice::<_, u8>(want))
            };
            if is_ordinary(0)
                && is_ordinary(1)
                && squares[2].is_finite()
                && (squares[2] > 0.0 && squares[1] > SMALLEST_SQUARES
                    || squares[1] > 0.0 && is_equal())
            {
                (row.norms, row.is_singles) = (squares.map(f64::sqrt), true);
                return rule.finish(singles, want, to_beat, row);
            }
        }
        for (side, values) in reals.into_iter().zip(doubles.iter_mut()) {
            values.clear();
            match side {
                Reals::Singles(singles) => values.extend(singles.iter().copied().map(f64::from)),
                Reals::Doubles(doubles) => values.extend(doubles),
            }
        }
        let [got, want, gaps] = doubles;
        subtract(got, want, gaps);
        if !dtypes.iter().all(|dtype| dtype.widens_to(DType::Float64))
            && (dtypes[0], bytes[0]) != (dtypes[1], bytes[1])
        {
            let [got, want] = [0, 1]
                .map(|side| bytes[side].chunks_exact(dtypes[side].size()).map(move |b| (side, b)));
            let value = |(side, bytes): (usize, &[u8])| decode_scalar(dtypes[side], bytes);
            gaps.iter_mut()
                .zip(got.zip(want))
                .for_each(|(gap, (got, want))| *gap = exact_gap(&value(got), &value(want)));
        }
        for (nth, ((got, want), gap)) in
            got.iter_mut().zip(want.iter_mut()).zip(gaps.iter_mut()).enumerate()
        {
            let are_masks = *got <= mask_floors[0] && *want <= mask_floors[1];
            if are_masks || !gap.is_finite() {
                let are_equal = got == want || (got.is_nan() && want.is_nan());
                let is_close = |Tolerance { rtol, atol }| {
                    gap.is_finite() && gap.abs() <= atol + rtol * want.abs()
                };
                let agree = are_equal || (are_masks && rule.tolerance.is_none_or(is_close));
                row.has_unequal_masks |= agree && !are_equal;
                row.aside.extend((!agree).then_some((nth, *gap)));
                (*got, *want, *gap) = (0.0, 0.0, 0.0);
            }
        }
        (row.norms, row.is_singles) = ([&*got, want, gaps].map(|values| norm(values)), false);
        rule.finish(gaps, want, to_beat, row)
    }

    /// Of the last row. Where the two sides agree on a mask or on a value that is not finite, it is 0.
    pub fn gaps(&self) -> Vec<f64> {
        let mut gaps = if self.row.is_singles {
            self.singles.iter().copied().map(f64::from).collect()
        } else {
            self.doubles[2].clone()
        };
        self.row.aside.iter().for_each(|(nth, gap)| gaps[*nth] = *gap);
        gaps
    }
}

impl Rule {
    fn finish<T: Lane>(
        &self,
        gaps: &[T],
        want: &[T],
        to_beat: [f64; 3],
        row: &mut Row,
    ) -> [Option<usize>; 3] {
        let min_normal = T::narrow(self.min_normal);
        let largest =
            if row.norms[2] > 0.0 { largest_errors(gaps, want, min_normal) } else { [T::ZERO; 3] };
        row.largest = largest.map(Into::into);
        let share = self.cell_tolerance;
        let (absolute, relative) = match (self.tolerance, &self.precision) {
            (Some(Tolerance { rtol, atol }), _) => (atol, rtol),
            // A block's step follows its largest value.
            (_, Precision::Quantised { .. }) => {
                (share * want.iter().fold(0.0, |largest, x| x.magnitude().into().max(largest)), 0.0)
            }
            _ => (share * row.norms[1] / (want.len() as f64).sqrt() + self.least_gap, share),
        };
        row.mismatches = row.aside.len();
        match row.largest[0] > absolute || !row.aside.is_empty() {
            true => {
                row.mismatches +=
                    mark(gaps, want, T::narrow(absolute), T::narrow(relative), &mut row.marks)
            }
            false => row.marks.clear(),
        }
        row.aside.iter().for_each(|(nth, _)| row.marks[*nth] = 1);
        let rms = T::narrow(row.norms[1] / (want.len() as f64).sqrt());
        let is_isolated =
            (1..=want.len().div_ceil(8)).contains(&row.mismatches) && rms > min_normal;
        row.spike = if is_isolated { largest_errors(gaps, want, rms)[2].into() } else { 0.0 };
        let find = |kind: usize| find_error(gaps, want, min_normal, kind, largest[kind]);
        [0, 1, 2].map(|kind| (row.largest[kind] > to_beat[kind]).then(|| find(kind)).flatten())
    }
}

/// For values that `f64` cannot hold. It is a magnitude for complex ones, and 0 only for equal ones.
fn exact_gap(got: &Scalar, want: &Scalar) -> f64 {
    if let Some((got, want)) = got.to_int().zip(want.to_int()) {
        return (got - want) as f64;
    }
    let Some((a, b)) = got.parts().zip(want.parts()) else { return f64::NAN };
    match (got, want) {
        (Scalar::Complex(..), _) | (_, Scalar::Complex(..)) => (a.0 - b.0).hypot(a.1 - b.1),
        (Scalar::Float(got), Scalar::Float(want)) if a == b && got != want => {
            (a.0.abs() * f64::EPSILON / 2.0).max(f64::from_bits(1))
        }
        (Scalar::Int(got), _) if a == b => (got - b.0 as i128) as f64,
        (_, Scalar::Int(want)) if a == b => (a.0 as i128 - want) as f64,
        _ => a.0 - b.0,
    }
}

fn norm(values: &[f64]) -> f64 {
    match sum_of_squares(values) {
        squares @ 1e-280..1e280 => squares.sqrt(),
        _ if values.iter().all(|value| *value == 0.0) => 0.0,
        _ => values.iter().fold(0.0, |norm, value| value.hypot(norm)),
    }
}
