//! Which bin each position of a tensor belongs in.

use std::ops::Range;

use crate::Layout;

/// Each axis's length and block, with neighbours joined where that changes no bin.
pub(super) struct Axes(pub Vec<(usize, usize)>);

impl Axes {
    pub fn new(shape: &[usize], block: &[usize]) -> Self {
        let mut axes = vec![(1, 1)];
        for (&len, &block) in shape.iter().zip(block) {
            match axes.last_mut() {
                Some(outer) if block >= len => *outer = (outer.0 * len, outer.1 * len),
                Some(outer) if outer.0 == 1 || (outer.1 == 1 && len % block == 0) => {
                    *outer = (outer.0 * len, block)
                }
                _ => axes.push((len, block.min(len))),
            }
        }
        Self(axes)
    }

    /// The length of a row, and of its blocks.
    pub fn last(&self) -> (usize, usize) {
        self.0[self.0.len() - 1]
    }

    pub fn bin_at(&self, mut position: usize) -> usize {
        let mut bin = 0;
        let mut stride = 1;
        for &(len, block) in self.0.iter().rev() {
            bin += position % len / block * stride;
            position /= len;
            stride *= len.div_ceil(block);
        }
        bin
    }

    /// A range that holds the bin of each position in these blocks, if there are any.
    pub fn bins_touched(&self, blocks: &[Layout]) -> Option<Range<usize>> {
        let blocks = blocks.iter().map(Layout::span);
        let ends = blocks.map(|span| self.bin_at(span.start)..self.bin_at(span.end - 1) + 1);
        ends.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }
}
