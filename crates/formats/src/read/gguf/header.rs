use tensor_tui_core::ByteOrder;
use tensor_tui_core::internal::MAX_RANK;

use crate::read::budget::Budget;
use crate::read::bytes::{Bytes, Cursor};
use crate::read::fault::Fault;

const MAX_HEADER_BYTES: usize = 256 << 20;

const MAX_DEPTH: usize = 8;
const ITEMS_SHOWN: u64 = 8;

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
    pub fn read(bytes: &Bytes) -> Result<Self, Fault> {
        let mut reader = Reader::start(bytes)?;
        let tensor_count = reader.number(8)?;
        let key_count = reader.number(8)?;
        let pair = |_| {
            let key = reader.string()?;
            let kind = reader.number(4)?;
            reader.budget.pair(&key, 0)?;
            Ok((key, reader.value(kind, 0)?))
        };
        let metadata: Vec<_> = (0..key_count).map(pair).collect::<Result<_, Fault>>()?;
        let tensors = (0..tensor_count).map(|_| reader.tensor()).collect::<Result<_, _>>()?;

        let alignment = metadata
            .iter()
            .find(|pair| pair.0 == "general.alignment")
            .map_or(Some(32), |pair| pair.1.parse().ok());
        let data_start =
            alignment.and_then(|alignment| reader.cursor.at.checked_next_multiple_of(alignment));
        Ok(Self {
            order: reader.order,
            metadata,
            tensors,
            data_start: data_start.ok_or("the header's alignment is not valid")?,
        })
    }
}

/// The tokens, as the header spells them.
pub(in crate::read) fn vocabulary(bytes: &Bytes, most: usize) -> Result<Vec<String>, Fault> {
    const STRING: u64 = 8;
    const ARRAY: u64 = 9;
    let mut reader = Reader::start(bytes)?;
    let _tensor_count = reader.number(8)?;
    for _ in 0..reader.number(8)? {
        let key = reader.string()?;
        let kind = reader.number(4)?;
        reader.budget.pair(&key, 0)?;
        if key != "tokenizer.ggml.tokens" || kind != ARRAY {
            reader.skip(kind, 1, 0)?;
            continue;
        }
        return match reader.array_start(0)? {
            (_, len) if len > most as u64 => {
                Err(Fault::OverLimit(format!("it has more than {most} tokens, the limit")))
            }
            (STRING, len @ 1..) => (0..len).map(|_| reader.string()).collect(),
            _ => break,
        };
    }
    Err("it has no vocabulary".into())
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    order: ByteOrder,
    budget: Budget,
}

impl<'a> Reader<'a> {
    /// Reads up to the counts of tensors and keys.
    fn start(bytes: &'a Bytes) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(bytes);
        cursor.skip(4)?;
        // The version is small, so it alone shows the byte order.
        let order = match cursor.number(4)? {
            2 | 3 => ByteOrder::Little,
            0x0200_0000 | 0x0300_0000 => ByteOrder::Big,
            other => {
                return Err(Fault::Unsupported(format!(
                    "the header has GGUF version {other}; only 2 and 3 are read"
                )));
            }
        };
        Ok(Self { cursor, order, budget: Budget::default() })
    }

    fn require_room(&self, len: u64) -> Result<usize, Fault> {
        if len.saturating_add(self.cursor.at as u64) <= MAX_HEADER_BYTES as u64 {
            Ok(len as usize)
        } else {
            Err(Fault::OverLimit(format!(
                "the header is longer than {MAX_HEADER_BYTES} bytes, the limit"
            )))
        }
    }

    fn number(&mut self, len: usize) -> Result<u64, Fault> {
        self.require_room(len as u64)?;
        let little = self.cursor.number(len)?;
        Ok(if self.order == ByteOrder::Big {
            little.swap_bytes() >> (64 - 8 * len)
        } else {
            little
        })
    }

    fn size(&mut self) -> Result<usize, Fault> {
        self.number(8).map(|size| size.try_into().unwrap_or(usize::MAX))
    }

    fn string(&mut self) -> Result<String, Fault> {
        let len = self.number(8).and_then(|len| self.require_room(len))?;
        let bytes = self.cursor.take(len)?;
        // Each byte that is not text becomes a replacement character.
        self.budget.spend(if str::from_utf8(bytes).is_ok() { len } else { 3 * len })?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn value(&mut self, kind: u64, depth: usize) -> Result<String, Fault> {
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
            9 => self.array(depth)?,
            10 => self.number(8)?.to_string(),
            11 => (self.number(8)? as i64).to_string(),
            12 => format!("{:?}", f64::from_bits(self.number(8)?)),
            _ => return Err(unknown_type(kind)),
        })
    }

    /// The type of its items, and their number.
    fn array_start(&mut self, depth: usize) -> Result<(u64, u64), Fault> {
        if depth == MAX_DEPTH {
            return Err(Fault::OverLimit(format!(
                "the header nests arrays more than {MAX_DEPTH} deep, the limit"
            )));
        }
        Ok((self.number(4)?, self.number(8)?))
    }

    fn array(&mut self, depth: usize) -> Result<String, Fault> {
        let (kind, len) = self.array_start(depth)?;
        let mut shown = Vec::new();
        for _ in 0..len.min(ITEMS_SHOWN) {
            let item = self.value(kind, depth + 1)?;
            self.budget.spend(item.len() + 64)?;
            shown.push(if kind == 8 { format!("{item:?}") } else { item });
        }
        self.skip(kind, len.saturating_sub(ITEMS_SHOWN), depth + 1)?;
        shown.extend((len > ITEMS_SHOWN).then(|| format!("… {len} in all")));
        Ok(format!("[{}]", shown.join(", ")))
    }

    fn skip(&mut self, kind: u64, count: u64, depth: usize) -> Result<(), Fault> {
        let size = match kind {
            _ if count == 0 => 0,
            0 | 1 | 7 => 1,
            2 | 3 => 2,
            4..=6 => 4,
            10..=12 => 8,
            8 => {
                return (0..count)
                    .try_for_each(|_| self.number(8).and_then(|len| self.skip(0, len, depth)));
            }
            9 => {
                return (0..count).try_for_each(|_| {
                    self.array_start(depth).and_then(|(kind, len)| self.skip(kind, len, depth + 1))
                });
            }
            _ => return Err(unknown_type(kind)),
        };
        self.require_room(count.saturating_mul(size))
            .and_then(|len| self.cursor.skip(len))
            .map(drop)
    }

    fn tensor(&mut self) -> Result<Described, Fault> {
        let name = self.string()?;
        let rank = self.number(4)? as usize;
        if rank > MAX_RANK {
            return Err(Fault::OverLimit(format!(
                "the header gives a tensor {rank} axes; the limit is {MAX_RANK}"
            )));
        }
        self.budget.tensor(&name, rank)?;
        let mut shape = (0..rank).map(|_| self.size()).collect::<Result<Vec<_>, _>>()?;
        shape.reverse();
        Ok(Described { name, shape, type_id: self.number(4)?, offset: self.size()? })
    }
}

fn unknown_type(kind: u64) -> Fault {
    Fault::Damaged(format!("the header has a value of unknown type {kind}"))
}
