use tensor_tui_core::{Result, Stats};

use super::{Lane, Query, Reporter, Subject};
use crate::explorer::colour::Spread;
use crate::explorer::plane::Plane;

/// The statistics of a whole tensor.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistics(pub Subject);

impl Query for Statistics {
    type Answer = Stats;

    fn lane(&self) -> Lane {
        Lane::for_scan_of(self.0.len())
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Stats> {
        self.0.stats_in_steps(|stats| reporter.partial(|| stats.clone()))
    }
}

/// How a plane's values are spread, from all of them or from runs spaced through it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    pub subject: Subject,
    pub plane: Plane,
}

impl Query for Sample {
    type Answer = Spread;

    fn lane(&self) -> Lane {
        Lane::Lookup
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Spread> {
        const RUNS: usize = 61;
        const RUN_LEN: usize = 128;
        let mut matrix = self.plane.of(&self.subject)?;
        if matches!(matrix.layout().strides(), [rows, columns] if rows.abs() < columns.abs()) {
            matrix = matrix.transpose();
        }
        let len = matrix.len();
        let run = |run: usize| {
            let [start, end] = [run, run + 1].map(|run| len.min(len.div_ceil(RUNS) * run));
            // An uneven offset, or the runs could all fall in the same columns.
            let slack = (end - start).saturating_sub(RUN_LEN);
            let start = start + (slack as f64 * (run as f64 * 0.618).fract()) as usize;
            start..end.min(start + RUN_LEN)
        };
        let values = matrix.read_runs((0..RUNS).map(run).collect())?;
        let values = values.iter().filter_map(|value| value.to_f64()).collect();
        Ok(Spread::of(values, matrix.dtype()))
    }
}
