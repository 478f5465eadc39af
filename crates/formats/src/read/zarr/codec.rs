//! The steps that turn a stored chunk back into its values.

use std::io::Read;

use serde_json::Value;
use tensor_tui_core::{ByteOrder, DType};

use crate::read::arithmetic::add_into;
use crate::read::fault::Fault;
use crate::read::hdf5::filters::Stream;
use crate::read::type_code::dtype_of_code;

const MAX_CODECS: usize = 16;

/// A codec, a type or a grid. Version 2 has its settings beside its name, and version 3 below.
pub(super) struct Named<'a> {
    pub name: &'a str,
    pub settings: &'a Value,
}

impl<'a> Named<'a> {
    pub fn of(value: &'a Value) -> Self {
        let name = value.as_str().or(value["name"].as_str()).or(value["id"].as_str());
        Self {
            name: name.unwrap_or_default(),
            settings: value.get("configuration").unwrap_or(value),
        }
    }

    pub fn each(list: &'a Value) -> impl Iterator<Item = Self> {
        list.as_array().into_iter().flatten().map(Self::of)
    }

    pub fn unsupported(&self, kind: &str) -> Fault {
        Fault::Unsupported(format!("its {kind} {:?} is not supported", self.name))
    }
}

/// That of the innermost `bytes` codec of version 3.
pub(super) fn byte_order_in(codecs: &Value) -> ByteOrder {
    let order = Named::each(codecs).find_map(|codec| match codec.name {
        "sharding_indexed" => Some(byte_order_in(&codec.settings["codecs"])),
        "bytes" | "endian" if codec.settings["endian"] == "big" => Some(ByteOrder::Big),
        _ => None,
    });
    order.unwrap_or(ByteOrder::Little)
}

#[derive(Debug, Clone, Copy)]
enum Codec {
    Stream(Stream),
    Gzip,
    Lz4,
    /// Four bytes, little-endian.
    Checksum {
        of: fn(&[u8]) -> u32,
        is_first: bool,
    },
    /// Each value is stored less the one before.
    Delta(DType, ByteOrder),
}

/// In the order in which they were applied.
#[derive(Debug, Clone, Default)]
pub(super) struct Codecs(Vec<Codec>);

impl Codecs {
    pub fn push(&mut self, named: &Named<'_>) -> Result<(), Fault> {
        let Named { name, settings } = *named;
        let keeps_dtype = settings["astype"].is_null() || settings["astype"] == settings["dtype"];
        let checksum = |of, is_first_by_default| {
            let is_first =
                settings["location"].as_str().map_or(is_first_by_default, |at| at == "start");
            Codec::Checksum { of, is_first }
        };
        let codec = match name.trim_start_matches("numcodecs.") {
            "blosc" => Codec::Stream(Stream::Blosc),
            "bz2" => Codec::Stream(Stream::Bzip2),
            "fletcher32" => Codec::Stream(Stream::Fletcher32),
            "shuffle" => {
                Codec::Stream(Stream::Shuffle(settings["elementsize"].as_u64().unwrap_or(4) as u32))
            }
            "zlib" => Codec::Stream(Stream::Zlib),
            "zstd" => Codec::Stream(Stream::Zstd),
            "gzip" => Codec::Gzip,
            "lz4" => Codec::Lz4,
            "crc32c" => checksum(crc32c::crc32c, false),
            "crc32" => checksum(crc32fast::hash, true),
            "adler32" => checksum(|bytes| miniz_oxide::mz_adler32_oxide(1, bytes), true),
            "delta" if keeps_dtype => {
                let (dtype, order) = dtype_of_code(settings["dtype"].as_str().unwrap_or_default())?;
                Codec::Delta(dtype, order)
            }
            // They round the values as they are written, and leave nothing to undo.
            "bitround" | "quantize" if keeps_dtype => return Ok(()),
            _ => return Err(named.unsupported("codec")),
        };
        if self.0.len() == MAX_CODECS {
            return Err(Fault::OverLimit(format!("it has over {MAX_CODECS} codecs, the limit")));
        }
        self.0.push(codec);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stored size of `len` bytes, if no codec compresses them.
    pub fn fixed_size(&self, len: usize) -> Option<usize> {
        let is_checksum = |codec: &Codec| matches!(codec, Codec::Checksum { .. });
        self.0.iter().all(is_checksum).then_some(len + 4 * self.0.len())
    }

    /// Gives exactly `len` bytes. No step may give more than [`largest_stored`] of that.
    pub fn decode(&self, mut bytes: Vec<u8>, len: usize) -> Result<Vec<u8>, Fault> {
        for codec in self.0.iter().rev() {
            bytes = codec.decode(bytes, len)?;
        }
        if bytes.len() != len {
            return Err(Fault::Damaged(format!("it holds {} bytes, and not {len}", bytes.len())));
        }
        Ok(bytes)
    }
}

/// No codec makes incompressible bytes grow by more than this.
pub(super) fn largest_stored(len: usize) -> usize {
    len + len / 4 + (64 << 10)
}

impl Codec {
    fn decode(self, mut bytes: Vec<u8>, final_len: usize) -> Result<Vec<u8>, Fault> {
        let limit = largest_stored(final_len);
        let damaged = |error: &dyn std::error::Error| Fault::Damaged(error.to_string());
        match self {
            Self::Stream(stream) => stream.decode(&bytes, limit),
            Self::Gzip => {
                let mut out = Vec::with_capacity(final_len);
                let mut stream =
                    flate2::bufread::MultiGzDecoder::new(&bytes[..]).take(limit as u64);
                stream.read_to_end(&mut out).map_err(|error| damaged(&error))?;
                Ok(out)
            }
            Self::Lz4 => {
                let (len, block) =
                    lz4_flex::block::uncompressed_size(&bytes).map_err(|e| damaged(&e))?;
                lz4_flex::block::decompress(block, len.min(limit)).map_err(|error| damaged(&error))
            }
            Self::Checksum { of, is_first } => {
                let len = bytes.len().checked_sub(4).ok_or("it is cut short")?;
                let stated: Vec<_> =
                    bytes.drain(if is_first { 0..4 } else { len..len + 4 }).collect();
                (stated == of(&bytes).to_le_bytes())
                    .then_some(bytes)
                    .ok_or("its checksum is wrong".into())
            }
            Self::Delta(dtype, order) => {
                let mut items = bytes.chunks_exact_mut(dtype.size().max(1));
                let Some(mut before) = items.next() else { return Ok(bytes) };
                for item in items {
                    add_into(item, before, dtype, order)?;
                    before = item;
                }
                Ok(bytes)
            }
        }
    }
}
