//! What is remarkable about a tensor's ordinary values.

use tensor_tui_core::internal::Measure;
use tensor_tui_core::{Check, Result, Scalar};

use crate::explorer::query::{Lane, Query, Reporter, Subject, proceed};

const SHORTEST_AXIS: usize = 8;
const LONGEST_AXIS: usize = 1 << 18;
/// Fewer values than this say little about their index.
const FEWEST_VALUES: usize = 8;
const OUTLIER_RATIO: f64 = 8.0;
const DEAD_RATIO: f64 = 1e-4;

/// The indices of each axis whose RMS is far from the median index's. Dead is not zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Channels(pub Subject);

#[derive(Debug, Clone, PartialEq)]
pub struct Unusual {
    pub axis: usize,
    pub is_dead: bool,
    /// Each index and its ratio to the median. Outliers come largest first.
    pub indices: Vec<(usize, f64)>,
}

impl Query for Channels {
    type Answer = Vec<Unusual>;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.len().saturating_mul(self.0.shape().len()))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Vec<Unusual>> {
        let tensor = &self.0;
        let mut found = Vec::new();
        for (axis, &len) in tensor.shape().iter().enumerate() {
            if !(SHORTEST_AXIS..=LONGEST_AXIS).contains(&len) || tensor.len() / len < FEWEST_VALUES
            {
                continue;
            }
            let mut block = tensor.shape().to_vec();
            block[axis] = 1;
            let reduced = tensor
                .reduce(&block, Measure::Rms, &Check::Nan, |_| proceed(reporter.is_wanted()))?;
            let mut sizes: Vec<_> = reduced
                .bins()
                .enumerate()
                .filter_map(|(index, bin)| Some((index, bin.value()?)))
                .collect();
            sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
            // Of those that are not zero, since most may be dead.
            let living = sizes.partition_point(|size| size.1 > 0.0);
            let Some(median) = sizes[..living].get(living / 2).map(|size| size.1) else { continue };
            let ratios = || sizes.iter().map(|(index, size)| (*index, size / median));
            let mut dead: Vec<_> = ratios().filter(|ratio| ratio.1 < DEAD_RATIO).collect();
            dead.sort_by_key(|ratio| ratio.0);
            found.push(Unusual {
                axis,
                is_dead: false,
                indices: ratios().filter(|ratio| ratio.1 > OUTLIER_RATIO).collect(),
            });
            found.push(Unusual { axis, is_dead: true, indices: dead });
        }
        found.retain(|unusual| !unusual.indices.is_empty());
        Ok(found)
    }
}

/// The largest values, and how the tensor would fare in narrower types.
#[derive(Debug, Clone, PartialEq)]
pub struct Extremes(pub Subject);

pub struct Reach {
    pub largest: Vec<(Vec<usize>, Scalar)>,
    pub narrowed: Vec<Narrowed>,
}

/// How many values would be lost in a narrower type. Masks are left out.
pub struct Narrowed {
    pub name: &'static str,
    pub overflows: usize,
    /// They would round to zero.
    pub vanishes: usize,
}

/// Each type, the magnitudes that round past its largest value, and the largest that rounds to 0.
const NARROW_TYPES: [(&str, &str, i32); 4] = [
    ("bfloat16", ">= 339617752923046005526922703901628039168", -134),
    ("float16", ">= 65520", -25),
    ("float8_e5m2", ">= 61440", -17),
    ("float8_e4m3fn", "> 464", -10),
];

impl Query for Extremes {
    type Answer = Reach;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.len().saturating_mul(8))
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Reach> {
        let tensor = &self.0;
        let largest = tensor.largest(8, |_| proceed(reporter.is_wanted()))?.into_iter();
        let largest = largest
            .map(|index| tensor.get(&index).map(|value| (index, value)))
            .collect::<Result<_>>()?;
        let count = |check: String| -> Result<usize> {
            Ok(tensor.check_in_steps(&check.parse()?, |_| proceed(reporter.is_wanted()))?.count())
        };
        let no_mask = tensor.dtype().mask_value().map(|mask| format!(" and x > {mask:e}"));
        let no_mask = no_mask.unwrap_or_default();
        let narrow = |&(name, overflows, vanishes): &(&'static str, &str, i32)| {
            Ok(Narrowed {
                name,
                overflows: count(format!("finite and abs(x) {overflows}{no_mask}"))?,
                vanishes: count(format!("0 < abs(x) <= {:e}", f64::from(vanishes).exp2()))?,
            })
        };
        let narrower = NARROW_TYPES
            .iter()
            .filter(|row| row.0 != tensor.dtype().to_string() && tensor.dtype().size() > 1);
        Ok(Reach { largest, narrowed: narrower.map(narrow).collect::<Result<_>>()? })
    }
}
