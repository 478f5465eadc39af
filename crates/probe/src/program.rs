//! Which program the stops and dumps belong to: this process, unless it is the helper of a C program.

use std::path::PathBuf;

use once_cell::race::OnceBox;

static HELPED: OnceBox<(u32, String)> = OnceBox::new();

#[cfg(all(unix, feature = "helper"))]
pub fn stand_in_for(pid: u32) {
    let command = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let path = command.split(|byte| *byte == 0).next().filter(|path| !path.is_empty());
    let name = path
        .map_or("a C program".into(), |path| file_name(String::from_utf8_lossy(path).into_owned()));
    let _ = HELPED.set(Box::new((pid, name)));
}

pub fn id() -> u32 {
    HELPED.get().map_or_else(std::process::id, |(pid, _)| *pid)
}

pub fn name() -> String {
    let own = || file_name(std::env::args_os().next().unwrap_or_default());
    HELPED.get().map_or_else(own, |(_, name)| name.clone())
}

fn file_name(path: impl Into<PathBuf>) -> String {
    path.into().file_name().unwrap_or_default().to_string_lossy().into()
}
