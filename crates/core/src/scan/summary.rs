//! The statistics of a range of positions, in a form that merges.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::outlined::Outlined;
use super::reals::{BATCH, Decoder, Reals};
use super::tally::{Counts, Float, Tally, tally_floats, tally_integers};
use super::{Fold, Ordered};
use crate::layout::Walk;
use crate::value::{decode_plain, decode_scalar};
use crate::wire::arguments::Summarise;
use crate::wire::{replies, sum_to_at_most};
use crate::{DType, Real, Result, Scalar, Tensor};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "replies::Summary", into = "replies::Summary")]
pub(crate) struct Summary {
    pub(super) counts: Counts,
    pub(super) min: Option<Record>,
    pub(super) max: Option<Record>,
    pub(super) real: Moments,
    pub(super) imaginary: Moments,
}

impl From<Summary> for replies::Summary {
    fn from(Summary { counts, min, max, real, imaginary }: Summary) -> Self {
        let Counts { nan, pos_inf, neg_inf, zero } = counts;
        let element = |Record { bytes, position }| replies::Element { bytes, position };
        let [min, max] = [min, max].map(|record| record.map(element));
        Self {
            nan,
            pos_inf,
            neg_inf,
            zero,
            min,
            max,
            real: real.into(),
            imaginary: imaginary.into(),
        }
    }
}

impl From<replies::Summary> for Summary {
    fn from(reply: replies::Summary) -> Self {
        let replies::Summary { nan, pos_inf, neg_inf, zero, min, max, real, imaginary } = reply;
        let record = |replies::Element { bytes, position }| Record { bytes, position };
        let [min, max] = [min, max].map(|element| element.map(record));
        let counts = Counts { nan, pos_inf, neg_inf, zero };
        Self { counts, min, max, real: real.into(), imaginary: imaginary.into() }
    }
}

/// The most extreme value so far, at its earliest place in row-major order.
#[derive(Debug, Clone)]
pub(super) struct Record {
    /// The element, padded with zeros.
    bytes: [u8; 32],
    pub position: usize,
}

impl Record {
    pub fn new(element: &[u8], position: usize) -> Self {
        let mut bytes = [0; 32];
        bytes[..element.len()].copy_from_slice(element);
        Self { bytes, position }
    }

    pub fn value(&self, dtype: DType) -> Scalar {
        decode_scalar(dtype, &self.bytes[..dtype.size()])
    }
}

impl Fold for Summarise {
    const NAME: &'static str = "summarise";
    type Part = Summary;

    fn allows(positions: &Range<usize>, part: &Summary) -> bool {
        let Counts { nan, pos_inf, neg_inf, zero } = part.counts;
        sum_to_at_most([nan, pos_inf, neg_inf, part.real.count], positions.len())
            && zero.max(part.imaginary.count) <= positions.len()
            && part.min.iter().chain(&part.max).all(|record| positions.contains(&record.position))
    }

    fn part(&self, ordered: &Ordered<'_>, positions: Range<usize>) -> Result<Summary> {
        let mut summariser = Summariser::new(ordered);
        let mut next = positions.start;
        let mut outlined = Outlined::default();
        let value = |record: &Option<Record>| record.as_ref()?.value(DType::Float32).to_f64();
        for outline in ordered.outlines(positions.clone()) {
            if !outline.is_some_and(|outline| outlined.add(outline)) {
                summariser.read(next..next + BATCH)?;
                outlined.extremes =
                    value(&summariser.summary.min).zip(value(&summariser.summary.max));
            }
            next += BATCH;
        }
        summariser.read(next..positions.end)?;
        summariser.summary.counts.zero += outlined.zeros;
        summariser.summary.real.merge(outlined.moments());
        Ok(summariser.summary)
    }

    fn part_on_device(
        &self,
        ordered: &Ordered<'_>,
        positions: Range<usize>,
    ) -> Result<Option<Summary>> {
        ordered.summarise_on_device(positions)
    }

    fn join(&self, ordered: &Ordered<'_>, part: &mut Summary, next: Summary) {
        part.merge(next, ordered.tensor.dtype(), &ordered.walk);
    }
}

impl Summary {
    pub(super) fn merge(&mut self, other: Self, dtype: DType, walk: &Walk) {
        self.counts.add(other.counts);
        self.real.merge(other.real);
        self.imaginary.merge(other.imaginary);
        for (ours, theirs, better) in [
            (&mut self.min, other.min, Ordering::Less),
            (&mut self.max, other.max, Ordering::Greater),
        ] {
            let Some(theirs) = theirs else { continue };
            let wins = |ours: &Record| match compare(&theirs.value(dtype), &ours.value(dtype)) {
                Ordering::Equal => walk.rank_at(theirs.position) < walk.rank_at(ours.position),
                order => order == better,
            };
            if ours.as_ref().is_none_or(wins) {
                *ours = Some(theirs);
            }
        }
    }

    /// `parts` are the real and imaginary parts in turn, and `sizes` the magnitudes.
    fn add_complex<T: Float>(
        &mut self,
        batch: &Batch<'_>,
        parts: &[T],
        sizes: &[f64],
        spare: &mut Vec<f64>,
    ) {
        let by_size = tally_floats(sizes, spare);
        let values = parts.as_chunks::<2>().0;
        let Counts { nan, pos_inf, .. } = by_size.counts;
        let moments = |which: usize| {
            let part: Vec<_> = if nan + pos_inf == 0 {
                values.iter().map(|value| value[which]).collect()
            } else {
                let finite = values.iter().zip(sizes).filter(|(_, size)| size.is_finite());
                finite.map(|(value, _)| value[which]).collect()
            };
            tally_floats(&part, &mut Vec::new()).moments
        };
        self.imaginary.merge(moments(1));
        self.add(batch, sizes, Tally { moments: moments(0), ..by_size }, Scalar::from);
    }

    /// Long doubles, which no vector holds, and complex numbers of other widths.
    fn add_scalars(&mut self, batch: &Batch<'_>, present: &[u8], spare: &mut Vec<f64>) {
        let dtype = batch.tensor.dtype();
        let values = present.chunks_exact(dtype.size());
        let values: Vec<_> = values.map(|bytes| decode_scalar(dtype, bytes)).collect();
        let keys: Vec<Real> = values.iter().map(Scalar::to_ordered).collect();
        let near: Vec<f64> = keys.iter().map(|key| key.to_f64()).collect();
        let finite = || (0..values.len()).filter(|&i| near[i].is_finite());
        let (re, im): (Vec<_>, Vec<_>) = finite().filter_map(|i| values[i].parts()).unzip();
        let extremes = finite().map(|i| (keys[i], keys[i])).reduce(|(min, max), (key, _)| {
            (if key < min { key } else { min }, if key > max { key } else { max })
        });
        self.imaginary.merge(tally_floats(&im, spare).moments);
        let counts = tally_floats(&near, spare).counts;
        let moments = tally_floats(&re, spare).moments;
        self.add(batch, &keys, Tally { counts, extremes, moments }, Scalar::Float);
    }

    /// `keys` are the batch's present values in a type that orders them exactly.
    fn add<T: Copy + PartialEq>(
        &mut self,
        batch: &Batch<'_>,
        keys: &[T],
        tally: Tally<T>,
        to_scalar: impl Fn(T) -> Scalar,
    ) {
        self.counts.add(tally.counts);
        self.real.merge(tally.moments);
        let Some((min, max)) = tally.extremes else { return };
        for (record, key, better) in
            [(&mut self.min, min, Ordering::Less), (&mut self.max, max, Ordering::Greater)]
        {
            let standing = record
                .as_ref()
                .map(|old| (compare(&to_scalar(key), &old.value(batch.tensor.dtype())), old));
            let rank_limit = match standing {
                Some((Ordering::Equal, _)) if batch.walk.is_row_major() => continue,
                Some((Ordering::Equal, old)) => batch.walk.rank_at(old.position),
                Some((order, _)) if order != better => continue,
                _ => usize::MAX,
            };
            if let Some(earliest) = batch.earliest(keys, key, rank_limit) {
                *record = Some(earliest);
            }
        }
    }
}

fn compare(a: &Scalar, b: &Scalar) -> Ordering {
    match a.to_int().zip(b.to_int()) {
        Some((a, b)) => a.cmp(&b),
        None => a.to_ordered().partial_cmp(&b.to_ordered()).unwrap_or(Ordering::Equal),
    }
}

struct Batch<'a> {
    tensor: &'a Tensor<'a>,
    walk: &'a Walk,
    start: usize,
    bytes: &'a [u8],
}

impl Batch<'_> {
    /// The element with this key whose rank is lowest, if that is below `limit`.
    fn earliest<T: Copy + PartialEq>(&self, keys: &[T], key: T, limit: usize) -> Option<Record> {
        let Some(missing) = self.tensor.missing() else {
            if self.walk.is_row_major() && limit == usize::MAX {
                return first_equal(keys, key).map(|nth| self.record_of(nth));
            }
            return self.earliest_where(|nth| keys[nth] == key, limit);
        };
        let mut keys = keys.iter();
        let flags = missing.flags(self.bytes).into_iter();
        let has_key: Vec<_> = flags.map(|flag| flag == 0 && keys.next() == Some(&key)).collect();
        self.earliest_where(|nth| has_key[nth], limit)
    }

    fn earliest_where(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        mut limit: usize,
    ) -> Option<Record> {
        let size = self.tensor.dtype().size();
        let mut found = None;
        let positions = self.start..self.start + self.bytes.len() / size;
        self.walk.for_each_ranked_below(positions, limit, |position, rank| {
            if is_wanted(position - self.start) {
                found = Some(position);
                limit = rank;
            }
            limit
        });
        found.map(|position| self.record_of(position - self.start))
    }

    fn record_of(&self, nth: usize) -> Record {
        let size = self.tensor.dtype().size();
        Record::new(&self.bytes[nth * size..][..size], self.start + nth)
    }
}

/// Whole stretches are tested first, which fills the vectors.
fn first_equal<T: Copy + PartialEq>(keys: &[T], key: T) -> Option<usize> {
    const STRETCH: usize = 64;
    let has_key = |stretch: &[T]| stretch.iter().fold(false, |has, other| has | (*other == key));
    let start = STRETCH * keys.chunks(STRETCH).position(has_key)?;
    (start..keys.len()).find(|nth| keys[*nth] == key)
}

/// Builds a summary a batch at a time.
pub(super) struct Summariser<'a> {
    pub summary: Summary,
    tensor: &'a Tensor<'a>,
    walk: &'a Walk,
    decoder: Decoder,
    /// For the parts of complex numbers.
    part_decoder: Decoder,
    spare: (Vec<f32>, Vec<f64>),
    integers: (Vec<i64>, Vec<u64>),
}

impl<'a> Summariser<'a> {
    pub fn new(ordered: &'a Ordered<'_>) -> Self {
        Self {
            summary: Summary::default(),
            tensor: &ordered.tensor,
            walk: &ordered.walk,
            decoder: Decoder::default(),
            part_decoder: Decoder::default(),
            spare: Default::default(),
            integers: Default::default(),
        }
    }

    fn read(&mut self, positions: Range<usize>) -> Result<()> {
        self.tensor.stream(positions, BATCH, |start, bytes| drop(self.add(start, bytes)))
    }

    /// Returns the values that it took: all but the missing ones.
    pub fn add<'b>(&mut self, start: usize, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        let Self {
            summary,
            tensor,
            walk,
            decoder,
            part_decoder,
            spare,
            integers: (signed, unsigned),
        } = self;
        let batch = &Batch { tensor, walk, start, bytes };
        let present = tensor.present(bytes);
        let bytes = &*present;
        match tensor.dtype() {
            DType::Int64 => {
                decode_plain(bytes, signed, i64::from_ne_bytes);
                summary.add(batch, signed, tally_integers(signed), |x| Scalar::Int(x.into()));
            }
            DType::UInt64 => {
                decode_plain(bytes, unsigned, u64::from_ne_bytes);
                summary.add(batch, unsigned, tally_integers(unsigned), |x| Scalar::Int(x.into()));
            }
            dtype @ (DType::Complex64 | DType::Complex128) => {
                let part = dtype.complex_part().unwrap_or(dtype);
                let Reals::Doubles(sizes) = decoder.decode(dtype, bytes) else { return present };
                match part_decoder.decode(part, bytes) {
                    Reals::Singles(parts) => summary.add_complex(batch, parts, sizes, &mut spare.1),
                    Reals::Doubles(parts) => summary.add_complex(batch, parts, sizes, &mut spare.1),
                }
            }
            dtype if !dtype.widens_to(DType::Float64) => {
                summary.add_scalars(batch, bytes, &mut spare.1)
            }
            dtype => match decoder.decode(dtype, bytes) {
                Reals::Singles(values) => {
                    summary.add(batch, values, tally_floats(values, &mut spare.0), |x| {
                        Scalar::Float(x.into())
                    })
                }
                Reals::Doubles(values) => {
                    summary.add(batch, values, tally_floats(values, &mut spare.1), Scalar::from)
                }
            },
        }
        present
    }
}
