//! One call's connection. `crates/tui/c/calls.h` is its other end.

use std::fs::File;
use std::io::{self, BufReader, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard};

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use crate::lock;

/// No tag, path or expression comes near it.
const LONGEST_TEXT: u64 = 1 << 20;

/// What the header can be asked. Programs are built with these numbers, so they never change.
#[derive(Clone, Copy)]
pub(super) enum Ask {
    Done = 0,
    Read = 1,
    WriteOut = 2,
    StoreIndices = 3,
    Hold = 4,
    Release = 5,
}

/// The threads of a scan take turns on it, since one thread of the program answers them all.
pub(super) struct Connection(Mutex<Wire>);

pub(super) struct Wire(BufReader<UnixStream>);

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self(Mutex::new(Wire(BufReader::new(stream))))
    }

    pub fn turn(&self) -> MutexGuard<'_, Wire> {
        lock(&self.0)
    }
}

pub(super) fn garbled(what: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("the program's tensor_tui.h sent {what}; update tensor-tui"),
    )
}

impl Wire {
    pub fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.0.read_exact(bytes)
    }

    pub fn word(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes).map(|()| u64::from_ne_bytes(bytes))
    }

    pub fn words(&mut self, count: u64) -> io::Result<Vec<u64>> {
        (0..count).map(|_| self.word()).collect()
    }

    pub fn text(&mut self) -> io::Result<String> {
        let len = Some(self.word()?).filter(|len| *len <= LONGEST_TEXT);
        let mut bytes = vec![0; len.ok_or_else(|| garbled("too long a text"))? as usize];
        self.fill(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into())
    }

    pub fn ask(&mut self, ask: Ask, words: impl IntoIterator<Item = u64>) -> io::Result<()> {
        let bytes: Vec<_> =
            [ask as u64].into_iter().chain(words).flat_map(u64::to_ne_bytes).collect();
        self.0.get_mut().write_all(&bytes)
    }

    pub fn write_out(&mut self, text: &str) -> io::Result<()> {
        self.ask(Ask::WriteOut, [text.len() as u64])?;
        self.0.get_mut().write_all(text.as_bytes())
    }

    /// Returns when the program has done it.
    pub fn hold_output(&mut self, file: Option<&File>) -> io::Result<()> {
        self.ask(if file.is_some() { Ask::Hold } else { Ask::Release }, [])?;
        if let Some(file) = file {
            let descriptors = [file.as_fd()];
            let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut messages = SendAncillaryBuffer::new(&mut room);
            messages.push(SendAncillaryMessage::ScmRights(&descriptors));
            sendmsg(self.0.get_ref(), &[IoSlice::new(&[0])], &mut messages, SendFlags::empty())?;
        }
        self.word().map(drop)
    }
}
