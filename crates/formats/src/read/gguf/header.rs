use tensor_tui_core::{ByteOrder, MAX_RANK};

use crate::read::bytes::{Bytes, Cursor};

const MAX_HEADER_BYTES: usize = 256 << 20;
const MAX_COUNT: usize = 1_000_000;
const MAX_DEPTH: usize = 8;
const ITEMS_SHOWN: usize = 8;

pub(super) struct Header {
    pub order: ByteOrder,
    pub metadata: Vec<(String, String)>,
    pub tensors: Vec<Described>,
    pub data_start: usize,
}

pub(super) struct Described {
    pub name: String,
    pub shape: Vec<usize>,
    pub type_id: u64,
    pub offset: usize,
}

impl Header {
    pub fn read(bytes: &Bytes) -> Result<Self, String> {
        let mut cursor = Cursor::new(bytes);
        cursor.skip(4)?;
        // The version is small, so it alone shows the byte order.
        let order = match cursor.number(4)? {
            2 | 3 => ByteOrder::Little,
            0x0200_0000 | 0x0300_0000 => ByteOrder::Big,
            other => {
                return Err(format!("the header has GGUF version {other}; only 2 and 3 are read"));
            }
        };
        let mut reader = Reader { cursor, order };
        let (tensor_count, key_count) = (reader.count(8, MAX_COUNT)?, reader.count(8, MAX_COUNT)?);
        let pair = |_| {
            let (key, kind) = (reader.string()?, reader.number(4)?);
            Ok((key, reader.value(kind, 0)?))
        };
        let metadata: Vec<_> = (0..key_count).map(pair).collect::<Result<_, String>>()?;
        let tensors = (0..tensor_count).map(|_| reader.tensor()).collect::<Result<_, _>>()?;

        let alignment = metadata
            .iter()
            .find(|pair| pair.0 == "general.alignment")
            .map_or(Some(32), |pair| pair.1.parse().ok());
        let data_start =
            alignment.and_then(|alignment| reader.cursor.at.checked_next_multiple_of(alignment));
        Ok(Self {
            order,
            metadata,
            tensors,
            data_start: data_start.ok_or("the header's alignment is not valid")?,
        })
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    order: ByteOrder,
}

impl Reader<'_> {
    fn number(&mut self, len: usize) -> Result<u64, String> {
        if self.cursor.at > MAX_HEADER_BYTES {
            return Err(format!("the header is longer than {MAX_HEADER_BYTES} bytes"));
        }
        let little = self.cursor.number(len)?;
        Ok(if self.order == ByteOrder::Big {
            little.swap_bytes() >> (64 - 8 * len)
        } else {
            little
        })
    }

    fn count(&mut self, len: usize, most: usize) -> Result<usize, String> {
        let count = self.number(len)?;
        (count <= most as u64)
            .then_some(count as usize)
            .ok_or_else(|| format!("the header has a count of {count}; the limit is {most}"))
    }

    fn string(&mut self) -> Result<String, String> {
        let len = self.count(8, MAX_HEADER_BYTES)?;
        Ok(String::from_utf8_lossy(self.cursor.take(len)?).into_owned())
    }

    fn value(&mut self, kind: u64, depth: usize) -> Result<String, String> {
        Ok(match kind {
            0 => self.number(1)?.to_string(),
            1 => (self.number(1)? as i8).to_string(),
            2 => self.number(2)?.to_string(),
            3 => (self.number(2)? as i16).to_string(),
            4 => self.number(4)?.to_string(),
            5 => (self.number(4)? as i32).to_string(),
            6 => format!("{:?}", f32::from_bits(self.number(4)? as u32)),
            7 => (self.number(1)? != 0).to_string(),
            8 => self.string()?,
            9 if depth < MAX_DEPTH => self.array(depth)?,
            10 => self.number(8)?.to_string(),
            11 => (self.number(8)? as i64).to_string(),
            12 => format!("{:?}", f64::from_bits(self.number(8)?)),
            _ => {
                return Err(format!(
                    "the header has a value of unknown type {kind}, or nests too deep"
                ));
            }
        })
    }

    fn array(&mut self, depth: usize) -> Result<String, String> {
        let (kind, len) = (self.number(4)?, self.count(8, 16 * MAX_COUNT)?);
        let mut shown = Vec::new();
        for nth in 0..len {
            let item = self.value(kind, depth + 1)?;
            shown.extend((nth < ITEMS_SHOWN).then_some(item));
        }
        shown.extend((len > ITEMS_SHOWN).then(|| format!("… {len} in all")));
        Ok(format!("[{}]", shown.join(", ")))
    }

    fn tensor(&mut self) -> Result<Described, String> {
        let (name, rank) = (self.string()?, self.count(4, MAX_RANK)?);
        let mut shape =
            (0..rank).map(|_| self.count(8, usize::MAX)).collect::<Result<Vec<_>, _>>()?;
        shape.reverse();
        Ok(Described { name, shape, type_id: self.number(4)?, offset: self.count(8, usize::MAX)? })
    }
}
