use super::Storage;
use crate::{Layout, Result};

/// Reading across a gap up to this size is cheaper than making another loan.
const SMALL_GAP: usize = 8 << 10;

/// Copies `layout` to `target` within `out`, splitting it until each part is worth one loan.
pub(super) fn through_loans<S: Storage + ?Sized>(
    storage: &S,
    layout: &Layout,
    target: &Layout,
    out: &mut [u8],
) -> Result<()> {
    let span = layout.span();
    let widest = layout.axes_by_stride().into_iter().find(|&axis| layout.strides()[axis] != 0);
    if let Some(axis) = widest {
        let (len, stride) = (layout.shape()[axis], layout.strides()[axis].unsigned_abs());
        let gap = stride.saturating_sub(span.len() - (len - 1) * stride);
        if gap > SMALL_GAP || span.len() > storage.preferred_loan() {
            let step = if gap > SMALL_GAP { 1 } else { len.div_ceil(2) };
            return (0..len).step_by(step).try_for_each(|start| {
                let part = |whole: &Layout| whole.narrowed(axis, start..len.min(start + step));
                through_loans(storage, &part(layout), &part(target), out)
            });
        }
    }
    let start = span.start;
    storage.lend(span, &mut |bytes| {
        layout.copy_to(target, out, |offset, len| &bytes[offset - start..][..len]);
    })
}
