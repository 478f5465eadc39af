//! All that a component may read of the others.

use ratatui::layout::Size;

use super::document::Document;
use super::keymap::Keymap;
use super::labels::Labels;
use super::layout::{Focus, Regions};
use super::navigation::Navigation;
use super::navigation::view::View;
use super::panel::measures::Measures;
use super::picture::Picture;
use super::picture::body::Body;
use super::query::Answers;
use super::reference::Comparing;
use super::reference::findings::Findings;
use super::search::Search;
use super::search::hit_list::HitList;
use super::session::Session;
use crate::colour::Theme;

/// A read-only look at the explorer at one moment. It is cheap, and made afresh for each use.
pub struct Context<'a> {
    pub document: &'a Document,
    pub session: &'a Session,
    pub comparing: &'a Comparing,
    pub navigation: &'a Navigation,
    /// The navigation's view, which nearly every component reads.
    pub view: &'a View,
    pub search: &'a Search,
    pub picture: &'a Picture,

    // What the queries have found so far.
    pub answers: &'a Answers,
    pub findings: Findings<'a>,
    pub hits: HitList<'a>,
    pub labels: Labels<'a>,
    pub body: Body<'a>,
    pub measures: Measures<'a>,

    pub notice: Option<&'a str>,
    pub size: Size,
    pub regions: Regions,
    pub focus: Focus,
    pub theme: &'a Theme,
    pub keys: &'a Keymap,
}
