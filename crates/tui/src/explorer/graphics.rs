//! Images as the bytes that make a terminal show them.

use std::fmt::Write;

use image::{DynamicImage, GenericImageView, RgbImage};
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::widgets::Widget;
use ratatui_image::Image;
use ratatui_image::protocol::{self, iterm2::Iterm2, kitty::Kitty, sixel::Sixel};

use super::plane::{COLUMNS, Pair, ROWS};
use super::query::Shared;

/// The most rows and columns of a piece. Of noise, that is about 100 KiB, and it bounds both what
/// a key can be stuck behind on a slow link and what a move of the cursor sends again.
const LARGEST_PIECE: Pair<u16> = [8, 24];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    Kitty,
    Sixel,
    Iterm2,
}

/// What the user's settings say of real pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum PixelChoice {
    #[default]
    Auto,
    Off,
    Forced(Protocol),
}

/// How a terminal shows real pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Graphics {
    pub protocol: Protocol,
    /// A character's height and width in pixels.
    pub cell: Pair<usize>,
    /// Whether the bytes must be wrapped to get through tmux.
    pub passes_through_tmux: bool,
}

/// A part of an image, ready to send.
#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub area: Rect,
    pub bytes: Shared<Encoded>,
}

#[derive(Debug)]
pub struct Encoded {
    /// To be sent once.
    pub upload: String,
    /// To be sent after that, and whenever text has been written over the piece.
    pub placement: String,
}

/// A screen of characters, and the pieces that cover some of its half blocks.
pub struct Frame {
    pub cells: Buffer,
    pub pieces: Vec<Piece>,
}

impl Graphics {
    pub fn pixels_in(&self, area: Rect) -> Pair<usize> {
        [usize::from(area.height) * self.cell[ROWS], usize::from(area.width) * self.cell[COLUMNS]]
    }

    /// Cuts an image that fills `area` into pieces. Each is encoded when it is asked for.
    pub fn encode(&self, image: &RgbImage, area: Rect) -> impl Iterator<Item = Option<Piece>> {
        let [height, width] = LARGEST_PIECE;
        let lefts = move || (area.x..area.right()).step_by(width.into());
        let corners = (area.y..area.bottom())
            .step_by(height.into())
            .flat_map(move |y| lefts().map(move |x| (x, y)));
        corners.map(move |(x, y)| {
            let part = Rect::new(x, y, width, height).intersection(area);
            let [top, left] = self.pixels_in(Rect::new(0, 0, x - area.x, y - area.y));
            let [rows, columns] = self.pixels_in(part);
            let pixels = image.view(left as u32, top as u32, columns as u32, rows as u32);
            let bytes = self.encode_part(pixels.to_image().into(), part)?;
            Some(Piece { area: part, bytes: Shared::new(bytes) })
        })
    }

    fn encode_part(&self, image: DynamicImage, area: Rect) -> Option<Encoded> {
        let size = area.as_size();
        let data = match self.protocol {
            Protocol::Kitty => return self.encode_for_kitty(image, area),
            Protocol::Sixel => Sixel::new(image, size, self.passes_through_tmux).ok()?.data,
            Protocol::Iterm2 => Iterm2::new(image, size, self.passes_through_tmux).ok()?.data,
        };
        Some(Encoded { upload: String::new(), placement: move_to(area.x, area.y) + &data })
    }

    /// Kitty shows an image in place of a special character, whose colour is the image's number
    /// and whose accents are a row and a column of it.
    fn encode_for_kitty(&self, image: DynamicImage, area: Rect) -> Option<Encoded> {
        const PLACEHOLDER: char = '\u{10EEEE}';
        // A piece replaces the one that lay at its corner, so the terminal's memory stays bounded.
        let id = 1 << 23 | u32::from(area.y) << 10 | u32::from(area.x);
        let first_column = |image: DynamicImage, size: Size| {
            let kitty = Kitty::new(image, size, id, self.passes_through_tmux, true, false).ok()?;
            let mut cells = Buffer::empty(Rect::new(0, 0, 1, size.height));
            Image::new(&protocol::Protocol::Kitty(kitty))
                .allow_clipping(true)
                .render(cells.area, &mut cells);
            Some(cells.content)
        };
        let cells = first_column(image, area.as_size())?;
        let (upload, _) = cells.first()?.symbol().split_once(PLACEHOLDER)?;
        // The library gives only a row's first cell its accents, and the cursor would cut the
        // others off from that one. Its accents for rows serve for columns too.
        let tall =
            first_column(RgbImage::new(1, 1).into(), Size::new(1, area.width.max(area.height)))?;
        let accents =
            tall.iter().map(|cell| cell.symbol().split_once(PLACEHOLDER)?.1.chars().next());
        let accents: Vec<char> = accents.collect::<Option<_>>()?;

        let [_, red, green, blue] = id.to_be_bytes();
        let mut placement = format!("\x1b[38;2;{red};{green};{blue}m");
        for (y, row) in (area.y..area.bottom()).zip(&accents) {
            placement += &move_to(area.x, y);
            for column in &accents[..area.width.into()] {
                write!(placement, "{PLACEHOLDER}{row}{column}").ok()?;
            }
        }
        Some(Encoded { upload: upload.into(), placement: placement + "\x1b[0m" })
    }
}

fn move_to(x: u16, y: u16) -> String {
    format!("\x1b[{};{}H", y + 1, x + 1)
}
