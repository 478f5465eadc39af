//! Every number that decides a verdict or a cause, with the evidence for it.
//!
//! "The models" are distilgpt2, flan-t5-small, SmolLM2-135M and all-MiniLM-L6-v2, run correctly in
//! bfloat16, float16 and float64 against float32. A number that does not cite them follows from
//! the argument beside it.

use std::ops::Range;

/// A multiple of a float type's epsilon, for each width of float.
pub(super) struct Epsilons {
    pub of_8_bits: f64,
    pub of_16_bits: f64,
    /// Wide floats are summed in their own width, so their rounding adds up. Narrow ones are
    /// summed in float32, and rounded once.
    pub wider: f64,
}

/// What rounding alone does.
pub(super) mod rounding {
    use super::Epsilons;

    /// The relative L2 error that a correct computation starts from.
    pub const NOISE: Epsilons = Epsilons { of_8_bits: 0.25, of_16_bits: 1.0, wider: 4.0 };
    /// The share of a value, and of the size of its row, by which noise may move one cell.
    pub const CELL_TOLERANCE: Epsilons =
        Epsilons { of_8_bits: 2.0, of_16_bits: 32.0, wider: 256.0 };
    /// The share by which a fill may differ between two sides that both hold it. Half precision
    /// allows for two roundings. In wider types it is the cell tolerance, so that a value is either
    /// shared or a mismatch.
    pub const OF_FILLS: Epsilons = Epsilons { of_8_bits: 1.0, of_16_bits: 2.0, wider: 256.0 };

    /// The relative L2 error of a quantised type, in units of 2^-bits. Normal values in blocks
    /// of 32 under one scale give about 1.4.
    pub const QUANTISED_NOISE: f64 = 1.7;
    /// In the same unit, as a share of the row's largest value: two steps of a symmetric scale.
    pub const QUANTISED_CELL_TOLERANCE: f64 = 4.0;
    /// A float with a larger epsilon, which is a float8, is as coarse as a quantised type.
    pub const COARSEST_ORDINARY_EPSILON: f64 = 0.01;

    /// Normal values under one int8 scale are off by 1%, and their products by 1.4%. That is the
    /// noise of a float8 with this many bits of mantissa.
    pub const INT8_AS_MANTISSA_BITS: u32 = 4;

    /// With fewer distinct values, the low bits of all could be zero by chance.
    pub const FEWEST_TO_DETECT_WIDENING: usize = 16;
    /// Half of all rounded values use their last bit, and no count or simple fraction does.
    pub const SHARE_USING_LAST_BIT: f64 = 1.0 / 8.0;
}

/// When an error is a bug.
pub(super) mod verdict {
    /// No step of the models raises their error this many times.
    pub const JUMP: f64 = 3.0;
    /// A cell is plainly wrong if it is off by this many times its own size and that of its row.
    /// Rounding can switch a value on or off, as at a ReLU, and that is 1. The models reach 0.95.
    pub const GROSS_SPIKE: f64 = 1.5;
    /// A spike that was accepted may grow this many times in a later step: one more than a jump,
    /// because one cell varies more than a norm.
    pub const SPIKE_JUMP: f64 = JUMP + 1.0;
    /// The share of its cells that noise may push past their tolerance, deep in a run.
    pub const STRAY_CELLS: f64 = 0.01;
    /// An error of half the cell tolerance, in every cell, is the largest that shows in none.
    pub const ERROR_THROUGHOUT: f64 = 0.5;
    /// A quantised tensor is rounded once, by a known method, so little margin is needed.
    pub const QUANTISED_MARGIN: f64 = 2.0;
    /// Rounding once gives about a quarter of the noise, and a computation gives all of it or more.
    pub const ROUNDED_ONCE: f64 = 0.5;
    /// A mismatch is a spike if at most one cell in this many of its row is one.
    pub const ISOLATED: usize = 8;
    /// A row with fewer values beside its masks can be tiny by chance. One normal value is within 1%
    /// of zero once in 125 times, and four all are once in 250 million.
    pub const FEWEST_FOR_SIZE: usize = 4;
}

/// When a large value that both sides share sets no scale.
pub(super) mod fills {
    /// Below the smallest fills in common use, which are -999 and -1000. Size alone tells a fill
    /// from the ones of a computed identity matrix, whose other cells are rounding and rightly differ.
    pub const SMALLEST_FILL: f64 = 500.0;
    /// Fills are at least this many times the largest of the rest: -1e4 dwarfs scores of up to 625.
    pub const DWARFING: f64 = 16.0;
    /// Large values of no common size are fills only if at most one cell in this many holds one.
    pub const FEW: usize = 4;
    /// Fills of one size are within this share of each other, since scores may have been added to them.
    pub const BAND: f64 = 0.05;
    /// A few peaks amid values below this are a result such as the spectrum of a pure tone, whose
    /// other cells are rounding. In float32 that covers peaks of up to about 1e4.
    pub const LARGEST_RESIDUE: f64 = 1e-3;
    /// Values below this share of a peak's own rounding cannot have come from that.
    pub const LEAST_RESIDUE_SHARE: f64 = 1e-5;
    /// A mask among complex values is within this share of a power of ten, as -999 and netCDF's
    /// 9.97e36 are. Equal size alone would not tell it from the peaks of a chord or of a batch.
    pub const NEAR_POWER_OF_TEN: f64 = 0.005;
    /// A complex value whose real part is larger than this is a mask too, such as float32's lowest value.
    pub const BEYOND_ANY_PEAK: f64 = 1e30;
    /// A complex tensor looks masked only if a sample holds this many masks. A real signal gives each
    /// peak twice, so it would take four tones whose peaks are near a power of ten.
    pub const FEWEST_MASKED: usize = 8;
    /// One sampled cell in this many must also be a mask. Of large values of any size, one in 230 is
    /// near a power of ten by chance.
    pub const ONE_MASKED_IN: usize = 64;
}

/// When a cause is named. A cause is a suggestion, so these are set to keep quiet on chance.
pub(super) mod cause {
    use super::Range;

    /// Mistakes are tried on this many mismatches. Each costs a read.
    pub const SAMPLED: usize = 32;
    /// With fewer, some mistake would fit by chance.
    pub const FEWEST_SAMPLES: usize = 4;
    /// The share of the squared error that a mistake may leave. It allows for rounding in bfloat16
    /// on top of a mistake of a few percent.
    pub const UNEXPLAINED: f64 = 0.02;

    /// The share of the squared error that a fitted model may leave, in cells that it has not seen.
    /// An error that just diverges is 3 times the noise, which is then a ninth of its squares.
    pub const UNEXPLAINED_BY_FIT: f64 = 0.1;
    /// An error of this many times the noise is no rounding.
    pub const CLEAR_OF_NOISE: f64 = 3.0;
    /// A model must halve the error of this share of the wrong cells. A random guess halves a quarter.
    pub const SHARE_IMPROVED: f64 = 0.6;
    /// A number for each row or column is fitted to half of it, and tested on at least two cells.
    pub const FEWEST_TO_FIT: usize = 4;
    /// Through fewer distinct inputs a curve would be a table, which fits anything that repeats.
    pub const FEWEST_FOR_CURVE: usize = 32;
    /// A curve is preferred if it leaves under this share of what a simpler model does. If both leave
    /// only rounding, the curve leaves more, since it passes through the rounded points.
    pub const CURVE_OVER_SIMPLE: f64 = 0.1;
    /// Rows whose distances from 1 are within this share of each other have one factor.
    pub const SAME_FACTOR: f64 = 0.1;
    /// No norm wipes a row out. A missing residual does, in the channels that it alone fills.
    pub const LEAST_ROW_FACTOR: f64 = 1e-3;

    /// Sorting two samples of one distribution leaves about 2 / cells of their squared error, or more.
    pub const SORTED_UNDER_CHANCE: f64 = 0.1;

    /// Probabilities sum to 1 within this. Rounding them to bfloat16 moves a sum by up to 0.004.
    pub const SUM_SLACK: f64 = 0.01;
    /// The lines of an axis that are summed. Other values do not sum to 1 this often by chance.
    pub const SUMS_CHECKED: usize = 16;

    /// Rounding both factors of a product gives a relative error of 0.3 epsilon, and one of them 0.2.
    /// Values that add up or cancel more than random ones do move that by up to 2 times.
    pub const ROUNDING_IN_EPSILONS: Range<f64> = 0.1..0.6;
    /// Cutting the low bits off both shrinks a product by 0.72 epsilon, for an error of 0.78.
    pub const TRUNCATION_IN_EPSILONS: Range<f64> = 0.6..0.9;
    /// In rows of 16 random errors, the highest tenth starts at about twice the top of the lowest.
    pub const EVEN_ROWS: f64 = 2.5;
    /// The share of an error that all rows may have in common, if it is to count as scattered.
    pub const COMMON_TO_ROWS: f64 = 0.1;

    /// A factor is read off the norms only if it leaves under this share of the error.
    pub const UNEXPLAINED_BY_SCALE: f64 = 0.25;
    /// A few values lie near some line by chance.
    pub const FEWEST_FOR_SCALE: usize = 16;
    /// The norms of fewer values say too little: their cosine varies by 1/16 by chance.
    pub const FEWEST_FOR_NORMS: usize = 256;
    /// Unrelated values have a cosine below this, and a size within this ratio of the reference's. A
    /// trained weight suits its inputs: transposing one of SmolLM2's leaves 0.39 of the output.
    pub const UNRELATED_COSINE: f64 = 0.1;
    pub const UNRELATED_SIZE: Range<f64> = 0.2..5.0;
    /// Where terms are left out, the squared norm falls by the squared error, to within this share.
    pub const INCOMPLETE_SLACK: f64 = 0.3;
    /// That fall must be this many times what chance gives, which is 1 / sqrt(cells).
    pub const INCOMPLETE_OVER_CHANCE: f64 = 10.0;
    /// Under this cosine, over 90% of the terms would be missing: the values are simply other ones.
    pub const INCOMPLETE_COSINE: f64 = 0.3;

    /// One order of 6 errors in 720 rises by chance.
    pub const FEWEST_STEPS_OF_GROWTH: usize = 6;
    /// The last error is this many times the first. Noise between indices stays within about 2.
    pub const GROWTH: f64 = 4.0;
    /// The share of the pairs of errors that must be in rising order. Chance gives a half.
    pub const RISING_PAIRS: f64 = 0.85;
    /// A wrong position encoding leaves position 0 right, and soon levels off. So if the first error
    /// is this many times smaller than all others, fewer pairs need rise.
    pub const CLEAN_START: f64 = 10.0;
    pub const RISING_PAIRS_AFTER_CLEAN_START: f64 = 0.65;
}

/// When two tensors with different names are the same quantity. A *gap* is the mean over some cells
/// of `|a - b| / (|a| + |b|)`, which no massive value can dominate. Unrelated values have 0.72.
pub mod pairing {
    /// An error of 3%, which bfloat16 reaches in the models' last layers, gives a gap of about 0.04.
    pub const AGREEING_GAP: f64 = 0.05;
    /// They must also vary alike. Noise of 3% lowers a correlation by less than 0.01.
    pub const AGREEING_CORRELATION: f64 = 0.9;
    /// Two tensors are related if their correlation is above this, and above chance.
    pub const RELATED: f64 = 0.3;
    /// Chance is 1 / sqrt(cells), and this many times that comes once in 30,000 tries.
    pub const OVER_CHANCE: f64 = 4.0;
    /// The next best partner must be this many times farther from a correlation of 1.
    pub const CLEARLY_BEST: f64 = 1.2;
    /// A cause does not make a pair if another tensor is this many times nearer. A convolution's
    /// output is its batch norm's "plus a bias", but many times farther from that than from its own.
    pub const FAR_NEARER: f64 = 2.0;
    /// A tensor that did no harm to the later ones may be a quantity that the reference lacks. It is
    /// paired only at this correlation, which the sum of a residual and a layer's output stays under.
    pub const NEARLY_PROPORTIONAL: f64 = 0.98;
    /// A wrong q leaves k and v right. This many right tensors after one show that it did no harm.
    pub const UNHARMED_AFTER: usize = 3;
    /// Such a tensor's gap is at most this many times the largest before, as for an accepted spike.
    pub const UNHARMED_GAP: f64 = super::verdict::SPIKE_JUMP;
}
