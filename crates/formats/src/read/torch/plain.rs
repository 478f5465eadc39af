//! Pickles that no `torch.save` wrote: those of `pickle.dump`, and NumPy's arrays of objects.

use std::collections::HashMap;

use tensor_tui_core::ByteOrder;

use super::pickle::Pickle;
use super::storages::Storages;
use super::walk::add_contents;
use crate::read::budget::Budget;
use crate::read::bytes::{Bytes, Cursor};
use crate::read::fault::Fault;
use crate::read::{Contents, Entry};

/// As many as the arrays of one `.npy`.
const MAX_PICKLES: usize = 50_000;

/// Protocols 0 and 1 have no mark, and are not read.
pub(in crate::read) fn starts_here(start: &[u8]) -> bool {
    matches!(start, [0x80, 2..=5, _, ..])
}

/// A tensor in a plain pickle carries its own storage.
fn no_storages() -> Storages {
    Storages { by_key: HashMap::new(), order: ByteOrder::Little }
}

/// Several may follow each other, from one `dump` for each step. Later ones are `#2` and so on.
pub(in crate::read) fn read(bytes: &Bytes) -> Result<Contents, Fault> {
    let mut cursor = Cursor::new(bytes);
    let mut budget = Budget::default();
    let mut contents = Contents { is_in_order: true, ..Contents::default() };
    add_contents(&Pickle::read(&mut cursor)?, &no_storages(), "", &mut budget, &mut contents)?;
    for number in 2.. {
        if cursor.at == bytes.len() {
            break;
        }
        let name = format!("#{number}");
        let pickle = match number {
            ..=MAX_PICKLES => Pickle::read(&mut cursor),
            _ => Err(Fault::OverLimit(format!(
                "only the first {MAX_PICKLES} pickles of a file are read"
            ))),
        };
        let added = pickle.and_then(|pickle| {
            add_contents(&pickle, &no_storages(), &name, &mut budget, &mut contents)
        });
        if let Err(why) = added {
            contents.entries.push(Entry::unreadable(name, why.into()));
            break;
        }
    }
    if contents.entries.is_empty() {
        return Err(Fault::Foreign("this pickle holds no NumPy array and no tensor".into()));
    }
    Ok(contents)
}

/// What lies inside the pickled array of objects at the cursor. `np.save` wraps a dictionary in
/// one with no axes, which adds nothing to the names. Otherwise an object goes by its position.
pub(in crate::read) fn read_objects(
    cursor: &mut Cursor<'_>,
    has_axes: bool,
    budget: &mut Budget,
) -> Result<Contents, Fault> {
    let mut pickle = Pickle::read(cursor)?;
    // The array's state is `(version, shape, dtype, is Fortran, objects)`.
    let objects = || pickle.node(pickle.node(&pickle.root)?.state.as_ref()?)?.items.get(4);
    let root = objects()
        .and_then(|list| if has_axes { Some(list) } else { pickle.node(list)?.items.first() });
    pickle.root = root.ok_or("its pickle holds no array of objects")?.clone();
    let mut contents = Contents::default();
    add_contents(&pickle, &no_storages(), "", budget, &mut contents)?;
    Ok(contents)
}
