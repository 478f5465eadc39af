//! NumPy and PyTorch doing the same work, in one Python process that has imported them already.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub fn python(script: &str) -> Command {
    let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    command.args(["-c", script]);
    command
}

pub struct Rivals(Option<Child>);

impl Rivals {
    pub fn start() -> Self {
        let mut command = python(include_str!("rivals.py"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut rivals = Self(command.spawn().ok());
        if rivals.answer().is_none() {
            eprintln!(
                "no NumPy or PyTorch columns: $PYTHON needs numpy, torch, ml_dtypes and gguf"
            );
            rivals.finish();
        }
        rivals
    }

    /// The seconds that NumPy and PyTorch take. `rivals.py` describes the job.
    pub fn seconds(&mut self, job: &Value) -> Option<[f64; 2]> {
        writeln!(self.0.as_mut()?.stdin.as_mut()?, "{job}").unwrap();
        Some(serde_json::from_str(&self.answer().expect("rivals.py failed")).unwrap())
    }

    fn answer(&mut self) -> Option<String> {
        BufReader::new(self.0.as_mut()?.stdout.as_mut()?).lines().next()?.ok()
    }

    fn finish(&mut self) {
        self.0.take().into_iter().for_each(|mut child| drop(child.wait()));
    }
}

impl Drop for Rivals {
    fn drop(&mut self) {
        self.finish();
    }
}
