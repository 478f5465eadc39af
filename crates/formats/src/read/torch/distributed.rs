//! PyTorch's distributed checkpoints: an index, and files of pieces that are each a `torch.save`.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use tensor_tui_core::internal::chunks::{Bounds, Chunks, lengths, paste};
use tensor_tui_core::{DType, Result, Tensor};

use super::pickle::{Node, Pickle, Value, count, counts};
use super::read_saved;
use crate::read::budget::Budget;
use crate::read::bytes::{Bytes, Cursor};
use crate::read::chunked::tensor_of;
use crate::read::fault::Fault;
use crate::read::names::sort_by_name;
use crate::read::paths::is_plain_name;
use crate::read::{Contents, Entry};

pub(in crate::read) const CHECKPOINT_INDEX: &str = ".metadata";
const DAMAGED: &str = "its entry in the checkpoint's index is damaged";
const PIECE_BYTES: usize = 256;

pub(in crate::read) fn read(folder: &Path) -> Result<Contents, Fault> {
    let pickle = Pickle::read(&mut Cursor::new(&Bytes::of_file(&folder.join(CHECKPOINT_INDEX))?))?;
    let listed =
        |name| pickle.field(&pickle.root, name).and_then(|dictionary| pickle.node(dictionary));
    let (items, places) = listed("state_dict_metadata")
        .zip(listed("storage_data"))
        .ok_or("its index, .metadata, lists no tensors")?;
    let mut index =
        Index { pickle: &pickle, folder, places: HashMap::new(), files: BTreeMap::new() };
    for (key, place) in &places.pairs {
        if let Some(Value::Text(name)) = pickle.field(key, "fqn") {
            let first = pickle.field(key, "offset").and_then(|first| counts(&pickle, first));
            index.places.insert((name, first.unwrap_or_default()), place);
        }
    }
    let mut contents = Contents::default();
    let mut budget = Budget::default();
    for (name, item) in &items.pairs {
        let Value::Text(name) = name else { return Err(DAMAGED.into()) };
        let pieces = pickle.field(item, "chunks").and_then(|list| pickle.node(list));
        budget.spend(PIECE_BYTES * pieces.map_or(0, |list| list.items.len()))?;
        let added = match pieces {
            Some(pieces) => index.tensor(name, item, pieces).and_then(|tensor| {
                contents.entries.push(budget.entry(Entry::new(&**name, tensor))?);
                Ok(())
            }),
            // Anything but a tensor is saved whole, and may have some inside.
            None => index
                .bytes(name, Vec::new())
                .and_then(|bytes| read_saved(&bytes, name, &mut budget, &mut contents)),
        };
        if let Err(why) = added {
            contents.entries.push(budget.entry(Entry::unreadable(&**name, why.into()))?);
        }
    }
    contents.entries.iter_mut().for_each(|entry| entry.set_file(folder));
    sort_by_name(&mut contents.entries);
    contents.companions = index.files.keys().map(|name| folder.join(name)).collect();
    Ok(contents)
}

struct Index<'a> {
    pickle: &'a Pickle,
    folder: &'a Path,
    /// Where each piece is stored, by its tensor's name and its first index.
    places: HashMap<(&'a str, Vec<usize>), &'a Value>,
    files: BTreeMap<&'a str, Result<Bytes, Fault>>,
}

impl<'a> Index<'a> {
    fn bytes(&mut self, name: &'a str, first: Vec<usize>) -> Result<Bytes, Fault> {
        let place = *self
            .places
            .get(&(name, first))
            .ok_or("the index does not say where one of its pieces is")?;
        let pickle = self.pickle;
        let field = |name| pickle.field(place, name);
        if field("transform_descriptors")
            .and_then(|list| pickle.node(list))
            .is_some_and(|list| !list.items.is_empty())
        {
            return Err(Fault::Unsupported(
                "its pieces are compressed or otherwise transformed, which is not read".into(),
            ));
        }
        let (Some(Value::Text(file)), Some(start), Some(len)) = (
            field("relative_path"),
            field("offset").and_then(count),
            field("length").and_then(count),
        ) else {
            return Err(DAMAGED.into());
        };
        if !is_plain_name(file) {
            return Err("the index puts it outside the checkpoint's folder".into());
        }
        let whole =
            self.files.entry(file).or_insert_with(|| Bytes::of_file(&self.folder.join(&**file)));
        whole.clone().and_then(|whole| whole.part(start, len)).map_err(|why| why.within(file))
    }

    fn tensor(
        &mut self,
        name: &'a str,
        item: &Value,
        listed: &Node,
    ) -> Result<Tensor<'static>, Fault> {
        let pickle = self.pickle;
        let lengths_in = |value, name| {
            pickle.field(value, name).and_then(|all| counts(pickle, all)).ok_or(DAMAGED)
        };
        let shape = lengths_in(item, "size")?;
        let properties = pickle.field(item, "properties").ok_or(DAMAGED)?;
        let first_of_state =
            || pickle.node(pickle.node(properties)?.state.as_ref()?)?.items.first();
        let Some(Value::Global(dtype)) = pickle.field(properties, "dtype").or_else(first_of_state)
        else {
            return Err(DAMAGED.into());
        };
        let dtype = dtype
            .parse()
            .map_err(|_| Fault::Unsupported(format!("its dtype {dtype} is not supported")))?;
        let mut pieces = BTreeMap::new();
        for piece in &listed.items {
            let (first, sizes) = (lengths_in(piece, "offsets")?, lengths_in(piece, "sizes")?);
            let bounds: Vec<_> =
                first.iter().zip(&sizes).map(|(at, len)| *at..at.saturating_add(*len)).collect();
            if [first.len(), sizes.len()] != [shape.len(); 2] {
                return Err(DAMAGED.into());
            }
            // A rank may hold nothing of a short tensor.
            if !sizes.contains(&0) {
                let saved = self.bytes(name, first.clone())?;
                pieces.insert(first, Piece { bounds, saved, tensor: OnceLock::new() });
            }
        }
        tensor_of(Pieces { pieces: pieces.into_values().collect(), dtype }, dtype, &shape, None)
    }
}

struct Pieces {
    pieces: Vec<Piece>,
    dtype: DType,
}

struct Piece {
    bounds: Vec<Range<usize>>,
    saved: Bytes,
    /// Its archive is opened only when its values are wanted.
    tensor: OnceLock<Result<Tensor<'static>, Fault>>,
}

/// `None` if they share nothing.
fn shared(a: &Bounds, b: &Bounds) -> Option<Vec<Range<usize>>> {
    let ranges = a.iter().zip(b).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end));
    ranges.map(|range| Some(range).filter(|range| !range.is_empty())).collect()
}

impl Piece {
    fn open(&self, dtype: DType) -> Result<Tensor<'static>, Fault> {
        let mut contents = Contents::default();
        read_saved(&self.saved, "", &mut Budget::default(), &mut contents)?;
        let tensor = contents.entries.first().ok_or("it holds no tensor")?.tensor();
        let tensor = tensor.map_err(|why| Fault::Damaged(why.to_string()))?;
        let fits = tensor.dtype() == dtype && tensor.shape() == lengths(&self.bounds);
        fits.then(|| tensor.clone()).ok_or("it is not what the index says".into())
    }

    fn read(&self, part: &Bounds, dtype: DType) -> Result<Vec<u8>, Fault> {
        let first: Vec<_> = self.bounds.iter().map(|range| range.start).collect();
        let tensor = self.tensor.get_or_init(|| self.open(dtype));
        let tensor =
            tensor.as_ref().map_err(|why| why.clone().within(format!("its piece at {first:?}")))?;
        let within =
            part.iter().zip(first).map(|(range, first)| range.start - first..range.end - first);
        let window = tensor.slice(&within.collect())?;
        Ok(window.read_bytes(0..window.len())?)
    }
}

impl Chunks for Pieces {
    fn decode(&self, bounds: &Bounds) -> Result<Vec<u8>> {
        let volume = |bounds: &Bounds| lengths(bounds).iter().product::<usize>();
        let parts: Vec<_> = self
            .pieces
            .iter()
            .filter_map(|piece| Some((piece, shared(&piece.bounds, bounds)?)))
            .collect();
        let overlaps = |nth: usize| {
            parts[..nth].iter().any(|(_, other)| shared(other, &parts[nth].1).is_some())
        };
        if parts.iter().map(|(_, part)| volume(part)).sum::<usize>() != volume(bounds)
            || (0..parts.len()).any(overlaps)
        {
            return Err(Fault::from(
                "its pieces leave a gap or overlap, so the checkpoint is incomplete",
            )
            .into());
        }
        if let [(piece, _)] = parts[..] {
            return Ok(piece.read(bounds, self.dtype)?);
        }
        let mut bytes = vec![0; volume(bounds) * self.dtype.size()];
        for (piece, part) in &parts {
            paste((part, &piece.read(part, self.dtype)?), (bounds, &mut bytes), self.dtype.size());
        }
        Ok(bytes)
    }

    /// Each read confirms the pieces that it touches, since there may be too many to ask them all.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}
