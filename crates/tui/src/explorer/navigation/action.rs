use crate::explorer::plane::Pair;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NavigationAction {
    NextHit,
    PreviousHit,
    NextSliceWithHits,
    PreviousSliceWithHits,
    Origin,
    Back,
    NextSlice,
    PreviousSlice,
    Play,
    NextAxis,
    PreviousAxis,
    Transpose,
    FlipRows,
    FlipColumns,
    NameAxes,
    Select,
}

/// A move through whatever has the keys: the cells, a list or a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    Left,
    Down,
    Up,
    Right,
    PageDown,
    PageUp,
    HalfDown,
    HalfUp,
    PageLeft,
    PageRight,
    Top,
    Bottom,
    RowStart,
    RowEnd,
}

impl Movement {
    /// How far it goes, in rows and columns, given the size of a page.
    pub fn distance(self, page: Pair<usize>) -> Pair<isize> {
        let [rows, columns] = page.map(|len| len as isize);
        match self {
            Self::Left => [0, -1],
            Self::Right => [0, 1],
            Self::Up => [-1, 0],
            Self::Down => [1, 0],
            Self::PageUp => [-rows, 0],
            Self::PageDown => [rows, 0],
            Self::HalfUp => [-(rows + 1) / 2, 0],
            Self::HalfDown => [(rows + 1) / 2, 0],
            Self::PageLeft => [0, -columns],
            Self::PageRight => [0, columns],
            Self::Top => [-isize::MAX, 0],
            Self::Bottom => [isize::MAX, 0],
            Self::RowStart => [0, -isize::MAX],
            Self::RowEnd => [0, isize::MAX],
        }
    }
}
