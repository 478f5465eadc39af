//! Where labels come from, and reading them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tensor_tui_core::{DType, Result, Scalar, Tensor};
use tensor_tui_formats::internal::read_labels;
use tensor_tui_formats::open;

use crate::explorer::document::Document;
use crate::explorer::document::contents::Item;
use crate::explorer::query::{Lane, Query, Reporter, Shared};
use crate::folders::expand_home;

/// Longer than any context that a model takes.
const MOST_IDS: usize = 1 << 24;
const MOST_TEXTS: usize = 1 << 21;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    File(PathBuf),
    /// The name of a tensor of token ids.
    Tensor(String),
}

impl Origin {
    /// A tensor's name wins over a file's.
    pub fn named(name: &str, document: &Document) -> Option<Self> {
        if document.items().iter().any(|item| item.entry.name() == name) {
            return Some(Self::Tensor(name.into()));
        }
        let path = std::path::absolute(expand_home(name)).ok()?;
        path.exists().then_some(Self::File(path))
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Tensor(name) => name.clone(),
        }
    }

    pub(super) fn query(&self, document: &Document) -> Read {
        match self {
            Self::File(path) => Read::File(path.clone()),
            Self::Tensor(name) => Read::Tensor(document.items().clone(), name.clone()),
        }
    }
}

pub enum List {
    Names(Vec<String>),
    /// One row of token ids for each sequence of a batch.
    Ids {
        ids: Vec<i64>,
        row_len: usize,
    },
}

impl List {
    /// The length of the axis that it is meant for.
    pub fn len(&self) -> usize {
        match self {
            Self::Names(names) => names.len(),
            Self::Ids { row_len, .. } => *row_len,
        }
    }
}

#[derive(PartialEq)]
pub(super) enum Read {
    File(PathBuf),
    Tensor(Shared<Vec<Item>>, String),
}

impl Query for Read {
    type Answer = Result<List, String>;

    fn lane(&self) -> Lane {
        Lane::Scan
    }

    /// Naming a file again reads it again.
    fn is_worth_keeping(&self) -> bool {
        false
    }

    fn run(&self, _: &mut Reporter<'_>) -> Result<Self::Answer> {
        Ok(match self {
            Self::File(path) => read_file(path),
            Self::Tensor(items, name) => {
                let item = items.iter().find(|item| item.entry.name() == name);
                list_in(item.and_then(|item| item.entry.tensor().ok()), name)
            }
        })
    }
}

fn read_file(path: &Path) -> Result<List, String> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        return read_labels(path).map(List::Names).map_err(|error| error.to_string());
    }
    let entries = open(&[path]).map_err(|error| error.to_string())?;
    list_in(entries.first().and_then(|entry| entry.tensor().ok()), &path.display().to_string())
}

fn list_in(tensor: Option<&Tensor<'_>>, name: &str) -> Result<List, String> {
    if let Some(texts) = tensor
        .filter(|tensor| matches!(tensor.dtype(), DType::Unicode(_)) && tensor.len() <= MOST_TEXTS)
    {
        let values = texts.read(0..texts.len()).map_err(|error| format!("{name}: {error}"))?;
        let text = |value: Scalar| {
            if let Scalar::Text(text) = value { text.to_string() } else { String::new() }
        };
        return Ok(List::Names(values.iter().map(text).collect()));
    }
    let holds_ids = |tensor: &&Tensor<'_>| {
        let dtype = tensor.dtype();
        dtype.is_numeric() && !dtype.is_float() && (1..=MOST_IDS).contains(&tensor.len())
    };
    let refusal = || format!("{name} holds no token ids or strings, or too many");
    let tensor = tensor.filter(holds_ids).ok_or_else(refusal)?;
    let row_len = tensor.shape().iter().copied().rfind(|len| *len > 1).unwrap_or(1);
    Ok(List::Ids { ids: tensor.to_vec().map_err(|error| format!("{name}: {error}"))?, row_len })
}
