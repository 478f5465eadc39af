//! Choosing a few of many, the same ones each time.

/// About the fractional part of the golden ratio. Its multiples fill the unit interval evenly and repeat
/// only after 500, so samples do not keep time with a period of the data, such as the length of a row.
const GOLDEN: f64 = 0.618;

/// The `nth` of a series of numbers below `count` that jumps about evenly.
pub(crate) fn scattered(nth: usize, count: usize) -> usize {
    (jitter(nth) * count as f64) as usize
}

/// Up to `most` of the numbers below `count`, ascending: one from each of that many equal stretches.
pub fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..count.min(most)).map(move |nth| {
        if count <= most {
            return nth;
        }
        ((nth as f64 + jitter(nth)) / most as f64 * count as f64) as usize
    })
}

fn jitter(nth: usize) -> f64 {
    (nth as f64 * GOLDEN).fract()
}
