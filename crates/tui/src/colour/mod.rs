//! From a value to the colour of its cell.

mod depth;
mod scale;
mod theme;

pub use depth::Depth;
pub use scale::{Class, Scale, Spread};
pub use theme::Theme;
