//! From a value to the colour of its cell.

mod depth;
mod map;
mod ramp;
mod scale;
mod spread;
mod theme;

pub use depth::Depth;
pub use map::Map;
pub use ramp::Ramp;
pub use scale::{Class, Level, Scale, Scaling, class_of, class_of_bin};
pub use spread::Spread;
pub use theme::Theme;
