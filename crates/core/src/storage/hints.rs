//! What a storage can do besides lending bytes.

use std::ops::Range;

use super::chunked::Chunked;
use super::scanner::Scanner;
use crate::DType;
use crate::wire::Delegate;

/// Shortcuts that a storage offers. They make a scan faster, and never change what it finds.
///
/// A storage that shows a range of another passes them on whole, with [`Self::starting_at`].
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// A long run is read sooner by small copies into one buffer than by loans.
    pub prefers_copies: bool,
    /// A way to skip bytes that hold no NaN or Inf.
    pub finiteness: Option<&'a dyn Finiteness>,
    /// A way to sum values without decoding them.
    pub outliner: Option<&'a dyn Outliner>,
    /// A device that scans the bytes where they are.
    pub scanner: Option<&'a dyn Scanner>,
    /// Another process that runs tasks on them.
    pub delegate: Option<&'a dyn Delegate>,
    /// The chunks that the bytes are decoded from.
    pub chunks: Option<&'a Chunked>,
    /// The offset of this storage's first byte, as each of the helpers above counts bytes.
    pub start: usize,
}

impl Hints<'_> {
    /// The hints of a storage that starts at this byte of ours.
    pub fn starting_at(self, byte: usize) -> Self {
        Self { start: self.start + byte, ..self }
    }

    pub(crate) fn is_surely_finite(&self, bytes: Range<usize>, dtype: DType) -> bool {
        let bytes = self.start + bytes.start..self.start + bytes.end;
        let is_aligned = bytes.start.is_multiple_of(dtype.size());
        is_aligned && self.finiteness.is_some_and(|test| test.is_surely_finite(bytes, dtype))
    }

    /// As [`Outliner::outlines`].
    pub(crate) fn outlines(&self, bytes: Range<usize>, step: usize) -> Vec<Option<Outline>> {
        let bytes = self.start + bytes.start..self.start + bytes.end;
        self.outliner.map_or_else(Vec::new, |outliner| outliner.outlines(bytes, step))
    }
}

/// A way to rule out NaN and Inf that is cheaper than lending the bytes.
pub trait Finiteness {
    /// The bytes are whole, aligned values of `dtype`. False may mean that it cannot tell.
    fn is_surely_finite(&self, bytes: Range<usize>, dtype: DType) -> bool;
}

/// What some finite values add up to.
#[derive(Debug, Clone, Copy, Default)]
pub struct Outline {
    /// At most the smallest value.
    pub lower_bound: f32,
    /// At least the largest value.
    pub upper_bound: f32,
    /// The number of values that are zero.
    pub zeros: usize,
    /// The sum of the values.
    pub sum: f64,
    /// The sum of their squares.
    pub squares: f64,
}

/// A way to sum little-endian float32 values that is cheaper than lending them.
pub trait Outliner {
    /// One for each `step` bytes, from the first on. It may decline any, and may end early.
    fn outlines(&self, bytes: Range<usize>, step: usize) -> Vec<Option<Outline>>;
}
