//! Hits that fill whole rows or columns, however many of them and however spaced.

use std::fmt;

use super::Pattern;
use super::evidence::Evidence;
use super::region::{Region, Run};
use crate::{Result, Slice, SliceItem};

/// How many hits are looked around, and how many cells along each axis through them.
const SEEDS: usize = 7;
const PROBES: usize = 8;
/// Among dense hits a shorter line is full by chance, so such lines must hold every hit.
const SHORTEST_SURE_LINE: usize = 8;
const LISTED: usize = 8;

/// Whole rows, columns or planes that hold at least half of the hits.
pub(super) fn find(evidence: &Evidence<'_>) -> Result<Option<Pattern>> {
    let shape = evidence.shape;
    let mut along = Vec::new();
    for axis in (0..shape.len()).filter(|axis| shape[*axis] > 1) {
        if seems_filled_along(evidence, axis)? {
            along.push(axis);
        }
    }
    // Two rows of a short axis may both be filled by chance, so the last axis is also tried alone.
    let last_alone = if let [_, .., last] = along[..] { Some(vec![last]) } else { None };
    let mut candidates: Vec<_> = [along].into_iter().chain(last_alone).collect();
    // A few seeds can miss lines that hold barely half of the hits. Listed hits are cheap to try.
    if evidence.is_complete() {
        let long_axes = (0..shape.len()).rev().filter(|axis| shape[*axis] >= SHORTEST_SURE_LINE);
        candidates.extend(long_axes.map(|axis| vec![axis]));
    }
    let mut best: Option<(usize, Pattern)> = None;
    for axes in candidates.into_iter().filter(|axes| !axes.is_empty()) {
        let line_len: usize = axes.iter().map(|axis| shape[*axis]).product();
        let mut count = 0;
        let mut first = Vec::new();
        evidence.for_each_full_line(&axes, |index| {
            count += 1;
            if first.len() < LISTED {
                let item = |axis| {
                    if axes.contains(&axis) { (..).into() } else { SliceItem::from(index[axis]) }
                };
                first.push((0..shape.len()).map(item).collect());
            }
        })?;
        let outside = evidence.total.saturating_sub(count * line_len);
        let most_outside = if line_len < SHORTEST_SURE_LINE { 0 } else { evidence.total / 2 };
        if outside <= most_outside && best.as_ref().is_none_or(|best| outside < best.0) {
            best = Some((
                outside,
                Pattern::Lines { kind: kind_of(shape, &axes), count, first, outside },
            ));
        }
        if outside == 0 {
            break;
        }
    }
    Ok(best.map(|best| best.1))
}

/// Whether a few cells all over `axis` are hits, through most of some hits.
fn seems_filled_along(evidence: &Evidence<'_>, axis: usize) -> Result<bool> {
    let len = evidence.shape[axis];
    let probes = PROBES.min(len);
    let run = Run { first: 0, step: (len - 1) / (probes - 1), len: probes };
    let mut filled = 0;
    for nth in 0..SEEDS {
        let seed = &evidence.sample[(2 * nth + 1) * evidence.sample.len() / (2 * SEEDS)];
        let line = Region::around(std::slice::from_ref(seed)).with(axis, run);
        filled += usize::from(evidence.count(&line)? == probes);
    }
    Ok(2 * filled > SEEDS)
}

fn kind_of(shape: &[usize], axes: &[usize]) -> LineKind {
    let mut from_last =
        (0..shape.len()).rev().filter(|axis| shape[*axis] > 1).map(|axis| axes.contains(&axis));
    match (from_last.next(), from_last.next()) {
        (Some(true), Some(true)) => LineKind::Planes,
        (Some(true), _) => LineKind::Rows,
        _ => LineKind::Columns,
    }
}

/// What the lines of a [`Pattern::Lines`] run along.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineKind {
    /// The last axis that is longer than 1.
    Rows,
    /// Earlier axes, at one index of that last one.
    Columns,
    /// Both of the last two such axes.
    Planes,
}

/// As `7 whole rows: 3, 17, 18, ...`. Beyond two axes a number would not say enough, so each is a slice.
pub(super) fn write(
    f: &mut fmt::Formatter<'_>,
    kind: LineKind,
    count: usize,
    first: &[Slice],
) -> fmt::Result {
    const SLICES_SHOWN: usize = 3;
    let noun = match kind {
        LineKind::Rows => "row",
        LineKind::Columns => "column",
        LineKind::Planes => "plane",
    };
    let is_matrix = first.iter().all(|line| line.items().len() == 2);
    let label = |line: &Slice| match line.items() {
        [SliceItem::Index(index), _] | [_, SliceItem::Index(index)] => index.to_string(),
        _ => line.to_string(),
    };
    let mut labels: Vec<_> =
        first.iter().take(if is_matrix { LISTED } else { SLICES_SHOWN }).map(label).collect();
    if labels.len() < count {
        labels.push("...".into());
    }
    write!(f, "{count} whole {noun}{}: {}", if count == 1 { "" } else { "s" }, labels.join(", "))
}
