//! Cutting a terminal's bytes into whole sequences.
//!
//! A parser would wait for ever for the end of `Esc ]` or `Esc P`, and both are keys here. So only
//! what a terminal really sends counts as a sequence, and nothing waits for long.

use std::time::{Duration, Instant};

const ESC: u8 = 0x1b;
const CTRL_C: u8 = 3;
const BELL: u8 = 7;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// The starts of the only strings that are asked for: the background's colour, and the name.
const STRING_REPLIES: [&[u8]; 2] = [b"\x1b]11;", super::abilities::NAME_REPLY];

/// For Esc and at most one more byte, which may have been typed.
const KEYS_PATIENCE: Duration = Duration::from_millis(25);
/// For the rest of anything longer, which a slow link may have cut in two.
const SEQUENCE_PATIENCE: Duration = Duration::from_millis(500);
const LONGEST_SEQUENCE: usize = 128;
/// More than any prompt takes.
const LONGEST_PASTE: usize = 16 << 10;

#[derive(Debug, PartialEq)]
pub enum Piece {
    /// One key, or one report of the terminal's.
    Sequence(Vec<u8>),
    Paste(String),
}

#[derive(Default)]
pub struct Splitter {
    unfinished: Vec<u8>,
    /// The text so far, while a paste is arriving.
    paste: Option<Vec<u8>>,
    last_byte_at: Option<Instant>,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8], now: Instant) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.last_byte_at = Some(now);
        for &byte in bytes {
            self.unfinished.push(byte);
            if self.paste.is_some() {
                self.continue_paste(&mut pieces);
            } else {
                self.take_whole(&mut pieces);
            }
        }
        pieces
    }

    /// When [`give_up`](Self::give_up) is due, if no more bytes come.
    pub fn deadline(&self) -> Option<Instant> {
        let patience = match (&self.paste, &self.unfinished[..]) {
            (None, []) => return None,
            (None, [ESC] | [ESC, _]) => KEYS_PATIENCE,
            _ => SEQUENCE_PATIENCE,
        };
        Some(self.last_byte_at? + patience)
    }

    /// Ends whatever is unfinished.
    pub fn give_up(&mut self) -> Vec<Piece> {
        let unfinished = std::mem::take(&mut self.unfinished);
        match (self.paste.take(), &unfinished[..]) {
            (Some(text), _) => vec![Piece::Paste(String::from_utf8_lossy(&text).into())],
            (None, [ESC] | [ESC, _]) => {
                unfinished.iter().map(|byte| Piece::Sequence(vec![*byte])).collect()
            }
            (None, _) => Vec::new(),
        }
    }

    fn take_whole(&mut self, pieces: &mut Vec<Piece>) {
        while let Some(len) = first_sequence_len(&self.unfinished) {
            let sequence: Vec<_> = self.unfinished.drain(..len).collect();
            if sequence == PASTE_START {
                self.paste = Some(Vec::new());
            } else {
                pieces.push(Piece::Sequence(sequence));
            }
        }
    }

    /// During a paste, `unfinished` holds only what may be the start of its end.
    fn continue_paste(&mut self, pieces: &mut Vec<Piece>) {
        // Terminals keep control characters out of a paste, so this one was typed.
        let is_interrupted = self.unfinished.last() == Some(&CTRL_C);
        if is_interrupted || self.unfinished == PASTE_END {
            pieces.extend(self.give_up());
            pieces.extend(is_interrupted.then(|| Piece::Sequence(vec![CTRL_C])));
        }
        while !PASTE_END.starts_with(&self.unfinished) {
            let byte = self.unfinished.remove(0);
            if let Some(text) = self.paste.as_mut().filter(|text| text.len() < LONGEST_PASTE) {
                text.push(byte);
            }
        }
    }
}

/// `None` if more bytes must come first. An Esc that starts no sequence is a key by itself.
fn first_sequence_len(bytes: &[u8]) -> Option<usize> {
    let at_least = |len: usize| (bytes.len() >= len).then_some(len);
    match bytes {
        [] | [ESC] | [ESC, b'O'] => None,
        _ if bytes.len() > LONGEST_SEQUENCE => Some(bytes.len()),
        // A mouse report of the oldest kind, and a function key of Linux's console.
        [ESC, b'[', b'M', rest @ ..] if !rest.contains(&CTRL_C) => at_least(6),
        [ESC, b'[', b'[', rest @ ..] if rest.iter().all(|byte| (b'A'..=b'E').contains(byte)) => {
            at_least(4)
        }
        [ESC, b'[', rest @ ..] => {
            let last = rest.iter().position(|byte| !(0x20..0x40).contains(byte))?;
            let is_final = (0x40..0x7f).contains(&rest[last]) && rest[last] != b'[';
            Some(if is_final { last + 3 } else { 1 })
        }
        [ESC, b'O', b'A'..=b'D' | b'F' | b'H' | b'P'..=b'S', ..] => Some(3),
        [ESC, ..] if STRING_REPLIES.iter().any(|start| start.starts_with(bytes)) => None,
        [ESC, ..] if STRING_REPLIES.iter().any(|start| bytes.starts_with(start)) => {
            let end = 1 + bytes[1..].iter().position(u8::is_ascii_control)?;
            match bytes[end..] {
                [BELL, ..] => Some(end + 1),
                [ESC] => None,
                [ESC, b'\\', ..] => Some(end + 2),
                _ => Some(end),
            }
        }
        [first, ..] => match str::from_utf8(bytes) {
            Err(error) if error.valid_up_to() == 0 => error.error_len(),
            _ => Some(first.leading_ones().max(1) as usize),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(pieces: Vec<Piece>) -> Vec<String> {
        let text = |piece| match piece {
            Piece::Sequence(bytes) => String::from_utf8_lossy(&bytes).replace('\x1b', "^"),
            Piece::Paste(text) => format!("pasted {text}"),
        };
        pieces.into_iter().map(text).collect()
    }

    /// With a long pause at each `|`.
    fn split(typed: &str) -> String {
        let mut splitter = Splitter::default();
        let mut pieces = Vec::new();
        for burst in typed.split('|') {
            pieces.extend(splitter.feed(burst.replace('^', "\x1b").as_bytes(), Instant::now()));
            if splitter.deadline().is_some() {
                pieces.extend(splitter.give_up());
            }
        }
        texts(pieces).join(" ")
    }

    #[test]
    fn only_what_terminals_send_is_a_sequence() {
        for (typed, expected) in [
            ("^]n", "^ ] n"),
            ("^]|n", "^ ] n"),
            ("^Pq", "^ P q"),
            ("^[|q", "^ [ q"),
            ("^O|^On", "^ O ^ O n"),
            ("^^[Aé^OB", "^ ^[A é ^OB"),
            ("^[<0;12;3M^[?62c", "^[<0;12;3M ^[?62c"),
            ("^]11;rgb:0/0/0^\\n", "^]11;rgb:0/0/0^\\ n"),
            ("^]11;rg|n", "n"),
            ("^[200~a^[2b^[201~n", "pasted a\x1b[2b n"),
            ("^[200~ab|n", "pasted ab n"),
        ] {
            assert_eq!(split(typed), expected);
        }
    }

    proptest! {
        #![proptest_config(tensor_tui_test_helpers::seeded(500))]

        #[test]
        fn ctrl_c_gets_through_whatever_came_before(before in "(\x1b|\x1b\\[200~|\x1b]11;|\x1b\\[M|[\\]\\[PO0-9;?<é]){0,8}", cut in 0..2_usize) {
            let mut splitter = Splitter::default();
            splitter.feed(&before.as_bytes()[..before.len().saturating_sub(cut)], Instant::now());
            let pieces = splitter.feed(&[CTRL_C], Instant::now());
            prop_assert_eq!(pieces.last(), Some(&Piece::Sequence(vec![CTRL_C])));
        }
    }
}
