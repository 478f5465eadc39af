//! What the terminal shows, and the fewest bytes that turn it into the next frame.

use std::io;

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell};

use crate::explorer::graphics::{Frame, Piece};

#[derive(Default)]
pub struct Canvas {
    /// Under a piece, these are the half blocks that it covers.
    cells: Buffer,
    placed: Vec<Placed>,
}

struct Placed {
    piece: Piece,
    /// Half blocks have taken the place of a mark that lay over it.
    has_holes: bool,
}

#[derive(Default)]
pub struct Update {
    pub bytes: Vec<u8>,
    /// How many of the bytes are pixels.
    pub pixel_bytes: usize,
    /// Whether pieces are left for a later frame.
    pub is_partial: bool,
}

impl Canvas {
    /// It sends pieces until their bytes reach `allowance`. Where one must wait, the half blocks show.
    pub fn update(&mut self, frame: Frame, allowance: usize) -> io::Result<Update> {
        let mut update = Update::default();
        if self.cells.area != frame.cells.area {
            update.bytes.extend(b"\x1b[0m\x1b[2J");
            *self = Self { cells: Buffer::empty(frame.cells.area), placed: Vec::new() };
        }
        self.account_for_pieces(&frame);
        write_cells(self.cells.diff(&frame.cells), &mut update.bytes)?;
        self.cells = frame.cells;

        for piece in frame.pieces {
            let known = self.placed.iter().position(|placed| placed.piece == piece);
            if known.is_some_and(|known| !self.placed[known].has_holes) {
                continue;
            }
            if update.pixel_bytes >= allowance {
                update.is_partial = true;
                break;
            }
            let upload = if known.is_some() { "" } else { &piece.bytes.upload };
            for text in [upload, &piece.bytes.placement] {
                update.bytes.extend(text.as_bytes());
                update.pixel_bytes += text.len();
            }
            let cells = piece.area.positions().map(|at| (at.x, at.y, &self.cells[at]));
            write_cells(cells.filter(|(_, _, cell)| is_mark(cell)).collect(), &mut update.bytes)?;
            match known {
                Some(known) => self.placed[known].has_holes = false,
                None => self.placed.push(Placed { piece, has_holes: false }),
            }
        }
        Ok(update)
    }

    /// Changes the remembered cells, so that a diff leaves the pieces that stay and covers the others.
    fn account_for_pieces(&mut self, frame: &Frame) {
        self.placed.retain_mut(|placed| {
            let stays = frame.pieces.contains(&placed.piece);
            for at in placed.piece.area.intersection(frame.cells.area).positions() {
                let (old, new) = (&mut self.cells[at], &frame.cells[at]);
                if !stays {
                    old.set_char(char::REPLACEMENT_CHARACTER);
                } else if !is_mark(new) && is_mark(old) {
                    placed.has_holes = true;
                } else if !is_mark(new) {
                    old.clone_from(new);
                }
            }
            stays
        });
    }
}

/// Whatever is no half block, such as the cursor, lies over the pixels.
fn is_mark(cell: &Cell) -> bool {
    !matches!(cell.symbol(), " " | "▀" | "▄")
}

fn write_cells(cells: Vec<(u16, u16, &Cell)>, bytes: &mut Vec<u8>) -> io::Result<()> {
    if cells.is_empty() {
        return Ok(());
    }
    // Colour was already decided; crossterm would decide again from NO_COLOR.
    crossterm::style::force_color_output(true);
    CrosstermBackend::new(bytes).draw(cells.into_iter())
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;

    use super::*;
    use crate::explorer::graphics::Encoded;
    use crate::explorer::query::Shared;

    fn piece(x: u16, name: &str) -> Piece {
        let bytes =
            Encoded { upload: format!("<upload {name}>"), placement: format!("<place {name}>") };
        Piece { area: Rect::new(x, 0, 2, 1), bytes: Shared::new(bytes) }
    }

    /// What is sent, without the escape sequences.
    fn sent(canvas: &mut Canvas, line: &str, pieces: &[Piece], allowance: usize) -> String {
        let frame = Frame { cells: Buffer::with_lines([line]), pieces: pieces.to_vec() };
        let text = String::from_utf8(canvas.update(frame, allowance).unwrap().bytes).unwrap();
        let after_sequence =
            |part: &str| part.split_once(char::is_alphabetic).unwrap().1.to_owned();
        text.split('\x1b').skip(1).map(after_sequence).collect::<String>()
            + text.split('\x1b').next().unwrap()
    }

    #[test]
    fn pieces_wait_their_turn_and_never_outlive_their_picture() {
        let both = [piece(0, "a"), piece(2, "b")];
        let mut canvas = Canvas::default();
        assert_eq!(sent(&mut canvas, "◆▀▀▀", &both, 1), "◆▀▀▀<upload a><place a>◆");
        assert_eq!(sent(&mut canvas, "◆▀▀▀", &both, 1), "<upload b><place b>");
        assert_eq!(sent(&mut canvas, "◆▀▀▀", &both, 1), "");
        assert_eq!(sent(&mut canvas, "▀▀◆▀", &both, 0), "▀◆");
        assert_eq!(sent(&mut canvas, "▀▀◆▀", &both, 1), "<place a>");
        assert_eq!(sent(&mut canvas, "▀▀◆▀", &[], 1), "▀▀◆▀");
    }
}
