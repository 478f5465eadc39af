//! The reference that the tensors are compared with: where it comes from, and whether it is open.

pub mod action;
pub mod draw;
pub mod findings;
mod pairing;
pub mod perform;
pub mod queries;

use std::path::{Path, PathBuf};

use tensor_tui_core::Tolerance;

use super::document::Document;
use super::document::contents::Reference;
use super::query::{Answers, Shared, Status, Wanted};
use super::session::Session;
use crate::diff::{self, Counterpart, Standard};
use pairing::Alignment;
use queries::OpenReference;

/// What the user asks to compare with.
pub enum Choice {
    Nothing,
    Path(PathBuf),
    /// Another rank of the same job, whenever that is paused.
    Rank(u32),
    /// One of the document's own tensors.
    Tensor(Reference),
    /// A copy of a stop's tensors, which is yet to be written to `path`.
    Snapshot {
        path: PathBuf,
        label: String,
        mark: Mark,
    },
}

/// The tensor that was selected when a stop was made the reference.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pid: u32,
    stop: u64,
    tensor: String,
}

/// Where the reference can be had again from.
#[derive(Default)]
enum Source {
    #[default]
    Nowhere,
    /// The label replaces the file's name, as for a snapshot.
    Path {
        path: PathBuf,
        label: Option<String>,
    },
    Rank(u32),
}

#[derive(Default)]
enum ReferenceState {
    #[default]
    None,
    Opening {
        query: OpenReference,
        /// It stays in use until the new one has opened.
        old: Option<Reference>,
        /// Whether this is the same reference once more. If that fails, it is lost, not refused.
        is_reload: bool,
    },
    /// One that is lost stays open with no tensors: see [`Reference::lost`].
    Open(Reference),
}

/// How an attempt to open the reference ended.
pub enum Attempt {
    /// The comparison starts with this reference.
    New(Reference),
    /// The same reference has new contents, or is lost.
    Reloaded,
    /// The old reference stays.
    Refused(String),
}

#[derive(Default)]
pub struct Comparing {
    state: ReferenceState,
    source: Source,
    mark: Option<Mark>,
    /// The earlier `source` and `mark`, which come back if the new reference cannot be opened.
    fallback: (Source, Option<Mark>),
    standard: Standard,
    alignment: Alignment,
    /// The names of the reference's tensors that have no partner.
    unpaired: Vec<String>,
}

impl Comparing {
    pub fn new(reference: Option<Reference>, standard: Standard) -> Self {
        let path = reference.as_ref().and_then(|reference| reference.path.clone());
        Self {
            state: reference.map_or(ReferenceState::None, ReferenceState::Open),
            source: path.map_or(Source::Nowhere, |path| Source::Path { path, label: None }),
            standard,
            ..Self::default()
        }
    }

    /// Notes where the reference is to come from. The old one stays in use for now.
    pub fn choose(&mut self, choice: &Choice) {
        let before = (std::mem::take(&mut self.source), self.mark.take());
        if !matches!(self.state, ReferenceState::Opening { is_reload: false, .. }) {
            self.fallback = before;
        }
        self.source = match choice {
            Choice::Nothing | Choice::Tensor(_) => Source::Nowhere,
            Choice::Path(path) => Source::Path { path: path.clone(), label: None },
            Choice::Rank(rank) => Source::Rank(*rank),
            Choice::Snapshot { path, label, mark } => {
                self.mark = Some(mark.clone());
                Source::Path { path: path.clone(), label: Some(label.clone()) }
            }
        };
    }

    pub fn set(&mut self, reference: Option<Reference>) {
        self.state = reference.map_or(ReferenceState::None, ReferenceState::Open);
        self.unpaired.clear();
        self.alignment = Alignment::default();
    }

    pub fn set_standard(&mut self, standard: Standard) {
        if !standard.aligns || standard.renames != self.standard.renames {
            self.alignment = Alignment::default();
        }
        self.standard = standard;
    }

    /// Starts to open the chosen path.
    pub fn open(&mut self) {
        self.begin_opening(false);
    }

    /// Opens the reference again, because its files have changed.
    pub fn reload(&mut self, session: &Session) {
        if self.watched_path(session).is_some() {
            let is_new = matches!(self.state, ReferenceState::Opening { is_reload: false, .. });
            self.begin_opening(!is_new);
        }
    }

    /// Takes up the reference of an earlier stop: its path, and any label.
    pub fn resume(
        &mut self,
        (path, label): (PathBuf, Option<String>),
        mark: Option<Mark>,
        session: &Session,
    ) {
        self.source = Source::Path { path, label };
        self.mark = mark;
        // A file that is being written again just now must be waited for, not refused.
        self.begin_opening(self.watched_path(session).is_some());
    }

    fn begin_opening(&mut self, is_reload: bool) {
        if let Some((path, _)) = self.path() {
            let query = OpenReference(Shared::new(path));
            let old = self.reference().cloned();
            self.state = ReferenceState::Opening { query, old, is_reload };
        }
    }

    /// `None` while nothing is being opened, or the answer is yet to come.
    pub fn finish_opening(&mut self, answers: &Answers) -> Option<Attempt> {
        let ReferenceState::Opening { query, old, is_reload } = &mut self.state else {
            return None;
        };
        let answer = match answers.get(query) {
            Status::Pending | Status::Partial(_) => return None,
            Status::Done(opened) => opened.clone().map_err(|error| error.to_string()),
            Status::Failed(error) => Err(error.to_string()),
        };
        let old = old.take();
        if *is_reload {
            let reference = answer.unwrap_or_else(|error| Reference::lost(&query.0, error));
            if old.is_none() {
                return Some(Attempt::New(reference));
            }
            self.set(Some(reference));
            return Some(Attempt::Reloaded);
        }
        Some(match answer {
            Ok(mut reference) => {
                if let Some((_, Some(label))) = self.path() {
                    reference.label = label;
                }
                Attempt::New(reference)
            }
            Err(error) => {
                (self.source, self.mark) = std::mem::take(&mut self.fallback);
                self.state = old.map_or(ReferenceState::None, ReferenceState::Open);
                Attempt::Refused(error)
            }
        })
    }

    /// Takes a reference that reloaded with the files. One chosen here in its place stays.
    pub fn refresh(&mut self, new: Reference) {
        if let ReferenceState::Open(old) | ReferenceState::Opening { old: Some(old), .. } =
            &mut self.state
            && old.path == new.path
        {
            *old = new;
            self.alignment = Alignment::default();
        }
    }

    /// Finds each tensor's counterpart. `None` if there is no reference.
    pub fn pair(
        &mut self,
        document: &Document,
        session: &Session,
    ) -> Option<Vec<Option<Counterpart>>> {
        let mut alignment = std::mem::take(&mut self.alignment);
        let reference = self.reference()?;
        let rules = pairing::Rules {
            standard: &self.standard,
            is_run: self.is_run(document),
            marked: self.mark.as_ref().map(|mark| mark.tensor.as_str()),
            is_at_marked_stop: self.is_at_marked_stop(session),
        };
        let counterparts =
            pairing::counterparts(&rules, reference, document, session, &mut alignment);
        // A stop holds a few tensors of a whole run, so the others are not missing.
        if session.last_stop().is_none() && alignment.query().is_none() {
            self.unpaired = pairing::unpaired(reference, &counterparts);
        }
        self.alignment = alignment;
        Some(counterparts)
    }

    pub fn want(&self, wanted: &mut Wanted) {
        if let ReferenceState::Opening { query, .. } = &self.state {
            wanted.add([query.clone()]);
        }
        wanted.add(self.alignment.query().cloned());
    }

    /// Returns whether an alignment has just been found.
    pub fn finish_aligning(&mut self, answers: &Answers) -> bool {
        self.alignment.finish(answers)
    }

    pub fn is_aligning(&self) -> bool {
        self.alignment.query().is_some()
    }

    pub fn standard(&self) -> &Standard {
        &self.standard
    }

    pub fn reference(&self) -> Option<&Reference> {
        match &self.state {
            ReferenceState::None => None,
            ReferenceState::Opening { old, .. } => old.as_ref(),
            ReferenceState::Open(reference) => Some(reference),
        }
    }

    pub fn has_reference(&self) -> bool {
        self.reference().is_some()
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.state, ReferenceState::Opening { .. })
    }

    /// Why the reference has no tensors for now.
    pub fn problem(&self) -> Option<&str> {
        self.reference()?.problem.as_deref()
    }

    pub fn lost_notice(&self) -> Option<String> {
        self.problem().map(|problem| format!("{problem}. It reloads when it changes."))
    }

    /// The chosen path, and the label that replaces its name.
    pub fn path(&self) -> Option<(PathBuf, Option<String>)> {
        match &self.source {
            Source::Path { path, label } => Some((path.clone(), label.clone())),
            Source::Nowhere | Source::Rank(_) => None,
        }
    }

    /// The path to watch for changes. A snapshot is not watched: only the explorer writes it.
    pub fn watched_path(&self, session: &Session) -> Option<&Path> {
        match &self.source {
            Source::Path { label: Some(_), .. } if session.is_attached() => None,
            Source::Path { path, .. } => Some(path),
            Source::Nowhere | Source::Rank(_) => None,
        }
    }

    pub fn rank(&self) -> Option<u32> {
        if let Source::Rank(rank) = self.source { Some(rank) } else { None }
    }

    pub fn mark(&self) -> Option<&Mark> {
        self.mark.as_ref()
    }

    pub fn tolerance(&self) -> Option<Tolerance> {
        self.standard.tolerance
    }

    pub fn unpaired(&self) -> &[String] {
        &self.unpaired
    }

    /// Whether the tensors are the steps of a run, so that errors carry over from one to the next.
    pub fn is_run(&self, document: &Document) -> bool {
        diff::is_known(document.order())
            && self.reference().is_some_and(|reference| !reference.is_marked)
    }

    fn is_at_marked_stop(&self, session: &Session) -> bool {
        let (Some(mark), Some(program), Some(stop)) =
            (&self.mark, session.program(), session.last_stop())
        else {
            return false;
        };
        mark.pid == program.pid && mark.stop == stop.id
    }

    /// For the header. At its own stop a snapshot stands for the marked tensor alone.
    pub fn label(&self, session: &Session) -> Option<&str> {
        let reference = self.reference()?;
        Some(match &self.mark {
            Some(mark) if reference.entries.len() > 1 && self.is_at_marked_stop(session) => {
                &mark.tensor
            }
            _ => &reference.label,
        })
    }

    /// What to say once a snapshot has been written.
    pub fn snapshot_notice(&self, document: &Document) -> String {
        match &self.mark {
            Some(Mark { tensor, .. }) if document.count() > 1 => {
                format!("others here are compared with {tensor}, and later stops with this one")
            }
            _ => "later stops are compared with this one".into(),
        }
    }
}
