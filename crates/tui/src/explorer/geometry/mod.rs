//! Where things are on screen. Drawing and the mouse both go by this.

use std::ops::Range;

use ratatui::layout::{Position, Rect, Size};

use super::plane::{COLUMNS, Pair, ROWS};

/// Rows of the side panel above its hit list: two borders and the statistics.
const ABOVE_HIT_LIST: u16 = 10;

/// The parts of the screen. Those with no room are empty.
#[derive(Debug, Clone, Copy)]
pub struct Regions {
    pub banner: Rect,
    pub header: Rect,
    pub dimensions: Rect,
    /// The cells and their rulers.
    pub body: Rect,
    pub legend: Rect,
    pub panel: Rect,
    pub hit_list: Rect,
    pub status: Rect,
    pub hints: Rect,
}

impl Regions {
    pub fn new(size: Size, panel_width: u16, has_banner: bool) -> Self {
        let mut rest = Rect::new(0, 0, size.width, size.height);
        // A line appears once the screen has `from` rows.
        let line = |from: u16| u16::from(size.height >= from);
        let hints = take_bottom(&mut rest, line(8));
        let status = take_bottom(&mut rest, line(1));
        let banner = take_top(&mut rest, if has_banner { line(5) } else { 0 });
        let header = take_top(&mut rest, line(6));
        let dimensions = take_top(&mut rest, line(3));
        let panel_width =
            if rest.height > ABOVE_HIT_LIST + 1 { panel_width.min(rest.width) } else { 0 };
        rest.width -= panel_width;
        let panel = Rect { x: rest.right(), width: panel_width, ..rest };
        let legend = take_bottom(&mut rest, line(10));
        let hit_list = Rect {
            x: panel.x + 1,
            y: panel.y + ABOVE_HIT_LIST,
            width: panel.width.saturating_sub(2),
            height: if panel.is_empty() { 0 } else { panel.height - ABOVE_HIT_LIST - 1 },
        };
        Self { banner, header, dimensions, body: rest, legend, panel, hit_list, status, hints }
    }
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height, ..*rest };
    (rest.y, rest.height) = (rest.y + height, rest.height - height);
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}

/// How the cells of a plane are laid out in the body.
///
/// A *spot* is a row and column of this layout. It is the plane's own row and column, unless the
/// plane is one long row, which wraps like text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lattice {
    /// Where the cells go. The rulers are above it and to its left.
    pub area: Rect,
    /// A cell's height in half rows, and its width in columns.
    pub cell: Pair<usize>,
    pub wrap: Option<usize>,
    plane: Pair<usize>,
}

impl Lattice {
    /// One number in each cell.
    pub fn of_numbers(body: Rect, plane: Pair<usize>, cell_width: usize) -> Self {
        let lattice = |wraps| Self::bare(body, plane, wraps, [2, cell_width]);
        if plane[ROWS] > 1 || plane[COLUMNS] <= lattice(false).capacity()[COLUMNS] {
            return lattice(false);
        }
        Self { wrap: Some(round_down(lattice(true).capacity()[COLUMNS])), ..lattice(true) }
    }

    /// One colour in each cell, as large as the whole plane allows.
    pub fn of_pixels(body: Rect, plane: Pair<usize>) -> Self {
        let wraps = plane[ROWS] == 1 && plane[COLUMNS] > usize::from(body.width) / 2;
        let mut lattice = Self::bare(body, plane, wraps, [1, 1]);
        let room = lattice.capacity();
        if wraps {
            let fits = |side: &usize| {
                plane[COLUMNS].div_ceil(round_down(room[COLUMNS] / side)) * side <= room[ROWS]
            };
            let side = (2..=8).rev().find(fits).unwrap_or(1);
            return Self {
                cell: [side; 2],
                wrap: Some(round_down(room[COLUMNS] / side)),
                ..lattice
            };
        }
        let [tall, wide] = [ROWS, COLUMNS].map(|side| (room[side] / plane[side].max(1)).max(1));
        // Cells stretch to fill the view, but only so far.
        lattice.cell = [tall.min(4 * wide), wide.min(4 * tall)];
        lattice
    }

    fn bare(body: Rect, plane: Pair<usize>, wraps: bool, cell: Pair<usize>) -> Self {
        let last_label = plane[if wraps { COLUMNS } else { ROWS }].saturating_sub(1);
        let gutter = last_label.to_string().len().max(2) as u16 + 2;
        let gutter =
            if usize::from(body.width) < usize::from(gutter) + cell[COLUMNS] { 0 } else { gutter };
        let ruler = u16::from(body.height > 1);
        let area =
            Rect::new(body.x + gutter, body.y + ruler, body.width - gutter, body.height - ruler);
        Self { area, cell, wrap: None, plane }
    }

    /// How many spots fit on screen: at least one.
    pub fn capacity(&self) -> Pair<usize> {
        let room = [2 * usize::from(self.area.height), usize::from(self.area.width)];
        [ROWS, COLUMNS].map(|side| (room[side] / self.cell[side]).max(1))
    }

    /// How many spots there are.
    pub fn extent(&self) -> Pair<usize> {
        self.wrap.map_or(self.plane, |wrap| [self.plane[COLUMNS].div_ceil(wrap), wrap])
    }

    /// The spots on screen when `origin` is at the top left.
    pub fn shown(&self, origin: Pair<usize>) -> Pair<Range<usize>> {
        [ROWS, COLUMNS]
            .map(|side| origin[side]..self.extent()[side].min(origin[side] + self.capacity()[side]))
    }

    /// The cells of the plane that are on screen.
    pub fn shown_cells(&self, origin: Pair<usize>) -> Pair<Range<usize>> {
        let [rows, columns] = self.shown(origin);
        match self.wrap {
            Some(wrap) => [0..1, rows.start * wrap..self.plane[COLUMNS].min(rows.end * wrap)],
            None => [rows, columns],
        }
    }

    pub fn spot_of(&self, cell: Pair<usize>) -> Pair<usize> {
        self.wrap.map_or(cell, |wrap| [cell[COLUMNS] / wrap, cell[COLUMNS] % wrap])
    }

    /// `None` past the end of the plane.
    pub fn cell_at(&self, spot: Pair<usize>) -> Option<Pair<usize>> {
        let cell = self.wrap.map_or(spot, |wrap| [0, spot[ROWS] * wrap + spot[COLUMNS]]);
        let within = spot[COLUMNS] < self.extent()[COLUMNS];
        (within && cell[ROWS] < self.plane[ROWS] && cell[COLUMNS] < self.plane[COLUMNS])
            .then_some(cell)
    }

    pub fn cell_under(&self, origin: Pair<usize>, position: Position) -> Option<Pair<usize>> {
        let inside = self.area.contains(position).then_some(position)?;
        let offset = [2 * usize::from(inside.y - self.area.y), usize::from(inside.x - self.area.x)];
        let spot = [ROWS, COLUMNS].map(|side| origin[side] + offset[side] / self.cell[side]);
        let [rows, columns] = self.shown(origin);
        self.cell_at(spot)
            .filter(|_| rows.contains(&spot[ROWS]) && columns.contains(&spot[COLUMNS]))
    }
}

/// A row length that makes indices easy to add up.
fn round_down(len: usize) -> usize {
    match len {
        ..=5 => len.max(1),
        6..=7 => 5,
        8..=9 => 8,
        10..=15 => 10,
        16..=19 => 16,
        _ => len / 10 * 10,
    }
}
