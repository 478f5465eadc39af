//! The calls in a pickle that would have built a tensor.

use super::arrays::rebuild_array;
use super::dense::{PAIRS_OF_FLOAT4, dense, whole_storage};
use super::pickle::{Node, Pickle, Value};
use super::storages::Storages;
use super::{quantised, sparse};
use crate::read::bytes::Bytes;
use crate::read::fault::Fault;
use crate::read::packed::Packed;
use crate::read::{Entry, Unreadable};

/// `None` if the node is no tensor.
pub(super) fn rebuild(
    pickle: &Pickle,
    node: &Node,
    storages: &Storages,
    name: &str,
) -> Option<Entry> {
    let mut class = node.class.as_deref()?;
    let mut arguments = &node.items[..];
    // A subclass of Tensor wraps the ordinary call.
    if let ([Value::Global(inner), _, wrapped, ..], true) =
        (arguments, class.starts_with("torch._tensor._rebuild_from_type"))
    {
        class = inner;
        arguments = &pickle.node(wrapped)?.items;
    }
    let named = |tensor| Entry::new(name, tensor);
    let entry = match (class.split('.').next()?, class.rsplit('.').next()?) {
        ("torch", "_rebuild_tensor_v3") if matches!(arguments.get(6), Some(Value::Global(dtype)) if &**dtype == PAIRS_OF_FLOAT4) => {
            pairs_of_float4(pickle, arguments, storages, name)
        }
        ("torch", "_rebuild_tensor" | "_rebuild_tensor_v2" | "_rebuild_tensor_v3") => {
            dense(pickle, arguments, storages).map(named)
        }
        ("torch", "_rebuild_meta_tensor_no_storage") => {
            let why = "it is on the meta device, and has no values";
            return Some(Entry::unreadable(name, Unreadable::NotNumbers(why.into())));
        }
        ("torch", "_rebuild_sparse_tensor" | "_rebuild_sparse_csr_tensor") => {
            sparse::rebuild(pickle, arguments, storages).map(named)
        }
        ("torch", "_rebuild_qtensor") => quantised::rebuild(pickle, arguments, storages, name),
        ("persistent", _) | ("torch", "_load_from_bytes") => {
            whole_storage(pickle, node, storages).map(named)
        }
        _ => rebuild_array(pickle, node)?.map(named),
    };
    Some(entry.unwrap_or_else(|why| Entry::unreadable(name, why.into())))
}

/// The last axis doubles, as it does in safetensors.
fn pairs_of_float4(
    pickle: &Pickle,
    arguments: &[Value],
    storages: &Storages,
    name: &str,
) -> Result<Entry, Fault> {
    let pairs = dense(pickle, arguments, storages)?;
    let mut shape = pairs.shape().to_vec();
    let last = shape.pop().unwrap_or(1);
    shape.push(last.saturating_mul(2));
    Packed::FLOAT4.entry(name, Bytes::of_tensor(&pairs)?, &shape)
}
