//! The binary and `cat`, taking turns so that both meet the same machine.

use std::ffi::OsStr;
use std::fmt;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::median;
use crate::process::measure;

pub const HEADING: &str =
    "command | time | `cat` | ratio | peak memory |\n|---|---|--:|--:|--:|--:|";

/// A few rounds of 10 ms would measure whatever else the machine did at that moment.
const SHORTEST_RACE: Duration = Duration::from_secs(1);

pub struct Race {
    pub seconds: f64,
    pub cat_seconds: f64,
    pub peak_mib: f64,
}

impl Race {
    /// `cat` reads `files`. `prepare` runs before each of the two.
    pub fn run(
        ours: &mut Command,
        files: &[impl AsRef<OsStr>],
        rounds: usize,
        prepare: impl Fn(),
    ) -> Self {
        let round = |_| {
            [&mut *ours, Command::new("cat").args(files)].map(|command| {
                prepare();
                measure(command)
            })
        };
        let started = Instant::now();
        let is_due = |nth: &usize| *nth < rounds || started.elapsed() < SHORTEST_RACE;
        let costs: Vec<_> = (0..).take_while(is_due).map(round).collect();
        let [seconds, cat_seconds] =
            [0, 1].map(|side| median(costs.iter().map(|pair| pair[side].seconds).collect()));
        Self {
            seconds,
            cat_seconds,
            peak_mib: costs.iter().map(|pair| pair[0].peak_mib).fold(0.0, f64::max),
        }
    }

    pub fn cached(ours: &mut Command, files: &[impl AsRef<OsStr>]) -> Self {
        Self::run(ours, files, 7, || ())
    }
}

/// The last cells of a row under [`HEADING`].
impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ours, cat) = (1e3 * self.seconds, 1e3 * self.cat_seconds);
        write!(f, "{ours:.0} ms | {cat:.0} ms | {:.2} | {:.0} MiB |", ours / cat, self.peak_mib)
    }
}
