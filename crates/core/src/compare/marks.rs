//! The mismatches that a pass has found, kept so that describing them reads no tensor again.

use std::ops::Range;
use std::sync::Arc;

use crate::{Layout, Result, Storage};

const MOST_BYTES: usize = 32 << 20;

/// Up to 64 marks, and the position of the first.
pub(super) type Word = (usize, u64);

pub(super) enum Marks {
    /// For a tensor that has room for a bit for each cell.
    Bits(Bits),
    Words(Words),
    TooMany,
}

impl Marks {
    pub fn new(len: usize) -> Self {
        match len / 8 <= MOST_BYTES {
            // A stretch with no mark takes no memory.
            true => Self::Bits(Bits { bytes: vec![0; len / 8 + 16], len }),
            false => Self::Words(Words { words: Vec::new(), len }),
        }
    }

    pub fn add(&mut self, words: &[Word]) {
        match self {
            Self::Bits(bits) => words.iter().for_each(|word| bits.set(*word)),
            Self::Words(kept) if size_of_val(&*kept.words) + size_of_val(words) <= MOST_BYTES => {
                kept.words.extend(words)
            }
            _ => *self = Self::TooMany,
        }
    }

    /// One byte for each cell.
    pub fn into_storage(self) -> Option<Arc<dyn Storage>> {
        match self {
            Self::Bits(bits) => Some(Arc::new(bits)),
            Self::Words(mut kept) => {
                kept.words.sort_unstable();
                Some(Arc::new(kept))
            }
            Self::TooMany => None,
        }
    }
}

/// The words that hold a mark. They never overlap, and are in order once they are read.
pub(super) struct Words {
    words: Vec<Word>,
    len: usize,
}

impl Storage for Words {
    fn size(&self) -> usize {
        self.len
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut marks = vec![0; range.len()];
        let first = self.words.partition_point(|word| word.0 + 64 <= range.start);
        for &(start, mut word) in self.words[first..].iter().take_while(|word| word.0 < range.end) {
            while word != 0 {
                let at = (start + word.trailing_zeros() as usize).wrapping_sub(range.start);
                if let Some(mark) = marks.get_mut(at) {
                    *mark = 1;
                }
                word &= word - 1;
            }
        }
        visit(&marks);
        Ok(())
    }
}

/// Truth values, eight to a byte.
pub(super) struct Bits {
    bytes: Vec<u8>,
    len: usize,
}

/// Takes bytes that are 0 or 1, and gives the words that are not zero, each with its first position.
pub(super) fn pack(start: usize, marks: &[u8]) -> impl Iterator<Item = Word> {
    let word = |marks: &[u8]| {
        let (eights, rest) = marks.as_chunks();
        let last = rest.iter().rev().fold(0, |word, mark| word << 1 | u64::from(*mark));
        // The product gathers the low bit of each byte in the top one.
        let gather =
            |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        eights.iter().rev().fold(last, |word, eight| word << 8 | gather(eight))
    };
    (start..)
        .step_by(64)
        .zip(marks.chunks(64))
        .filter(|(_, marks)| *marks != [0; 64])
        .map(move |(at, marks)| (at, word(marks)))
        .filter(|(_, word)| *word != 0)
}

impl Bits {
    fn set(&mut self, (start, word): Word) {
        if let Some(bytes) = self.bytes[start / 8..].first_chunk_mut() {
            *bytes = (u128::from_le_bytes(*bytes) | u128::from(word) << (start % 8)).to_le_bytes();
        }
    }
}

impl Storage for Bits {
    fn size(&self) -> usize {
        self.len
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        // Each byte of the product keeps a different bit, which the sum carries to its top.
        let spread = |byte: &u8| {
            ((((u64::from(*byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201)
                + 0x7f7f_7f7f_7f7f_7f7f)
                >> 7
                & 0x0101_0101_0101_0101)
                .to_le_bytes()
        };
        let marks: Vec<_> =
            self.bytes[range.start / 8..range.end.div_ceil(8)].iter().map(spread).collect();
        visit(&marks.as_flattened()[range.start % 8..][..range.len()]);
        Ok(())
    }

    /// A column would otherwise unpack every row that it crosses.
    fn gather(&self, layout: &Layout, mut out: &mut [u8]) -> Result<()> {
        let mut done = Ok(());
        layout.for_each_run(|start, step, len| {
            let run = out.split_off_mut(..len).unwrap_or_default();
            if step == 1 && len >= 64 {
                done = done.clone().and(self.copy(start, run));
                return;
            }
            for (mark, nth) in run.iter_mut().zip(0..) {
                let at = start.wrapping_add_signed(nth * step);
                *mark = self.bytes[at / 8] >> (at % 8) & 1;
            }
        });
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_give_back_what_was_added() {
        let marks: Vec<u8> = (0..1000).map(|at| u8::from(at % 97 < 3 || at == 999)).collect();
        for len in [1000, 16 * MOST_BYTES] {
            let mut kept = Marks::new(len);
            for row in [500..1000, 0..77, 77..500] {
                kept.add(&pack(row.start, &marks[row]).collect::<Vec<_>>());
            }
            let storage = kept.into_storage().unwrap();
            for range in [0..1000, 98..99, 195..999] {
                let mut read = vec![9; range.len()];
                storage.copy(range.start, &mut read).unwrap();
                assert_eq!(read, marks[range]);
            }
        }
    }
}
