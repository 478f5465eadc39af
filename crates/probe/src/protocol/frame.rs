//! A message is one line of JSON, followed by as many raw bytes as its `bytes` key says.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
/// The most that one read may ask for, and so the most that a viewer can make a program allocate.
pub const MAX_READ_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Frame<T> {
    #[serde(flatten)]
    message: T,
    #[serde(default, skip_serializing_if = "is_zero")]
    bytes: u64,
}

fn is_zero(bytes: &u64) -> bool {
    *bytes == 0
}

pub fn send(mut out: impl Write, message: &impl Serialize, payload: &[u8]) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Frame { message, bytes: payload.len() as u64 })?;
    line.push(b'\n');
    out.write_all(&line)?;
    out.write_all(payload)?;
    out.flush()
}

/// A line that is not a message gives [`io::ErrorKind::InvalidData`].
pub fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<(T, Vec<u8>)> {
    let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    let mut line = Vec::new();
    if input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let frame: Frame<T> =
        serde_json::from_slice(&line).map_err(|error| invalid(error.to_string()))?;
    if frame.bytes > MAX_PAYLOAD_BYTES {
        return Err(invalid(format!("a payload of {} bytes is too large", frame.bytes)));
    }
    let mut payload = Vec::with_capacity(MAX_READ_BYTES.min(frame.bytes as usize));
    if (input.take(frame.bytes).read_to_end(&mut payload)? as u64) < frame.bytes {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((frame.message, payload))
}
