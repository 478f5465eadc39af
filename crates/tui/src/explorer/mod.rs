//! The full-screen explorer.
//!
//! A key becomes an action, and [`app`] hands it to the component that owns it. The component
//! reads a [`context`] and returns [`effect`]s. Components list the queries that they want,
//! workers answer them, and the screen is drawn from the components and the answers alone.

// What joins the components.
mod action;
mod app;
mod context;
mod effect;
mod frame;
mod runtime;
mod scene;

// The components.
mod catalogue;
mod document;
mod footer;
mod labels;
mod navigation;
mod overlay;
mod panel;
mod picture;
mod reference;
mod search;
mod session;
mod share;
mod training;

// What they are built from.
mod bits;
mod choice;
mod graphics;
mod input;
mod keymap;
mod layout;
mod plane;
mod query;
mod settings;
mod terminal;
mod widgets;

#[cfg(test)]
mod tests;

pub use document::contents::{Contents, Reference};
pub use runtime::{Ending, Reload, Source, run};
pub use scene::Start;
