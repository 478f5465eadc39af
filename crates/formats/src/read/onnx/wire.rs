//! The wire format of protocol buffers, as far as it takes to find things. Nothing large is copied.

use crate::read::budget::LONGEST_TEXT;
use crate::read::bytes::{Bytes, Cursor};
use crate::read::fault::Fault;

pub(super) enum Field {
    Varint(u64),
    /// The bits of a float or a double.
    Fixed(u64),
    /// Text, a message, or packed numbers.
    Bytes(Bytes),
}

impl Field {
    pub fn number(&self) -> Result<u64, Fault> {
        match self {
            Self::Varint(number) | Self::Fixed(number) => Ok(*number),
            Self::Bytes(_) => Err(damaged()),
        }
    }

    pub fn bytes(self) -> Result<Bytes, Fault> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(damaged()) }
    }

    pub fn text(self) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(&self.bytes()?.read_up_to(0, LONGEST_TEXT)?).into())
    }

    /// One of a repeated field's numbers, or many that are packed: each `width` bytes, or a varint.
    pub fn for_each_number(
        self,
        width: Option<usize>,
        mut visit: impl FnMut(u64) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let Self::Bytes(packed) = self else { return visit(self.number()?) };
        let mut cursor = Cursor::new(&packed);
        while cursor.at < packed.len() {
            visit(match width {
                Some(width) => cursor.number(width)?,
                None => varint(&mut cursor)?,
            })?;
        }
        Ok(())
    }
}

fn damaged() -> Fault {
    "its protocol buffer is damaged".into()
}

fn varint(cursor: &mut Cursor<'_>) -> Result<u64, Fault> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = cursor.number(1)?;
        number |= (byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(damaged())
}

/// Calls `visit` with the number and the value of each field of a message.
pub(super) fn for_each_field(
    message: &Bytes,
    mut visit: impl FnMut(u64, Field) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut cursor = Cursor::new(message);
    while cursor.at < message.len() {
        let tag = varint(&mut cursor)?;
        let field = match tag & 7 {
            _ if tag >> 3 == 0 => return Err(damaged()),
            0 => Field::Varint(varint(&mut cursor)?),
            1 => Field::Fixed(cursor.number(8)?),
            2 => {
                let len = varint(&mut cursor)? as usize;
                let bytes = message.part(cursor.at, len)?;
                cursor.skip(len).map(|_| Field::Bytes(bytes))?
            }
            5 => Field::Fixed(cursor.number(4)?),
            _ => return Err(damaged()),
        };
        visit(tag >> 3, field)?;
    }
    Ok(())
}

/// ONNX's message of a key and a value.
pub(super) fn pair(message: &Bytes) -> Result<(String, String), Fault> {
    let mut pair = (String::new(), String::new());
    for_each_field(message, |number, field| {
        match number {
            1 => pair.0 = field.text()?,
            2 => pair.1 = field.text()?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(pair)
}
