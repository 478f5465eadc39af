//! How tensors are read without the thread that draws ever waiting for one.
//!
//! Each component defines its own queries, and lists those that it wants now.

mod answers;

use std::any::Any;
use std::ops::{ControlFlow, Deref};
use std::sync::Arc;

use tensor_tui_core::{Error, Result, Tensor};

pub use answers::{Answers, Job, Reply, Reporter, Wanted};

/// A scan of this many elements takes well under the few milliseconds that a frame waits.
const LARGEST_QUICK_SCAN: usize = 1 << 18;

/// A question whose answer depends only on its fields, so that equal queries share one answer.
pub trait Query: Any + PartialEq + Send + Sync {
    type Answer: Any + Send;

    fn lane(&self) -> Lane;

    /// Whether its answer is small enough to keep for a while, once it is no longer wanted.
    fn is_worth_keeping(&self) -> bool {
        true
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Self::Answer>;
}

/// Which worker runs a query. Nothing waits behind slower work.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lane {
    Cells,
    Lookup,
    /// A thread of its own, at low priority.
    Scan,
}

impl Lane {
    /// Small scans end in time to be part of the frame that asked for them.
    pub fn for_scan_of(elements: usize) -> Self {
        if elements <= LARGEST_QUICK_SCAN { Self::Lookup } else { Self::Scan }
    }
}

#[derive(Debug)]
pub enum Status<'a, T> {
    Pending,
    Partial(&'a T),
    Done(&'a T),
    Failed(&'a Error),
}

impl<'a, T> Status<'a, T> {
    pub fn so_far(&self) -> Option<&'a T> {
        match *self {
            Self::Partial(answer) | Self::Done(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn map<U>(self, part: impl FnOnce(&'a T) -> &'a U) -> Status<'a, U> {
        match self {
            Self::Pending => Status::Pending,
            Self::Partial(answer) => Status::Partial(part(answer)),
            Self::Done(answer) => Status::Done(part(answer)),
            Self::Failed(error) => Status::Failed(error),
        }
    }

    pub fn done(&self) -> Option<&'a T> {
        match *self {
            Self::Done(answer) => Some(answer),
            _ => None,
        }
    }
}

/// A value that equals only its own clones.
#[derive(Debug, Default)]
pub struct Shared<T>(Arc<T>);

/// One version of one tensor. A reload makes a new one, so no old answer can be shown for it.
pub type Subject = Shared<Tensor<'static>>;

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// For the scans that ask after each step whether to go on.
pub fn proceed(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
