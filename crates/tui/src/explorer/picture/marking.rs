//! How hits are marked, so that a few cannot be missed and many do not hide the values.

use crate::colour::Class;
use crate::explorer::plane::{COLUMNS, Pair, ROWS};

/// Hits are dense from one spot in this many on. A wrong causal mask fills half of its plane, and
/// a wrong edge tile, which should keep its colour, a quarter at most.
const DENSE_FROM_ONE_IN: usize = 3;
/// Fewer hits can be read one by one, however small the plane.
const FEWEST_DENSE: usize = 16;

/// What the user wants.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marks {
    Auto,
    Off,
    Full,
}

pub const MARKS: [(Marks, &str); 3] =
    [(Marks::Auto, "auto"), (Marks::Off, "off"), (Marks::Full, "full")];

/// What that comes to on one screen. NaN and Inf keep their colours in any case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marking {
    None,
    /// Values keep their colours, and hits get dots.
    Dots(Class),
    /// Hits are drawn as this class.
    Colour(Class),
}

impl Marking {
    pub fn new(marks: Marks, class: Class, [hits, spots]: [usize; 2]) -> Self {
        let is_dense = hits >= FEWEST_DENSE && hits * DENSE_FROM_ONE_IN >= spots;
        match marks {
            Marks::Off => Self::None,
            Marks::Auto if is_dense => Self::Dots(class),
            Marks::Auto | Marks::Full => Self::Colour(class),
        }
    }

    pub fn colour(self) -> Option<Class> {
        if let Self::Colour(class) = self { Some(class) } else { None }
    }

    pub fn has_dots(self) -> bool {
        matches!(self, Self::Dots(_))
    }
}

/// One place for each patch that holds a hit: that of the hit nearest to its middle.
pub fn dots(
    size: Pair<usize>,
    patch: Pair<usize>,
    is_hit: impl Fn(Pair<usize>) -> bool,
) -> Vec<Pair<usize>> {
    let starts = |side: usize| (0..size[side]).step_by(patch[side]);
    let dot_in = |corner: Pair<usize>| {
        let span = |side: usize| corner[side]..size[side].min(corner[side] + patch[side]);
        let distance = |place: &Pair<usize>| {
            let off = |side: usize| place[side].abs_diff(corner[side] + patch[side] / 2);
            off(ROWS) + off(COLUMNS)
        };
        let places = span(ROWS).flat_map(|y| span(COLUMNS).map(move |x| [y, x]));
        places.filter(|place| is_hit(*place)).min_by_key(distance)
    };
    starts(ROWS).flat_map(|y| starts(COLUMNS).map(move |x| [y, x])).filter_map(dot_in).collect()
}
