//! What counts as trouble in one series, within one job.

use tensor_tui_formats::internal::monitor::Record;

use super::thresholds::*;

/// Why a step is taken for the start of the trouble.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// The size leapt to `times` its usual one in a single step.
    Spike { times: f32 },
    /// The size grew faster than any power of time, in all to `times` what it was before.
    Growth { times: f32 },
    /// The loss went back up to `times` its best, and stayed there.
    Relapse { times: f32 },
    /// NaN or Inf came with no warning.
    NonFinite,
}

#[derive(Debug, Clone, Copy)]
pub struct Trouble {
    pub rule: Rule,
    pub start: u32,
    /// The step at which it was beyond doubt.
    pub proven: u32,
}

/// What else is known of the job.
pub struct Circumstances {
    pub loss: Option<Sizes>,
    /// The step of its first NaN or Inf, or of its loss's relapse.
    pub wrong_at: Option<u32>,
}

impl Circumstances {
    fn learns_between(&self, start: u32, end: u32) -> bool {
        let level = |step| self.loss.as_ref()?.level_near(step);
        level(start)
            .zip(level(end))
            .is_some_and(|(before, after)| (after - before).exp2() <= LEARNING)
    }
}

/// By how many doublings a series grew more in the last half of its age than in the quarter before.
struct Surge {
    /// The records at that age, and at half of it.
    now: usize,
    half: usize,
    excess: f32,
}

/// The RMS of a series at the steps where it is finite and not zero.
pub struct Sizes {
    steps: Vec<u32>,
    /// As base-2 logarithms.
    levels: Vec<f32>,
}

impl Sizes {
    pub fn of(records: &[Record]) -> Self {
        let usable = records.iter().filter(|record| record.largest.is_finite() && record.rms > 0.0);
        let (steps, levels) = usable.map(|record| (record.step, record.rms.log2())).unzip();
        Self { steps, levels }
    }

    pub fn spike(&self, over_earlier: f32) -> Option<Trouble> {
        let mut highest = f32::NEG_INFINITY;
        for (nth, &level) in self.levels.iter().enumerate() {
            if nth >= FEWEST_USUAL_RECORDS && level >= highest + over_earlier.log2() {
                let usual =
                    median(&mut self.levels[nth.saturating_sub(USUAL_RECORDS)..nth].to_vec());
                let times = (level - usual).exp2();
                if times >= SPIKE_OVER_USUAL {
                    let step = self.steps[nth];
                    return Some(Trouble {
                        rule: Rule::Spike { times },
                        start: step,
                        proven: step,
                    });
                }
            }
            highest = highest.max(level);
        }
        None
    }

    /// A loss that explodes in the first steps, where `spike` and `growth` have no usual size yet.
    pub fn early_blow_up(&self) -> Option<Trouble> {
        let (early, later) = self.levels.split_at(self.levels.len().min(YOUNGEST_RUNAWAY as usize));
        let first = *early.first()?;
        let passes = |times: f32| early.iter().position(|level| *level >= first + times.log2());
        let (start, proven) = (passes(SPIKE_OVER_USUAL)?, passes(EARLY_BLOW_UP)?);
        // The loss of one small batch can be near zero by chance. Then later ones are too, and the
        // peak is ordinary.
        let peak = early.iter().copied().fold(first, f32::max);
        let is_first_odd = later.iter().any(|level| *level < first + VAST.log2())
            && peak < median(&mut later.to_vec()) + VAST.log2();
        (!is_first_odd).then(|| Trouble {
            rule: Rule::Growth { times: (peak - first).exp2() },
            start: self.steps[start],
            proven: self.steps[proven],
        })
    }

    /// By what factor the size ended above that in the middle of the run.
    pub fn late_growth(&self) -> Option<f32> {
        let smooth = self.smoothed(SMOOTHED_RECORDS);
        Some((smooth.last()? - smooth[smooth.len() / 2]).exp2())
    }

    /// Growth is forgiven while the loss falls with it, or once it has calmed down, unless it is vast.
    pub fn growth(&self, vast: f32, run: &Circumstances) -> Option<Trouble> {
        let smooth = self.smoothed(SMOOTHED_RECORDS);
        let runaway = if run.wrong_at.is_some() { RUNAWAY_IN_FAILED_RUN } else { RUNAWAY };
        let mut found = None;
        let mut next_look = 0;
        for Surge { now, half, excess } in self.surges(&smooth) {
            let step = self.steps[now];
            let is_vast = excess >= vast.log2();
            if found.is_none() && excess >= runaway.log2() && (now >= next_look || is_vast) {
                let knee = self.knee(&smooth, half, now);
                let peak = self.levels[knee..].iter().copied().fold(f32::MIN, f32::max);
                let rule = Rule::Growth { times: (peak - smooth[knee]).exp2() };
                let trouble = Trouble { rule, start: self.steps[knee + 1], proven: step };
                found = (is_vast || !run.learns_between(trouble.start, step)).then_some(trouble);
                // Each look reads much of the series, so in a long run they are spaced out.
                next_look = now + 1 + now / 50;
            } else if excess <= 0.0 && run.wrong_at.is_none_or(|wrong_at| step < wrong_at) {
                found = None;
            }
            if is_vast {
                break;
            }
        }
        found
    }

    fn surges<'a>(&'a self, smooth: &'a [f32]) -> impl Iterator<Item = Surge> + 'a {
        // The highest so far, so that recovering from a dip is no growth.
        let mut highest = smooth.to_vec();
        (1..highest.len()).for_each(|nth| highest[nth] = highest[nth].max(highest[nth - 1]));
        let age = |nth: usize| self.steps[nth] - self.steps[0];
        let (mut half, mut quarter) = (0, 0);
        (0..smooth.len()).filter(move |now| age(*now) >= YOUNGEST_RUNAWAY).filter_map(move |now| {
            while age(half + 1) <= age(now) / 2 {
                half += 1;
            }
            while age(quarter + 1) <= age(now) / 4 {
                quarter += 1;
            }
            let excess = (smooth[now] - highest[half]) - (highest[half] - highest[quarter]);
            (quarter > 0).then_some(Surge { now, half, excess })
        })
    }

    /// The usual level around a step.
    fn level_near(&self, step: u32) -> Option<f32> {
        let middle = self.steps.partition_point(|own| *own < step);
        let near = self.levels.get(
            middle.saturating_sub(LOSS_RECORDS / 2)
                ..self.levels.len().min(middle + LOSS_RECORDS / 2),
        )?;
        (!near.is_empty()).then(|| median(&mut near.to_vec()))
    }

    pub fn relapse(&self) -> Option<Trouble> {
        if self.levels.len() < 3 * LOSS_RECORDS {
            return None;
        }
        let smooth = self.smoothed(LOSS_RECORDS);
        let whole_windows = LOSS_RECORDS / 2..smooth.len() - LOSS_RECORDS / 2;
        let best = whole_windows.clone().min_by(|a, b| smooth[*a].total_cmp(&smooth[*b]))?;
        let [lowest, last] = [best, whole_windows.end - 1].map(|nth| smooth[nth].exp2());
        let first = smooth[..LOSS_RECORDS].iter().copied().fold(f32::MIN, f32::max).exp2();
        // What single batches reached even at the best is noise. The worst two are left out.
        let mut at_best = self.levels[best - LOSS_RECORDS / 2..=best + LOSS_RECORDS / 2].to_vec();
        at_best.sort_by(f32::total_cmp);
        let noise = at_best[at_best.len() - 3].exp2();
        let limit = (RELAPSE * lowest).max((first + lowest) / 2.0).max(noise);
        if last < limit {
            return None;
        }
        let proven =
            1 + smooth[..whole_windows.end].iter().rposition(|level| level.exp2() < limit)?;
        let start = self.steps[self.knee(&smooth, best, proven) + 1];
        Some(Trouble {
            rule: Rule::Relapse { times: last / lowest },
            start,
            proven: self.steps[proven],
        })
    }

    /// The median around each record. Towards the ends the window narrows, but never under three.
    fn smoothed(&self, window: usize) -> Vec<f32> {
        let len = self.levels.len();
        let mut spare = Vec::new();
        let around = |nth: usize| {
            let reach = (window / 2).min(nth).min(len - 1 - nth).max(1);
            let start = nth.saturating_sub(reach).min(len.saturating_sub(2 * reach + 1));
            spare.clear();
            spare.extend(&self.levels[start..len.min(start + 2 * reach + 1)]);
            median(&mut spare)
        };
        (0..len).map(around).collect()
    }

    /// The last calm record before `end`: the one that lies furthest below the line between the two.
    fn knee(&self, smooth: &[f32], start: usize, end: usize) -> usize {
        let slope = (smooth[end] - smooth[start]) / (self.steps[end] - self.steps[start]) as f32;
        let height =
            |nth: &usize| smooth[*nth] - slope * (self.steps[*nth] - self.steps[start]) as f32;
        (start..end).min_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or(start)
    }
}

fn median(values: &mut [f32]) -> f32 {
    *values.select_nth_unstable_by((values.len() - 1) / 2, f32::total_cmp).1
}

/// The first record with NaN or Inf that is no mask, and what it holds.
pub fn failure(records: &[Record]) -> Option<(u32, &'static str)> {
    let has_mask = records.iter().take(MASK_WITHIN_RECORDS).any(|record| record.non_finite > 0);
    records.iter().find_map(|record| match record.largest {
        value if value.is_nan() => Some((record.step, "NaN")),
        value if value.is_infinite() => Some((record.step, "Inf")),
        _ if record.non_finite > 0 && !has_mask => Some((record.step, "-Inf")),
        _ => None,
    })
}
