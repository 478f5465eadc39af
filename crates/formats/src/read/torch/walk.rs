//! Finding the tensors in a pickle, and naming them by the keys that lead to them.

use super::pickle::{Node, Pickle, Value};
use super::rebuild::{Storages, rebuild};
use crate::read::Contents;
use crate::read::budget::{Budget, require_short};

const MAX_DEPTH: usize = 200;
/// Shared nodes are walked once for each path to them, which can be exponentially many. So each
/// visit is charged as if it took this much memory.
const NODE_VISIT_BYTES: usize = 256;
const LEAF_VISIT_BYTES: usize = 48;
/// A key that is cut to this is still too long for a name.
const LONGEST_TEXT: usize = 4097;
const MOST_METADATA: usize = 2000;
/// A module's attributes are named as its state dictionary names them.
const TRANSPARENT_KEYS: [&str; 3] = ["_parameters", "_buffers", "_modules"];

pub(super) fn contents(pickle: &Pickle, storages: &Storages) -> Result<Contents, String> {
    let mut walk = Walk {
        pickle,
        storages,
        path: Vec::new(),
        budget: Budget::default(),
        contents: Contents::default(),
    };
    walk.value(&pickle.root, "").map(|()| walk.contents)
}

struct Walk<'a> {
    pickle: &'a Pickle,
    storages: &'a Storages,
    /// The nodes that enclose the present one.
    path: Vec<usize>,
    budget: Budget,
    contents: Contents,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, name: &str) -> Result<(), String> {
        let is_node = matches!(value, Value::Node(_));
        self.budget
            .spend(if is_node { NODE_VISIT_BYTES } else { LEAF_VISIT_BYTES } + name.len())?;
        require_short(name)?;
        if self.path.len() > MAX_DEPTH {
            return Err(format!("its pickle nests more than {MAX_DEPTH} deep, the limit"));
        }
        if let Value::Node(place) = value {
            if !self.path.contains(place) {
                self.path.push(*place);
                self.node(&self.pickle.nodes[*place], name)?;
                self.path.pop();
            }
        } else if self.contents.metadata.len() < MOST_METADATA
            && let Some(text) = text_of(value)
        {
            let is_private = name.starts_with('_') || name.contains("._");
            self.contents.metadata.extend((!is_private).then(|| (name.into(), text)));
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, name: &str) -> Result<(), String> {
        if let Some(entry) = rebuild(self.pickle, node, self.storages, name) {
            self.contents.entries.push(self.budget.entry(entry)?);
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
        Value::Text(text) => text.to_string(),
        Value::LongText(text) => {
            String::from_utf8_lossy(&text.read_up_to(0, LONGEST_TEXT).ok()?).into()
        }
        _ => return None,
    })
}
