//! What a component can ask for, beyond changing its own state.

use std::path::PathBuf;

use tensor_tui_core::{Expression, Mistake, Tensor};
use tensor_tui_formats::{Entry, Existing};
use tensor_tui_probe::protocol::Resume;

use super::action::Action;
use super::document::sides::Side;
use super::labels::Labelling;
use super::layout::Focus;
use super::navigation::view::View;
use super::navigation::{PendingMove, Playing};
use super::picture::Picture;
use super::reference::Choice;
use super::search::Search;
use crate::colour::Map;
use crate::diff::Standard;
use crate::export::Look;
use crate::lens::Lens;

/// What performing an action comes to: effects to apply in order, or why it is refused.
pub type Performed = Result<Vec<Effect>, String>;

/// A change that the app makes for a component, keeping the other components in step.
pub enum Effect {
    /// Shown in place of the hints until the next input.
    Notify(String),
    Focus(Focus),
    /// As if the action's key were pressed.
    Press(Action),
    /// As if the action's name and this argument were typed.
    Run(Action, String),
    /// As if this line were typed after `:`.
    Command(String),
    Prompt(Purpose),
    /// Opens the command line with the action's name in it, and the start of an argument.
    BeginCommand(Action, &'static str),
    /// Refuses the line that is being run, for a mistake in the text, which is that line's end.
    Refuse(String, Mistake),
    Find(FindStep),

    SelectTensor(usize),
    SetLens(Lens),
    AddExpression(Expression),
    RemoveExpression(Expression),
    ToggleStacked,
    SetLabels(Labelling),
    ShowSide(Side),
    ChooseReference(Choice),
    SetStandard(Box<Standard>),
    /// Turns to the paused program with this number.
    ShowPeer(usize),

    SetView(View),
    /// Adds the cursor's present place to those that `back` returns to.
    RememberPlace,
    /// Moves the cursor, and remembers where it was.
    LeapTo(Vec<usize>),
    /// The same, into the tensor at a position. With no index the cursor stays as near as it can.
    LeapToTensor(usize, Option<Vec<usize>>),
    /// Goes to the hit with this number, or to the last, once its place is known.
    GoToHit(usize),
    GoBack,
    CentreCursor,
    /// Steps along an axis by itself until the next input.
    Play(Playing),
    /// Replaces the move that waits for an answer.
    Await(Option<PendingMove>),

    SetSearch(Search),
    SetPicture(Picture),
    /// Shows the elements themselves as numbers, with no axis reduced.
    ShowNumbers,
    SetColours(Map),

    Request(Request),
}

impl Effect {
    pub fn notify(message: impl ToString) -> Self {
        Self::Notify(message.to_string())
    }
}

/// What the line at the bottom is opened for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Command,
    Palette,
    /// A search of the tensors' names, which applies as it is typed.
    Find,
    /// The line holds a path that exists, and only `y` replaces it.
    Overwrite,
    /// The line becomes the action's argument.
    Argument {
        action: Action,
        /// Stands before the line.
        sign: &'static str,
        /// Stands in for the line while that is empty.
        example: &'static str,
    },
}

/// What the user does in the search of the tensors' names.
pub enum FindStep {
    Typed(String),
    Moved(isize),
    Accepted(String),
}

/// What only the world outside the app can do.
#[derive(Debug, Clone)]
pub enum Request {
    Copy(String),
    CopyValues(Tensor<'static>),
    Write(Box<WriteRequest>),
    /// Copies a stop's tensors to a file, to be the reference.
    Snapshot(Vec<Entry>, PathBuf),
    Resume(Resume),
    Dump {
        buffer: usize,
        tag: String,
    },
    Quit,
    Suspend,
    Redraw,
}

#[derive(Debug, Clone)]
pub struct WriteRequest {
    pub name: String,
    pub tensor: Tensor<'static>,
    pub path: PathBuf,
    pub existing: Existing,
    pub look: Look,
    /// The files that must not be written over.
    pub inputs: Vec<PathBuf>,
}
