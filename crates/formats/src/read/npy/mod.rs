//! NumPy's `.npy`, as its many writers produce it.

mod header;
mod literal;
mod long_double;
mod record;

use std::sync::Arc;

use tensor_tui_core::internal::in_stripes;
use tensor_tui_core::{DType, Layout, Tensor};

use super::budget::Budget;
use super::bytes::{Bytes, Cursor};
use super::type_code::Stored;
use super::{Contents, Entry, Unreadable, torch};
use crate::read::fault::Fault;
use header::{Header, MAGIC};
use record::Field;

const MAX_ARRAYS: usize = 50_000;
/// What parsing one field of a structured array takes.
const PARSED_FIELD_BYTES: usize = 700;
/// With fewer, a pass for each field costs less than keeping stripes.
const MANY_FIELDS: usize = 32;

/// Whether these bytes start an array, or as much of one as they have room for.
pub(super) fn starts_here(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).all(|(a, b)| a == b)
}

/// Lists every field of every array in the file.
pub(super) fn read(file: &Bytes, budget: &mut Budget) -> Result<Contents, Fault> {
    let mut entries = Vec::new();
    let mut metadata = Vec::new();
    let mut start = 0;
    for number in 1.. {
        let name = if number == 1 { String::new() } else { format!("#{number}") };
        let too_many =
            || Fault::OverLimit(format!("only the first {MAX_ARRAYS} arrays of a file are read"));
        let mut array =
            match if number > MAX_ARRAYS { Err(too_many()) } else { Array::at(file, start) } {
                Ok(array) => array,
                Err(cause) if number == 1 => return Err(cause),
                Err(cause) => {
                    entries.push(Entry::unreadable(name, cause.into()));
                    break;
                }
            };
        budget.spend(PARSED_FIELD_BYTES * array.header.record.fields.len().saturating_sub(1))?;
        let inside = array.unpickled(budget).unwrap_or_default();
        metadata.extend(inside.metadata);
        if inside.entries.is_empty() {
            for field in &array.header.record.fields {
                entries.push(budget.entry(array.entry(&name, field))?);
            }
        }
        entries.extend(inside.entries.into_iter().map(|entry| entry.nested_in(&name)));
        let Some(end) = array.end.ok().or(array.end_of_objects) else { break };
        let next = file.read_up_to(end, MAGIC.len())?;
        if !starts_here(&next) {
            if !next.is_empty()
                && let Some(last) = entries.last_mut()
            {
                last.add_note(&format!("the {} bytes after it are ignored", file.len() - end));
            }
            break;
        }
        start = end;
    }
    Ok(Contents { entries, metadata, is_in_order: true, ..Contents::default() })
}

struct Array<'a> {
    file: &'a Bytes,
    /// The same bytes as `file`, read through a cache if the records have many fields.
    values: Bytes,
    header: Header,
    /// Of whole records.
    layout: Layout,
    /// Where its values end, if they can be read.
    end: Result<usize, Unreadable>,
    /// Where its pickled objects end, if they hold no array.
    end_of_objects: Option<usize>,
}

impl<'a> Array<'a> {
    fn at(file: &'a Bytes, start: usize) -> Result<Self, Fault> {
        let header = Header::read(file, start)?;
        let Header { record, shape, data_start, .. } = &header;
        let arrange = if header.fortran_order { Layout::column_major } else { Layout::row_major };
        let layout = arrange(shape, record.size.max(1))
            .map_err(|error| Fault::from(error).within("the header is not valid"))?;

        let needed = if record.size == 0 { 0 } else { layout.span().end };
        let present = file.len() - data_start;
        let end = if record.fields.iter().any(|field| field.element.stored == Stored::Objects) {
            Err(Unreadable::NotNumbers(
                "it holds pickled Python objects with no array inside; save a numeric array".into(),
            ))
        } else if present < needed {
            Err(Unreadable::Damaged(format!(
                "the file is truncated: {present} of its {needed} bytes of values are there; \
                 write or copy it again"
            )))
        } else {
            Ok(data_start + needed)
        };
        let values = if record.fields.len() >= MANY_FIELDS && end.is_ok() {
            let records = Layout::new(shape, layout.strides(), *data_start, layout.item_size())?;
            Bytes::all(in_stripes(Arc::new(file.clone()), &records))
        } else {
            file.clone()
        };
        Ok(Self { file, values, header, layout, end, end_of_objects: None })
    }

    /// What is inside an array of objects, such as a saved dictionary. `None` for other arrays.
    fn unpickled(&mut self, budget: &mut Budget) -> Option<Contents> {
        let [only] = &self.header.record.fields[..] else { return None };
        if only.element.stored != Stored::Objects || !only.path.is_empty() {
            return None;
        }
        let mut cursor = Cursor::new(self.file);
        cursor.skip(self.header.data_start).ok()?;
        match torch::plain::read_objects(&mut cursor, !self.header.shape.is_empty(), budget) {
            Ok(inside) if inside.entries.is_empty() => {
                self.end_of_objects = Some(cursor.at);
                Some(inside)
            }
            Ok(inside) => {
                self.end = Ok(cursor.at);
                Some(inside.giving_way())
            }
            // Arrays may be lost with it.
            Err(why) => {
                self.end = Err(why.within("its pickled objects cannot be listed").into());
                None
            }
        }
    }

    fn entry(&self, array_name: &str, field: &Field) -> Entry {
        let name = format!("{array_name}{}", field.path);
        let shape = field.shape_in(&self.header.shape);
        let (dtype, guess) = match field.element.stored {
            Stored::Typed(dtype) => (dtype, None),
            Stored::Raw(2) => (DType::BFloat16, Some("bfloat16 is a guess: the file says only V2")),
            Stored::Raw(size) => (DType::Void(size), None),
            Stored::Objects => (DType::Void(0), None),
        };
        match self.tensor(field, dtype, &shape) {
            Ok(tensor) => {
                let mut entry = Entry::new(name, tensor);
                if let Some(guess) = guess {
                    entry.add_note(guess);
                }
                entry
            }
            Err(why) if field.element.stored == Stored::Objects => {
                Entry::missing(name, "object".into(), shape, why)
            }
            Err(why) => Entry::missing(name, dtype.to_string(), shape, why),
        }
    }

    fn tensor(
        &self,
        field: &Field,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Tensor<'static>, Unreadable> {
        match &self.end {
            // Numbers that are pickled beside objects must not pass for checked.
            Err(Unreadable::NotNumbers(_)) if dtype.is_numeric() => {
                let why = "it is pickled together with Python objects, which are never loaded";
                return Err(Unreadable::Damaged(why.into()));
            }
            Err(why) => return Err(why.clone()),
            Ok(_) if dtype.size() == 0 => {
                return Err(Unreadable::NotNumbers("its elements have no bytes".into()));
            }
            Ok(_) => {}
        }
        let strides = field.strides_in(&self.layout);
        let offset = self.header.data_start.saturating_add(field.offset);
        let tensor = self.values.tensor(
            dtype,
            field.element.order,
            Layout::new(shape, &strides, offset, dtype.size()),
        );
        let settle = |tensor| Ok(long_double::as_binary128(&tensor)?.unwrap_or(tensor));
        tensor.and_then(settle).map_err(Unreadable::from)
    }
}

/// The fields that a `descr` stands for, and the size of one record.
#[cfg(feature = "zarr")]
pub(super) fn fields_of_descr(text: &str) -> Result<(Vec<super::records::Field>, usize), Fault> {
    let record = record::Record::parse(&literal::Literal::parse(text)?)?;
    let field = |Field { path, element: code, offset, axes }| {
        let element = match code.stored {
            Stored::Typed(dtype) => Ok((dtype, code.order)),
            Stored::Raw(size) => Ok((DType::Void(size), code.order)),
            Stored::Objects => Err(Unreadable::NotNumbers("it holds Python objects".into())),
        };
        super::records::Field { path, element, offset, axes }
    };
    Ok((record.fields.into_iter().map(field).collect(), record.size))
}
