//! Finding the tensors in a pickle, and naming them by the keys that lead to them.

use tensor_tui_core::DType;

use super::arrays::{holds_objects, rebuild_scalar};
use super::pickle::{Node, Pickle, Value, counts};
use super::rebuild::rebuild;
use super::storages::Storages;
use crate::read::budget::{Budget, LONGEST_TEXT, require_short};
use crate::read::fault::Fault;
use crate::read::names::joined;
use crate::read::{Contents, Entry, Unreadable};

const MAX_DEPTH: usize = 200;
/// Shared nodes are walked once for each path to them, which can be exponentially many. So each
/// visit is charged as if it took this much memory.
const NODE_VISIT_BYTES: usize = 256;
const LEAF_VISIT_BYTES: usize = 48;
const MOST_METADATA: usize = 2000;
/// How the names start of the functions by which the array libraries unpickle their values.
const TENSOR_MAKERS: [&str; 7] = [
    "_rebuild",
    "_reconstruct",
    "_mareconstruct",
    "_frombuffer",
    "_load_from_bytes",
    "array",
    "convert_to_tensor",
];
/// A module's attributes are named as its state dictionary names them.
const TRANSPARENT_KEYS: [&str; 3] = ["_parameters", "_buffers", "_modules"];

/// Adds what one pickle holds, under names that start with `name`.
pub(super) fn add_contents(
    pickle: &Pickle,
    storages: &Storages,
    name: &str,
    budget: &mut Budget,
    contents: &mut Contents,
) -> Result<(), Fault> {
    Walk { pickle, storages, path: Vec::new(), budget, contents }.value(&pickle.root, name)
}

struct Walk<'a> {
    pickle: &'a Pickle,
    storages: &'a Storages,
    /// The nodes that enclose the present one.
    path: Vec<usize>,
    budget: &'a mut Budget,
    contents: &'a mut Contents,
}

impl Walk<'_> {
    fn value(&mut self, value: &Value, name: &str) -> Result<(), Fault> {
        let is_node = matches!(value, Value::Node(_));
        self.budget
            .spend(if is_node { NODE_VISIT_BYTES } else { LEAF_VISIT_BYTES } + name.len())?;
        require_short(name)?;
        if self.path.len() > MAX_DEPTH {
            return Err(Fault::OverLimit(format!(
                "its pickle nests more than {MAX_DEPTH} deep, the limit"
            )));
        }
        if let Value::Node(place) = value {
            if !self.path.contains(place) {
                self.path.push(*place);
                self.node(&self.pickle.nodes[*place], name)?;
                self.path.pop();
            }
        } else if self.contents.metadata.len() < room_for(value)
            && let Some(text) = text_of(value)
        {
            let is_private = name.starts_with('_') || name.contains("._");
            self.contents.metadata.extend((!is_private).then(|| (name.into(), text)));
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, name: &str) -> Result<(), Fault> {
        let class = node.class.as_deref().unwrap_or_default();
        if let Some(entry) = rebuild(self.pickle, node, self.storages, name) {
            self.contents.entries.push(self.budget.entry(entry)?);
            // A subclass of Tensor may have attributes that are tensors too.
            let is_subclass = class.starts_with("torch._tensor._rebuild_from_type");
            return match node.items.get(3) {
                Some(attributes) if is_subclass => self.value(attributes, name),
                _ => Ok(()),
            };
        }
        if let Some(Ok(scalar)) = rebuild_scalar(self.pickle, node) {
            let text = scalar.get(&[])?.to_string();
            return self.value(&Value::Text(text.into()), name);
        }
        // `(data, needs gradient, hooks[, attributes])`.
        if class.starts_with("torch._utils._rebuild_parameter") {
            return node
                .items
                .first()
                .into_iter()
                .chain(node.items.get(3))
                .try_for_each(|part| self.value(part, name));
        }
        let listed_before = self.contents.entries.len();
        self.children(node, name)?;
        if self.contents.entries.len() == listed_before && self.looks_like_tensor(node) {
            let why = if holds_objects(self.pickle, node) {
                Unreadable::NotNumbers(
                    "it holds pickled Python objects, which are never loaded".into(),
                )
            } else {
                let maker =
                    Some(class).filter(|class| !class.is_empty()).unwrap_or("an unknown class");
                Unreadable::Damaged(format!(
                    "it seems to be a tensor, but was saved by {maker} in a way that is not understood"
                ))
            };
            self.contents.entries.push(self.budget.entry(Entry::unreadable(name, why))?);
        }
        Ok(())
    }

    /// By the call that would have made it, or because it holds raw bytes, a dtype and a shape.
    fn looks_like_tensor(&self, node: &Node) -> bool {
        let is_made_like_one = match node.class_parts() {
            Some(("torch" | "numpy" | "jax" | "cupy" | "mlx" | "tensorflow", name)) => {
                let is_old_class = node.class.as_deref() == Some(&format!("torch.{name}"))
                    && name.ends_with("Tensor");
                is_old_class || TENSOR_MAKERS.iter().any(|maker| name.starts_with(maker))
            }
            Some((package, _)) => package == "array",
            None => false,
        };
        let members = || node.items.iter().chain(node.pairs.iter().map(|(_, value)| value));
        let class_of = |value: &Value| self.pickle.node(value).and_then(Node::class_parts);
        let is_dtype = |value: &Value| match value {
            Value::Global(name) => name.starts_with("torch.") && name.parse::<DType>().is_ok(),
            _ => class_of(value) == Some(("numpy", "dtype")),
        };
        let is_bytes = |value: &Value| {
            matches!(value, Value::Bytes(_))
                || matches!(class_of(value), Some((_, "encode" | "bytearray")))
        };
        let is_shape = |value: &Value| counts(self.pickle, value).is_some();
        is_made_like_one
            || (members().any(is_dtype) && members().any(is_bytes) && members().any(is_shape))
    }

    fn children(&mut self, node: &Node, name: &str) -> Result<(), Fault> {
        let inner = |key: &str| joined(name, key);
        // Python 2 gives an ordered dictionary its pairs as one argument.
        let is_ordered = node.class.as_deref() == Some("collections.OrderedDict");
        let listed = if is_ordered { node.items.first() } else { None };
        let listed = listed.and_then(|list| self.pickle.node(list)).map(|list| {
            let pairs =
                list.items.iter().filter_map(|pair| self.pickle.node(pair)?.items.first_chunk());
            pairs.map(|[key, value]| (key.clone(), value.clone())).collect::<Vec<_>>()
        });
        if listed.is_none() {
            for (place, item) in node.items.iter().enumerate() {
                self.value(item, &inner(&place.to_string()))?;
            }
        }
        for (place, (key, value)) in node.pairs.iter().chain(listed.iter().flatten()).enumerate() {
            // An optimiser's live state has the parameters themselves as its keys.
            if matches!(key, Value::Node(_)) {
                self.value(key, &inner(&format!("{place}.key")))?;
            }
            match text_of(key).unwrap_or_else(|| place.to_string()) {
                key if TRANSPARENT_KEYS.contains(&key.as_str()) => self.value(value, name)?,
                key => self.value(value, &inner(&key))?,
            }
        }
        node.state.iter().try_for_each(|state| self.value(state, name))
    }
}

/// A loss that went NaN stands at the end of a long list, and must not be the part that is cut.
fn room_for(value: &Value) -> usize {
    match value {
        Value::Float(number) if !number.is_finite() => 2 * MOST_METADATA,
        // NumPy's scalars.
        Value::Text(text) if matches!(&**text, "NaN" | "+Inf" | "-Inf") => 2 * MOST_METADATA,
        _ => MOST_METADATA,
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
