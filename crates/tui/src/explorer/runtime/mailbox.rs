//! How other threads reach the loop.

use std::sync::mpsc::{self, Receiver, Sender};

use tensor_tui_probe::protocol::Stop;

use crate::explorer::document::contents::Reloaded;
use crate::explorer::query::Reply;
use crate::live::{Link, News};
use crate::signals;

pub enum Message {
    Reply(Reply),
    Reloaded(Box<Reloaded>),
    ReferenceChanged,
    /// From the program with this number.
    News(usize, News),
    Joined(Link),
    /// A stop that ends the chase after a divergence.
    Caught(usize, Box<Stop>),
    /// One that does not, with a summary of those so far.
    Passed(String),
    Notice(String),
    Copy(String),
    /// A file was not written, because this path exists.
    Exists(String),
    /// A snapshot has been written, to be the reference.
    Snapshot,
}

#[derive(Clone)]
pub struct Mailbox(Sender<Message>);

impl Mailbox {
    pub fn new() -> (Self, Receiver<Message>) {
        let (sender, messages) = mpsc::channel();
        (Self(sender), messages)
    }

    pub fn send(&self, message: Message) {
        if self.0.send(message).is_ok() {
            signals::wake();
        }
    }
}
