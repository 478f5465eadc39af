use super::Storage;
use crate::layout::inverse;
use crate::{Layout, Result};

/// Reading across a gap up to this size is cheaper than making another loan.
const SMALL_GAP: usize = 8 << 10;
/// A part of this size stays in the second-level cache.
const TURNED_AT_ONCE: usize = 256 << 10;
/// Each row of a part fills so much of the target, so that few cache lines are written in two goes.
const SHORTEST_TURNED_ROW: usize = 256;

/// [`Storage::gather`] by way of [`Storage::lend`].
pub(super) fn through_loans<S: Storage + ?Sized>(
    storage: &S,
    layout: &Layout,
    out: &mut [u8],
) -> Result<()> {
    copy_in_parts(storage, layout, &Layout::packed(layout.shape(), layout.item_size()), out)
}

/// Copies `layout` to `target` within `out`, splitting it until each part is worth one loan.
fn copy_in_parts<S: Storage + ?Sized>(
    storage: &S,
    layout: &Layout,
    target: &Layout,
    out: &mut [u8],
) -> Result<()> {
    if let Some((rows, len, stride)) = as_rows(layout)
        && target.is_row_major()
        && stride.unsigned_abs() > len * layout.item_size() + SMALL_GAP
    {
        let lines = out[target.offset()..].chunks_exact_mut(len * layout.item_size()).take(rows);
        return lines.zip(0..).try_for_each(|(line, row)| {
            storage.copy(layout.offset().wrapping_add_signed(row * stride), line)
        });
    }
    let span = layout.span();
    let widest = layout.axes_by_stride().into_iter().find(|&axis| layout.strides()[axis] != 0);
    if let Some(axis) = widest {
        let len = layout.shape()[axis];
        let stride = layout.strides()[axis].unsigned_abs();
        let gap = stride.saturating_sub(span.len() - (len - 1) * stride);
        if gap > SMALL_GAP || span.len() > storage.preferred_loan() {
            let step = if gap > SMALL_GAP { 1 } else { len.div_ceil(2) };
            return (0..len).step_by(step).try_for_each(|start| {
                let part = |whole: &Layout| whole.narrowed(axis, start..len.min(start + step));
                copy_in_parts(storage, &part(layout), &part(target), out)
            });
        }
    }
    if layout.is_row_major() && target.is_row_major() {
        return storage.copy(span.start, &mut out[target.span()]);
    }
    storage.lend(span, &mut |bytes| {
        layout.copy_from_span(bytes, target, out);
    })
}

/// How many gapless rows a layout has, their length, and the stride between them.
fn as_rows(layout: &Layout) -> Option<(usize, usize, isize)> {
    let layout = layout.coalesced();
    match (layout.shape(), layout.strides()) {
        (&[rows], &[stride]) => Some((rows, 1, stride)),
        (&[rows, len], &[stride, step]) if step == layout.item_size() as isize => {
            Some((rows, len, stride))
        }
        _ => None,
    }
}

/// As [`Storage::gather`], but a layout whose rows run across the storage is read in storage order,
/// a part at a time, and turned while that part is in the cache.
pub(crate) fn gather_turning(storage: &dyn Storage, layout: &Layout, out: &mut [u8]) -> Result<()> {
    let layout = layout.coalesced();
    if !layout.is_turned() {
        return storage.gather(&layout, out);
    }
    let order = layout.axes_by_stride();
    let back = inverse(&order);
    let size = layout.item_size();
    let fewest =
        |axis: usize| if axis + 1 == order.len() { SHORTEST_TURNED_ROW.div_ceil(size) } else { 1 };
    let mut copy = Vec::new();
    let mut pending = vec![(layout.clone(), Layout::packed(layout.shape(), size))];
    while let Some((part, target)) = pending.pop() {
        let widest = order.iter().copied().find(|axis| part.shape()[*axis] > fewest(*axis));
        if let Some(axis) = widest.filter(|_| part.len() * size > TURNED_AT_ONCE) {
            let len = part.shape()[axis];
            let half = (len / 2).next_multiple_of(fewest(axis));
            let halves = [half..len, 0..half];
            pending.extend(
                halves.map(|half| (part.narrowed(axis, half.clone()), target.narrowed(axis, half))),
            );
            continue;
        }
        let stored = part.select_axes(&order);
        copy.resize(part.len() * size, 0);
        storage.gather(&stored.coalesced(), &mut copy)?;
        Layout::packed(stored.shape(), size).select_axes(&back).turn_into(&target, &copy, out);
    }
    Ok(())
}
