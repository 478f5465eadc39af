//! Models that are split over several files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::budget::Budget;
use super::fault::Fault;
use super::identify::{Text, read_file};
use super::json::{MAX_JSON_BYTES, for_each_member};
use super::names::sort_by_name;
use super::paths::is_plain_name;
use super::text::read_text;
use super::{Contents, Entry, Options, Unreadable, stores};

const MAX_SHARDS: usize = 10_000;

/// Reads a file, and with it the other shards if it is an index or a split GGUF.
pub(super) fn read_model(path: &Path, options: &Options, text: Text) -> Result<Contents, Fault> {
    if let Some(store) = path.is_dir().then(|| stores::read(path)).flatten() {
        return store;
    }
    if is_index(path) {
        return read_index(path);
    }
    let contents = read_file(path, options, text)?;
    let is_split = contents.metadata.iter().any(|(key, _)| key == "split.count");
    Ok(match siblings(path) {
        Some(shards) if is_split => read_all(shards),
        _ => contents,
    })
}

pub(super) fn is_index(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".index.json")
}

/// Every file of the series that `model-00002-of-00006.ext` belongs to.
pub(super) fn siblings(path: &Path) -> Option<Vec<PathBuf>> {
    let (numbered, rest) = path.file_name()?.to_str()?.rsplit_once("-of-")?;
    let ((base, number), (count, _)) = (numbered.rsplit_once('-')?, rest.split_once('.')?);
    let count = count.parse::<usize>().ok().filter(|count| *count <= MAX_SHARDS)?;
    number.parse().ok().filter(|number| (1..=count).contains(number))?;
    Some(
        (1..=count)
            .map(|n| {
                path.with_file_name(format!("{base}-{n:0width$}-of-{rest}", width = number.len()))
            })
            .collect(),
    )
}

fn read_shard(path: &Path) -> Result<Contents, Unreadable> {
    let name = path.file_name().unwrap_or_default().display();
    read_file(path, &Options::default(), Text::Left)
        .map_err(|fault| fault.within(format!("shard {name}")).into())
}

fn lost(name: impl Into<String>, why: Unreadable, path: &Path) -> Entry {
    let mut entry = Entry::unreadable(name, why);
    entry.set_file(path);
    entry
}

pub(super) fn read_all(paths: Vec<PathBuf>) -> Contents {
    let mut model = Contents::default();
    for path in &paths {
        match read_shard(path) {
            Ok(shard) => {
                model.entries.extend(shard.entries);
                if model.metadata.is_empty() {
                    model.metadata = shard.metadata;
                }
            }
            Err(why) => model.entries.push(lost(
                path.file_stem().unwrap_or_default().to_string_lossy(),
                why,
                path,
            )),
        }
    }
    Contents { shards: paths, ..model }
}

/// The shard of each tensor.
fn homes_in(path: &Path) -> Result<HashMap<String, String>, Fault> {
    let file = path.metadata()?;
    if !file.is_file() || file.len() > MAX_JSON_BYTES as u64 {
        return Err(Fault::Damaged(format!(
            "an index must be a file of at most {MAX_JSON_BYTES} bytes"
        )));
    }
    let text = read_text(path, MAX_JSON_BYTES)?;
    let mut map = None;
    for_each_member(text.as_bytes(), "the index", |key, value| {
        map = map.or((key == "weight_map").then_some(value));
        Ok(())
    })?;
    let map = map.ok_or(Fault::NoTensors("the index has no \"weight_map\"".into()))?;
    let mut budget = Budget::default();
    let mut homes = Vec::new();
    for_each_member(map.get().as_bytes(), "its \"weight_map\"", |name, shard| {
        budget.tensor(&name, 0)?;
        let is_plain = |shard: &String| is_plain_name(shard) && shard.len() < 256;
        let shard = serde_json::from_str(shard.get()).ok().filter(is_plain);
        let shard = shard
            .ok_or_else(|| Fault::Damaged(format!("the index puts {name:?} outside its folder")))?;
        homes.push((name, shard));
        Ok(())
    })?;
    Ok(homes.into_iter().collect())
}

/// Where two shards hold one name, the index decides. What a stale index omits is still listed.
fn read_index(path: &Path) -> Result<Contents, Fault> {
    let homes = homes_in(path)?;
    let mut by_shard: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, shard) in &homes {
        by_shard.entry(shard).or_default().push(name);
        if by_shard.len() > MAX_SHARDS {
            return Err(Fault::OverLimit(format!(
                "the index names more than {MAX_SHARDS} shards, the limit"
            )));
        }
    }
    let mut model = Contents::default();
    for (shard, names) in by_shard {
        let path = path.with_file_name(shard);
        let (entries, why) = match read_shard(&path) {
            Ok(contents) => (
                contents.entries,
                Unreadable::Damaged(format!(
                    "the index lists it, but shard {shard} does not hold it"
                )),
            ),
            Err(why) => (Vec::new(), why),
        };
        let held: HashSet<_> = entries.iter().map(Entry::name).collect();
        model.entries.extend(
            names
                .into_iter()
                .filter(|name| !held.contains(name))
                .map(|name| lost(name, why.clone(), &path)),
        );
        model.entries.extend(
            entries
                .into_iter()
                .filter(|entry| homes.get(entry.name()).is_none_or(|home| home == shard)),
        );
        model.shards.push(path);
    }
    sort_by_name(&mut model.entries);
    Ok(model)
}
