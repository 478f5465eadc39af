//! Everything that reads a tensor. The thread that draws never does.

mod answers;
mod cells;
mod census;
mod compare;
mod hits;
mod insights;
mod measure;
mod picture;
mod seek;
mod survey;
mod workers;

use std::any::Any;
use std::ops::{ControlFlow, Deref};
use std::sync::Arc;

use tensor_tui_core::{Error, Result, Tensor};

pub use answers::{Answers, Job, Reply, Reporter, Wanted};
pub use cells::{Tile, Tiles};
pub use census::{Census, Standing};
pub use compare::{Explain, Judged, OpenReference, Ranking, Rearrangement, Verdicts};
pub use hits::{Describe, HitNumber, HitPage, Search};
pub use insights::{Channels, Extremes, Reach, Unusual};
pub use measure::{Sample, Statistics, Unmasked};
pub use picture::{HitProfile, Painted, Picture, Window, volume};
pub use seek::Seek;
pub use survey::Survey;
pub use workers::Workers;

/// A question whose answer depends only on its fields, so that equal queries share one answer.
pub trait Query: Any + PartialEq + Send + Sync {
    type Answer: Any + Send;

    fn lane(&self) -> Lane;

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
    fn for_scan_of(elements: usize) -> Self {
        if elements <= 1 << 18 { Self::Lookup } else { Self::Scan }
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
        self.so_far().filter(|_| matches!(self, Self::Done(_)))
    }
}

/// A value that equals only its own clones.
#[derive(Debug)]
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

fn proceed(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
