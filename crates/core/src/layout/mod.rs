//! Where each element lies.

mod blocks;
mod slice;
mod tiles;
mod transpose;
mod walk;

use std::ops::Range;

pub use slice::{Slice, SliceItem};
pub use tiles::{Bounds, lengths};
pub(crate) use tiles::{Cuts, Tiles, grow_evenly};
pub(crate) use walk::Walk;

use crate::{Error, Result};

/// The most axes a tensor may have. NumPy has the same limit.
pub const MAX_RANK: usize = 64;

/// A shape, with the byte offset of every element.
///
/// Element `[i, j, ...]` is the `item_size` bytes at `offset + i * strides[0] + j * strides[1]...`.
/// Construction proves that all these lie within `0..=isize::MAX`, and that a packed copy would
/// too, so later arithmetic on them cannot overflow. A stride that is never taken is 0.
///
/// ```
/// use tensor_tui_core::Layout;
///
/// let reversed_rows = Layout::new(&[2, 3], &[-12, 4], 12, 4)?;
/// assert_eq!(reversed_rows.span(), 0..24);
/// assert!(Layout::new(&[2, 3], &[-12, 4], 0, 4).is_err());
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "Unproved")]
pub struct Layout {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
    item_size: usize,
}

#[derive(serde::Deserialize)]
struct Unproved {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
    item_size: usize,
}

impl TryFrom<Unproved> for Layout {
    type Error = Error;

    fn try_from(layout: Unproved) -> Result<Self> {
        Self::new(&layout.shape, &layout.strides, layout.offset, layout.item_size)
    }
}

impl Layout {
    /// A layout with the given strides and offset, both in bytes.
    pub fn new(
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        item_size: usize,
    ) -> Result<Self> {
        check_size(shape, item_size)?;
        if strides.len() != shape.len() {
            return Err(Error::Shape(format!("shape {shape:?} cannot have strides {strides:?}")));
        }
        let layout = Self::derived(shape.to_vec(), strides.to_vec(), offset, item_size);
        let mut low = layout.offset as i128;
        let mut high = layout.offset as i128;
        for (len, stride) in layout.axes().filter(|axis| axis.0 > 0) {
            // No overflow: the lengths' product, and so their sum less the rank, is below 2^63.
            let reach = (len as i128 - 1) * stride as i128;
            *(if reach < 0 { &mut low } else { &mut high }) += reach;
        }
        if low < 0 || high + item_size as i128 > isize::MAX as i128 {
            return Err(Error::Shape(format!(
                "shape {shape:?} with byte strides {strides:?} from byte {offset} reaches outside \
                 any storage"
            )));
        }
        Ok(layout)
    }

    /// From strides that count elements. Where some run backwards, element `[0, 0, ...]` lies just
    /// so far in that the lowest element is at byte 0.
    #[doc(hidden)]
    pub fn around_first(shape: &[usize], strides: &[isize], item_size: usize) -> Result<Self> {
        let strides: Vec<_> =
            strides.iter().map(|stride| stride.saturating_mul(item_size as isize)).collect();
        let backwards = shape.iter().zip(&strides).filter(|(_, stride)| **stride < 0);
        let reaches = backwards
            .map(|(len, stride)| len.saturating_sub(1).saturating_mul(stride.unsigned_abs()));
        Self::new(shape, &strides, reaches.fold(0, usize::saturating_add), item_size)
    }

    /// Packed from byte 0 with the last axis changing fastest, as in C.
    pub fn row_major(shape: &[usize], item_size: usize) -> Result<Self> {
        check_size(shape, item_size)?;
        Ok(Self::packed(shape, item_size))
    }

    /// Packed from byte 0 with the first axis changing fastest, as in Fortran.
    pub fn column_major(shape: &[usize], item_size: usize) -> Result<Self> {
        check_size(shape, item_size)?;
        let reversed: Vec<_> = shape.iter().rev().copied().collect();
        Ok(Self::packed(&reversed, item_size).transposed())
    }

    /// For elements that are known to be within bounds.
    fn derived(shape: Vec<usize>, mut strides: Vec<isize>, offset: usize, size: usize) -> Self {
        let empty = shape.contains(&0);
        for (len, stride) in shape.iter().zip(&mut strides) {
            if empty || *len == 1 {
                *stride = 0;
            }
        }
        Self { shape, strides, offset: if empty { 0 } else { offset }, item_size: size }
    }

    /// Row-major, for a size that is known to be valid.
    pub(crate) fn packed(shape: &[usize], item_size: usize) -> Self {
        let mut strides = vec![0; shape.len()];
        let mut stride = item_size;
        for (axis, len) in shape.iter().enumerate().rev() {
            strides[axis] = stride as isize;
            stride *= len;
        }
        Self::derived(shape.to_vec(), strides, 0, item_size)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes from one index to the next along each axis.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The byte at which element `[0, 0, ...]` starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Bytes per element.
    pub fn item_size(&self) -> usize {
        self.item_size
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + '_ {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// The smallest range of bytes that holds every element.
    pub fn span(&self) -> Range<usize> {
        if self.len() == 0 {
            return 0..0;
        }
        let mut span = self.offset..self.offset + self.item_size;
        for (len, stride) in self.axes() {
            let reach = (len - 1) * stride.unsigned_abs();
            if stride < 0 { span.start -= reach } else { span.end += reach }
        }
        span
    }

    /// Whether the elements fill their span in row-major order.
    pub fn is_row_major(&self) -> bool {
        self.strides == Self::packed(&self.shape, self.item_size).strides
    }

    /// The same layout, `bytes` further into the storage.
    pub fn shifted(&self, bytes: usize) -> Result<Self> {
        Self::new(&self.shape, &self.strides, self.offset.saturating_add(bytes), self.item_size)
    }

    /// The same elements with the axes in reverse order.
    pub fn transposed(&self) -> Self {
        let (shape, strides) = self.axes().rev().unzip();
        Self { shape, strides, ..*self }
    }

    pub(crate) fn permuted(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            return Err(Error::Shape(format!("{axes:?} does not name each of {rank} axes once")));
        }
        Ok(self.select_axes(axes))
    }

    pub(crate) fn select_axes(&self, axes: &[usize]) -> Self {
        let (shape, strides) = axes.iter().map(|&a| (self.shape[a], self.strides[a])).unzip();
        Self { shape, strides, ..*self }
    }

    pub(crate) fn offset_of(&self, index: &[usize]) -> Result<usize> {
        if index.len() != self.shape.len() || index.iter().zip(&self.shape).any(|(i, n)| i >= n) {
            return Err(Error::Index(format!("index {index:?} is outside shape {:?}", self.shape)));
        }
        let steps = index.iter().zip(&self.strides).map(|(&i, stride)| i as isize * stride);
        Ok(self.offset.wrapping_add_signed(steps.sum()))
    }

    /// The offset of the element at a row-major position.
    pub(crate) fn offset_at(&self, mut position: usize) -> usize {
        let mut offset = self.offset;
        for (len, stride) in self.axes().rev() {
            offset = offset.wrapping_add_signed((position % len) as isize * stride);
            position /= len;
        }
        offset
    }
}

fn check_size(shape: &[usize], item_size: usize) -> Result<()> {
    if shape.len() > MAX_RANK {
        return Err(Error::Shape(format!("{} axes are more than {MAX_RANK}", shape.len())));
    }
    if item_size == 0 {
        return Err(Error::Shape("the elements have no bytes".into()));
    }
    // Empty axes count as 1, so that no partial product can overflow either.
    let bytes = shape.iter().try_fold(item_size, |bytes, len| bytes.checked_mul(*len.max(&1)));
    match bytes.map(isize::try_from) {
        Some(Ok(_)) => Ok(()),
        _ => Err(Error::Shape(format!("shape {shape:?} is too large to address"))),
    }
}

/// The index of the element at a row-major position.
pub fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (i, len) in index.iter_mut().zip(shape).rev() {
        (*i, position) = (position % len, position / len);
    }
    index
}

/// The row-major position of the element at an index.
pub fn ravel(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |position, (at, len)| position * len + at)
}

/// The order of axes that undoes `order`.
pub(crate) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    for (place, &axis) in order.iter().enumerate() {
        inverse[axis] = place;
    }
    inverse
}
