//! Cutting a layout into pieces that are cheap to read, and copying them.

use std::ops::Range;

use super::Layout;

impl Layout {
    /// The same elements in the same row-major order, on as few axes as possible.
    pub(crate) fn coalesced(&self) -> Self {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for (len, stride) in self.axes().filter(|axis| axis.0 != 1) {
            match axes.last_mut() {
                Some(outer) if stride.checked_mul(len as isize) == Some(outer.1) => {
                    *outer = (outer.0 * len, stride);
                }
                _ => axes.push((len, stride)),
            }
        }
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides, ..*self }
    }

    /// The same under a shape with as many elements, if strides alone can express that.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let whole = self.coalesced();
        let mut strides = vec![0; shape.len()];
        let mut axes = whole.axes().rev();
        let mut left = 1;
        let mut step = 0;
        for (&len, stride) in
            shape.iter().zip(&mut strides).rev().filter(|axis| *axis.0 != 1 && self.len() > 0)
        {
            if left == 1 {
                (left, step) = axes.next()?;
            }
            if !left.is_multiple_of(len) {
                return None;
            }
            *stride = step;
            left /= len;
            step = step.wrapping_mul(len as isize);
        }
        Some(Self::derived(shape.to_vec(), strides, self.offset, self.item_size))
    }

    /// Keeps a range of one axis, which must lie within it.
    pub(crate) fn narrowed(&self, axis: usize, range: Range<usize>) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = range.len();
        let skipped = (range.start as isize).wrapping_mul(self.strides[axis]);
        let offset = self.offset.wrapping_add_signed(skipped);
        Self::derived(shape, self.strides.clone(), offset, self.item_size)
    }

    /// Rectangular blocks that hold the row-major positions in `range`, in order.
    pub(crate) fn blocks(&self, range: Range<usize>) -> impl Iterator<Item = Self> + '_ {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let left = range.end.checked_sub(next).filter(|left| *left > 0)?;
            let mut shape = vec![1; self.shape.len()];
            let mut taken = 1;
            for (axis, &len) in self.shape.iter().enumerate().rev() {
                shape[axis] = (len - next / taken % len).min(left / taken);
                taken *= shape[axis];
                if shape[axis] < len {
                    break;
                }
            }
            let offset = self.offset_at(next);
            next += taken;
            Some(Self::derived(shape, self.strides.clone(), offset, self.item_size))
        })
    }

    /// Calls `visit` with the offset, stride and length of each run along the last axis.
    pub(crate) fn for_each_run(&self, mut visit: impl FnMut(usize, isize, usize)) {
        let (len, stride) = self.axes().next_back().unwrap_or((1, 0));
        let outer: Vec<_> = (0..self.shape.len().saturating_sub(1)).collect();
        self.for_each_pair(self, &outer, |offset, _| visit(offset, stride, len));
    }

    /// Steps through the indices of `axes`, the last fastest, in two layouts of one shape.
    #[inline(always)]
    pub(super) fn for_each_pair(
        &self,
        other: &Self,
        axes: &[usize],
        mut visit: impl FnMut(usize, usize),
    ) {
        let mut index = vec![0; axes.len()];
        let mut here = self.offset;
        let mut there = other.offset;
        let mut more = self.len() > 0;
        while more {
            visit(here, there);
            more = false;
            for (i, &axis) in index.iter_mut().zip(axes).rev() {
                more = *i + 1 < self.shape[axis];
                let step = if more { 1 } else { -(*i as isize) };
                *i = i.wrapping_add_signed(step);
                here = here.wrapping_add_signed(step * self.strides[axis]);
                there = there.wrapping_add_signed(step * other.strides[axis]);
                if more {
                    break;
                }
            }
        }
    }

    /// Copies each element to its place in `target`, a layout of the same shape over `out`.
    ///
    /// `fetch` is asked only for the bytes of elements, never for the gaps between them.
    #[inline]
    pub(crate) fn copy_to<'a>(
        &self,
        target: &Self,
        out: &mut [u8],
        fetch: impl Fn(usize, usize) -> &'a [u8],
    ) {
        // A constant size turns each copy into one load and one store.
        match self.item_size {
            1 => self.copy_items(1, target, out, fetch),
            2 => self.copy_items(2, target, out, fetch),
            4 => self.copy_items(4, target, out, fetch),
            8 => self.copy_items(8, target, out, fetch),
            size => self.copy_items(size, target, out, fetch),
        }
    }

    #[inline(always)]
    fn copy_items<'a>(
        &self,
        size: usize,
        target: &Self,
        out: &mut [u8],
        fetch: impl Fn(usize, usize) -> &'a [u8],
    ) {
        let mut axes = self.axes_by_stride();
        let inner = axes.pop().map(|a| (self.shape[a], self.strides[a], target.strides[a]));
        let (len, step, target_step) = inner.unwrap_or((1, 0, 0));
        self.for_each_pair(
            target,
            &axes,
            #[inline(always)]
            |mut from, mut to| {
                if step == size as isize && step == target_step {
                    return copy_run(fetch(from, len * size), &mut out[to..to + len * size]);
                }
                for _ in 0..len {
                    out[to..to + size].copy_from_slice(fetch(from, size));
                    from = from.wrapping_add_signed(step);
                    to = to.wrapping_add_signed(target_step);
                }
            },
        );
    }

    /// As [`Self::copy_to`], from all the bytes of this layout's span, gaps included.
    pub(crate) fn copy_from_span(&self, span: &[u8], target: &Self, out: &mut [u8]) {
        let start = self.span().start;
        let size = self.item_size;
        let mut axes = self.axes_by_stride();
        let is_spaced = |axis: &usize| {
            self.strides[*axis] > size as isize && target.strides[*axis] == size as isize
        };
        let pick = match size {
            1 => pick_items::<1>,
            2 => pick_items::<2>,
            4 => pick_items::<4>,
            _ => pick_items::<8>,
        };
        let Some(inner) =
            axes.pop().filter(|axis| is_spaced(axis) && matches!(size, 1 | 2 | 4 | 8))
        else {
            return self.copy_to(target, out, |offset, len| &span[offset - start..][..len]);
        };
        let (len, step) = (self.shape[inner], self.strides[inner].unsigned_abs());
        self.for_each_pair(target, &axes, |from, to| {
            pick(&span[from - start..], step, &mut out[to..to + len * size]);
        });
    }

    /// The axes from the widest stride to the narrowest, after those that do not move.
    pub(crate) fn axes_by_stride(&self) -> Vec<usize> {
        let mut axes: Vec<_> = (0..self.shape.len()).collect();
        axes.sort_by_key(|&a| (self.strides[a] != 0, -self.strides[a].abs()));
        axes
    }
}

/// A call of `memcpy` would cost a short run more than its bytes do. Two copies of a constant length need none.
#[inline(always)]
fn copy_run(source: &[u8], out: &mut [u8]) {
    let len = out.len();
    let mut copy_both_ends = |end_len: usize| {
        out[..end_len].copy_from_slice(&source[..end_len]);
        out[len - end_len..].copy_from_slice(&source[len - end_len..len]);
    };
    match len {
        4..8 => copy_both_ends(4),
        8..16 => copy_both_ends(8),
        16..=32 => copy_both_ends(16),
        _ => out.copy_from_slice(source),
    }
}

/// Fills `out` with the items of `N` bytes that start `step` bytes apart in `source`.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn pick_items<const N: usize>(source: &[u8], step: usize, out: &mut [u8]) {
    // No gap need follow the last item.
    let Some((last, items)) = out.as_chunks_mut::<N>().0.split_last_mut() else { return };
    last.copy_from_slice(&source[items.len() * step..][..N]);
    // A constant step lets vectors shuffle. These are every other column, and one channel of an image.
    match (step / N, step % N) {
        (2, 0) => pick_all(source, 2 * N, items),
        (3, 0) => pick_all(source, 3 * N, items),
        (4, 0) => pick_all(source, 4 * N, items),
        _ => pick_all(source, step, items),
    }
}

#[inline(always)]
fn pick_all<const N: usize>(source: &[u8], step: usize, items: &mut [[u8; N]]) {
    for (item, with_gap) in items.iter_mut().zip(source.chunks_exact(step)) {
        item.copy_from_slice(&with_gap[..N]);
    }
}
