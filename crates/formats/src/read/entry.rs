use std::path::{Path, PathBuf};
use std::sync::Arc;

use tensor_tui_core::internal::compare::{Precision, Quantisation};
use tensor_tui_core::{DType, Tensor};

use super::axis::{Axis, AxisLabels};
use super::fault::Fault;
use super::stamp::Stamp;

/// A named tensor, or the reason why it cannot be read.
#[derive(Debug, Clone)]
pub struct Entry {
    name: String,
    file: Option<PathBuf>,
    content: Content,
    note: Option<String>,
    stored: Option<Stored>,
    /// The version of the file that it was read from.
    stamp: Option<Stamp>,
    visit: Option<Visit>,
    scaling: Option<Scaling>,
    /// The coarsest among the tensors that it was computed from, if it was.
    operand_precision: Precision,
    /// The bytes at the start of the name that come from its file's path.
    named_by_path: usize,
    /// One for each axis, if anything is known of any.
    axes: Option<Arc<[Axis]>>,
    /// What the file says stands for no data, as a user would type it.
    fill_value: Option<Box<str>>,
    /// Whether a namesake keeps the plain name, whichever comes first.
    gives_way: bool,
    /// Whether it is a whole file that states neither a dtype nor a shape.
    is_bare: bool,
}

/// An entry's part in a float8 weight that has its scale in another entry.
#[derive(Debug, Clone)]
enum Scaling {
    Weight { product: Box<Tensor<'static>> },
    Scale,
}

/// The pass through a breakpoint, a dump or a module at which a program gave a tensor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Visit {
    /// What the program calls that place.
    pub tag: String,
    /// From 1.
    pub number: u64,
}

/// What a file holds in place of values that are decoded as they are read.
#[derive(Debug, Clone)]
struct Stored {
    quantisation: Quantisation,
    bytes: usize,
}

#[derive(Debug, Clone)]
enum Content {
    Present(Tensor<'static>),
    Missing { dtype: String, shape: Vec<usize>, why: Unreadable },
}

/// Why an [`Entry`] has no values to offer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    /// The bytes are there, but the file does not say what they mean.
    #[error(
        "the file gives no type for its {0}-byte values; name one with --dtype, such as --dtype \
         float8_e4m3fn"
    )]
    Untyped(usize),
    /// It holds something other than numbers, so no verdict on numbers is lost by skipping it.
    #[error("{0}")]
    NotNumbers(String),
    /// Numbers that are missing, or that are stored in a way that is not understood.
    #[error("{0}")]
    Damaged(String),
}

impl From<Fault> for Unreadable {
    fn from(fault: Fault) -> Self {
        Self::Damaged(fault.to_string())
    }
}

impl Entry {
    /// An entry for a tensor that is in no file.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, tensor: Tensor<'static>) -> Self {
        Self::holding(name.into(), Content::Present(tensor))
    }

    /// An entry of which nothing but the name is known.
    #[doc(hidden)]
    pub fn unreadable(name: impl Into<String>, why: Unreadable) -> Self {
        Self::missing(name.into(), "unknown".into(), Vec::new(), why)
    }

    pub(super) fn bare_bytes(bytes: Tensor<'static>) -> Self {
        Self { is_bare: true, ..Self::new("", bytes) }
    }

    /// For a file of raw binary, its values with the dtype and the shape of another tensor.
    #[doc(hidden)]
    pub fn shaped_like(&self, other: &Tensor<'_>) -> Option<Self> {
        let bytes = self.bytes_as_tensor().ok().filter(|_| self.is_bare)?;
        let (dtype, shape) = (other.dtype(), other.shape());
        let content = match bytes.reinterpret(dtype).and_then(|values| values.reshape(shape)) {
            Ok(tensor) => Content::Present(tensor),
            Err(_) => {
                let (given, needed) = (bytes.len(), other.size_in_bytes());
                let why =
                    format!("its {given} raw bytes are not the {needed} of {dtype} {shape:?}");
                Content::Missing {
                    dtype: dtype.to_string(),
                    shape: shape.into(),
                    why: Unreadable::Damaged(why),
                }
            }
        };
        Some(Self { content, is_bare: false, ..self.clone() })
    }

    pub(crate) fn missing(name: String, dtype: String, shape: Vec<usize>, why: Unreadable) -> Self {
        Self::holding(name, Content::Missing { dtype, shape, why })
    }

    fn holding(name: String, content: Content) -> Self {
        Self {
            name,
            file: None,
            content,
            named_by_path: 0,
            axes: None,
            fill_value: None,
            gives_way: false,
            is_bare: false,
            note: None,
            stored: None,
            stamp: None,
            visit: None,
            scaling: None,
            operand_precision: Precision::Exact,
        }
    }

    pub(crate) fn set_file(&mut self, file: &Path) {
        self.file = Some(file.into());
    }

    #[doc(hidden)]
    pub fn renamed(&self, name: String) -> Self {
        Self { name, named_by_path: 0, ..self.clone() }
    }

    pub(crate) fn prefix_name(&mut self, prefix: &str) {
        self.name.insert_str(0, prefix);
    }

    /// Puts an outer name first. A key follows it after a dot, and `#2` or `.field` at once.
    pub(super) fn nested_in(mut self, outer: &str) -> Self {
        let is_key = !outer.is_empty() && !self.follows_on();
        self.prefix_name(&format!("{outer}{}", if is_key { "." } else { "" }));
        self
    }

    /// Whether its name is nothing by itself, and follows on from its file's.
    pub(super) fn follows_on(&self) -> bool {
        self.name.is_empty() || self.name.starts_with(['#', '.'])
    }

    /// Takes the part of the name that comes from the file's path.
    pub(super) fn prefix_with_path(&mut self, prefix: &str) {
        self.prefix_name(prefix);
        self.named_by_path = prefix.len();
    }

    pub(super) fn path_in_name(&self) -> &str {
        &self.name[..self.named_by_path]
    }

    pub(super) fn with_axes(self, axes: Vec<Axis>) -> Self {
        Self { axes: Some(axes.into()), ..self }
    }

    /// One for each axis, or none.
    #[doc(hidden)]
    pub fn axes(&self) -> &[Axis] {
        self.axes.as_deref().unwrap_or_default()
    }

    /// The axis whose indices are steps, and their numbers.
    #[doc(hidden)]
    pub fn steps(&self) -> Option<(usize, &[u64])> {
        self.axes().iter().enumerate().find_map(|(nth, axis)| match &axis.labels {
            Some(AxisLabels::Steps(numbers)) => Some((nth, &numbers[..])),
            _ => None,
        })
    }

    pub(super) fn give_way(&mut self) {
        self.gives_way = true;
    }

    pub(super) fn gives_way(&self) -> bool {
        self.gives_way
    }

    /// It is only offered, since a NaN or a -999 may be the very trouble that is looked for.
    #[cfg(feature = "hdf5")]
    pub(super) fn declare_fill(&mut self, text: &str) {
        let missing = text.parse::<tensor_tui_core::internal::Missing>().ok();
        let is_numeric = self.tensor().is_ok_and(|tensor| tensor.dtype().is_numeric());
        self.fill_value = missing.filter(|_| is_numeric).map(|values| values.to_string().into());
    }

    /// Zero is what most writers state when they mean nothing by it.
    #[cfg(feature = "hdf5")]
    pub(super) fn declare_fill_bytes(
        &mut self,
        item: &[u8],
        (dtype, order): (DType, tensor_tui_core::ByteOrder),
    ) {
        let layout = tensor_tui_core::Layout::row_major(&[], dtype.size());
        let lone =
            layout.and_then(|layout| Tensor::new(Arc::new(item.to_vec()), dtype, order, layout));
        if let Ok(value) = lone.and_then(|lone| lone.get(&[]))
            && value.to_f64() != Some(0.0)
        {
            self.declare_fill(&value.to_string());
        }
    }

    /// What the file says stands for no data, unless some values have been declared to.
    #[doc(hidden)]
    pub fn unused_fill_value(&self) -> Option<&str> {
        self.fill_value
            .as_deref()
            .filter(|_| self.tensor().is_ok_and(|tensor| !tensor.has_missing()))
    }

    pub(super) fn suffix_name(&mut self, suffix: &str) {
        self.name += suffix;
    }

    pub(super) fn set_stamp(&mut self, stamp: Stamp) {
        self.stamp = Some(stamp);
    }

    pub(super) fn set_scaled(&mut self, product: Tensor<'static>) {
        self.scaling = Some(Scaling::Weight { product: Box::new(product) });
    }

    pub(super) fn mark_as_scale(&mut self) {
        self.scaling = Some(Scaling::Scale);
    }

    /// For a float8 weight whose scale lies beside it, their product.
    #[doc(hidden)]
    pub fn scaled(&self) -> Option<&Tensor<'static>> {
        if let Some(Scaling::Weight { product }) = &self.scaling { Some(product) } else { None }
    }

    /// Whether it is the scale of such a weight.
    #[doc(hidden)]
    pub fn is_scale(&self) -> bool {
        matches!(self.scaling, Some(Scaling::Scale))
    }

    /// Its tensor must start at the first byte of the decoded blocks.
    pub(crate) fn stored_as(self, quantisation: Quantisation, bytes: usize) -> Self {
        Self { stored: Some(Stored { quantisation, bytes }), ..self }
    }

    /// The type that the file holds, if the tensor's values are decoded from a coarser one.
    #[doc(hidden)]
    pub fn quantisation(&self) -> Option<&Quantisation> {
        self.stored.as_ref().map(|stored| &stored.quantisation)
    }

    /// Notes that it carries the rounding of these entries, whatever its own dtype.
    #[doc(hidden)]
    pub fn computed_from<'a>(self, operands: impl IntoIterator<Item = &'a Self>) -> Self {
        let precision = |operand: &Self| match (operand.quantisation(), operand.tensor()) {
            (Some(quantisation), _) => Precision::Quantised(quantisation.clone()),
            (None, tensor) => {
                tensor.map_or(Precision::Exact, |tensor| Precision::of(tensor.dtype()))
            }
        };
        let coarser = |so_far: Precision, operand| so_far.coarser(&precision(operand)).clone();
        Self {
            axes: None,
            fill_value: None,
            operand_precision: operands.into_iter().fold(Precision::Exact, coarser),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn operand_precision(&self) -> &Precision {
        &self.operand_precision
    }

    /// For a quantised tensor, the number of the block that holds the element at `index`, and
    /// the element's place among the block's values, and how many those are.
    #[doc(hidden)]
    pub fn block_of(&self, index: &[usize]) -> Option<(usize, usize, usize)> {
        let len =
            self.quantisation().map(|quantised| quantised.block_len).filter(|len| *len > 1)?;
        let layout = self.tensor().ok()?.layout();
        let steps = index.iter().zip(layout.strides()).map(|(at, stride)| *at as isize * stride);
        let position = layout.offset().wrapping_add_signed(steps.sum()) / layout.item_size();
        Some((position / len, position % len, len))
    }

    /// Whether both are the same tensor of the same version of a file.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.stamp.is_some()
            && (self.stamp, &self.file, &self.name, self.dtype_name())
                == (other.stamp, &other.file, &other.name, other.dtype_name())
    }

    /// Takes an index's word for a dtype that the file could not name.
    pub(crate) fn settle_dtype(&mut self, dtype: DType) {
        if let Content::Present(tensor) = &mut self.content
            && matches!(tensor.dtype(), DType::Void(_) | DType::BFloat16)
            && tensor.dtype().size() == dtype.size()
            && let Ok(settled) = tensor.reinterpret(dtype)
        {
            *tensor = settled;
            self.note = None;
        }
    }

    /// The bytes that its values take before any compression of the file.
    pub fn size_in_bytes(&self) -> Option<usize> {
        self.stored
            .as_ref()
            .map(|stored| stored.bytes)
            .or(self.tensor().ok().map(Tensor::size_in_bytes))
    }

    /// Where a running program gave it, if one did.
    #[doc(hidden)]
    pub fn visit(&self) -> Option<&Visit> {
        self.visit.as_ref()
    }

    #[doc(hidden)]
    pub fn set_visit(&mut self, visit: Visit) {
        self.visit = Some(visit);
    }

    #[doc(hidden)]
    pub fn add_note(&mut self, note: &str) {
        self.note =
            Some(self.note.take().map_or_else(|| note.into(), |old| format!("{old}; {note}")));
    }

    /// The name. It comes from the file, so it may hold control characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that holds it.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// What was guessed or ignored in reading it.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The dtype's name, also where the tensor cannot be read.
    pub fn dtype_name(&self) -> String {
        match &self.content {
            Content::Present(tensor) => self.stored.as_ref().map_or_else(
                || tensor.dtype().to_string(),
                |stored| stored.quantisation.name.clone(),
            ),
            Content::Missing { dtype, .. } => dtype.clone(),
        }
    }

    /// The shape, also where the tensor cannot be read.
    pub fn shape(&self) -> &[usize] {
        match &self.content {
            Content::Present(tensor) => tensor.shape(),
            Content::Missing { shape, .. } => shape,
        }
    }

    /// The values.
    pub fn tensor(&self) -> Result<&Tensor<'static>, Unreadable> {
        let tensor = self.bytes_as_tensor()?;
        match tensor.dtype() {
            DType::Void(size) => Err(Unreadable::Untyped(size as usize)),
            _ => Ok(tensor),
        }
    }

    /// The same, also where the file gives the values no type.
    #[doc(hidden)]
    pub fn bytes_as_tensor(&self) -> Result<&Tensor<'static>, Unreadable> {
        match &self.content {
            Content::Present(tensor) => Ok(tensor),
            Content::Missing { why, .. } => Err(why.clone()),
        }
    }

    /// This entry with another view of its tensor, which may be untyped so far.
    /// An entry with no bytes stays as it is.
    #[doc(hidden)]
    pub fn map<E>(
        &self,
        view: impl FnOnce(&Tensor<'static>) -> Result<Tensor<'static>, E>,
    ) -> Result<Self, E> {
        let Content::Present(tensor) = &self.content else { return Ok(self.clone()) };
        let viewed = view(tensor)?;
        // Even a view of the same shape may have its indices in another order.
        let axes = self.axes.clone().filter(|_| viewed.layout() == tensor.layout());
        // A guess at the dtype, and how it was stored, are void once another is chosen.
        if viewed.dtype() != tensor.dtype() {
            let content = Content::Present(viewed);
            return Ok(Self {
                content,
                note: None,
                stored: None,
                scaling: None,
                fill_value: None,
                axes,
                ..self.clone()
            });
        }
        let share = |bytes: usize| {
            (bytes as u128 * viewed.len() as u128 / tensor.len().max(1) as u128) as usize
        };
        let stored = self.stored.clone().map(|all| Stored { bytes: share(all.bytes), ..all });
        Ok(Self { content: Content::Present(viewed), stored, scaling: None, axes, ..self.clone() })
    }
}
