#![allow(unsafe_code)]

use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

/// Runs a whole process with its output discarded.
#[allow(clippy::zombie_processes, reason = "wait4 reaps it")]
pub fn measure(command: &mut Command) -> Cost {
    let started = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to live values.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) < 2, "{command:?} failed");
    let per_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Cost {
        seconds: started.elapsed().as_secs_f64(),
        peak_mib: usage.ru_maxrss as f64 / f64::from(per_mib),
    }
}

/// Of a running process. NaN where there is no `/proc`.
pub fn peak_mib(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    peak.unwrap_or(f64::NAN) / 1024.0
}

/// The processor time of a running process's present threads. NaN where there is no `/proc`.
pub fn busy_millis(pid: u32) -> f64 {
    let Ok(threads) = std::fs::read_dir(format!("/proc/{pid}/task")) else { return f64::NAN };
    let nanos = threads.flatten().map(|thread| {
        let counters = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        counters.split(' ').next()?.parse::<f64>().ok()
    });
    nanos.sum::<Option<f64>>().unwrap_or(f64::NAN) / 1e6
}
