//! Joining the tensors that differ only in a step's number.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tensor_tui_core::Tensor;

use super::axis::Axis;
use super::{Entry, Unreadable};

/// A number after one of these is a step, and wins over the name's other numbers.
const STEP_WORDS: [&str; 11] = [
    "step",
    "steps",
    "iter",
    "iteration",
    "it",
    "checkpoint",
    "ckpt",
    "epoch",
    "frame",
    "time",
    "t",
];
/// A number after one of these counts the parts of a model or of a job.
const PART_WORDS: [&str; 36] = [
    "h", "l", "layer", "layers", "block", "blocks", "blk", "stage", "stages", "level", "head",
    "heads", "expert", "experts", "conv", "fc", "linear", "dense", "bn", "ln", "norm", "relu",
    "attn", "mlp", "ffn", "encoder", "decoder", "features", "hidden", "rank", "pid", "gpu",
    "shard", "part", "of", "previous",
];
const LISTED_MISFITS: usize = 3;

/// Where a name may hold a step's number, and that number.
type Place = (Range<usize>, u64);
/// A step's number, and its tensor.
type Member<'a> = (u64, &'a Entry);

/// The entries with each series as one, along a new first axis, in the place of its first member.
/// `None` if there is no series.
pub fn stack_series(entries: &[Entry]) -> Option<Vec<Entry>> {
    let places: Vec<_> = entries.iter().map(places_in).collect();
    let mut sizes: HashMap<_, usize> = HashMap::new();
    for (entry, places) in entries.iter().zip(&places) {
        places.iter().for_each(|place| *sizes.entry(key(entry, place)).or_default() += 1);
    }
    // The groups in the order of their first members. One that is no series has no key.
    let mut groups: Vec<(Option<[&str; 2]>, Vec<Member<'_>>)> = Vec::new();
    let mut known = HashMap::new();
    for (entry, places) in entries.iter().zip(&places) {
        let place = places.iter().find(|place| sizes[&key(entry, place)] > 1);
        let key = place.map(|place| key(entry, place));
        let nth = key.map_or(groups.len(), |key| *known.entry(key).or_insert(groups.len()));
        if nth == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[nth].1.push((place.map_or(0, |place| place.1), entry));
    }
    if groups.len() == entries.len() {
        return None;
    }
    let mut taken: HashSet<_> =
        groups.iter().filter(|group| group.1.len() == 1).map(|group| group.1[0].1.name()).collect();
    let join = |(key, mut members): (Option<[_; 2]>, Vec<Member<'_>>)| match key {
        Some(key) if members.len() > 1 => {
            members.sort_by_key(|member| member.0);
            stacked(name_of(key, &mut taken), &members)
        }
        _ => members[0].1.clone(),
    };
    Some(groups.into_iter().map(join).collect())
}

/// What the members of a series share: the name before the number, and after it.
fn key<'a>(entry: &'a Entry, (place, _): &Place) -> [&'a str; 2] {
    let before = &entry.name()[..place.start];
    // A first call is plain `attn`, and the second `attn#2`.
    [before.strip_suffix('#').unwrap_or(before), &entry.name()[place.end..]]
}

/// `loss` for `loss_1` and `loss_2`, if that is free. Otherwise a `*` stands for the number.
fn name_of<'a>([before, after]: [&'a str; 2], taken: &mut HashSet<&'a str>) -> String {
    let bare = before.trim_end_matches(['_', '-', '.', '=', ' ']);
    if after.is_empty() && !bare.is_empty() && !bare.ends_with('/') && taken.insert(bare) {
        bare.into()
    } else {
        format!("{before}*{after}")
    }
}

/// The likeliest first. A name that is stored inside a file has no step in it.
fn places_in(entry: &Entry) -> Vec<Place> {
    if let Err(Unreadable::NotNumbers(_)) = entry.tensor() {
        return Vec::new();
    }
    let path = entry.path_in_name();
    let Some(visit) = entry.visit() else { return numbers_in(path) };
    let digits = visit.number.to_string();
    let end = entry.name().len();
    let is_in_name =
        entry.name().strip_suffix(&digits).is_some_and(|rest| rest.ends_with(['_', '#']));
    let own = (if is_in_name { end - digits.len()..end } else { end..end }, visit.number);
    let folders = &path[..path.rfind('/').map_or(0, |last| last + 1)];
    [own].into_iter().chain(numbers_in(folders)).collect()
}

fn numbers_in(path: &str) -> Vec<Place> {
    let mut found = Vec::new();
    let mut start = 0;
    // From the first number of the file's own name to its last, and the step among them.
    let (mut span, mut named_step): (Option<Range<usize>>, _) = (None, None);
    let mut has_part = false;
    for run in path.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let place = start..start + run.len();
        start = place.end;
        let Ok(number) = path[place.clone()].parse::<u64>() else { continue };
        let (before, after) = (&path[..place.start], &path[place.end..]);
        let word = before
            .trim_end_matches(['_', '-', '.', '=', ' '])
            .rsplit(|c: char| !c.is_alphabetic())
            .next();
        let word = word.unwrap_or_default().to_lowercase();
        let is_step = STEP_WORDS.contains(&&*word);
        let after_dot = after.strip_prefix('.').unwrap_or_default();
        let is_decimal = after_dot.starts_with(|c: char| c.is_ascii_digit())
            || before
                .strip_suffix('.')
                .is_some_and(|whole| whole.ends_with(|c: char| c.is_ascii_digit()));
        // As in `net.3.weight`.
        let is_child = before.ends_with('.') && after.starts_with('.') && !after_dot.is_empty();
        let is_part = PART_WORDS.contains(&&*word) || is_child || after.starts_with("-of-");
        if !after.contains('/') {
            span = Some(span.map_or(place.start, |span| span.start)..place.end);
            named_step = if is_step && !is_decimal { Some(number) } else { named_step };
            has_part |= is_part && !is_step;
        }
        if !is_decimal && (is_step || !is_part) {
            found.push((is_step, (place, number)));
        }
    }
    found.reverse();
    found.sort_by_key(|(is_step, _)| !is_step);
    // As a last resort the other numbers vary with the step, as in `epoch=1-step=200`.
    let all_numbers = span
        .zip(named_step)
        .filter(|(span, _)| !has_part && found.iter().all(|(_, (place, _))| place != span));
    found.into_iter().map(|(_, place)| place).chain(all_numbers).collect()
}

fn stacked(name: String, members: &[Member<'_>]) -> Entry {
    let (_, first) = members[0];
    let shape = [&[members.len()], first.shape()].concat();
    let mut entry = match tensors_of(members)
        .and_then(|all| Tensor::stack(all).map_err(|error| error.to_string()))
    {
        Ok(tensor) => {
            let mut axes = vec![Axis::of_steps(members.iter().map(|member| member.0).collect())];
            axes.extend_from_slice(first.axes());
            axes.resize(shape.len(), Axis::default());
            Entry::new(name, tensor).computed_from([first]).with_axes(axes)
        }
        Err(why) => Entry::missing(
            name,
            first.dtype_name(),
            shape,
            Unreadable::Damaged(format!("it cannot be stacked: {why}")),
        ),
    };
    if let Some(file) = first.file() {
        entry.set_file(file);
    }
    entry
}

/// Names those that cannot be read, or that are unlike most.
fn tensors_of(members: &[Member<'_>]) -> Result<Vec<Tensor<'static>>, String> {
    let read = |(_, entry): &Member<'_>| {
        entry.bytes_as_tensor().cloned().map_err(|why| format!("{}: {why}", entry.name()))
    };
    let tensors: Vec<_> = members.iter().map(read).collect::<Result<_, _>>()?;
    if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!("{} and {} are the same step", pair[0].1.name(), pair[1].1.name()));
    }
    let mut counts = HashMap::new();
    tensors
        .iter()
        .for_each(|tensor| *counts.entry((tensor.dtype(), tensor.shape())).or_insert(0_usize) += 1);
    let count_of = |nth: &usize| counts[&(tensors[*nth].dtype(), tensors[*nth].shape())];
    if counts.len() == 1 {
        return Ok(tensors.clone());
    }
    let usual = (0..tensors.len()).rev().max_by_key(count_of).unwrap_or(0);
    let kind = |nth: usize| format!("{} {:?}", tensors[nth].dtype(), tensors[nth].shape());
    let describe = |nth: usize| format!("{} is {}", members[nth].1.name(), kind(nth));
    let mut misfits = (0..tensors.len()).filter(|nth| kind(*nth) != kind(usual));
    let listed: Vec<_> = misfits.by_ref().take(LISTED_MISFITS).map(describe).collect();
    let more = match misfits.count() {
        0 => String::new(),
        more => format!("; {more} more differ"),
    };
    Err(format!("{}, but {}{more}", describe(usual), listed.join(" and ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a path, and perhaps `|` and a name within that file.
    fn names_after_stacking(names: &str) -> String {
        let entry = |name: &str| {
            let (path, stored) = name.split_once('|').unwrap_or((name, ""));
            let mut entry = Entry::new(stored, Tensor::from_vec(vec![0_u8], &[]).unwrap());
            entry.prefix_with_path(path);
            entry
        };
        let entries: Vec<_> = names.split(' ').map(entry).collect();
        let describe = |entry: &Entry| {
            format!(
                "{}{}",
                entry.name(),
                entry.steps().map(|(_, steps)| format!("{steps:?}")).unwrap_or_default()
            )
        };
        stack_series(&entries)
            .map_or("none".into(), |all| all.iter().map(describe).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_step_is_told_from_a_layer() {
        for (names, expected) in [
            ("u_10 v u_9", "u[9, 10] v"),
            ("u u_1 u_2", "u u_*[1, 2]"),
            ("h.0_1 h.1_1 h.0_2 h.1_2", "h.0[1, 2] h.1[1, 2]"),
            (
                "checkpoint-500/model.|h.1.w checkpoint-1000/model.|h.1.w",
                "checkpoint-*/model.h.1.w[500, 1000]",
            ),
            ("run1/u0001 run1/u0002 run2/u0001 run2/u0002", "run1/u[1, 2] run2/u[1, 2]"),
            ("step-1/x_0 step-1/x_1 step-2/x_0 step-2/x_1", "step-*/x_0[1, 2] step-*/x_1[1, 2]"),
            ("epoch=0-step=100 epoch=1-step=200", "epoch[100, 200]"),
            ("m_epoch1_loss0.93 m_epoch2_loss0.51", "m_epoch[1, 2]"),
            ("step1_rank0 step2_rank1", "none"),
            ("dump.0001 dump.0002", "dump[1, 2]"),
            ("h.0 h.1 layer_0 Layer_1 layer_1 conv1 conv2 net.0.weight net.1.weight", "none"),
            ("model.|w_1 model.|w_2 rank-0/x rank-1/x t_0.5 t_1.5", "none"),
        ] {
            assert_eq!(names_after_stacking(names), expected);
        }
    }
}
