//! Two pixels in each character, as the halves of `▀`.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use crate::colour::{Class, Depth, Theme};
use crate::explorer::context::Context;
use crate::explorer::layout::{Lattice, Track};
use crate::explorer::picture::cells::Cells;
use crate::explorer::picture::marking::dots;
use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS};
use crate::explorer::widgets::put;
use crate::text::clip_end;

/// The rows and columns that share one dot, where hits are dense.
const PATCH: Pair<usize> = [2, 4];

/// Real pixels bring their own dots.
pub fn draw(cx: &Context<'_>, cells: &Cells<'_>, has_real_pixels: bool, screen: &mut Buffer) {
    let mosaic_axis = cx.body.mosaic().map(|mosaic| mosaic.axis);
    for (plane, lattice) in cx.body.panes() {
        let is_own = plane == cx.view.plane();
        if let Some(axis) = mosaic_axis {
            draw_panel_title(cx, axis, &plane.index_at([0, 0]), lattice.area, screen);
        }
        let pane = Pane::new(cx, cells, lattice, &plane);
        pane.draw_pixels(cx.theme, screen);
        if cells.colouring.marking.has_dots() && !has_real_pixels {
            let has_dot = |spot| {
                lattice.cell_at(spot).is_some_and(|cell| cells.has_dot(&plane.index_at(cell)))
            };
            for place in dots(pane.size(), PATCH, |place| pane.spots_at(place).any(has_dot)) {
                pane.mark(place, "•", cx.theme, screen);
            }
        }
        if is_own && let Some(selection) = cx.view.selection() {
            pane.draw_selection(selection, cx.theme, screen);
        }
        if let Some(tile) = cx.picture.tile {
            pane.draw_tile_borders(tile, cx.theme, screen);
        }
        if is_own {
            pane.draw_cursor(cx.view.cell(), cx.theme, screen);
        }
    }
}

fn draw_panel_title(
    cx: &Context<'_>,
    axis: usize,
    index: &[usize],
    panel: Rect,
    screen: &mut Buffer,
) {
    let at = index[axis];
    let room = usize::from(panel.width);
    let step = cx.labels.steps(axis).and_then(|steps| steps.at(at));
    let number = step.unwrap_or(at as u64).to_string();
    if number.len() <= room {
        let title = match cx.labels.along(axis, index).filter(|_| step.is_none()) {
            Some(label) if at.to_string().len() + 2 < room => {
                clip_end(&format!("{at} {label}"), room)
            }
            _ => number,
        };
        let style = if at == cx.view.cursor()[axis] { cx.theme.accent() } else { cx.theme.faint() };
        put(screen, Rect { y: panel.y - 1, ..panel }, [0, 0], &title, style);
    }
}

/// One plane on screen. A *place* is a row and a column of its characters.
struct Pane {
    lattice: Lattice,
    tracks: Pair<Track>,
    /// Of each spot on screen.
    classes: Vec<Vec<Option<Class>>>,
}

impl Pane {
    fn new(cx: &Context<'_>, cells: &Cells<'_>, lattice: Lattice, plane: &Plane) -> Self {
        let tracks = lattice.tracks(cx.view.top_left());
        let class_at =
            |spot| lattice.cell_at(spot).map(|cell| cells.pixel_class(&plane.index_at(cell)));
        let row =
            |row| tracks[COLUMNS].spots.clone().map(|column| class_at([row, column])).collect();
        Self { classes: tracks[ROWS].spots.clone().map(row).collect(), lattice, tracks }
    }

    fn size(&self) -> Pair<usize> {
        [self.tracks[ROWS].dots().div_ceil(2), self.tracks[COLUMNS].dots()]
    }

    fn places(&self) -> impl Iterator<Item = Pair<usize>> {
        let [height, width] = self.size();
        (0..height).flat_map(move |y| (0..width).map(move |x| [y, x]))
    }

    fn spot_at(&self, [y, x]: Pair<usize>, half: usize) -> Option<Pair<usize>> {
        Some([self.tracks[ROWS].spot_at(2 * y + half)?, self.tracks[COLUMNS].spot_at(x)?])
    }

    fn spots_at(&self, place: Pair<usize>) -> impl Iterator<Item = Pair<usize>> {
        [0, 1].into_iter().filter_map(move |half| self.spot_at(place, half))
    }

    fn halves(&self, place: Pair<usize>) -> [Option<Class>; 2] {
        [0, 1].map(|half| {
            let spot = self.spot_at(place, half)?;
            let [row, column] =
                [ROWS, COLUMNS].map(|side| spot[side] - self.tracks[side].spots.start);
            self.classes[row][column]
        })
    }

    fn draw_pixels(&self, theme: &Theme, screen: &mut Buffer) {
        for place in self.places() {
            let (symbol, style) = character(theme, self.halves(place));
            put(screen, self.lattice.area, place, symbol, style);
        }
    }

    /// Marks go over quiet pixels only, so that they can hide nothing.
    fn mark(&self, place: Pair<usize>, symbol: &str, theme: &Theme, screen: &mut Buffer) {
        let under = loudest(self.halves(place));
        if !under.stands_out() {
            put(screen, self.lattice.area, place, symbol, theme.on_pixel(under));
        }
    }

    fn draw_selection(
        &self,
        [rows, columns]: Pair<Range<usize>>,
        theme: &Theme,
        screen: &mut Buffer,
    ) {
        let first = self.lattice.spot_of([rows.start, columns.start]);
        let last = self.lattice.spot_of([rows.end - 1, columns.end - 1]);
        let is_selected = |spot: Pair<usize>| {
            [ROWS, COLUMNS].into_iter().all(|side| (first[side]..=last[side]).contains(&spot[side]))
        };
        for place in self.places().filter(|place| self.spots_at(*place).any(is_selected)) {
            self.mark(place, "·", theme, screen);
        }
    }

    fn draw_tile_borders(&self, tile: Pair<usize>, theme: &Theme, screen: &mut Buffer) {
        let block = self.lattice.block;
        let ends_tile = |side: usize, dot: usize| {
            let tile_at = |dot| Some(self.tracks[side].spot_at(dot)? * block[side] / tile[side]);
            tile[side] >= 2 * block[side]
                && self.lattice.wrap.is_none()
                && tile_at(dot).zip(tile_at(dot + 1)).is_some_and(|(this, next)| this != next)
        };
        for [y, x] in self.places() {
            match (ends_tile(COLUMNS, x), ends_tile(ROWS, 2 * y) || ends_tile(ROWS, 2 * y + 1)) {
                (true, true) => self.mark([y, x], "┼", theme, screen),
                (true, false) => self.mark([y, x], "│", theme, screen),
                (false, true) => self.mark([y, x], "─", theme, screen),
                (false, false) => {}
            }
        }
    }

    /// A pixel that stands out keeps its colour, so there the cursor gets brackets.
    fn draw_cursor(&self, cell: Pair<usize>, theme: &Theme, screen: &mut Buffer) {
        let spot = self.lattice.spot_of(cell);
        let [y, x] =
            [self.tracks[ROWS].middle(spot[ROWS]) / 2, self.tracks[COLUMNS].middle(spot[COLUMNS])];
        let under = loudest(self.halves([y, x]));
        let is_letter = theme.depth == Depth::None && under.stands_out();
        put(
            screen,
            self.lattice.area,
            [y, x],
            if is_letter { glyph(under) } else { "◆" },
            theme.cursor(under),
        );
        if !under.stands_out() || is_letter {
            return;
        }
        for (x, bracket) in [(x.checked_sub(1), "▸"), (Some(x + 1), "◂")] {
            let hides_nothing = |x: &usize| {
                let beside = loudest(self.halves([y, *x]));
                !beside.stands_out() || beside == under
            };
            if let Some(x) = x.filter(hides_nothing) {
                put(screen, self.lattice.area, [y, x], bracket, theme.cursor(Class::Plain));
            }
        }
    }
}

fn loudest(halves: [Option<Class>; 2]) -> Class {
    halves
        .into_iter()
        .flatten()
        .max_by(|a, b| a.loudness().total_cmp(&b.loudness()))
        .unwrap_or(Class::Plain)
}

pub fn character(theme: &Theme, halves: [Option<Class>; 2]) -> (&'static str, Style) {
    if theme.depth == Depth::None {
        return (glyph(loudest(halves)), Style::new());
    }
    match halves.map(|half| half.map_or(Color::Reset, |class| theme.pixel(class))) {
        [top, bottom] if top == bottom => (" ", Style::new().bg(top)),
        [Color::Reset, bottom] => ("▄", Style::new().fg(bottom)),
        [top, bottom] => ("▀", Style::new().fg(top).bg(bottom)),
    }
}

/// What stands for a colour where there are none.
pub fn glyph(class: Class) -> &'static str {
    match class {
        Class::Plain => " ",
        Class::Mask => "·",
        Class::Level(_) | Class::Colour(_) => {
            [" ", "░", "▒", "▓"][(class.loudness() * 3.0).round().min(3.0) as usize]
        }
        Class::Clipped { .. } => "█",
        Class::Hit | Class::Mismatch => "*",
        Class::NegInf => "-",
        Class::PosInf => "+",
        Class::Nan => "N",
    }
}
