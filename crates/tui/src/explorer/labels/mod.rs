//! Names for the indices of axes: tokens, classes, or the tokens of a sequence.
//!
//! Labels belong to no one tensor. They name whichever axis has their length, in every tensor.

mod own;
pub mod perform;
mod source;

use serde::{Deserialize, Serialize};
use tensor_tui_core::{Layout, Scalar};

use super::action::Action;
use super::document::Document;
use super::document::action::DocumentAction;
use super::query::{Answers, Wanted};
use crate::lens::Lens;
use crate::text::{counted, printable};
pub use own::Steps;
use source::{List, Origin};

/// Models pad their vocabulary for speed: GPT-2's 50,257 to 50,304, and T5's 32,100 to 32,128.
/// The padded length is a multiple of this, and at most one part in `MOST_PADDING` longer.
const PADDED_TO: usize = 8;
const MOST_PADDING: usize = 40;
/// A shorter list is a list of classes, and fits only its own length.
const SHORTEST_VOCABULARY: usize = 1024;

/// The labels that the user has asked for. Later ones win. It is part of the saved view.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Labelling(Vec<Source>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Source {
    origin: Origin,
    /// The stored tensor's axis, if the user has given it. Negative ones count from the last.
    axis: Option<isize>,
    /// Whether the user has been told what came of reading it.
    is_announced: bool,
}

impl Labelling {
    /// The commands that ask for the same.
    pub fn commands(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|source| {
            let axis = source.axis.map(|axis| format!(" {axis}")).unwrap_or_default();
            format!(
                "{} {}{axis}",
                Action::from(DocumentAction::Labels).name(),
                source.origin.name()
            )
        })
    }
}

/// The labels that have been read, as they apply to the selected tensor.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub labelling: &'a Labelling,
    pub document: &'a Document,
    pub answers: &'a Answers,
}

/// A list, and which of its items each index on screen stands for.
struct AxisLabels<'a> {
    list: &'a List,
    stored: StoredAxis,
    /// What chooses the sequence, if the list has several.
    batch: Option<StoredAxis>,
}

/// How an index into the stored tensor follows from one into its slice.
#[derive(Clone, Copy)]
struct StoredAxis {
    first: usize,
    /// The axis of the slice that moves along it, and by how much.
    moving: Option<(usize, isize)>,
}

impl StoredAxis {
    fn at(&self, index: &[usize]) -> Option<usize> {
        let Some((axis, step)) = self.moving else { return Some(self.first) };
        self.first.checked_add_signed(*index.get(axis)? as isize * step)
    }
}

impl<'a> Labels<'a> {
    pub fn want(&self, wanted: &mut Wanted) {
        wanted.add(self.labelling.0.iter().map(|source| source.origin.query(self.document)));
    }

    /// The labelling from now on, and anything to tell the user, if a source has just been read.
    pub fn newly_read(&self) -> Option<(Labelling, Option<String>)> {
        let mut waiting =
            self.labelling.0.iter().enumerate().filter(|(_, source)| !source.is_announced);
        let (nth, read) = waiting.find_map(|(nth, source)| Some((nth, self.read(source)?)))?;
        let mut labelling = self.labelling.clone();
        labelling.0[nth].is_announced = true;
        let notice = match read {
            Ok(list) => self.caveat(&labelling.0[nth], list),
            Err(why) => {
                labelling.0.remove(nth);
                Some(why.clone())
            }
        };
        Some((labelling, notice))
    }

    /// Labels that work speak for themselves.
    fn caveat(&self, source: &Source, list: &List) -> Option<String> {
        let shape = self.stored_shape();
        let labels = counted(list.len(), "label");
        let axes = fitting_axes(source, list, &shape);
        let names_values = self.document.numbers().is_some_and(|values| !values.dtype().is_float());
        match (list, &axes[..]) {
            (List::Names(_), []) if names_values || self.labelling.0.len() > 1 => None,
            (_, []) => Some(format!("it has {labels}, and no axis of {shape:?} is that long")),
            _ if batch_axis(list, &axes, &shape).is_err() => Some(format!(
                "no one axis of {shape:?} is these ids' batch; give one sequence's ids"
            )),
            (List::Ids { .. }, _) if self.labelling.0.len() == 1 => {
                Some("these labels are ids; :labels tokenizer.json turns them into text".into())
            }
            (_, &[axis]) if source.axis.is_some() && shape[axis] != list.len() => {
                Some(format!("axis {axis} has length {}, and there are {labels}", shape[axis]))
            }
            _ => None,
        }
    }

    fn read(&self, source: &Source) -> Option<&'a Result<List, String>> {
        self.answers.get(&source.origin.query(self.document)).done()
    }

    fn lists(&self) -> impl Iterator<Item = (&'a Source, &'a List)> {
        self.labelling
            .0
            .iter()
            .rev()
            .filter_map(|source| Some((source, self.read(source)?.as_ref().ok()?)))
    }

    /// The longest list of names, which token ids are taken to stand for.
    fn vocabulary(&self) -> Option<&'a [String]> {
        let names = self.lists().filter_map(|(_, list)| match list {
            List::Names(names) => Some(names.as_slice()),
            List::Ids { .. } => None,
        });
        names.max_by_key(|names| names.len())
    }

    /// Before any slice.
    fn stored_shape(&self) -> Vec<usize> {
        let unsliced = Lens { slice: None, ..self.document.lens().clone() };
        let entry = self.document.selected_item().and_then(|item| unsliced.apply(&item.entry).ok());
        entry.map(|entry| entry.shape().to_vec()).unwrap_or_default()
    }

    /// The axis of the whole tensor that an axis on screen runs along.
    fn axis_behind(&self, shown: usize) -> Option<usize> {
        let shape = self.stored_shape();
        let moving = |axis: usize| self.stored_axis(axis, &shape)?.moving;
        (0..shape.len()).find(|axis| moving(*axis).is_some_and(|(along, _)| along == shown))
    }

    /// It slices a layout whose offsets are the indices along that one axis.
    fn stored_axis(&self, axis: usize, shape: &[usize]) -> Option<StoredAxis> {
        let strides: Vec<_> = (0..shape.len()).map(|other| isize::from(other == axis)).collect();
        let mut indices = Layout::new(shape, &strides, 0, 1).ok()?;
        if let Some(slice) = &self.document.lens().slice {
            indices = indices.sliced(slice).ok()?;
        }
        let moving = indices.strides().iter().copied().enumerate().find(|(_, step)| *step != 0);
        Some(StoredAxis { first: indices.offset(), moving })
    }

    /// Whether the indices of an axis on screen have names. Steps have numbers instead.
    pub fn has_names(&self, axis: usize) -> bool {
        self.given(axis).is_some() || self.own_names(axis).is_some()
    }

    /// Those that the user gave for an axis on screen.
    fn given(&self, axis: usize) -> Option<AxisLabels<'a>> {
        self.lists().find_map(|(source, list)| {
            let shape = self.stored_shape();
            let fitting = fitting_axes(source, list, &shape);
            let batch = batch_axis(list, &fitting, &shape)
                .ok()?
                .and_then(|batch| self.stored_axis(batch, &shape));
            let mut candidates =
                fitting.iter().filter_map(|stored| self.stored_axis(*stored, &shape));
            let stored =
                candidates.find(|stored| stored.moving.is_some_and(|moving| moving.0 == axis))?;
            Some(AxisLabels { list, stored, batch })
        })
    }

    /// The label along one axis of the element at `index`, safe to print.
    pub fn along(&self, axis: usize, index: &[usize]) -> Option<String> {
        let Some(AxisLabels { list, stored, batch }) = self.given(axis) else {
            return self.own_label(axis, index);
        };
        let at = stored.at(index)?;
        match list {
            List::Names(names) => names.get(at).map(|name| visible(name)),
            List::Ids { ids, row_len } if at < *row_len => {
                let sequence = batch.map_or(Some(0), |batch| batch.at(index))?;
                let id = ids.get(sequence * row_len + at)?;
                Some(self.name_of_id(*id).unwrap_or_else(|| id.to_string()))
            }
            List::Ids { .. } => None,
        }
    }

    /// Whether an axis on screen has every index of a stored axis.
    pub fn is_whole(&self, axis: usize) -> bool {
        let shape = self.stored_shape();
        let len = self.document.subject().map(|subject| subject.shape()[axis]);
        (0..shape.len()).any(|stored| {
            let moving = self.stored_axis(stored, &shape).and_then(|stored| stored.moving);
            moving.is_some_and(|moving| moving.0 == axis) && len == Some(shape[stored])
        })
    }

    /// Whether an axis on screen runs over a vocabulary or a list of classes.
    pub fn names_classes(&self, axis: usize) -> bool {
        self.given(axis).is_some_and(|labels| matches!(labels.list, List::Names(_)))
    }

    /// All the labels of an element, in the order of the axes.
    pub fn of_element(&self, index: &[usize]) -> Vec<String> {
        (0..index.len()).filter_map(|axis| self.along(axis, index)).collect()
    }

    /// What an integer stands for, if it is a token id or a class's number.
    pub fn of_value(&self, value: &Scalar) -> Option<String> {
        self.name_of_id(value.to_string().parse().ok()?)
    }

    fn name_of_id(&self, id: i64) -> Option<String> {
        self.vocabulary()?.get(usize::try_from(id).ok()?).map(|name| visible(name))
    }
}

/// Of several that fit, only the last two are taken: as many heads as tokens are a coincidence.
fn fitting_axes(source: &Source, list: &List, shape: &[usize]) -> Vec<usize> {
    if let Some(axis) = source.axis {
        let axis =
            if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) };
        return axis.filter(|axis| *axis < shape.len()).into_iter().collect();
    }
    let count = list.len();
    let is_padded = |len: usize| {
        matches!(list, List::Names(_))
            && count >= SHORTEST_VOCABULARY
            && len.is_multiple_of(PADDED_TO)
            && (count..=count + count / MOST_PADDING).contains(&len)
    };
    let fitting: Vec<_> =
        (0..shape.len()).filter(|axis| shape[*axis] == count || is_padded(shape[*axis])).collect();
    fitting[fitting.len().saturating_sub(2)..].to_vec()
}

/// Of several sequences, the one axis that is as long as they are many. A guess could show one
/// sentence's tokens on another's values, so with no such axis, or two, it fails.
fn batch_axis(list: &List, labelled: &[usize], shape: &[usize]) -> Result<Option<usize>, ()> {
    let count = match list {
        List::Ids { ids, row_len } if ids.len() > *row_len => ids.len() / row_len,
        _ => return Ok(None),
    };
    let others = (0..shape.len()).filter(|axis| !labelled.contains(axis));
    match others.filter(|axis| shape[*axis] == count).collect::<Vec<_>>()[..] {
        [axis] => Ok(Some(axis)),
        _ => Err(()),
    }
}

/// ` the` and `the` are different tokens, so a space at either end is shown as a dot.
fn visible(name: &str) -> String {
    let dots = |rest: &str, whole: &str| "·".repeat(whole.len() - rest.len());
    let after_start = name.trim_start_matches(' ');
    let middle = after_start.trim_end_matches(' ');
    dots(after_start, name) + &printable(middle) + &dots(middle, after_start)
}
