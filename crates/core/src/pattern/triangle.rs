use super::Pattern;
use super::evidence::Evidence;
use super::region::{Region, Run};

const FEWEST_HITS: usize = 6;
const LONGEST_SIDE: usize = 1 << 20;

/// A triangle or diagonal that holds the whole sample and has as many cells as there are hits.
pub(super) fn find(evidence: &Evidence<'_>) -> Option<Pattern> {
    let long: Vec<_> = (0..evidence.shape.len())
        .filter(|axis| (3..LONGEST_SIDE).contains(&evidence.shape[*axis]))
        .collect();
    let pairs =
        long.iter().rev().flat_map(|&columns| long.iter().rev().map(move |&rows| [rows, columns]));
    pairs
        .filter(|[rows, columns]| rows < columns && evidence.total >= FEWEST_HITS)
        .find_map(|axes| on_axes(evidence, axes))
}

fn on_axes(evidence: &Evidence<'_>, axes: [usize; 2]) -> Option<Pattern> {
    let [height, width] = axes.map(|axis| evidence.shape[axis]);
    let whole = |len| Run { first: 0, step: 1, len };
    let within =
        Region::around(&evidence.sample).with(axes[0], whole(height)).with(axes[1], whole(width));
    let hits_per_plane = evidence.total as f64 / (within.volume() / height / width) as f64;
    let (height, width) = (height as isize, width as isize);
    let diagonal_len = |k: isize| (height.min(width - k) - 0.max(-k)).max(0) as f64;

    let offsets =
        || evidence.sample.iter().map(|hit| hit[axes[1]] as isize - hit[axes[0]] as isize);
    let (least, greatest) = (offsets().min()?, offsets().max()?);
    // A sample may miss the outermost diagonals, so the count decides where the edge is.
    let edge = |diagonals: &mut dyn Iterator<Item = isize>| {
        let mut diagonals = diagonals.scan(0.0, |sum, k| {
            *sum += diagonal_len(k);
            Some((k, *sum))
        });
        diagonals
            .find(|(_, cells)| *cells >= hits_per_plane)
            .filter(|(_, cells)| hits_per_plane >= 0.97 * cells)
            .map(|edge| edge.0)
    };
    let diagonals = if least == greatest {
        (hits_per_plane == diagonal_len(least) && hits_per_plane >= 3.0)
            .then_some([Some(least); 2])?
    } else if let Some(first) = edge(&mut (1 - height..width).rev()).filter(|first| *first <= least)
    {
        [Some(first), None]
    } else {
        [None, Some(edge(&mut (1 - height..width)).filter(|last| *last >= greatest)?)]
    };
    Some(Pattern::Triangle { axes, diagonals, within: within.slice(evidence.shape) })
}
