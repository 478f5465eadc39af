//! Writing tensors to this process's folder of dumps.

mod folder;
mod run_id;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::Tensor;
use crate::per_process::PerProcess;
use crate::settings::output_folder;
use folder::{Folder, Line};

const MAX_TAG_BYTES: usize = 100;

/// Locked while a file is written, so that the index is in the order of execution.
static FOLDER: PerProcess<Mutex<Option<Folder>>> = PerProcess::fresh();
static COUNTS: PerProcess<Mutex<BTreeMap<String, u64>>> = PerProcess::inherited();

/// Numbers the dump after the earlier ones under this tag.
pub fn dump_next(tag: &str, tensor: &Tensor<'_>) -> io::Result<PathBuf> {
    let mut folder = FOLDER.lock();
    let visit = *COUNTS.lock().entry(file_safe(tag)).and_modify(|count| *count += 1).or_insert(1);
    write(&mut folder, file_safe(tag), tag, visit, tensor)
}

/// One tensor of a stop. It has a name if the stop has several.
pub fn dump_visit(
    tag: &str,
    name: Option<&str>,
    visit: u64,
    tensor: &Tensor<'_>,
) -> io::Result<PathBuf> {
    write(&mut FOLDER.lock(), stem_of(tag, name), tag, visit, tensor)
}

/// What a dump is named, less its visit.
fn stem_of(tag: &str, name: Option<&str>) -> String {
    [Some(tag), name].into_iter().flatten().map(file_safe).collect::<Vec<_>>().join(".")
}

impl crate::protocol::Stop {
    /// The name under which a recorded run holds one of the tensors.
    pub fn recorded_name(&self, name: &str) -> String {
        let name = if self.tensors.len() > 1 { Some(name) } else { None };
        format!("{}_{}", stem_of(&self.tag, name), self.visit)
    }
}

fn write(
    current: &mut Option<Folder>,
    stem: String,
    tag: &str,
    visit: u64,
    tensor: &Tensor<'_>,
) -> io::Result<PathBuf> {
    let path = output_folder();
    let path = std::path::absolute(if path.as_os_str().is_empty() { ".".into() } else { path })?;
    let name = format!("{stem}_{visit}");
    let explain = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot dump {name} in {}: {error}", path.display()))
    };
    let folder = match current.take().filter(Folder::is_current) {
        Some(folder) => folder,
        None => Folder::claim(&path).map_err(explain)?,
    };
    let line = Line { name: name.clone(), file: String::new(), tag, visit, dtype: tensor.dtype() };
    current.insert(folder).add(line, tensor).map_err(explain)
}

/// One visible file name, whatever the text.
fn file_safe(text: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "-_.=+@,".contains(c);
    let words: Vec<_> =
        text.split(|c| !is_safe(c)).filter(|word| !word.trim_matches('.').is_empty()).collect();
    let mut name = words.join("_").trim_start_matches(['.', '-']).to_owned();
    while name.len() > MAX_TAG_BYTES {
        name.pop();
    }
    if name.is_empty() { "tensor".into() } else { name }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tag_cannot_leave_the_folder() {
        for case in tensor_tui_test_helpers::vectors("file_names") {
            assert_eq!(super::file_safe(case["tag"].as_str().unwrap()), case["name"]);
        }
    }
}
