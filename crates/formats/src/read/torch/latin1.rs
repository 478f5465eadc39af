//! Below protocol 3 a pickle holds an array's bytes as text: each one a character, in UTF-8.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tensor_tui_core::{Result, Storage};

use crate::read::bytes::Bytes;
use crate::read::fault::Fault;

const STRETCH: usize = 64 << 10;

pub(super) struct Latin1 {
    text: Bytes,
    len: usize,
    /// How many characters start before each stretch of the text, as far as it has been read.
    before: Mutex<Vec<usize>>,
}

fn starts_a_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

fn characters_in(text: &[u8]) -> usize {
    text.iter().filter(|byte| starts_a_character(**byte)).count()
}

impl Latin1 {
    /// `len` is how many bytes it should hold. It reads nothing.
    pub fn new(text: Bytes, len: usize) -> Self {
        Self { len: len.min(text.len()), text, before: Mutex::new(vec![0]) }
    }

    /// It reads the whole text, to count its characters.
    pub fn counted(text: Bytes) -> Result<Self, Fault> {
        let mut before = vec![0];
        let mut len = 0;
        for start in (0..text.len()).step_by(STRETCH) {
            len += characters_in(&text.read_up_to(start, STRETCH)?);
            before.push(len);
        }
        Ok(Self { text, len, before: Mutex::new(before) })
    }

    fn read(&self, range: Range<usize>) -> Result<Vec<u8>, Fault> {
        let short = || Fault::from("its text in the pickle is too short");
        let mut before = self.before.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(&last) = before.last().filter(|last| **last <= range.start) {
            let stretch = self.text.read_up_to((before.len() - 1) * STRETCH, STRETCH)?;
            if stretch.is_empty() {
                return Err(short());
            }
            before.push(last + characters_in(&stretch));
        }
        let nth = before.partition_point(|count| *count <= range.start) - 1;
        let skipped = range.start - before[nth];
        drop(before);
        let text = self.text.read_up_to(nth * STRETCH, 1 + 2 * (skipped + range.len()))?;
        let characters = (0..text.len()).filter(|at| starts_a_character(text[*at]));
        let decode = |at: usize| match text[at..] {
            [lead @ 0xc2..=0xc3, last, ..] => Some(lead << 6 | last & 0x3f),
            _ => Some(text[at]).filter(u8::is_ascii),
        };
        let bytes: Option<Vec<_>> =
            characters.skip(skipped).take(range.len()).map(decode).collect();
        Some(bytes.ok_or("its text in the pickle is damaged")?)
            .filter(|bytes| bytes.len() == range.len())
            .ok_or_else(short)
    }
}

impl Storage for Latin1 {
    fn size(&self) -> usize {
        self.len
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        visit(&if range.is_empty() { Vec::new() } else { self.read(range)? });
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        self.text.confirm()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn any_range_gives_the_bytes_that_were_encoded() {
        let bytes: Vec<u8> = (0..200_000_usize).map(|at| (at * at % 257) as u8).collect();
        let text: String = bytes.iter().copied().map(char::from).collect();
        let stored = Latin1::new(Bytes::all(Arc::new(text.into_bytes())), bytes.len() + 1);
        for range in (0..200_000).rev().step_by(1999).map(|start| start..200_000.min(start + 3000))
        {
            assert_eq!(stored.read(range.clone()).unwrap(), bytes[range]);
        }
        assert!(stored.read(199_999..200_001).is_err());
    }
}
