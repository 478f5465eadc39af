//! What a paused program and a viewer say to each other. `docs/protocol.md` describes it.
//!
//! The messages are stable. These Rust items are not.
#![allow(missing_docs)]

mod frame;
mod notebook;
#[cfg(unix)]
pub mod sockets;
#[cfg(unix)]
pub mod wait;

use serde::{Deserialize, Serialize};
use tensor_tui_core::internal::task::TaskRequest;
use tensor_tui_core::{ByteOrder, Check, DType, Layout};

pub use frame::{MAX_READ_BYTES, receive, send};
pub use notebook::is_in_notebook_cell;

/// Undoes the explorer's modes. A program writes it for an explorer that was killed.
pub const LEAVE_SCREEN: &[u8] =
    b"\x1b[0m\x1b[?2004l\x1b[?1006l\x1b[?1002l\x1b[?1000l\x1b[?7h\x1b[?25h\x1b[?1049l";

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromProgram {
    Hello(Hello),
    Attached,
    Refused {
        reason: String,
    },
    Stop(Box<Stop>),
    /// How many more threads are queued to stop.
    Waiting {
        count: usize,
    },
    /// Its payload is the result.
    Reply {
        id: u64,
    },
    Failure {
        id: u64,
        reason: String,
    },
    Unsupported {
        id: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// The protocol versions that the program speaks.
    pub versions: Vec<u32>,
    #[serde(flatten)]
    pub program: Program,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    pub pid: u32,
    pub name: String,
    pub rank: Option<u32>,
    pub paused: bool,
    pub tag: Option<String>,
    pub visit: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub id: u64,
    pub tag: String,
    pub visit: u64,
    pub file: String,
    pub line: u32,
    pub thread: String,
    /// From a debugger, the process that it is looking at.
    pub debugged_pid: Option<u32>,
    pub waiting: usize,
    pub tensors: Vec<Named>,
    /// Why a conditional stop stopped.
    pub hit: Option<Hit>,
    /// What the last viewer asked to have kept.
    pub memory: Option<String>,
    /// What the program holds its tensors to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    /// Why it stopped, if they diverge from that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub divergence: Option<String>,
    /// From a watch, the operation that made the hit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// For a judge: a check that the program cannot evaluate, as it was typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// From a debugger, the part of the tensors to show first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slice: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    pub headline: String,
    pub cause: String,
    /// Lines of code, each after its label.
    pub source: Vec<(String, String)>,
    /// The position in `source` of the line at fault.
    pub marked: usize,
    /// The position of the operation's result in the stop's tensors.
    pub result: Option<usize>,
    pub operands: Vec<Operand>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    /// A position in the stop's tensors.
    pub tensor: usize,
    /// For each of its axes, the result's axis that it follows, or `None` if all of it counts.
    pub axes: Vec<Option<usize>>,
    /// Its cell that is most to blame for the result's first hit.
    pub index: Vec<usize>,
}

/// A reference, and how to compare with it. A program only hands it on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Against {
    pub reference: String,
    /// Those of `diff`, as a shell would split them.
    pub flags: String,
    /// What relative paths start from.
    pub folder: String,
    /// What the judge remembers of the earlier stops.
    pub history: Option<String>,
}

/// A judge's answer to a stop.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ruling {
    /// How a tensor diverges, if one does.
    pub divergence: Option<String>,
    /// To be said at once, such as that a tensor has no partner.
    pub remark: Option<String>,
    /// To be said if the program ends now.
    pub summary: String,
    pub history: Option<String>,
    /// The first hit of the stop's `check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hit: Option<Hit>,
    /// Why no stop can be judged.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub values: Option<Buffer>,
    /// Truth values that say where the stop's closure holds.
    pub mask: Option<Buffer>,
    /// Why there are no values.
    pub unreadable: Option<String>,
    /// What the values are, if they are less than the whole tensor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A tensor packed without gaps. Requests name it by its number within the stop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub number: usize,
    pub dtype: DType,
    pub byte_order: ByteOrder,
    pub layout: Layout,
    pub device: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// A position in the stop's tensors.
    pub tensor: usize,
    pub index: Vec<usize>,
    pub count: usize,
    /// `None` for a closure.
    pub check: Option<Check>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromViewer {
    Attach { version: u32 },
    Request { id: u64, stop: u64, buffer: usize, ask: Ask },
    Resume { stop: u64, how: Resume, memory: Option<String> },
    Judged { stop: u64, ruling: Ruling },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Ask {
    /// The elements of a layout over the buffer, packed in row-major order.
    Read {
        layout: Layout,
    },
    Task(TaskRequest),
    /// Answered with the path written.
    Dump {
        tag: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Resume {
    Continue,
    SkipTag,
    SkipAll,
    SkipPlain,
    SkipConditional,
    ToVisit { visit: u64 },
    UntilHit { check: Check },
    UntilDivergence { against: Against },
}
