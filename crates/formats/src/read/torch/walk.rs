//! Finding the tensors in a pickle, and naming them by the keys that lead to them.

use super::pickle::{Node, Pickle, Value};
use super::rebuild::{Storages, rebuild};
use crate::read::Contents;

const MAX_DEPTH: usize = 200;
/// Shared nodes are walked once for each path to them, which can be exponentially many.
const MAX_VISITS: usize = 5_000_000;
const MAX_NAME_BYTES: usize = 4096;
const MAX_ENTRIES: usize = 1_000_000;
const MOST_METADATA: usize = 2000;
/// A module's attributes are named as its state dictionary names them.
const TRANSPARENT_KEYS: [&str; 3] = ["_parameters", "_buffers", "_modules"];

pub(super) fn contents(pickle: &Pickle, storages: &Storages) -> Result<Contents, String> {
    let mut walk =
        Walk { pickle, storages, path: Vec::new(), visits: 0, contents: Contents::default() };
    walk.value(&pickle.root, "").map(|()| walk.contents)
}

struct Walk<'a> {
    pickle: &'a Pickle,
    storages: &'a Storages,
    /// The nodes that enclose the present one.
    path: Vec<usize>,
    visits: usize,
    contents: Contents,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, name: &str) -> Result<(), String> {
        self.visits += 1;
        if self.visits > MAX_VISITS
            || self.path.len() > MAX_DEPTH
            || name.len() > MAX_NAME_BYTES
            || self.contents.entries.len() > MAX_ENTRIES
        {
            return Err("its pickle nests too deep, or has too many parts".into());
        }
        if let Value::Node(place) = value {
            if !self.path.contains(place) {
                self.path.push(*place);
                self.node(&self.pickle.nodes[*place], name)?;
                self.path.pop();
            }
        } else if let Some(text) =
            text_of(value).filter(|_| self.contents.metadata.len() < MOST_METADATA)
        {
            let is_private = name.starts_with('_') || name.contains("._");
            self.contents.metadata.extend((!is_private).then(|| (name.into(), text)));
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, name: &str) -> Result<(), String> {
        if let Some(entry) = rebuild(self.pickle, node, self.storages, name) {
            self.contents.entries.push(entry);
            return Ok(());
        }
        let inner = |key: &str| if name.is_empty() { key.into() } else { format!("{name}.{key}") };
        let is_wrapper = node
            .class
            .as_ref()
            .is_some_and(|class| class.starts_with("torch._utils._rebuild_parameter"));
        if let Some(data) = node.items.first().filter(|_| is_wrapper) {
            return self.value(data, name);
        }
        // Python 2 gives an ordered dictionary its pairs as one argument.
        let listed =
            node.items.first().filter(|_| node.class.as_deref() == Some("collections.OrderedDict"));
        let listed = listed.and_then(|list| self.pickle.node(list)).map(|list| {
            let pairs =
                list.items.iter().filter_map(|pair| self.pickle.node(pair)?.items.first_chunk());
            pairs.map(|[key, value]| (key.clone(), value.clone())).collect::<Vec<_>>()
        });
        for (place, item) in node.items.iter().enumerate().filter(|_| listed.is_none()) {
            self.value(item, &inner(&place.to_string()))?;
        }
        for (place, (key, value)) in node.pairs.iter().chain(listed.iter().flatten()).enumerate() {
            match text_of(key).unwrap_or_else(|| place.to_string()) {
                key if TRANSPARENT_KEYS.contains(&key.as_str()) => self.value(value, name)?,
                key => self.value(value, &inner(&key))?,
            }
        }
        node.state.iter().try_for_each(|state| self.value(state, name))
    }
}

fn text_of(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => text.chars().take(MAX_NAME_BYTES + 1).collect(),
        _ => return None,
    })
}
