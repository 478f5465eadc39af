//! A folder of dumps and its index, which belong to one process at a time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use tensor_tui_formats::{Existing, write_atomically, write_npy};

use crate::{DType, Tensor};

const INDEX: &str = "run.jsonl";
const HEADER: &str = "{\"tensor_tui_run\": 1}\n";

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
    /// Locked for as long as it is open, which is how another process sees the folder in use.
    index: File,
}

impl Folder {
    /// Starts a new run in `path`, or below it if its index is in use or is not ours.
    pub fn claim(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let mut index =
            File::options().read(true).append(true).create(true).open(path.join(INDEX))?;
        // A file system with no locks gives another error, and is used as if it were free.
        let is_free = !matches!(index.try_lock(), Err(TryLockError::WouldBlock));
        let mut old = Vec::new();
        if is_free {
            index.read_to_end(&mut old)?;
        }
        let mut lines = old.split(|byte| *byte == b'\n').map(serde_json::from_slice::<Value>);
        let is_ours =
            lines.next().is_some_and(|line| line.is_ok_and(|line| line["tensor_tui_run"] == 1));
        if !is_free || !(is_ours || old.is_empty()) {
            drop(index);
            return Self::claim(&path.join(format!("pid-{}", std::process::id())));
        }
        let files: Vec<_> =
            lines.filter_map(|line| Some(line.ok()?["file"].as_str()?.to_owned())).collect();
        if !files.is_empty() {
            set_aside(path, &old, &files)?;
        }
        index.set_len(0)?;
        let mut folder = Self { path: path.into(), index };
        folder.append(HEADER).map(|()| folder)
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

    /// Leaves no half line behind on a full disk.
    fn append(&mut self, line: &str) -> io::Result<()> {
        let len = self.index.metadata()?.len();
        self.index.write_all(line.as_bytes()).inspect_err(|_| drop(self.index.set_len(len)))
    }
}

/// Moves the last run's files, with a copy of its index, to the first free `previous-N`.
fn set_aside(path: &Path, index: &[u8], files: &[String]) -> io::Result<()> {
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
    Ok(())
}
