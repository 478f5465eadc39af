//! Finding the programs that can be attached to.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use tensor_tui_probe::protocol::{self, FromProgram, Program, sockets};

/// A program that is suspended accepts connections and never greets them.
const GREETING_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Found {
    #[serde(flatten)]
    pub program: Program,
    pub socket: PathBuf,
}

#[derive(Debug, Clone)]
pub enum Target {
    Pid(u32),
    Socket(PathBuf),
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        text.trim().parse().map_or_else(|_| Self::Socket(text.into()), Self::Pid)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pid(pid) => pid.fmt(f),
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

/// This user's programs on this machine, by rank and then by pid.
pub fn programs() -> io::Result<Vec<Found>> {
    let greeted = |(socket, stream): (PathBuf, UnixStream)| {
        stream.set_read_timeout(Some(GREETING_PATIENCE)).ok()?;
        match protocol::receive(&mut BufReader::new(stream)).ok()? {
            (FromProgram::Hello(hello), _) => Some(Found { program: hello.program, socket }),
            _ => None,
        }
    };
    let mut found: Vec<_> =
        sockets::connect_to_all(&sockets::folder()?)?.into_iter().filter_map(greeted).collect();
    found.sort_by_key(|found| (found.program.rank, found.program.pid));
    Ok(found)
}
