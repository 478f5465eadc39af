//! Telling a bug from rounding: the rules, and the judge that applies them.

use super::thresholds::verdict::{
    ERROR_THROUGHOUT, GROSS_SPIKE, JUMP, QUANTISED_MARGIN, ROUNDED_ONCE, SPIKE_JUMP, STRAY_CELLS,
};
use super::{Comparison, Precision};

/// What a tensor is to its model, which says how much error is honest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Activation,
    Parameter,
    Gradient,
}

/// What the tensors that are judged together are to each other.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Setting {
    /// There is only one.
    Alone,
    /// They are the steps of a computation, in order, so each inherits the error before it.
    Run,
    /// They were computed, in an order that is not known.
    Unordered,
    /// They were stored, as a checkpoint is, and so rounded only once.
    Stored,
}

impl Setting {
    /// For several tensors whose order is not known, going by the errors of most.
    pub fn without_order<'a>(comparisons: impl Iterator<Item = &'a Comparison> + Clone) -> Self {
        let is_rounded_once =
            |pair: &&Comparison| pair.row_rel_l2 <= ROUNDED_ONCE * pair.precision.noise();
        let rounded_once = comparisons.clone().filter(is_rounded_once).count();
        if 2 * rounded_once > comparisons.count() { Self::Stored } else { Self::Unordered }
    }
}

/// What was held against a limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// The number of cells with NaN or Inf on one side only.
    NonFinite,
    /// The number of cells beyond their tolerance.
    Mismatches,
    /// The relative L2 error of the whole tensor.
    Error,
    /// That of its median row.
    RowError,
    /// The relative L2 error, where a wrong factor accounts for it.
    Scale,
    /// The worst isolated mismatch, relative to its value and its row.
    Spike,
}

/// The rule that a tensor broke, and by how much.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Breach {
    pub rule: Rule,
    pub found: f64,
    pub limit: f64,
}

impl Rule {
    /// As reports name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NonFinite => "non-finite",
            Self::Mismatches => "mismatches",
            Self::Error => "error",
            Self::RowError => "row-error",
            Self::Scale => "scale",
            Self::Spike => "spike",
        }
    }

    fn check(self, found: f64, limit: f64) -> Option<Breach> {
        (found > limit).then_some(Breach { rule: self, found, limit })
    }
}

/// Judges the tensors of one comparison, in their order.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Judge {
    setting: Setting,
    // The highest that the steps of a run have shown so far without diverging.
    usual_error: f64,
    usual_row_error: f64,
    usual_spike: f64,
}

impl Judge {
    pub fn new(setting: Setting) -> Self {
        Self { setting, usual_error: 0.0, usual_row_error: 0.0, usual_spike: 0.0 }
    }

    /// The first rule that the tensor breaks. `None` means that its error is noise.
    pub fn judge(&mut self, role: Role, pair: &Comparison) -> Option<Breach> {
        let has_fixed_limits = pair.tolerance.is_some() || pair.precision.epsilon().is_none();
        match self.setting {
            _ if has_fixed_limits || pair.non_finite > 0 => judge_alone(pair),
            _ if role == Role::Parameter => judge_stored(pair),
            Setting::Alone => judge_alone(pair),
            Setting::Stored => judge_stored(pair),
            Setting::Unordered => judge_unordered(pair),
            Setting::Run => self.judge_step(role, pair),
        }
    }

    /// A step diverges if its error jumps above what the steps before it had.
    fn judge_step(&mut self, role: Role, pair: &Comparison) -> Option<Breach> {
        // An input that both sides share, such as an embedding in bfloat16, adds no noise.
        let noise = if pair.is_identical { 0.0 } else { pair.own_noise };
        self.usual_error = self.usual_error.max(noise);
        self.usual_row_error = self.usual_row_error.max(noise);
        // A few large values can hide the error of the whole tensor, which its rows then bound.
        let either = self.usual_error.max(self.usual_row_error);

        let breach = if role == Role::Gradient {
            // At a kink, as of a ReLU, rounding switches a share of a gradient's cells on or off,
            // so no one cell decides. The next step spreads that error over all rows.
            errors_above(pair, JUMP * either.max(noise.sqrt()), JUMP * either)
        } else {
            let spike =
                Rule::Spike.check(pair.spike, GROSS_SPIKE.max(SPIKE_JUMP * self.usual_spike));
            errors_above(pair, JUMP * either, JUMP * self.usual_row_error).or(spike)
        };
        if breach.is_none() {
            self.accept(pair);
        }
        breach
    }

    /// For a run that is joined midway, so that nothing says how much error the earlier steps left.
    /// The step sets the usual error, unless it is wrong by any standard.
    pub fn join_at(&mut self, pair: &Comparison) {
        if pair.non_finite == 0 && judge_unordered(pair).is_none() {
            self.accept(pair);
        }
    }

    fn accept(&mut self, pair: &Comparison) {
        self.usual_error = self.usual_error.max(pair.rel_l2);
        self.usual_row_error = self.usual_row_error.max(pair.row_rel_l2);
        // A row that is mostly fills has few other cells, so a wholly wrong one looks like a spike.
        if !pair.has_fills {
            self.usual_spike = self.usual_spike.max(pair.spike);
        }
    }
}

/// The verdict on a pair about which nothing else is known.
pub fn judge_alone(pair: &Comparison) -> Option<Breach> {
    Rule::NonFinite
        .check(pair.non_finite as f64, 0.0)
        .or(Rule::Mismatches.check(pair.mismatches as f64, pair.excused as f64))
        .or(off_throughout(pair))
}

/// One rounding leaves far less error than a computation does.
fn judge_stored(pair: &Comparison) -> Option<Breach> {
    judge_alone(pair).or(errors_above(pair, JUMP * pair.precision.noise(), f64::INFINITY))
}

/// It may come from deep in a run, where noise has pushed a few cells past their tolerance.
fn judge_unordered(pair: &Comparison) -> Option<Breach> {
    let strays = STRAY_CELLS * pair.len as f64;
    off_throughout(pair).or(Rule::Mismatches.check(pair.mismatches as f64, strays))
}

/// Wrong everywhere, by too little for any one cell to show it.
fn off_throughout(pair: &Comparison) -> Option<Breach> {
    if pair.tolerance.is_some() || is_only_rounded(pair) {
        return None;
    }
    let noise = pair.precision.noise();
    if let Precision::Quantised(_) = pair.precision {
        return Rule::Error.check(pair.rel_l2, QUANTISED_MARGIN * noise);
    }
    let limit = ERROR_THROUGHOUT * pair.precision.cell_tolerance();
    let scaled = pair.scale.and(Rule::Scale.check(pair.rel_l2, JUMP * noise));
    errors_above(pair, limit, limit).or(scaled)
}

fn errors_above(pair: &Comparison, limit: f64, row_limit: f64) -> Option<Breach> {
    if is_only_rounded(pair) {
        return None;
    }
    Rule::Error.check(pair.rel_l2, limit).or(Rule::RowError.check(pair.row_rel_l2, row_limit))
}

/// No cell is off by more than one step of the type. Among subnormal values that can be a large share.
fn is_only_rounded(pair: &Comparison) -> bool {
    pair.mismatches == 0 && pair.max_ulp.as_ref().is_some_and(|worst| worst.error <= 1.0)
}

#[cfg(test)]
mod tests;
