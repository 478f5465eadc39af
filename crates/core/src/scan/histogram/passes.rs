//! Counting a whole tensor. One pass tells apart only the magnitudes that a float32 can, so values
//! that lie beyond those take further passes at other scales.

use std::ops::ControlFlow;

use super::count::Counted;
use super::{Bucket, Histogram};
use crate::scan::stats::report;
use crate::scan::{Fold, Ordered};
use crate::wire::arguments::Frame;
use crate::{DType, Result, Stats, Tensor};

/// 2¹²⁰. Framed magnitudes between this and its inverse are well within the range of float32.
const REACH: f64 = f64::from_bits((1023 + 120) << 52);
/// 2¹⁰⁰⁰. A scale between this and its inverse brings any `f64` within reach.
const MOST_SCALE: f64 = f64::from_bits((1023 + 1000) << 52);
const SIGN: u16 = 1 << 15;
/// It takes all larger values too.
const LAST_BUCKET: u16 = (f32::MAX.to_bits() >> 16) as u16;
const FIRST_NORMAL_BUCKET: u16 = (f32::MIN_POSITIVE.to_bits() >> 16) as u16;
/// Subnormal float32 values, as a softmax gives, are worth a pass only if at least one value in this
/// many is one. Fewer are less than half of the lowest percentile that is reported.
const FEWEST_SUBNORMALS: usize = 2000;

impl Tensor<'_> {
    /// The [statistics](Self::stats) and a histogram, for most data in one pass.
    ///
    /// `progress` sees the statistics so far after every few megabytes, and can cancel the work.
    #[doc(hidden)]
    pub fn stats_with_histogram(
        &self,
        mut progress: impl FnMut(&Stats) -> ControlFlow<()>,
    ) -> Result<(Stats, Histogram)> {
        self.require_numeric()?;
        let sample = self.sample(16, 64)?.iter().filter_map(|value| value.to_f64()).collect();
        let frame = Frame::for_sample(sample, self.dtype());
        let ordered = self.in_scan_order();
        let first = Pass::over(&ordered, frame, &mut progress)?;
        let stats = report(&first.counted.summary, &ordered.walk, self.dtype(), self.len());
        let mut buckets: Vec<_> = first.buckets().collect();
        let mut again = |scale: f64| {
            let scale = scale.clamp(MOST_SCALE.recip(), MOST_SCALE);
            Pass::over(&ordered, Frame { scale, ..frame }, &mut |_| progress(&stats))
        };

        let mut scale = frame.scale;
        let mut needs_more = first.misses_large_values();
        while needs_more && scale > MOST_SCALE.recip() {
            let pass = again(scale / REACH / REACH)?;
            pass.replace(&mut buckets, |size| size >= REACH / scale);
            scale = pass.frame.scale;
            needs_more = pass.misses_large_values();
        }
        scale = frame.scale;
        needs_more = first.misses_small_values(stats.zero);
        while needs_more && scale < MOST_SCALE {
            let pass = again(scale * REACH * REACH)?;
            pass.replace(&mut buckets, |size| size < REACH.recip() / scale);
            scale = pass.frame.scale;
            needs_more = pass.misses_small_values(stats.zero);
        }

        buckets.sort_by(|a, b| a.offset.total_cmp(&b.offset));
        let limits = [
            f64::from(f32::MIN_POSITIVE) / scale,
            f64::from_bits(1),
            // The edges must be different numbers.
            frame.centre.abs() * f64::EPSILON,
            if self.dtype().float_format().is_none() { 1.0 } else { 0.0 },
        ];
        let resolution = limits.into_iter().fold(0.0, f64::max);
        let masked = first.counted.masked;
        Ok((stats, Histogram { centre: frame.centre, buckets, resolution, masked }))
    }
}

struct Pass {
    frame: Frame,
    counted: Counted,
    /// The values are float32 already, so that none is too large for it.
    is_unframed: bool,
}

impl Pass {
    fn over(
        ordered: &Ordered<'_>,
        frame: Frame,
        progress: &mut dyn FnMut(&Stats) -> ControlFlow<()>,
    ) -> Result<Self> {
        let dtype = ordered.tensor.dtype();
        let mut counted = Counted::default();
        ordered.scan(&frame, |positions, part| {
            frame.join(ordered, &mut counted, part);
            progress(&report(&counted.summary, &ordered.walk, dtype, positions.end))
        })?;
        let is_unframed = frame == Frame::PLAIN && dtype.widens_to(DType::Float32);
        Ok(Self { frame, counted, is_unframed })
    }

    fn buckets(&self) -> impl Iterator<Item = Bucket> {
        let finite = self.counted.buckets.iter().filter(|(bits, _)| bits & !SIGN <= LAST_BUCKET);
        finite.map(|&(bits, count)| {
            let framed = f64::from(f32::from_bits(u32::from(bits) << 16));
            Bucket { offset: framed / self.frame.scale, count: count as usize }
        })
    }

    /// Puts its own buckets in place of those whose distance from the centre it counts better.
    fn replace(&self, buckets: &mut Vec<Bucket>, is_better_at: impl Fn(f64) -> bool) {
        buckets.retain(|bucket| !is_better_at(bucket.offset.abs()));
        buckets.extend(self.buckets().filter(|bucket| is_better_at(bucket.offset.abs())));
    }

    fn count(&self, is_chosen: impl Fn(u16) -> bool) -> usize {
        let chosen = self.counted.buckets.iter().filter(|(bits, _)| is_chosen(*bits));
        chosen.map(|(_, count)| *count as usize).sum()
    }

    fn misses_large_values(&self) -> bool {
        !self.is_unframed && self.count(|bits| bits & !SIGN == LAST_BUCKET) > 0
    }

    fn misses_small_values(&self, zeros: usize) -> bool {
        let beside_centre = self.count(|bits| bits & !SIGN == 0);
        let at_centre = if self.frame.centre == 0.0 { zeros } else { beside_centre };
        let small = self.count(|bits| bits & !SIGN < FIRST_NORMAL_BUCKET).saturating_sub(at_centre);
        if !self.is_unframed {
            return small > 0;
        }
        // The smallest negative values share their leading bits with -0, which is not below zero.
        let is_sign_in_doubt = beside_centre > at_centre && self.count(|bits| bits == SIGN) > 0;
        is_sign_in_doubt || small * FEWEST_SUBNORMALS > self.count(|_| true)
    }
}
