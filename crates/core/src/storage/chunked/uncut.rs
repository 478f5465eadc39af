//! An array whose source can give any box, so that nothing needs to be kept.

use std::ops::Range;

use super::{Chunks, boxes_of, wrong_size};
use crate::{Layout, Result, Storage};

pub(super) struct Uncut {
    pub layout: Layout,
    pub source: Box<dyn Chunks>,
}

impl Storage for Uncut {
    fn size(&self) -> usize {
        self.layout.span().end
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut items = Vec::new();
        for bounds in boxes_of(&self.layout, &range) {
            let part = self.source.decode(&bounds)?;
            let needed = self.layout.within(&bounds).len() * self.layout.item_size();
            if part.len() != needed {
                return Err(wrong_size(part.len(), needed));
            }
            if items.is_empty() { items = part } else { items.extend(part) }
        }
        let skipped = (range.start % self.layout.item_size()).min(items.len());
        visit(&items[skipped..][..range.len()]);
        Ok(())
    }

    fn confirm(&self) -> Result<()> {
        self.source.confirm()
    }
}
