//! Zarr 2 and 3 on disk: a tree of folders, in which each array's chunks are files.

mod chunks;
mod codec;
mod description;
mod fill;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tensor_tui_core::Layout;
use tensor_tui_core::internal::chunks::chunked_storage;

use super::budget::Budget;
use super::chunked::chunk_bytes;
use super::fault::Fault;
use super::json::read_leniently;
use super::names::{joined, sort_by_name};
use super::paths::resolved;
use super::records::{Records, note_of_packing};
use super::stamp::Stamp;
use super::zarr_node::{ZarrNode, zarr_node};
use super::{Contents, Entry};
use chunks::Array;
use description::Description;

const MAX_DEPTH: usize = 200;

pub(super) fn read(root: &Path) -> Result<Contents, Fault> {
    let mut store = Store::default();
    store.add(root, "", 0)?;
    sort_by_name(&mut store.contents.entries);
    Ok(store.contents)
}

#[derive(Default)]
struct Store {
    contents: Contents,
    budget: Budget,
    /// With their links resolved, so that none is listed twice.
    visited: HashSet<PathBuf>,
}

impl Store {
    fn add(&mut self, folder: &Path, name: &str, depth: usize) -> Result<(), Fault> {
        let Some(node) = zarr_node(folder).filter(|_| self.visited.insert(resolved(folder))) else {
            return Ok(());
        };
        if depth > MAX_DEPTH {
            return Err(Fault::OverLimit(format!(
                "its groups nest over {MAX_DEPTH} deep, the limit"
            )));
        }
        let entries = match self.describe(folder, name, &node) {
            Ok(entries) => entries,
            Err(fault) if depth == 0 => return Err(fault),
            Err(fault) => vec![Entry::unreadable(name, fault.into())],
        };
        for mut entry in entries {
            entry.set_file(folder);
            self.contents.entries.push(self.budget.entry(entry)?);
        }
        self.budget.tensor(name, 0)?;
        if node.is_array {
            return Ok(());
        }
        let mut children: Vec<_> = folder.read_dir()?.collect::<Result<_, _>>()?;
        children.sort_by_key(|child| (child.path().is_symlink(), child.file_name()));
        for child in children {
            let inner = child.file_name().to_string_lossy().into_owned();
            if !inner.starts_with('.') {
                self.add(&child.path(), &joined(name, &inner), depth + 1)?;
            }
        }
        Ok(())
    }

    /// Adds a node's attributes, and gives its tensors.
    fn describe(
        &mut self,
        folder: &Path,
        name: &str,
        node: &ZarrNode,
    ) -> Result<Vec<Entry>, Fault> {
        let stamp = Stamp::at(&node.document);
        let mut document = read_leniently(&node.document)?;
        let apart = folder.join(".zattrs");
        let attributes = match document.get_mut("attributes") {
            Some(attributes) => attributes.take(),
            // No tensor depends on them.
            None if apart.is_file() => read_leniently(&apart).unwrap_or_else(
                |why| serde_json::json!({ "attributes": format!("(unreadable: {why})") }),
            ),
            None => Value::Null,
        };
        for (key, value) in attributes.as_object().into_iter().flatten() {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            self.budget.pair(key, name.len() + text.len())?;
            if key != "_ARRAY_DIMENSIONS" {
                self.contents.metadata.push((joined(name, key), text));
            }
        }
        if !node.is_array {
            return Ok(Vec::new());
        }
        let description = match Description::parse(&document) {
            Ok(description) => description,
            Err(why) => return Ok(vec![Entry::unreadable(name, why)]),
        };
        let stored = Array::new(folder, (node.document.clone(), stamp), &document, &description)
            .and_then(|array| {
                let stored_shape = array.in_stored_order(&description.shape);
                let chunk = array.in_stored_order(array.chunk_shape());
                chunk_bytes(&chunk, description.item_size)?;
                let stored = Layout::row_major(&stored_shape, description.item_size)?;
                let strides = array.in_array_order(stored.strides());
                let layout = Layout::new(&description.shape, &strides, 0, description.item_size)?;
                Ok((chunked_storage(stored, Some(&chunk), Box::new(array))?, layout))
            });
        let names =
            document["dimension_names"].as_array().or(attributes["_ARRAY_DIMENSIONS"].as_array());
        let axis_names: Vec<_> =
            names.into_iter().flatten().map(|name| name.as_str().map(String::from)).collect();
        let records = Records { name, shape: &description.shape, axis_names: &axis_names, stored };
        let entry = |field| {
            let mut entry = records.entry(field);
            if let Some(note) = note_of_packing(|key| attributes.get(key).is_some()) {
                entry.add_note(note);
            }
            fill::declare(&mut entry, &document, &attributes, &description);
            entry
        };
        Ok(description.fields.iter().map(entry).collect())
    }
}
