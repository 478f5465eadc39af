//! Work that can be sent to where a tensor's bytes are, so that only its result travels.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::storage::Packed;
use crate::wire::arguments::{
    Count, CountDiagonals, Find, FindStrays, Frame, Largest, ReadRuns, Reduce, Span, Summarise,
};
use crate::wire::{TaskRequest, garbled};
use crate::{Check, Layout, Result, Storage, Tensor};

/// Ends the name of a task whose check computes. A program that could not parse such a check
/// does not know that name either, and so declines the task.
const COMPUTING: &str = "_computing";

pub(crate) trait Task: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;

    /// Its fields may come from another process, so it must check them.
    fn run(&self, tensor: &Tensor<'_>) -> Result<Self::Reply>;

    /// Whether the counts and places in a reply from another process fit `tensor`.
    fn allows(&self, tensor: &Tensor<'_>, reply: &Self::Reply) -> bool;

    /// The check among its arguments.
    fn check(&self) -> Option<&Check> {
        None
    }
}

impl TaskRequest {
    /// Runs the task here. `None` if it is unknown.
    pub fn serve(&self, storage: Arc<dyn Storage + '_>) -> Result<Option<Vec<u8>>> {
        let tensor = Tensor::new(storage, self.dtype, self.byte_order, self.layout.clone())?;
        let name = self.name.strip_suffix(COMPUTING).unwrap_or(&self.name);
        macro_rules! one_of {
            ($($task:ty),+) => {
                $(if name == <$task>::NAME {
                    let task = <$task>::deserialize(&self.arguments).map_err(garbled)?;
                    return postcard::to_allocvec(&task.run(&tensor)?).map(Some).map_err(garbled);
                })+
            };
        }
        one_of!(
            ReadRuns,
            Find,
            FindStrays,
            Span<Count>,
            Span<CountDiagonals>,
            Span<Summarise>,
            Span<Frame>,
            Span<Largest>,
            Span<Reduce>
        );
        Ok(None)
    }
}

/// A tensor as a gapless storage that keeps its order, and its layout there. Any range of that
/// storage is safe to read, because it consists of the tensor's own elements.
pub fn expose<'a>(tensor: &Tensor<'a>) -> Result<(Arc<dyn Storage + 'a>, Layout)> {
    let ordered = tensor.in_storage_order();
    let layout = ordered.walk.packed_layout(tensor.dtype().size())?;
    Ok((Arc::new(Packed(ordered.tensor)), layout))
}

impl Tensor<'_> {
    /// Whether its bytes are in another process.
    #[doc(hidden)]
    pub fn is_remote(&self) -> bool {
        self.helpers().delegate.is_some()
    }

    pub(crate) fn perform<T: Task>(&self, task: &T) -> Result<T::Reply> {
        let hints = self.helpers();
        if let Some(delegate) = hints.delegate {
            let suffix = if task.check().is_none_or(Check::is_simple) { "" } else { COMPUTING };
            let request = TaskRequest {
                name: [T::NAME, suffix].concat(),
                dtype: self.dtype(),
                byte_order: self.byte_order(),
                layout: self.layout().shifted(hints.start)?,
                arguments: serde_json::to_value(task).map_err(garbled)?,
            };
            if let Some(reply) = delegate.perform(request)? {
                let reply = postcard::from_bytes(&reply).map_err(garbled)?;
                return task
                    .allows(self, &reply)
                    .then_some(reply)
                    .ok_or_else(|| garbled("the reply does not fit the tensor"));
            }
        }
        task.run(self)
    }
}
