//! What a file says of a tensor's axes, beyond their lengths.

use std::sync::Arc;

/// One axis of a stored tensor.
#[derive(Debug, Clone, Default)]
pub struct Axis {
    /// It comes from the file, so it may hold control characters.
    pub name: Option<String>,
    /// One for each index.
    pub labels: Option<AxisLabels>,
}

/// What the indices of an axis stand for.
#[derive(Debug, Clone)]
pub enum AxisLabels {
    /// The numbers of steps, in rising order.
    Steps(Arc<[u64]>),
    /// Such as the names of layers.
    Names(Arc<[String]>),
}

impl Axis {
    /// If its indices have names.
    pub fn names(&self) -> Option<&[String]> {
        if let Some(AxisLabels::Names(names)) = &self.labels { Some(names) } else { None }
    }

    pub(super) fn of_steps(numbers: Arc<[u64]>) -> Self {
        Self { name: Some("step".into()), labels: Some(AxisLabels::Steps(numbers)) }
    }
}
