//! One pass over a pair, shared by the queries that need it.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use tensor_tui_core::internal::compare::{Comparison, Pair};
use tensor_tui_core::{Result, Tensor};

#[derive(Debug)]
pub struct Measurement {
    pub pair: Pair<'static>,
    found: Mutex<Option<(Comparison, Tensor<'static>)>>,
}

impl Measurement {
    pub fn of(pair: Pair<'static>) -> Self {
        Self { pair, found: Mutex::default() }
    }

    /// As [`Pair::measure`]. The first caller does the work, and if it gives up, the next starts again.
    pub fn get(
        &self,
        progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> Result<(Comparison, Tensor<'static>)> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        match &*found {
            Some(found) => Ok(found.clone()),
            None => Ok(found.insert(self.pair.measure(progress)?).clone()),
        }
    }
}
