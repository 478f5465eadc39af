//! A folder of dumps and its index, which belong to one run at a time.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use tensor_tui_formats::internal::remove_stale_parts;
use tensor_tui_formats::{Existing, write_atomically, write_npy};

use super::run_id;
use crate::{DType, Tensor, say};

const INDEX: &str = "run.jsonl";
const LONGEST_HEADER: u64 = 4096;
/// How long another process may take to move an earlier run aside. A program that was built with the
/// first release holds that lock for as long as it lives.
const CLAIM_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize)]
pub struct Line<'a> {
    pub name: String,
    pub file: String,
    pub tag: &'a str,
    pub visit: u64,
    pub dtype: DType,
}

pub struct Folder {
    path: PathBuf,
    /// Each process of the run holds a shared lock on it, which is how others see the folder in use.
    index: File,
}

impl Folder {
    /// Joins this program's run in `path`, or starts it there. If another program is using the
    /// folder, or its index is not one of ours, that happens in a subfolder.
    pub fn claim(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let index = File::options().read(true).append(true).create(true).open(path.join(INDEX))?;
        let mut folder = Self { path: path.into(), index };
        if folder.join_or_start()? {
            return Ok(folder);
        }
        drop(folder);
        Self::claim(&path.join(format!("pid-{}", crate::program::id())))
    }

    fn join_or_start(&mut self) -> io::Result<bool> {
        // A file system with no locks gives another error, and is used as if it were free.
        let is_taken = |locked| matches!(locked, Err(TryLockError::WouldBlock));
        let deadline = Instant::now() + CLAIM_PATIENCE;
        while Instant::now() < deadline {
            if !is_taken(self.index.try_lock()) {
                let started = self.start_unless_ours();
                // Explicitly, since a fork may have kept the descriptor.
                let _ = self.index.unlock();
                started?;
            }
            if !is_taken(self.index.try_lock_shared()) {
                return self.holds_our_run();
            }
            // Another process is starting a run here, which may be ours.
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(false)
    }

    fn holds_our_run(&mut self) -> io::Result<bool> {
        self.index.rewind()?;
        let mut header = Vec::new();
        BufReader::new((&self.index).take(LONGEST_HEADER)).read_until(b'\n', &mut header)?;
        let header: Value = serde_json::from_slice(&header).unwrap_or_default();
        Ok(header["run"].as_str().is_some_and(run_id::is_ours))
    }

    /// For a folder that nobody is using. It leaves an index that another program wrote as it is.
    fn start_unless_ours(&mut self) -> io::Result<()> {
        remove_stale_parts(&self.path);
        if self.holds_our_run()? {
            return Ok(());
        }
        let mut old = Vec::new();
        self.index.rewind().and_then(|()| self.index.read_to_end(&mut old))?;
        let mut lines = old.split(|byte| *byte == b'\n').map(serde_json::from_slice::<Value>);
        let is_a_run =
            lines.next().is_some_and(|line| line.is_ok_and(|line| line["tensor_tui_run"] == 1));
        if !is_a_run && !old.is_empty() {
            return Ok(());
        }
        let files: Vec<_> =
            lines.filter_map(|line| Some(line.ok()?["file"].as_str()?.to_owned())).collect();
        if !files.is_empty() {
            let previous = set_aside(&self.path, &old, &files)?;
            say(format!("moved the dumps of an earlier run to {}", previous.display()));
        }
        self.index.set_len(0)?;
        self.append(&format!(
            "{{\"tensor_tui_run\": 1, \"run\": {}}}\n",
            Value::from(run_id::own())
        ))
    }

    /// False if someone has removed the folder or its index.
    pub fn is_current(&self) -> bool {
        self.path.join(INDEX).exists()
    }

    /// Writes the file and then lists it. A name that is taken gets a suffix.
    pub fn add(&mut self, mut line: Line<'_>, tensor: &Tensor<'_>) -> io::Result<PathBuf> {
        let wanted = line.name.clone();
        for copy in 2.. {
            line.file = format!("{}.npy", line.name);
            match write_atomically(&self.path.join(&line.file), Existing::Keep, |out| {
                write_npy(tensor, out)
            }) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    line.name = format!("{wanted}-{copy}")
                }
                written => {
                    written?;
                    break;
                }
            }
        }
        let path = self.path.join(&line.file);
        let listed = self.append(&(serde_json::to_string(&line)? + "\n"));
        listed.inspect_err(|_| drop(fs::remove_file(&path))).map(|()| path)
    }

    /// In one write, so that the lines of several processes cannot mix. It leaves no half line behind
    /// on a full disk.
    fn append(&mut self, line: &str) -> io::Result<()> {
        let written = self.index.write(line.as_bytes())?;
        if written == line.len() {
            return Ok(());
        }
        let end = self.index.stream_position()?;
        if end == self.index.metadata()?.len() {
            self.index.set_len(end - written as u64)?;
        }
        Err(io::ErrorKind::StorageFull.into())
    }
}

/// Moves the last run's files, with a copy of its index, to the first free `previous-N`.
fn set_aside(path: &Path, index: &[u8], files: &[String]) -> io::Result<PathBuf> {
    let mut previous = PathBuf::new();
    for number in 1.. {
        previous = path.join(format!("previous-{number}"));
        match fs::create_dir(&previous) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                created?;
                break;
            }
        }
    }
    fs::write(previous.join(INDEX), index)?;
    // An index can be edited, so only plain names in this folder are trusted.
    let is_plain =
        |file: &&String| Path::new(file).file_name() == Some(file.as_ref()) && *file != INDEX;
    for file in files.iter().filter(is_plain).filter(|file| path.join(file).is_file()) {
        fs::rename(path.join(file), previous.join(file))?;
    }
    Ok(previous)
}
