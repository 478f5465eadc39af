//! Telling the processes of one run from those of another. A program and its descendants are one run.

use std::fs;
use std::time::SystemTime;

use once_cell::race::OnceBox;

use crate::program;

/// Far more than any chain of launchers.
const MOST_ANCESTORS: usize = 64;

/// What this process calls its run. A fork keeps it.
pub fn own() -> &'static str {
    static ID: OnceBox<String> = OnceBox::new();
    ID.get_or_init(|| {
        // The Python package sets this for its descendants. Rust cannot, once it may have threads.
        let inherited = crate::settings::variable("TENSOR_TUI_RUN");
        let made_up = || {
            format!(
                "{}-{}",
                program::id(),
                SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
            )
        };
        Box::new(inherited.or_else(first_of_forks).unwrap_or_else(made_up))
    })
}

/// Whether the run with this id is that of this process.
pub fn is_ours(id: &str) -> bool {
    id == own() || lineage().any(|ancestor| ancestor.id == id)
}

/// A parent may fork before it has dumped anything, so its children must name the run after it.
fn first_of_forks() -> Option<String> {
    // The kernel gives each new program other random addresses here, and a fork the same.
    let image = |pid: u32| fs::read(format!("/proc/{pid}/auxv")).ok();
    let own = image(program::id());
    let forks = lineage().take_while(|ancestor| own.is_some() && image(ancestor.pid) == own);
    forks.last().map(|first| first.id)
}

struct Process {
    pid: u32,
    parent: u32,
    /// The pid, the time of its start and the machine's boot, so that no other process has it.
    id: String,
}

/// This process, its parent and so on. There are none where there is no `/proc`.
fn lineage() -> impl Iterator<Item = Process> {
    let describe = |pid: u32| {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The program's name comes before these fields, and may hold anything.
        let fields: Vec<_> = status.rsplit_once(')')?.1.split_whitespace().collect();
        let parent = fields.get(1)?.parse().ok()?;
        let started = fields.get(19)?;
        Some(Process { pid, parent, id: format!("{pid}-{started}-{}", boot.get(..8)?) })
    };
    std::iter::successors(describe(program::id()), move |child| describe(child.parent))
        .take(MOST_ANCESTORS)
}
