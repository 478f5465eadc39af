//! The tensor, and the views that edit its layout.

#[cfg(feature = "ndarray")]
mod array;

mod complex;
mod missing;
mod order;
mod read;
mod reshape;
mod stack;

use std::fmt;
use std::sync::Arc;

pub use complex::ComplexPart;
pub(crate) use missing::COMPUTED_MISSING;
pub use missing::Missing;
pub use reshape::Shape;

use crate::simple_check::SimpleMatcher;
use crate::storage::{Hints, HostMemory};
use crate::{ByteOrder, DType, Element, Error, Layout, Result, Slice, Storage};

/// A read-only view of elements in a [`Storage`]. Cloning and slicing copy no element.
///
/// Every element lies within the storage: construction proves it, and views keep it true.
///
/// ```
/// use tensor_tui_core::Tensor;
///
/// let tensor = Tensor::from_vec((0..24_i32).collect(), &[2, 3, 4])?;
/// let corner = tensor.slice(&"-1, 1:, ::2".parse()?)?;
/// assert_eq!(corner.shape(), [2, 2]);
/// assert_eq!(corner.to_vec::<i32>()?, [16, 18, 20, 22]);
/// # Ok::<(), tensor_tui_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor<'a> {
    storage: Arc<dyn Storage + 'a>,
    dtype: DType,
    byte_order: ByteOrder,
    layout: Layout,
    /// Matches the elements that mean "no data". Views keep it, as long as they keep the dtype.
    missing: Option<Arc<SimpleMatcher>>,
    /// The tensor whose elements the storage packs, after a reshape that strides cannot express.
    packed_from: Option<Arc<Tensor<'a>>>,
}

impl<'a> Tensor<'a> {
    /// A view of `storage`. It fails if the layout does not fit the dtype or the storage.
    pub fn new(
        storage: Arc<dyn Storage + 'a>,
        dtype: DType,
        byte_order: ByteOrder,
        layout: Layout,
    ) -> Result<Self> {
        let needed = layout.span().end;
        let size = storage.size();
        if layout.item_size() != dtype.size() {
            let given = layout.item_size();
            return Err(Error::Shape(format!("{dtype} has {} bytes, not {given}", dtype.size())));
        }
        if needed > size {
            let shape = layout.shape();
            return Err(Error::Shape(format!(
                "{dtype} {shape:?} needs {needed} bytes, but the storage has {size}"
            )));
        }
        Ok(Self { storage, dtype, byte_order, layout, missing: None, packed_from: None })
    }

    /// Borrows values that are in row-major order.
    pub fn from_slice<T: Element>(values: &'a [T], shape: &[usize]) -> Result<Self> {
        Self::from_memory::<T>(HostMemory::borrowed(values), shape)
    }

    /// Takes values that are in row-major order.
    pub fn from_vec<T: Element>(values: Vec<T>, shape: &[usize]) -> Result<Self> {
        Self::from_memory::<T>(HostMemory::owned(values), shape)
    }

    fn from_memory<T: Element>(memory: HostMemory<'a>, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape, size_of::<T>())?;
        let needed = layout.len();
        let given = memory.size() / size_of::<T>();
        if needed != given {
            return Err(Error::Shape(format!(
                "shape {shape:?} holds {needed} values, not {given}"
            )));
        }
        Self::new(Arc::new(memory), T::DTYPE, ByteOrder::NATIVE, layout)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The order of the bytes in storage.
    pub fn byte_order(&self) -> ByteOrder {
        self.byte_order
    }

    /// Where the elements lie in storage.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The number of elements: 1 for rank 0.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of a packed copy.
    pub fn size_in_bytes(&self) -> usize {
        self.len() * self.dtype.size()
    }

    /// Where the bytes live, such as `cpu`.
    pub fn device(&self) -> &str {
        self.storage.device()
    }

    /// Selects by NumPy's rules.
    pub fn slice(&self, slice: &Slice) -> Result<Self> {
        Ok(self.view(self.layout.sliced(slice)?))
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this tensor.
    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        Ok(self.view(self.layout.permuted(axes)?))
    }

    /// Reverses the order of the axes.
    pub fn transpose(&self) -> Self {
        self.view(self.layout.transposed())
    }

    /// `layout` must select among this tensor's own bytes.
    fn view(&self, layout: Layout) -> Self {
        Self {
            storage: self.storage.clone(),
            layout,
            missing: self.missing.clone(),
            packed_from: self.packed_from.clone(),
            ..*self
        }
    }

    /// Repeats the axes of length 1, and adds leading ones. The shape must allow that.
    pub(crate) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let mut strides = vec![0; shape.len() - self.shape().len()];
        strides.extend(self.layout.strides());
        Ok(self.view(Layout::new(shape, &strides, self.layout.offset(), self.dtype.size())?))
    }

    pub(crate) fn is_same_view(&self, other: &Self) -> bool {
        let missing = |tensor: &Self| tensor.missing.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.storage, &other.storage)
            && (self.dtype, self.byte_order, &self.layout)
                == (other.dtype, other.byte_order, &other.layout)
            && missing(self) == missing(other)
    }

    /// Who can scan it in our place. A device or another process knows nothing of missing values.
    pub(crate) fn helpers(&self) -> Hints<'_> {
        if self.missing.is_some() { Hints::default() } else { self.storage.hints() }
    }

    /// Never hand this out: it may reach memory between the elements.
    pub(crate) fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    pub(crate) fn require_numeric(&self) -> Result<()> {
        self.dtype.is_numeric().then_some(()).ok_or(Error::NotNumeric(self.dtype))
    }
}

/// Reads no element.
impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({:?}, {}, {})", self.shape(), self.dtype, self.device())
    }
}
