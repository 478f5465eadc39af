//! The explorer on a paused program, from the last key to the finished result.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use ndarray::Array2;
use tensor_tui_probe::breakpoint;

use crate::process::{measure, peak_mib};
use crate::race::Race;
use crate::{BINARY, median};
use tensor_tui_test_helpers::pty::{self, Pty};

/// Makes the benchmark the paused program, which holds this file's values.
pub const HELD_FILE: &str = "BENCHMARK_HELD_FILE";

const SIDE: usize = 16384;

pub fn play(path: &str) {
    let mut bytes = std::fs::File::open(path).unwrap();
    bytes.read_exact(&mut [0; 128]).unwrap();
    let mut x = Array2::<f32>::zeros((SIDE, SIDE));
    bytes.read_exact(bytemuck::cast_slice_mut(x.as_slice_mut().unwrap())).unwrap();
    loop {
        breakpoint!("held", x);
    }
}

pub struct Live {
    program: Child,
    sockets: PathBuf,
}

impl Live {
    pub fn start(file: &Path) -> Self {
        let sockets = file.with_file_name("sockets");
        let mut program = Command::new(std::env::current_exe().unwrap());
        program
            .env(HELD_FILE, file)
            .env("TENSOR_TUI", "wait")
            .env("TENSOR_TUI_SOCKET_DIR", &sockets);
        Self { program: program.stderr(Stdio::null()).spawn().unwrap(), sockets }
    }

    /// The memory is the viewer's.
    pub fn race(&self, operation: &str, files: &[PathBuf]) -> Race {
        let (mut ours, mut cat, mut peak) = (Vec::new(), Vec::new(), 0.0_f64);
        for _ in 0..5 {
            let mut viewer = pty::command(BINARY, &["attach"]);
            viewer.env("TENSOR_TUI_SOCKET_DIR", &self.sockets);
            let mut viewer = Pty::start(viewer);
            viewer.shows("whole tensor").shows("no hits");
            ours.push(seconds_for(operation, &files[0], &mut viewer));
            peak = peak.max(peak_mib(viewer.pid()));
            // Killed, so that the program keeps no view for the next one.
            drop(viewer);
            cat.push(measure(Command::new("cat").args(files)).seconds);
        }
        Race { seconds: median(ours), cat_seconds: median(cat), peak_mib: peak }
    }
}

fn seconds_for(operation: &str, reference: &Path, viewer: &mut Pty) -> f64 {
    let (typed, key, finished) = match operation {
        "check" => ("/inf".into(), "\r", "inf: 0 "),
        "stats" => (":1,0\r :-1,-1".into(), "\r", "selection, 16383×16384"),
        "overview" => (String::new(), "m", "largest |x| of"),
        _ => (format!(":against {}", reference.display()), "\r", "nothing above"),
    };
    viewer.press(&typed).shows(&typed[typed.len().saturating_sub(4)..]);
    let started = Instant::now();
    viewer.press(key).shows(finished);
    while viewer.text().contains("drawing") {
        viewer.next_output();
    }
    started.elapsed().as_secs_f64()
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.program.kill().and_then(|()| self.program.wait());
    }
}
