//! The helper of a C or C++ program: a process that makes the visits, checks and dumps for it.
//!
//! The header (`crates/tui/c/`) only describes tensors and lends their memory. Here that memory is
//! a storage, so the rest of this crate works on it as on any tensor.

mod jobs;
mod lent;
mod names;
mod process;
mod request;
mod wire;

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;

use crate::{program, say};
use request::Request;
use wire::Connection;

/// Serves the program until it ends. Its socket is standard output, and brings another for each call.
pub fn serve(pid: u32) -> io::Result<()> {
    program::stand_in_for(pid);
    let control = process::settle_in()?;
    while let Some(call) = process::next_call(&control, pid)? {
        thread::Builder::new().spawn(|| answer(call))?;
    }
    Ok(())
}

fn answer(call: UnixStream) {
    let connection = Arc::new(Connection::new(call));
    match Request::read(&connection) {
        Ok(Some(request)) => jobs::perform(&request, &connection),
        // The program waits until this process has ended, and so has run its exit handlers.
        Ok(None) => std::process::exit(0),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => say(error),
        Err(_) => {}
    }
}
