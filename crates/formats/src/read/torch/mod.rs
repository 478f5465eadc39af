//! What Python pickles: PyTorch checkpoints, zipped or in the legacy layout, and their kin.

mod arrays;
mod dense;
mod distributed;
pub(super) mod exported;
mod latin1;
mod legacy;
mod pickle;
pub(super) mod plain;
mod quantised;
mod rebuild;
mod sparse;
mod storages;
mod walk;

use std::collections::{BTreeSet, HashMap};

use tensor_tui_core::ByteOrder;

use super::budget::Budget;
use super::bytes::{Bytes, Cursor};
use super::zip::{self, Members};
use super::{Contents, Entry, Unreadable};
use crate::read::fault::Fault;
pub(super) use distributed::{CHECKPOINT_INDEX, read as read_distributed};
use pickle::Pickle;
use storages::Storages;

/// TorchScript has two, and each may take as long as the main one.
const MOST_PICKLES: usize = 4;

/// The first pickle of the legacy layout is this number, in binary or as text.
pub(super) fn is_legacy(start: &[u8]) -> bool {
    let holds = |magic: &[u8]| start.windows(magic.len()).take(16).any(|window| window == magic);
    holds(b"\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") || holds(b"119547037146038801333356")
}

/// The name of a zipped checkpoint's main pickle. `None` if the archive is no checkpoint.
pub(super) fn main_pickle(members: &Members) -> Option<&str> {
    let is_main = |name: &&str| name.split_once('/').map_or(*name, |(_, rest)| rest) == "data.pkl";
    members.iter().map(|(name, _)| name.as_str()).find(is_main)
}

/// By the member `byteorder`, if the archive has one.
fn byte_order(member: Option<&Result<Bytes, Fault>>) -> Result<ByteOrder, Fault> {
    let stated = member.map(|member| member.clone()?.read_up_to(0, 3)).transpose()?;
    Ok(if stated.as_deref() == Some(b"big") { ByteOrder::Big } else { ByteOrder::Little })
}

pub(super) fn read_zipped(pickle_name: &str, members: &Members) -> Result<Contents, Fault> {
    let mut contents = Contents::default();
    add_zipped(pickle_name, members, "", &mut Budget::default(), &mut contents)?;
    Ok(contents)
}

/// Adds a `torch.save` that lies within another file, under names that start with `name`.
fn read_saved(
    bytes: &Bytes,
    name: &str,
    budget: &mut Budget,
    contents: &mut Contents,
) -> Result<(), Fault> {
    let members = zip::open(bytes)?.members;
    add_zipped(
        main_pickle(&members).ok_or("it is no saved tensor")?,
        &members,
        name,
        budget,
        contents,
    )
}

fn add_zipped(
    pickle_name: &str,
    members: &Members,
    name: &str,
    budget: &mut Budget,
    contents: &mut Contents,
) -> Result<(), Fault> {
    let root = pickle_name.trim_end_matches("data.pkl");
    let within =
        members.iter().filter_map(|(name, member)| Some((name.strip_prefix(root)?, member)));
    let within: HashMap<_, _> = within.collect();
    let order = byte_order(within.get("byteorder").copied())?;
    let mut add = |stem: &str, name: &str, contents: &mut Contents| {
        let pickle = Pickle::read(&mut Cursor::new(&within[&*format!("{stem}.pkl")].clone()?))?;
        let storage = |(path, member): (&&str, &&Result<Bytes, Fault>)| {
            Some((path.strip_prefix(stem)?.strip_prefix('/')?.into(), (*member).clone()))
        };
        let storages = Storages { by_key: within.iter().filter_map(storage).collect(), order };
        walk::add_contents(&pickle, &storages, name, budget, contents)
    };
    add("data", name, contents)?;

    // TorchScript has further pickles, each with its storages in a folder of its name.
    // Of a trace's inputs only the shapes are saved, so their storages are empty.
    let is_shape_only = |path: &str, member: &Result<Bytes, Fault>| {
        path.starts_with("traced_inputs/") && member.as_ref().is_ok_and(|bytes| bytes.len() == 0)
    };
    let stored = within.iter().filter(|(path, member)| !is_shape_only(path, member));
    let folders: BTreeSet<_> =
        stored.filter_map(|(path, _)| Some(path.split_once('/')?.0)).collect();
    let has_pickle = |stem: &&str| *stem != "data" && within.contains_key(&*format!("{stem}.pkl"));
    for (nth, stem) in folders.into_iter().filter(has_pickle).enumerate() {
        if nth == MOST_PICKLES {
            return Err(Fault::OverLimit(format!(
                "it holds more than {MOST_PICKLES} further pickles, the limit"
            )));
        }
        if let Err(why) = add(stem, stem, contents) {
            contents.entries.push(Entry::unreadable(stem, why.into()));
        }
    }
    Ok(())
}

pub(super) fn read_legacy(bytes: &Bytes) -> Result<Contents, Fault> {
    let mut cursor = Cursor::new(bytes);
    let (pickle, storages) = legacy::read(&mut cursor)?;
    let mut contents = Contents::default();
    walk::add_contents(&pickle, &storages, "", &mut Budget::default(), &mut contents)?;
    if is_legacy(&bytes.read_up_to(cursor.at, 64)?) {
        let why =
            "another checkpoint follows, as from saving twice to one open file; it is not read";
        contents.entries.push(Entry::unreadable("#2", Unreadable::Damaged(why.into())));
    }
    Ok(contents)
}
