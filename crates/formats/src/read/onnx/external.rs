//! The files in which a model keeps its large tensors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::read::bytes::Bytes;
use crate::read::fault::Fault;
use crate::read::paths::{resolved, stays_within};

pub(super) struct External<'a> {
    /// `None` if the model is in no file of its own.
    model: Option<&'a Path>,
    opened: BTreeMap<PathBuf, Result<Bytes, Fault>>,
}

impl<'a> External<'a> {
    pub fn beside(model: Option<&'a Path>) -> Self {
        Self { model, opened: BTreeMap::new() }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.opened.into_keys().collect()
    }

    /// `keys` say where the values are. They take `size` bytes, unless those say otherwise.
    pub fn bytes(&mut self, keys: &[(String, String)], size: usize) -> Result<Bytes, Fault> {
        let get = |name: &str| keys.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        let number = |name| {
            get(name)
                .map(|text| text.parse())
                .transpose()
                .map_err(|_| "the place of its data is no number")
        };
        let location = get("location").ok_or("it does not say in which file its data is")?;
        let model = self
            .model
            .ok_or("its data is in another file, so the model must be opened by its path")?;
        let outside = || {
            Fault::Unsupported(format!(
                "its data, {location}, is outside the model's folder, and is not followed"
            ))
        };
        if !stays_within(Path::new(location)) {
            return Err(outside());
        }
        let path = model.with_file_name(location);
        let open = || {
            let real = path
                .canonicalize()
                .map_err(|error| Fault::from(error).within(format!("its data, {location}")))?;
            // In a download cache, the model and its data are both links into one other folder.
            let folders =
                [resolved(&model.with_file_name(".")), resolved(model).with_file_name("")];
            if folders.iter().any(|folder| real.starts_with(folder)) {
                Bytes::of_file(&real)
            } else {
                Err(outside())
            }
        };
        let whole = self.opened.entry(path.clone()).or_insert_with(open).clone()?;
        let part = whole.part(number("offset")?.unwrap_or(0), number("length")?.unwrap_or(size));
        part.map_err(|why| why.within(location))
    }
}
