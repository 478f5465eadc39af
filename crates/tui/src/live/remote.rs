//! A paused program's tensors as storages.

use std::ops::Range;
use std::sync::Arc;

use tensor_tui_core::internal::Hints;
use tensor_tui_core::internal::task::{Delegate, TaskRequest};
use tensor_tui_core::{Error, Layout, Result, Storage, Tensor};
use tensor_tui_formats::internal::Visit;
use tensor_tui_formats::{Entry, Unreadable};
use tensor_tui_probe::protocol::{Ask, Buffer, MAX_READ_BYTES, Named, Stop};

use super::connection::Connection;

/// Each tensor, with the truth values that say which elements a `break_if!` closure flagged.
pub fn tensors_of(
    stop: &Stop,
    connection: &Arc<Connection>,
) -> Vec<(Entry, Option<Tensor<'static>>)> {
    let tensor = |buffer: &Buffer| {
        let storage =
            Remote { connection: connection.clone(), stop: stop.id, buffer: buffer.clone() };
        Tensor::new(Arc::new(storage), buffer.dtype, buffer.byte_order, buffer.layout.clone())
    };
    let with_flags = |named: &Named| {
        let why = named.unreadable.clone().unwrap_or_default();
        let mut entry = match named.values.as_ref().map_or(Err(Error::Read(why)), tensor) {
            Ok(values) => Entry::new(&named.name, values),
            Err(error) => Entry::unreadable(&named.name, Unreadable::Damaged(error.to_string())),
        };
        entry.set_visit(Visit { tag: stop.tag.clone(), number: stop.visit });
        if let Some(note) = &named.note {
            entry.add_note(note);
        }
        let flags = named.mask.as_ref().and_then(|flags| tensor(flags).ok());
        let flags = flags.filter(|flags| flags.shape() == entry.shape());
        (entry, flags)
    };
    stop.tensors.iter().map(with_flags).collect()
}

struct Remote {
    connection: Arc<Connection>,
    stop: u64,
    buffer: Buffer,
}

impl Remote {
    fn read(&self, layout: Layout) -> Result<Vec<u8>> {
        let len = layout.shape().iter().product::<usize>() * layout.item_size();
        let bytes = self.connection.ask(self.stop, self.buffer.number, Ask::Read { layout })?;
        let wrong = || Error::Read("the program sent the wrong number of bytes".into());
        bytes.filter(|bytes| bytes.len() == len).ok_or_else(wrong)
    }
}

impl Storage for Remote {
    fn size(&self) -> usize {
        self.buffer.layout.span().end
    }

    fn lend(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut parts = range.clone().step_by(MAX_READ_BYTES).map(|start| {
            self.read(Layout::new(&[MAX_READ_BYTES.min(range.end - start)], &[1], start, 1)?)
        });
        let mut bytes = parts.next().transpose()?.unwrap_or_default();
        parts.try_for_each(|part| part.map(|part| bytes.extend(part)))?;
        visit(&bytes);
        Ok(())
    }

    fn preferred_loan(&self) -> usize {
        MAX_READ_BYTES
    }

    /// One request, unless that would be too large.
    fn gather(&self, layout: &Layout, out: &mut [u8]) -> Result<()> {
        let outer = layout.shape().iter().position(|len| *len > 1);
        let to_split = if out.len() > MAX_READ_BYTES { outer } else { None };
        let Some(axis) = to_split else {
            return self.read(layout.clone()).map(|bytes| out.copy_from_slice(&bytes));
        };
        let len = layout.shape()[axis];
        let (first, second) = out.split_at_mut(out.len() / len * (len / 2));
        for (indices, out) in [(0..len / 2, first), (len / 2..len, second)] {
            let mut shape = layout.shape().to_vec();
            shape[axis] = indices.len();
            let offset = layout
                .offset()
                .wrapping_add_signed(indices.start as isize * layout.strides()[axis]);
            self.gather(&Layout::new(&shape, layout.strides(), offset, layout.item_size())?, out)?;
        }
        Ok(())
    }

    fn device(&self) -> &str {
        &self.buffer.device
    }

    fn hints(&self) -> Hints<'_> {
        Hints { delegate: Some(self), ..Hints::default() }
    }
}

impl Delegate for Remote {
    fn perform(&self, request: TaskRequest) -> Result<Option<Vec<u8>>> {
        self.connection.ask(self.stop, self.buffer.number, Ask::Task(request))
    }
}
