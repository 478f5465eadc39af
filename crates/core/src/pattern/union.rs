//! Covering the hits with a few regions, each grown from the lines through one hit.

use super::Pattern;
use super::evidence::{Evidence, LINE_REACH};
use super::region::{Region, Run};
use crate::Result;
use crate::sampling::scattered;

const MOST_REGIONS: usize = 5;
const SEEDS_PER_REGION: usize = 5;
pub(super) const LEAST_FILL: f64 = 0.88;

pub(super) fn find(evidence: &Evidence<'_>, allows_holes: bool) -> Result<Option<Pattern>> {
    let least_fill = if allows_holes { LEAST_FILL } else { 1.0 };
    let mut uncovered = evidence.sample.clone();
    let mut regions: Vec<Region> = Vec::new();
    for taken in 0..MOST_REGIONS {
        if uncovered.is_empty() {
            break;
        }
        let covered = |region: &Region| uncovered.iter().filter(|hit| region.contains(hit)).count();
        // If the best that is in sight cannot do its share, nothing that follows will.
        let share = (uncovered.len() / 2 / (MOST_REGIONS - taken)).max(1);
        let mut candidates = vec![Region::around(&uncovered)];
        for nth in 0..SEEDS_PER_REGION {
            let seed = &uncovered[scattered(nth + 1, uncovered.len())];
            candidates.extend(through(evidence, seed, |region| covered(region) >= share)?);
        }
        candidates.push(Region::around(&uncovered[..1]));
        candidates.sort_by_key(|region| {
            (std::cmp::Reverse(covered(region)), region.volume(), region.clone())
        });
        candidates.dedup();
        let mut chosen = None;
        for region in candidates
            .into_iter()
            .filter(|region| covered(region) >= share || region.0.iter().any(is_cut_short))
        {
            if evidence.could_fill(&region, least_fill)
                && evidence.count(&region)? as f64 >= least_fill * region.volume() as f64
            {
                chosen = Some(evidence.grown(region, allows_holes)?);
                break;
            }
        }
        let Some(region) = chosen else { break };
        uncovered.retain(|hit| !region.contains(hit));
        regions.retain(|earlier: &Region| {
            earlier.intersection(&region).is_none_or(|both| both.volume() < earlier.volume())
        });
        regions.push(region);
    }
    if uncovered.len() * 10 > evidence.sample.len() {
        return Ok(None);
    }
    // Stray hits beside a large region are counted, unless all can be named.
    if !uncovered.is_empty() {
        regions.retain(|region| region.volume() > 1);
    }
    regions.sort_by_key(|region| region.0.iter().rev().map(|run| run.first).collect::<Vec<_>>());
    if regions.iter().all(|region| region.volume() == 1) {
        regions.sort();
    }
    evidence.describe(&regions)
}

fn is_cut_short(run: &Run) -> bool {
    run.len * run.step >= LINE_REACH
}

/// A line across the storage costs a read for each cell. So the cheapest is followed first, and a
/// seed is given up as soon as what is left of the tensor no longer holds enough hits.
fn through(
    evidence: &Evidence<'_>,
    seed: &[usize],
    holds_enough: impl Fn(&Region) -> bool,
) -> Result<Option<Region>> {
    let mut region = Region(evidence.shape.iter().map(|len| Run::whole(*len)).collect());
    let mut may_grow = false;
    for axis in evidence.axes_by_cost() {
        if !may_grow && !holds_enough(&region) {
            return Ok(None);
        }
        region.0[axis] = best_run(&evidence.line(seed, axis)?, seed[axis]);
        may_grow |= is_cut_short(&region.0[axis]);
    }
    Ok(Some(region))
}

/// The evenly spaced run through `seed` that holds the most of `line`, which is ascending.
fn best_run(line: &[usize], seed: usize) -> Run {
    const NEIGHBOURS: usize = 4;
    let at = line.partition_point(|index| *index < seed);
    let near = line[at.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS + 1);
    let mut steps: Vec<_> =
        near.map(|index| index.abs_diff(seed)).filter(|step| *step > 1).collect();
    steps.sort_unstable();
    let run = |step: usize| {
        let [before, after] = [-1, 1].map(|direction| reach(line, seed, direction * step as isize));
        Run { first: seed - before * step, step, len: before + 1 + after }
    };
    let periodic = steps.into_iter().map(run).filter(|run| run.len >= 3);
    periodic.fold(run(1), |best, run| if run.len > best.len { run } else { best })
}

/// How many steps from `seed` are worth taking, when a hit gains 1 and a hole loses 3.
fn reach(line: &[usize], seed: usize, step: isize) -> usize {
    const HOPELESS: isize = 12;
    let mut score = 0;
    let mut best = (0, 0);
    for taken in 1.. {
        let index = step.checked_mul(taken as isize).and_then(|far| seed.checked_add_signed(far));
        score += if index.is_some_and(|index| line.binary_search(&index).is_ok()) { 1 } else { -3 };
        if score > best.0 {
            best = (score, taken);
        } else if score < best.0 - HOPELESS {
            break;
        }
    }
    best.1
}
