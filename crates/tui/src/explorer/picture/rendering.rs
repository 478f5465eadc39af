//! Painting a reduction in real pixels, and encoding it for the terminal.

use std::ops::Range;

use image::{Rgb, RgbImage};
use ratatui::layout::Rect;
use tensor_tui_core::{Error, Result};

use super::marking::dots;
use super::pixels::{Colouring, Pixels};
use super::reduction::{Painted, Reduction};
use crate::colour::{Class, Theme};
use crate::explorer::graphics::{Graphics, Piece};
use crate::explorer::plane::{COLUMNS, Pair, Plane, ROWS};
use crate::explorer::query::{Lane, Query, Reporter, Shared};

/// What stands out is enlarged while it is in at most one bin of this many. Beyond that it is seen
/// anyway, and its shape says more.
const ENLARGED_UP_TO_ONE_IN: usize = 50;

#[derive(Debug, PartialEq)]
pub struct Rendering {
    pub graphics: Graphics,
    pub theme: Theme,
    pub reduction: Reduction,
    pub painted: Shared<Painted>,
    pub colouring: Colouring,
    pub panes: Vec<Pane>,
}

/// Some cells of a plane, and the characters that they fill.
#[derive(Debug, PartialEq)]
pub struct Pane {
    pub plane: Plane,
    pub cells: Pair<Range<usize>>,
    pub flipped: Pair<bool>,
    pub area: Rect,
}

#[derive(Default)]
pub struct Rendered {
    pub pieces: Vec<Piece>,
    /// For the legend.
    pub special_classes: Vec<Class>,
}

impl Query for Rendering {
    type Answer = Rendered;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    fn is_worth_keeping(&self) -> bool {
        false
    }

    fn run(&self, reporter: &mut Reporter<'_>) -> Result<Rendered> {
        let pixels = Pixels::new(&self.reduction, &self.painted, &self.colouring);
        let mut rendered = Rendered::default();
        for pane in &self.panes {
            let image = self.paint(pane, &pixels, &mut rendered.special_classes);
            for piece in self.graphics.encode(&image, pane.area) {
                if !reporter.is_wanted() {
                    return Err(Error::Cancelled);
                }
                // Where one cannot be encoded, the half blocks stay.
                rendered.pieces.extend(piece);
            }
        }
        Ok(rendered)
    }
}

impl Rendering {
    /// Every bin gets at least one pixel, since there are no more bins than pixels along a side.
    fn paint(&self, pane: &Pane, pixels: &Pixels, special: &mut Vec<Class>) -> RgbImage {
        let [rows, columns] = [ROWS, COLUMNS].map(|side| {
            let block = pane.plane.axes[side].map_or(1, |axis| self.reduction.block[axis]);
            let mut firsts: Vec<_> = pane.cells[side].clone().step_by(block).collect();
            if pane.flipped[side] {
                firsts.reverse();
            }
            firsts
        });
        let indices = || {
            rows.iter()
                .flat_map(|row| columns.iter().map(|column| pane.plane.index_at([*row, *column])))
        };
        let classes: Vec<_> = indices().map(|index| pixels.class(&index)).collect();
        for class in
            classes.iter().filter(|class| !matches!(class, Class::Level(_) | Class::Colour(_)))
        {
            if !special.contains(class) {
                special.push(*class);
            }
        }

        let size = self.graphics.pixels_in(pane.area);
        let bin_at = |[y, x]: Pair<usize>| {
            y * rows.len() / size[ROWS] * columns.len() + x * columns.len() / size[COLUMNS]
        };
        let colours: Vec<_> = classes.iter().map(|class| Rgb(self.theme.rgb(*class))).collect();
        let mut image = RgbImage::from_fn(size[COLUMNS] as u32, size[ROWS] as u32, |x, y| {
            colours[bin_at([y as usize, x as usize])]
        });

        let dot = self.graphics.cell[COLUMNS];
        if self.colouring.marking.has_dots() {
            let hits: Vec<_> = indices().map(|index| pixels.has_hit(&index)).collect();
            for place in dots(size, [3 * dot; 2], |place| hits[bin_at(place)]) {
                let under = classes[bin_at(place)];
                if !under.stands_out() {
                    fill_square(&mut image, place, dot / 3, Rgb(self.theme.rgb_of_mark_on(under)));
                }
            }
        }
        let mut loud: Vec<_> =
            (0..classes.len()).filter(|bin| classes[*bin].stands_out()).collect();
        if loud.len() * ENLARGED_UP_TO_ONE_IN <= classes.len() {
            loud.sort_by(|a, b| classes[*a].loudness().total_cmp(&classes[*b].loudness()));
            for bin in loud {
                let y = (2 * (bin / columns.len()) + 1) * size[ROWS] / (2 * rows.len());
                let x = (2 * (bin % columns.len()) + 1) * size[COLUMNS] / (2 * columns.len());
                fill_square(&mut image, [y, x], dot, colours[bin]);
            }
        }
        image
    }
}

/// At an edge it moves inwards, and keeps its size.
fn fill_square(image: &mut RgbImage, middle: Pair<usize>, side: usize, colour: Rgb<u8>) {
    let span = |middle: usize, len: u32| {
        let side = (side as u32).clamp(1, len);
        let start = (middle as u32).saturating_sub(side / 2).min(len - side);
        start..start + side
    };
    for y in span(middle[ROWS], image.height()) {
        for x in span(middle[COLUMNS], image.width()) {
            image.put_pixel(x, y, colour);
        }
    }
}
