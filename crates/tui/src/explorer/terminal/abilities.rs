//! Whether a terminal has real pixels, going by what it says of itself.

use crate::explorer::graphics::{Graphics, PixelChoice, Protocol};
use crate::explorer::plane::{COLUMNS, Pair, ROWS};

/// They ask for the terminal's name, and for the size of a character.
pub const QUESTIONS: &[u8] = b"\x1b[>0q\x1b[16t";
pub const NAME_REPLY: &[u8] = b"\x1bP>|";
/// A character of any other width or height is taken for a mistake.
const CELL_SIZES: std::ops::RangeInclusive<usize> = 4..=128;

#[derive(Debug, Default)]
pub struct Abilities {
    name: String,
    cell: Option<Pair<usize>>,
    has_sixel: bool,
}

impl Abilities {
    /// Takes any sequence from the terminal. Returns whether it is its attributes, which come last.
    pub fn read(&mut self, sequence: &[u8]) -> bool {
        let text = String::from_utf8_lossy(sequence);
        let numbers = |start: &str, end: char| {
            let listed = text.strip_prefix(start)?.strip_suffix(end)?;
            Some(listed.split(';').filter_map(|number| number.parse().ok()).collect::<Vec<usize>>())
        };
        if sequence.starts_with(NAME_REPLY) {
            self.name = text[NAME_REPLY.len()..].to_lowercase();
        } else if let Some(cell) = numbers("\x1b[6;", 't') {
            self.cell = cell.try_into().ok();
        } else if let Some(attributes) = numbers("\x1b[?", 'c') {
            self.has_sixel = attributes.iter().skip(1).any(|attribute| *attribute == 4);
            return true;
        }
        false
    }

    /// Older ones cannot show an image in place of characters, and would fill the picture with boxes.
    fn is_recent_kitty(&self) -> bool {
        const OLDEST: [usize; 2] = [0, 28];
        let Some(version) = self.name.strip_prefix("kitty(") else { return false };
        version.split('.').map_while(|part| part.parse::<usize>().ok()).ge(OLDEST)
    }

    /// `cell` is a character's size by the kernel's account, for a terminal that gives none.
    pub fn graphics(
        &self,
        choice: PixelChoice,
        cell: Pair<usize>,
        is_under_tmux: bool,
    ) -> Option<Graphics> {
        let is_named = |names: &[&str]| names.iter().any(|name| self.name.starts_with(name));
        let is_under_tmux = is_under_tmux || is_named(&["tmux"]);
        let protocol = match choice {
            PixelChoice::Forced(protocol) => protocol,
            PixelChoice::Off => return None,
            // It claims sixel even where the terminal around it has none.
            PixelChoice::Auto if is_under_tmux => return None,
            PixelChoice::Auto if self.is_recent_kitty() || is_named(&["ghostty"]) => {
                Protocol::Kitty
            }
            PixelChoice::Auto if is_named(&["iterm2", "wezterm"]) => Protocol::Iterm2,
            PixelChoice::Auto if self.has_sixel => Protocol::Sixel,
            PixelChoice::Auto => return None,
        };
        let is_plausible = |cell: &Pair<usize>| {
            CELL_SIZES.contains(&cell[ROWS]) && CELL_SIZES.contains(&cell[COLUMNS])
        };
        let cell = self.cell.into_iter().chain([cell]).find(is_plausible)?;
        Some(Graphics {
            protocol,
            cell,
            passes_through_tmux: is_under_tmux && protocol != Protocol::Sixel,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_is_known_by_its_replies() {
        let protocol = |replies: &[&str]| {
            let mut abilities = Abilities::default();
            replies.iter().for_each(|reply| _ = abilities.read(reply.as_bytes()));
            abilities.graphics(PixelChoice::Auto, [0, 0], false).map(|graphics| graphics.protocol)
        };
        let cell = "\x1b[6;18;9t";
        assert_eq!(protocol(&["\x1bP>|kitty(0.28.1)\x1b\\", cell]), Some(Protocol::Kitty));
        assert_eq!(protocol(&["\x1bP>|kitty(0.26.5)\x1b\\", cell]), None);
        assert_eq!(protocol(&["\x1bP>|iTerm2 3.5.0\x1b\\", cell]), Some(Protocol::Iterm2));
        assert_eq!(protocol(&[cell, "\x1b[?63;1;2;4;6c"]), Some(Protocol::Sixel));
        assert_eq!(protocol(&["\x1bP>|tmux 3.4\x1b\\", cell, "\x1b[?1;2;4c"]), None);
        assert_eq!(protocol(&[cell, "\x1b[?64;1;2;6c"]), None);
        assert_eq!(protocol(&["\x1b[6;99999;0t", "\x1b[?62;4c"]), None);
    }
}
