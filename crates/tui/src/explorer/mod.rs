//! The full-screen explorer.
//!
//! Input becomes actions, which update the state. The state lists the queries it wants, workers
//! answer them, and the screen is drawn from the state alone.

mod action;
mod contents;
mod draw;
mod errands;
mod geometry;
mod input;
mod keymap;

mod outline;
mod plane;
mod query;
mod reload;
mod runtime;
mod settings;
mod shown;
mod state;
mod terminal;
#[cfg(test)]
mod tests;

use crate::lens::Lens;
pub use contents::{Contents, Item, Reference};
pub use reload::Reload;
pub use runtime::{Ending, Source, run};
pub use state::Start;
