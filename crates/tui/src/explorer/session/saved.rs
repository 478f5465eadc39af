//! What a program keeps for the explorer between stops, since each stop may get a new explorer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tensor_tui_core::{Check, Tolerance};

use crate::explorer::document::sides::Side;
use crate::explorer::labels::Labelling;
use crate::explorer::navigation::view::View;
use crate::explorer::picture::Mode;
use crate::explorer::reference::Mark;

/// It travels as JSON text in the protocol's `memory`. Two releases of the explorer may take
/// turns at one program, so the keys keep their names, and a new key must have a default.
#[derive(Serialize, Deserialize)]
pub struct SavedView {
    pub tensor: Option<String>,
    pub view: View,
    pub mode: Mode,
    pub check: Check,
    pub digits: usize,
    pub slice: Option<String>,
    #[serde(default)]
    pub expressions: Vec<String>,
    #[serde(default)]
    pub missing: Option<String>,
    #[serde(default)]
    pub labels: Labelling,
    /// Its path, and its label if that is not the file's name.
    pub reference: Option<(PathBuf, Option<String>)>,
    pub mark: Option<Mark>,
    pub tolerance: Option<Tolerance>,
    /// Those that say how the reference is paired and judged.
    #[serde(default)]
    pub flags: String,
    pub side: Side,
    pub wants_twin: bool,
}

impl SavedView {
    /// `None` for text that is damaged: the stop then opens as if it were the first.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|saved: &Self| saved.view.is_consistent())
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}
