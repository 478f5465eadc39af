use std::ops::Range;

use ratatui::layout::{Position, Rect};

use super::track::{Pitch, Track};
use crate::explorer::plane::{COLUMNS, Pair, ROWS};
use crate::export::LONGEST_PICTURE;

/// The width of a pixel at which the next step in is numbers.
const LARGEST_PIXEL: usize = 4;
const PLOT_GUTTER: u16 = 10;
/// While both sides show single cells, a cell is at most this many times as long as it is wide.
const LONGEST_CELL: usize = 4;
/// Spots are of one size if that leaves a picture this share of its height and its width.
const LEAST_FILL_IN_PERCENT: usize = 85;

/// How a picture takes its room.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fit {
    /// As an image must.
    Proportions,
    /// As suits a timeline.
    BothSides,
    ByShape,
}

/// A plane, and how the user wants it laid out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sheet {
    pub size: Pair<usize>,
    /// Whether index 0 is at the bottom, or at the right.
    pub flipped: Pair<bool>,
    pub fit: Fit,
    /// A character's height and width in pixels, if the picture is to be in real ones.
    pub character: Option<Pair<usize>>,
}

/// How the cells of a plane are laid out in the body.
///
/// A *spot* is a row and column of this layout, and shows one block of cells. Spots follow the
/// plane's rows and columns, unless the plane is one long row, which wraps like text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lattice {
    /// Where the spots go. The rulers are above it and to its left.
    pub area: Rect,
    pub pitch: Pair<Pitch>,
    pub block: Pair<usize>,
    /// Spots in each row.
    pub wrap: Option<usize>,
    sheet: Sheet,
}

impl Lattice {
    pub fn of_numbers(body: Rect, sheet: Sheet, width: usize) -> Self {
        let plane = sheet.size;
        let lattice = |wraps| Self {
            pitch: [2, width].map(Pitch::whole),
            ..Self::bare(beside_rulers(body, plane, wraps, width), sheet)
        };
        if plane[ROWS] > 1 || plane[COLUMNS] <= lattice(false).capacity()[COLUMNS] {
            return lattice(false);
        }
        Self { wrap: Some(round_down(lattice(true).capacity()[COLUMNS])), ..lattice(true) }
    }

    /// The whole plane, as large as it fits.
    pub fn of_pixels(body: Rect, sheet: Sheet) -> Self {
        let plane = sheet.size;
        let wraps = plane[ROWS] == 1
            && plane[COLUMNS] > usize::from(body.width) / 2
            && sheet.fit != Fit::BothSides;
        let area = beside_rulers(body, plane, wraps, 1);
        if !wraps {
            return Self::filling(area, sheet);
        }
        let room = Self::bare(area, sheet).capacity();
        let wrap = |side: usize| round_down(room[COLUMNS] / side);
        let side = (2..=8)
            .rev()
            .find(|&side| plane[COLUMNS].div_ceil(wrap(side)) * side <= room[ROWS])
            .unwrap_or(1);
        let block = plane[COLUMNS].div_ceil(wrap(side) * (room[ROWS] / side));
        Self {
            pitch: [Pitch::whole(side); 2],
            block: [1, block],
            wrap: Some(wrap(side)),
            ..Self::bare(area, sheet)
        }
    }

    /// The whole plane in `area`, with no rulers.
    pub fn filling(area: Rect, sheet: Sheet) -> Self {
        let plane = sheet.size.map(|len| len.max(1));
        let room = Self::bare(area, sheet).capacity();
        let dots = match sheet.character {
            Some(character) => size_in_whole_characters(room, character, plane, sheet.fit),
            None => picture_size(room, plane, sheet.fit),
        };
        let block = [ROWS, COLUMNS].map(|side| plane[side].div_ceil(dots[side]));
        let spots = [ROWS, COLUMNS].map(|side| plane[side].div_ceil(block[side]));
        let even = [ROWS, COLUMNS].map(|side| dots[side] / spots[side] * spots[side]);
        let fills = |side: usize| 100 * even[side] >= LEAST_FILL_IN_PERCENT * dots[side];
        let dots =
            if sheet.character.is_none() && fills(ROWS) && fills(COLUMNS) { even } else { dots };
        let pitch = [ROWS, COLUMNS].map(|side| Pitch::new(dots[side], spots[side]));
        Self { pitch, block, ..Self::bare(area, sheet) }
    }

    /// One row of spots, each as tall as the body.
    pub fn of_plot(body: Rect, sheet: Sheet) -> Self {
        let plane = sheet.size;
        let sheet = Sheet { flipped: [false, sheet.flipped[COLUMNS]], ..sheet };
        let gutter = PLOT_GUTTER.min(body.width / 3);
        let ruler = u16::from(body.height > 1);
        let area =
            Rect::new(body.x + gutter, body.y + ruler, body.width - gutter, body.height - ruler);
        let room = Self::bare(area, sheet).capacity();
        let block = [plane[ROWS], plane[COLUMNS].div_ceil(room[COLUMNS])].map(|len| len.max(1));
        let spots = plane[COLUMNS].div_ceil(block[COLUMNS]);
        let pitch = [Pitch::whole(room[ROWS]), Pitch::new(room[COLUMNS], spots)];
        Self { pitch, block, ..Self::bare(area, sheet) }
    }

    fn bare(area: Rect, sheet: Sheet) -> Self {
        Self { area, pitch: [Pitch::whole(1); 2], block: [1, 1], wrap: None, sheet }
    }

    /// Twice as close along `sides`, or `None` if that would show nothing more.
    pub fn closer(&self, sides: &[usize]) -> Option<Self> {
        let mut closer = *self;
        let [height, width] = self.pitch.map(Pitch::least);
        if sides.iter().any(|side| self.block[*side] > 1) {
            sides.iter().for_each(|side| closer.block[*side] = self.block[*side].div_ceil(2));
        } else if width < LARGEST_PIXEL {
            closer.pitch[COLUMNS] = Pitch::whole(2 * width);
            if sides.contains(&ROWS) {
                closer.pitch[ROWS] = Pitch::whole(height.max(2 * width));
            }
            closer.wrap = self.wrap.map(|_| round_down(closer.capacity()[COLUMNS]));
        }
        Some(closer).filter(|closer| closer != self)
    }

    /// How many spots fit on screen: at least one.
    pub fn capacity(&self) -> Pair<usize> {
        let room = [2 * usize::from(self.area.height), usize::from(self.area.width)];
        [ROWS, COLUMNS].map(|side| self.pitch[side].spots_in(room[side]).max(1))
    }

    fn blocks(&self) -> Pair<usize> {
        [ROWS, COLUMNS].map(|side| self.sheet.size[side].div_ceil(self.block[side]))
    }

    /// A row that wraps is never flipped.
    pub fn is_flipped(&self, side: usize) -> bool {
        self.sheet.flipped[side] && self.wrap.is_none()
    }

    /// A move down and to the right on screen, as a move through the spots.
    pub fn oriented(&self, by: Pair<isize>) -> Pair<isize> {
        [ROWS, COLUMNS].map(|side| if self.is_flipped(side) { -by[side] } else { by[side] })
    }

    pub fn tracks(&self, top_left: Pair<usize>) -> Pair<Track> {
        let shown = self.shown(top_left);
        [ROWS, COLUMNS].map(|side| Track {
            spots: shown[side].clone(),
            pitch: self.pitch[side],
            is_flipped: self.is_flipped(side),
        })
    }

    /// The part of the area that has spots.
    pub fn used_area(&self, top_left: Pair<usize>) -> Rect {
        let [height, width] = self.tracks(top_left).map(|track| track.dots() as u16);
        Rect { height: height.div_ceil(2), width, ..self.area }.intersection(self.area)
    }

    /// How many spots there are.
    pub fn extent(&self) -> Pair<usize> {
        self.wrap.map_or(self.blocks(), |wrap| [self.blocks()[COLUMNS].div_ceil(wrap), wrap])
    }

    pub fn overflows(&self, side: usize) -> bool {
        self.extent()[side] > self.capacity()[side]
    }

    /// The spots on screen when `top_left` is at the top left.
    pub fn shown(&self, top_left: Pair<usize>) -> Pair<Range<usize>> {
        [ROWS, COLUMNS].map(|side| {
            top_left[side]..self.extent()[side].min(top_left[side] + self.capacity()[side])
        })
    }

    /// The cells of the plane that are on screen.
    pub fn shown_cells(&self, top_left: Pair<usize>) -> Pair<Range<usize>> {
        let [rows, columns] = self.shown(top_left);
        let blocks = self
            .wrap
            .map_or([rows.clone(), columns], |wrap| [0..1, rows.start * wrap..rows.end * wrap]);
        [ROWS, COLUMNS].map(|side| {
            blocks[side].start * self.block[side]
                ..self.sheet.size[side].min(blocks[side].end * self.block[side])
        })
    }

    pub fn spot_of(&self, cell: Pair<usize>) -> Pair<usize> {
        let [row, column] = [ROWS, COLUMNS].map(|side| cell[side] / self.block[side]);
        self.wrap.map_or([row, column], |wrap| [column / wrap, column % wrap])
    }

    /// The first cell of a spot's block. `None` past the end of the plane.
    pub fn cell_at(&self, spot: Pair<usize>) -> Option<Pair<usize>> {
        let block = self.wrap.map_or(spot, |wrap| [0, spot[ROWS] * wrap + spot[COLUMNS]]);
        let cell = [ROWS, COLUMNS].map(|side| block[side] * self.block[side]);
        let within = spot[COLUMNS] < self.extent()[COLUMNS];
        (within && cell[ROWS] < self.sheet.size[ROWS] && cell[COLUMNS] < self.sheet.size[COLUMNS])
            .then_some(cell)
    }

    pub fn cell_under(
        &self,
        top_left: Pair<usize>,
        position: Position,
        half: usize,
    ) -> Option<Pair<usize>> {
        let inside = self.area.contains(position).then_some(position)?;
        let [rows, columns] = self.tracks(top_left);
        let row = rows.spot_at(2 * usize::from(inside.y - self.area.y) + half)?;
        self.cell_at([row, columns.spot_at(usize::from(inside.x - self.area.x))?])
    }
}

/// Real pixels fill whole characters, which are only about twice as high as they are wide.
fn size_in_whole_characters(
    room: Pair<usize>,
    character: Pair<usize>,
    plane: Pair<usize>,
    fit: Fit,
) -> Pair<usize> {
    let most_rows = (room[ROWS] / 2).max(1);
    let size_within = |rows: usize| {
        picture_size([rows * character[ROWS], room[COLUMNS] * character[COLUMNS]], plane, fit)
    };
    let rows = (size_within(most_rows)[ROWS] / character[ROWS]).max(1);
    let columns = (size_within(rows)[COLUMNS] + character[COLUMNS] / 2) / character[COLUMNS];
    [room[ROWS].min(2 * rows), columns.max(1)]
}

/// The dots that a plane takes of `room`.
fn picture_size(room: Pair<usize>, plane: Pair<usize>, fit: Fit) -> Pair<usize> {
    let scales = [ROWS, COLUMNS].map(|side| room[side] as f64 / plane[side] as f64);
    let least = scales[ROWS].min(scales[COLUMNS]);
    let is_picture = |side: usize| plane[side] <= plane[1 - side].saturating_mul(LONGEST_PICTURE);
    let most = if fit == Fit::BothSides {
        return room;
    } else if fit == Fit::Proportions || (is_picture(ROWS) && is_picture(COLUMNS)) {
        least
    } else if least >= 1.0 {
        least * LONGEST_CELL as f64
    } else {
        return room;
    };
    [ROWS, COLUMNS].map(|side| ((plane[side] as f64 * most).round() as usize).clamp(1, room[side]))
}

fn beside_rulers(body: Rect, plane: Pair<usize>, wraps: bool, spot_width: usize) -> Rect {
    let last_label = plane[if wraps { COLUMNS } else { ROWS }].saturating_sub(1);
    let gutter = last_label.to_string().len().max(2) as u16 + 2;
    let gutter =
        if usize::from(body.width) < usize::from(gutter) + spot_width { 0 } else { gutter };
    let ruler = u16::from(body.height > 1);
    Rect::new(body.x + gutter, body.y + ruler, body.width - gutter, body.height - ruler)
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
