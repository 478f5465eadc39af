use super::Pattern;
use super::evidence::{Evidence, MOST_OUTSIDE};
use super::region::{Region, Run};

const FEWEST_HITS: usize = 6;
const LONGEST_SIDE: usize = 1 << 20;

/// A triangle or diagonal that holds nearly all the sample, and has about as many cells as there are hits.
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
        let sums = diagonals.scan(0.0, |sum, k| {
            *sum += diagonal_len(k);
            Some((k, *sum))
        });
        sums.min_by(|a, b| (a.1 - hits_per_plane).abs().total_cmp(&(b.1 - hits_per_plane).abs()))
    };
    let upper =
        edge(&mut (1 - height..width).rev()).map(|(first, cells)| ([Some(first), None], cells));
    let lower = edge(&mut (1 - height..width)).map(|(last, cells)| ([None, Some(last)], cells));
    let line = (least == greatest).then(|| ([Some(least); 2], diagonal_len(least)));

    let fits = |([first, last], cells): &([Option<isize>; 2], f64)| {
        let strays = offsets().filter(|k| {
            first.is_some_and(|first| *k < first) || last.is_some_and(|last| *k > last)
        });
        let is_few = |part: f64, whole: f64| part <= MOST_OUTSIDE * whole;
        *cells >= 3.0
            && is_few((cells - hits_per_plane).abs(), *cells)
            && is_few(strays.count() as f64, evidence.sample.len() as f64)
    };
    let (diagonals, cells) = [line, upper, lower].into_iter().flatten().find(fits)?;
    let outside = evidence
        .total
        .saturating_sub(cells as usize * (within.volume() / (height * width) as usize));
    Some(Pattern::Triangle { axes, diagonals, within: within.slice(evidence.shape), outside })
}
