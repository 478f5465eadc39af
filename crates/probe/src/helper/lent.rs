//! A C program's memory as a storage.

use std::ops::Range;
use std::sync::Arc;

use super::wire::{Ask, Connection};
use crate::{ByteOrder, DType, Error, Layout, Result, Storage, Tensor};

/// The header's limit. A viewer's reshape can ask for more.
const MAX_RANK: usize = 16;

/// One tensor of a call.
pub(super) struct Described {
    pub name: String,
    /// Or why the tensor cannot be read.
    pub dtype: Result<DType, String>,
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<isize>,
    pub is_on_device: bool,
    pub place: u64,
    pub connection: Arc<Connection>,
}

impl Described {
    pub fn tensor(&self) -> Result<Tensor<'static>> {
        self.lent(self.dtype.clone().map_err(Error::Read)?, false)
    }

    /// True where the call's lambda holds. The program evaluates it as this is read.
    pub fn hits_of_lambda(&self) -> Result<Tensor<'static>> {
        let dtype = self.dtype.clone().map_err(Error::Read)?;
        if dtype.complex_part().is_some() || (dtype.is_float() && dtype.size() == 1) {
            return Err(Error::Read(format!(
                "a lambda cannot take {dtype}; write the check as text"
            )));
        }
        self.lent(DType::Bool, true)
    }

    fn lent(&self, dtype: DType, wants_hits: bool) -> Result<Tensor<'static>> {
        let size = dtype.size();
        let layout = Layout::around_first(&self.shape, &self.strides, size)?;
        let memory = Memory {
            connection: self.connection.clone(),
            place: self.place,
            wants_hits,
            item_size: size,
            items_before_first: (layout.offset() / size) as isize,
            size: layout.span().end,
            is_on_device: self.is_on_device,
        };
        let storage: Arc<dyn Storage> =
            if self.is_on_device { Arc::new(memory) } else { Arc::new(SkippingGaps(memory)) };
        Tensor::new(storage, dtype, ByteOrder::NATIVE, layout)
    }
}

/// It lends ranges, and so reads across small gaps. That suits a device, where each copy is costly.
struct Memory {
    connection: Arc<Connection>,
    place: u64,
    wants_hits: bool,
    item_size: usize,
    /// Where strides run backwards, the program's pointer lies this far into the storage.
    items_before_first: isize,
    size: usize,
    is_on_device: bool,
}

impl Memory {
    /// The layout's offset and strides must be whole items.
    fn read(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        let items = |bytes: isize| bytes / self.item_size as isize;
        let first = items(layout.offset() as isize) - self.items_before_first;
        let shape = layout.shape().iter().map(|len| *len as u64);
        let strides = layout.strides().iter().map(|stride| items(*stride) as u64);
        let words = [self.place, self.wants_hits.into(), first as u64, shape.len() as u64];
        let wire = &mut *self.connection.turn();
        let asked = wire.ask(Ask::Read, words.into_iter().chain(shape).chain(strides));
        match asked.and_then(|()| wire.fill(out)).and_then(|()| wire.word()) {
            Ok(0) => Ok(()),
            Ok(_) if self.is_on_device => Err(Error::Read("it could not be copied from its device".into())),
            Ok(_) => Err(Error::Read("its memory cannot be read: the pointer or the shape is wrong, or it is on a device".into())),
            Err(_) => Err(Error::Read("the program has ended".into())),
        }
    }
}

impl Storage for Memory {
    fn size(&self) -> usize {
        self.size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let size = self.item_size;
        let items = range.start / size..range.end.div_ceil(size);
        let mut bytes = vec![0; items.len() * size];
        if !range.is_empty() {
            self.read(
                &Layout::row_major(&[items.len()], size)?.shifted(items.start * size)?,
                &mut bytes,
            )?;
        }
        visit(&bytes[range.start % size..][..range.len()]);
        Ok(())
    }

    fn device(&self) -> &str {
        if self.is_on_device { "device" } else { "cpu" }
    }
}

/// Host memory. Another thread may be writing between a strided tensor's elements.
struct SkippingGaps(Memory);

impl Storage for SkippingGaps {
    fn size(&self) -> usize {
        self.0.size
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.0.lend(range, visit)
    }

    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        let size = self.0.item_size;
        let mut places =
            layout.strides().iter().map(|stride| stride.unsigned_abs()).chain([layout.offset()]);
        let is_of_items =
            layout.item_size() == size && places.all(|bytes| bytes.is_multiple_of(size));
        // Any other layout is a view of a tensor that has no gaps.
        if is_of_items && layout.shape().len() <= MAX_RANK {
            self.0.read(layout, out)
        } else {
            self.0.gather(layout, out)
        }
    }
}
