//! Where a stop is in the program, and which pass through it this is.

use std::fs::File;
use std::sync::Arc;

use crate::Inspector;

/// An explorer that is linked into the program. It does its duty through this connection.
#[cfg(unix)]
pub type Explorer = fn(std::os::unix::net::UnixStream, Duty) -> Result<(), String>;
/// None can be linked in.
#[cfg(not(unix))]
pub type Explorer = std::convert::Infallible;

/// What a program starts a viewer for.
#[derive(Clone, Copy)]
pub enum Duty {
    /// To show one stop.
    Show,
    /// To compare every stop with a reference.
    Judge,
}

/// A macro's place in the source.
#[allow(missing_docs)]
pub struct Site {
    pub file: &'static str,
    pub line: u32,
    pub explorer: Option<Explorer>,
}

/// One pass through a site.
pub struct Visit {
    pub(crate) site: Site,
    pub(crate) tag: String,
    pub(crate) number: u64,
    /// Where the site is in another process.
    pub(crate) caller: Option<Arc<dyn Caller>>,
}

/// A thread of a C program, which waits while its helper makes the visit for it.
pub(crate) trait Caller: Send + Sync {
    fn thread_name(&self) -> String;

    /// Sends what the program writes to its terminal into this file, or with `None` ends that.
    fn hold_output(&self, file: Option<&File>);
}

/// A tensor that a macro was given, under the text of its expression.
pub type Named<'a> = (&'a str, Inspector<'a>);
