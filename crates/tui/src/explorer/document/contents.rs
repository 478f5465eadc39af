//! What there is to explore.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tensor_tui_core::{Expression, Tensor};
use tensor_tui_formats::internal::monitor::History;
use tensor_tui_formats::internal::stack_series;
use tensor_tui_formats::{Catalogue, Entry, OpenError, Order, PassedOver};

use super::health::HealthRecord;
use crate::diff::{Counterpart, Side, is_known};
use crate::lens::Lens;
use crate::onset::Onset;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub items: Vec<Item>,
    pub metadata: Vec<(String, String)>,
    /// `None` for tensors that come from no file.
    pub order: Option<Order>,
    pub reference: Option<Reference>,
    pub passed_over: Vec<PassedOver>,
    /// The same items with each series joined, if there is a series.
    pub stacked: Option<Vec<Item>>,
    pub monitored: Monitored,
}

/// What monitors wrote among the files.
#[derive(Debug, Clone, Default)]
pub struct Monitored {
    /// Each with what the names of its tensors start with.
    pub histories: Vec<(String, Arc<History>)>,
    pub onset: Option<Onset>,
}

/// The files' new contents, or why they cannot be read just now.
pub type Reloaded = Result<Contents, String>;

/// What the tensors are compared with.
#[derive(Debug, Clone)]
pub struct Reference {
    pub entries: Vec<Entry>,
    pub metadata: Vec<(String, String)>,
    /// Whether the entries are in the order of execution.
    pub is_run: bool,
    pub label: String,
    pub path: Option<PathBuf>,
    /// It is one of the tensors themselves, and all of its shape are compared with it.
    pub is_marked: bool,
    /// Why it has no tensors for now.
    pub problem: Option<String>,
}

impl Reference {
    pub fn of(catalogue: Catalogue, path: &Path) -> Self {
        Self {
            is_run: is_known(Some(catalogue.order)),
            entries: catalogue.entries,
            metadata: catalogue.metadata,
            ..Self::empty(path)
        }
    }

    pub fn side(&self) -> Side<'_> {
        Side {
            entries: self.entries.as_slice().into(),
            metadata: self.metadata.as_slice().into(),
            is_run: self.is_run,
            dump_names: None,
        }
    }

    /// In place of one that can no longer be read: no verdict may outlive the values that it judged.
    pub fn lost(path: &Path, problem: String) -> Self {
        Self { problem: Some(problem), ..Self::empty(path) }
    }

    /// One that no file holds.
    pub fn in_memory(entries: Vec<Entry>, label: &str) -> Self {
        Self {
            entries,
            metadata: Vec::new(),
            is_run: false,
            label: label.into(),
            path: None,
            is_marked: false,
            problem: None,
        }
    }

    fn empty(path: &Path) -> Self {
        let name = path.file_name().unwrap_or(path.as_os_str()).display().to_string();
        Self { path: Some(path.into()), ..Self::in_memory(Vec::new(), &name) }
    }

    pub fn open(path: &Path) -> Result<Self, OpenError> {
        Catalogue::open(&[path], &crate::diff::reference_options())
            .map(|catalogue| Self::of(catalogue, path))
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    pub entry: Entry,
    /// Truth values of the same shape: the elements that a `break_if!` closure flagged.
    pub flags: Option<Tensor<'static>>,
    pub counterpart: Option<Arc<Counterpart>>,
    /// It outlives a reload, so a growing run is not scanned from its start.
    pub health: HealthRecord,
    /// What it is computed by, if the user added it. Such items come after all the others.
    pub expression: Option<Expression>,
}

impl Item {
    pub fn flagged(entry: Entry, flags: Option<Tensor<'static>>) -> Self {
        Self { entry, flags, counterpart: None, health: HealthRecord::default(), expression: None }
    }

    pub fn through(&self, lens: &Lens) -> tensor_tui_core::Result<Self> {
        // Flags say nothing about the same bits read as another type.
        let flags = if lens.dtype.is_none() { self.flags.clone() } else { None };
        Ok(Self {
            entry: lens.apply(&self.entry)?,
            flags: flags
                .map(|flags| Lens { missing: None, ..lens.clone() }.view(flags))
                .transpose()?,
            ..self.clone()
        })
    }
}

impl From<Entry> for Item {
    fn from(entry: Entry) -> Self {
        Self::flagged(entry, None)
    }
}

impl From<Vec<Entry>> for Contents {
    fn from(entries: Vec<Entry>) -> Self {
        Self { items: entries.into_iter().map(Item::from).collect(), ..Self::default() }
    }
}

impl From<Catalogue> for Contents {
    fn from(mut catalogue: Catalogue) -> Self {
        // A checkpoint's epoch matters more than its optimiser's many settings.
        catalogue.metadata.sort_by_key(|(key, _)| key.matches('.').count() > 2);
        Self {
            metadata: catalogue.metadata,
            order: Some(catalogue.order),
            passed_over: catalogue.passed_over,
            stacked: stack_series(&catalogue.entries)
                .map(|all| all.into_iter().map(Item::from).collect()),
            monitored: Monitored {
                onset: Onset::earliest(&catalogue.histories),
                histories: catalogue.histories,
            },
            ..catalogue.entries.into()
        }
    }
}
