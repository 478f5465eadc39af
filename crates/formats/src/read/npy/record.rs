//! A header's `descr`, flattened into fields. A plain array has one field with no name.

use super::literal::Literal;
use crate::read::fault::Fault;
use crate::read::type_code::{Stored, TypeCode};

const MAX_FIELDS: usize = 100_000;
const MAX_NAME_BYTES: usize = 1024;

/// One element of the array.
pub(super) struct Record {
    pub fields: Vec<Field>,
    pub size: usize,
}

pub(super) type Field = crate::read::field::Field<TypeCode>;

impl Record {
    pub fn parse(descr: &Literal) -> Result<Self, Fault> {
        let record = match descr {
            Literal::Str(code) => Self::plain(TypeCode::parse(code)?),
            Literal::Tuple(parts) if parts.len() == 2 => {
                Self::parse(&parts[0])?.repeated(&parts[1])?
            }
            Literal::List(members) if !members.is_empty() => Self::structured(members)?,
            _ => return Err("'descr' is not a dtype".into()),
        };
        Ok(record)
    }

    fn plain(code: TypeCode) -> Self {
        let size = code.size();
        Self {
            fields: vec![Field { path: String::new(), element: code, offset: 0, axes: Vec::new() }],
            size,
        }
    }

    fn repeated(mut self, shape: &Literal) -> Result<Self, Fault> {
        let shape =
            shape.to_shape().ok_or("a field's shape in 'descr' is not a tuple of lengths")?;
        for len in shape.into_iter().rev() {
            for field in &mut self.fields {
                field.axes.insert(0, (len, self.size));
                if field.axes.len() > tensor_tui_core::internal::MAX_RANK {
                    return Err("a field in 'descr' has too many axes".into());
                }
            }
            self.size = self.size.checked_mul(len).ok_or("'descr' is too large")?;
        }
        Ok(self)
    }

    fn structured(members: &[Literal]) -> Result<Self, Fault> {
        let mut record = Self { fields: Vec::new(), size: 0 };
        for member in members {
            let (name, inner) = parse_member(member)?;
            // MXNet's way to write bfloat16.
            if (members.len(), name, inner.size) == (1, "bfloat16", 2) {
                return Ok(Self::plain(TypeCode::parse("<b2")?));
            }
            let is_padding = |field: &Field| {
                name.is_empty()
                    && field.path.is_empty()
                    && matches!(field.element.stored, Stored::Raw(_))
            };
            let start = record.size;
            record.size = start.checked_add(inner.size).ok_or("'descr' is too large")?;
            for field in inner.fields.into_iter().filter(|field| !is_padding(field)) {
                let path = format!(".{name}{}", field.path);
                if path.len() > ".".len() + MAX_NAME_BYTES || record.fields.len() == MAX_FIELDS {
                    return Err(Fault::Damaged(format!(
                        "'descr' may have {MAX_FIELDS} fields with names of {MAX_NAME_BYTES} bytes"
                    )));
                }
                record.fields.push(Field {
                    path,
                    offset: start.saturating_add(field.offset),
                    ..field
                });
            }
        }
        Ok(record)
    }
}

/// `(name, descr)` or `(name, descr, shape)`, where the name may be `(title, name)`.
fn parse_member(member: &Literal) -> Result<(&str, Record), Fault> {
    let invalid = || Fault::from("a field in 'descr' is not a name and a dtype");
    let (Literal::Tuple(parts) | Literal::List(parts)) = member else { return Err(invalid()) };
    let (name, record) = match &parts[..] {
        [name, descr] => (name, Record::parse(descr)?),
        [name, descr, shape] => (name, Record::parse(descr)?.repeated(shape)?),
        _ => return Err(invalid()),
    };
    let name = match name {
        Literal::Tuple(titled) => titled.last(),
        name => Some(name),
    };
    match name {
        Some(Literal::Str(name)) => Ok((name, record)),
        _ => Err(invalid()),
    }
}
